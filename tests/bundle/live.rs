//! From a fault to a notification, with every program real.

use std::{collections::BTreeSet, time::Instant};

use redis::Commands;
use serde_json::{Value, json};

use crate::{
    dashboards::queries,
    exposition::assert_valid_and_documented,
    monitoring::{Alertmanager, PATIENCE, Prometheus, Webhook, bundle_for, read_yaml},
    story,
    support::{JedisApp, Poolscope, Redis, client, eventually, free_port, within},
};

const SHORT_THRESHOLDS: &str = "
    [thresholds]
    saturation_for = 3
    idle_drift_window = 120
    idle_drift_for = 3
    waiters_for = 3
    rate_window = 10
";

fn label<'a>(alert: &'a Value, name: &str) -> &'a str {
    alert["labels"][name].as_str().unwrap_or_default()
}

/// One slow command and one blocked worker, so that the server has something in every panel.
fn keep_busy(redis: &Redis) -> std::net::TcpStream {
    let mut connection = redis.connect();
    let () = connection.rpush("backlog", "job").unwrap();
    let () = redis::cmd("DEBUG").arg("SLEEP").arg(0.03).query(&mut connection).unwrap();
    client(redis, "BLPOP jobs 0\r\n")
}

#[test]
fn a_leaking_jedis_pool_pages_and_a_healthy_one_does_not() {
    let redis = Redis::start(&["--enable-debug-command", "local"]);
    let config = format!(
        "redis = [{{ url = '{}', queues = ['backlog'] }}]\nprobe.interval = 1\n{SHORT_THRESHOLDS}",
        redis.url()
    );
    let poolscope = Poolscope::start(&config, &[]);
    let bundle = bundle_for(&config);
    let (everything, quiet) = (Webhook::start(), Webhook::start());
    let plain = Alertmanager::start(&everything, json!({}), &[]);
    let inhibit = read_yaml(&bundle.path().join("alerts/alertmanager/inhibit.yml"));
    let inhibiting = Alertmanager::start(&quiet, inhibit, &[]);
    let prometheus = Prometheus::watching(bundle.path(), &[poolscope.port], &[&plain, &inhibiting]);
    let app = |options| JedisApp::start(&redis, &poolscope.url(""), options);
    let _healthy = app(&["app=catalog"]);
    let leaking = app(&["app=checkout", "scenario=leak", "max=30", "fault_rate=0.33"]);
    eventually("both apps to have run for a while", || {
        let seen = "min(count_over_time(poolscope_pool_borrows_per_second[1m])) >= 5 \
            and count(poolscope_pool_borrows_per_second) == 2";
        prometheus.query(seen, "").pop()
    });
    leaking.begin_fault();

    let drift = everything.wait_for("PoolscopeIdleDrift", "checkout");
    assert!(drift["annotations"]["description"].as_str().unwrap().ends_with("checkout-1."));
    everything.wait_for("PoolscopePoolSaturated", "checkout");
    let leak = quiet.wait_for("PoolscopeLeak", "checkout");
    let description = leak["annotations"]["description"].as_str().unwrap();
    assert!(description.contains("Culprit: ") && description.contains("CartRepository"), "{leak}");
    let incident = poolscope.client.get(leak["annotations"]["incident_url"].as_str().unwrap());
    assert!(incident.send().unwrap().text().unwrap().contains("CartRepository"));

    eventually("the leak to be the only alert that is not inhibited", || {
        let names = |state: &str| -> BTreeSet<String> {
            let alerts = inhibiting.api("alerts");
            let alerts = alerts.as_array().unwrap().iter();
            let in_state = alerts.filter(|alert| alert["status"]["state"] == state);
            in_state.map(|alert| label(alert, "alertname").into()).collect()
        };
        let inhibited = names("suppressed").contains("PoolscopePoolSaturated");
        (inhibited && names("active") == ["PoolscopeLeak".into()].into()).then_some(())
    });

    let _worker = keep_busy(&redis);
    let server = redis.address();
    let variables = [("job", ".*"), ("app", "checkout"), ("pool", "cache"), ("server", &server)];
    for (place, query) in queries(bundle.path(), &variables) {
        eventually(&format!("data for {place}: {query}"), || prometheus.query(&query, "").pop());
    }

    assert_valid_and_documented(&poolscope.metrics());

    let silence = json!({"match": {"app": "checkout"}, "duration": "1h"});
    let silencing = poolscope.client.post(poolscope.url("/api/v1/silences")).json(&silence);
    silencing.send().unwrap().error_for_status().unwrap();
    eventually("the silence to end every alert", || {
        prometheus.query("poolscope_finding unless on () ALERTS", "").pop()
    });

    for alert in everything.alerts() {
        assert_eq!(label(&alert, "app"), "checkout", "{alert}");
    }
    for group in prometheus.api("rules", &[])["groups"].as_array().unwrap() {
        for rule in group["rules"].as_array().unwrap() {
            assert_eq!(rule["health"], "ok", "{rule}");
        }
    }
}

/// Two copies get the same failing pool, and one is killed after the first notification.
fn losing_a_copy_sends_nothing_more(lost: usize) {
    // It makes the rules quick; the pool reports no waiters.
    let config = "thresholds.waiters_for = 4";
    let mut copies = vec![Poolscope::start(config, &[]), Poolscope::start(config, &[])];
    let bundle = bundle_for(config);
    let webhook = Webhook::start();
    let inhibit = read_yaml(&bundle.path().join("alerts/alertmanager/inhibit.yml"));
    let (a, b) = (free_port(), free_port());
    let cluster =
        [[a, b], [b, a]].map(|peers| Alertmanager::start(&webhook, inhibit.clone(), &peers));
    eventually("the Alertmanagers to form a cluster", || {
        let is_joined = |it: &Alertmanager| {
            let status = &it.api("status")["cluster"];
            status["status"] == "ready" && status["peers"][1].is_object()
        };
        cluster.iter().all(is_joined).then_some(())
    });
    let ports = [copies[0].port, copies[1].port];
    let prometheus = Prometheus::watching(bundle.path(), &ports, &cluster.each_ref());

    let start = Instant::now();
    let mut pushed = None;
    let mut keep_pushing = |copies: &[Poolscope]| {
        let t = start.elapsed().as_secs() as usize;
        if pushed.replace(t) != Some(t) {
            let failing = json!({"active": 20, "idle": 0, "pending": null, "timeouts": 50 * t});
            let body = story::pod("shop", 0, t, failing);
            copies.iter().for_each(|copy| assert!(copy.push(&body).status().is_success()));
        }
    };
    eventually("a notification of what both copies found", || {
        keep_pushing(&copies);
        webhook.alerts().pop().and(prometheus.query("count(poolscope_finding) == 2", "").pop())
    });
    drop(copies.remove(lost));
    // Longer than an alert lingers and a second Alertmanager waits for its turn.
    let outlasted = "count_over_time((up == 0)[2m:1s]) >= 25";
    within(PATIENCE, "Prometheus to miss the copy for long", || {
        keep_pushing(&copies);
        prometheus.query(outlasted, "").pop()
    });

    let alerts = webhook.alerts();
    assert_eq!(alerts.len(), 1, "{alerts:#?}");
    assert_eq!((label(&alerts[0], "app"), &alerts[0]["status"]), ("shop", &json!("firing")));
    for alertmanager in &cluster {
        assert_eq!(alertmanager.api("alerts")[0]["labels"], alerts[0]["labels"]);
    }
}

#[test]
fn of_two_copies_either_can_die_and_one_notification_arrives() {
    std::thread::scope(|scope| {
        for lost in [0, 1] {
            scope.spawn(move || losing_a_copy_sends_nothing_more(lost));
        }
    });
}
