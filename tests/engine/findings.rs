use poolscope::model::{FindingState, Severity};

use super::*;

#[test]
fn forty_processes_with_one_leak_are_one_finding_with_line_forecast_and_deploy() {
    let mut rig = Rig::default();
    for t in (0..900).step_by(5).map(f64::from) {
        let (version, started) =
            if t < 300.0 { ("1.41.0", START - 3600.0) } else { ("1.42.0", START + 300.0) };
        for process in 0..40 {
            let head =
                json!({"process": format!("p{process}"), "version": version, "started": started});
            rig.push(t, head, leaking(t, 330.0, 30.0));
        }
        rig.evaluate(t);
    }
    assert_eq!(rig.changes.len(), 1, "{:#?}", rig.changes);
    let leak = &rig.engine.findings()[0];
    assert_eq!((leak.kind, leak.severity, &leak.process), (Kind::Leak, Severity::Warning, &None));
    assert_eq!(leak.culprit.as_deref(), Some("Cart.load(Cart.java:41)"));
    let words: Vec<_> = leak.summary.splitn(4, ' ').collect();
    assert_eq!(
        (words[1], words[3]),
        ("loses", "connections a minute and will be empty in about 15 min.")
    );
    assert!((words[2].parse::<f64>().unwrap() - 2.0).abs() <= 0.11, "{}", leak.summary);
    assert!((leak.exhausted_at.unwrap() - (START + 330.0 + 49.0 * 30.0)).abs() < 90.0);
    assert!(
        leak.evidence.iter().any(|sentence| sentence.starts_with("It began with version 1.42.0"))
    );
    assert!(leak.fix.contains("maxTotal"));
}

#[test]
fn a_suspect_pool_is_asked_who_borrows_and_a_healthy_one_is_not() {
    let mut rig = Rig::default();
    rig.run(0..60, 5, |_| json!({"active": 2, "oldest_borrow_seconds": 0.01}));
    assert!(
        rig.push(60.0, json!({}), json!({"active": 2, "oldest_borrow_seconds": 6}))
            .capture_sites
            .is_empty()
    );
    rig.evaluate(60.0);
    assert_eq!(rig.push(65.0, json!({}), json!({})).capture_sites, ["cache"]);
}

#[test]
fn a_leak_resolves_when_its_process_restarts() {
    let mut rig = Rig::default();
    rig.run(0..400, 5, |t| leaking(t, 60.0, 10.0));
    assert_eq!(rig.firing(), [Kind::Leak]);
    for t in (400..460).step_by(5).map(f64::from) {
        rig.push(t, json!({"started": START + 399.0}), json!({"active": 1}));
        rig.evaluate(t);
    }
    assert_eq!(rig.firing(), []);
    let (first, last) = (&rig.changes[0], rig.changes.last().unwrap());
    assert_eq!((last.state, &last.id), (FindingState::Resolved, &first.id));
}

#[test]
fn a_leak_of_days_is_still_followed_after_a_restart() {
    let slow = |t: f64| json!({"active": (t / 21_600.0).floor(), "idle": 5, "borrowed": t * 10.0});
    for restart_at in [50_000, 200_000] {
        let mut before = Rig::default();
        before.run(0..restart_at, 60, slow);
        let memory =
            serde_json::from_value(serde_json::to_value(before.engine.memory()).unwrap()).unwrap();
        let mut after = Rig::default();
        after.engine.recall(
            START + f64::from(restart_at),
            memory,
            before.engine.findings().to_vec(),
        );
        after.run(restart_at + 60..restart_at + 65_000, 60, slow);
        assert_eq!(after.firing(), [Kind::Leak], "restart at {restart_at}: {:#?}", after.changes);
        assert_eq!(before.changes.len() + after.changes.len(), 1, "{:#?}", after.changes);
    }
}

#[test]
fn impossible_numbers_raise_only_bad_stats_and_one_glitch_raises_nothing() {
    let mut rig = Rig::default();
    rig.run(0..100, 5, |t| json!({"active": if t == 50.0 { -1 } else { 3 }}));
    assert_eq!(rig.changes, []);
    rig.run(100..300, 5, |t| json!({"active": -t, "pending": 30, "timeouts": t}));
    assert_eq!(rig.firing(), [Kind::BadStats]);
}

#[test]
fn a_shared_connection_is_never_saturated_but_its_queue_can_fill() {
    let shared = |queued: f64| json!({"max": 1, "active": 1, "pinned": 1, "queued": queued, "queue_limit": 10_000});
    let mut rig = Rig::default();
    rig.run(0..600, 5, |t| shared(t * 7.0 % 23.0));
    assert_eq!((rig.pool(595.0).saturation, rig.changes.len()), (Some(0.0), 0));
    rig.run(600..640, 5, |t| shared((t - 595.0) * 50.0));
    assert_eq!(rig.firing(), [Kind::RequestQueue]);
}

#[test]
fn with_no_server_view_long_holds_are_not_guessed_at() {
    let mut rig = Rig::default();
    rig.run(
        0..300,
        5,
        |t| json!({"active": 2, "pending": 0, "borrowed": 100.0 * t, "hold_seconds": 2.0 * t}),
    );
    rig.run(300..400, 5, |t| json!({"active": 50, "pending": 9, "borrowed": 50.0 * t + 15_000.0, "hold_seconds": 50.0 * t - 14_200.0}));
    assert_eq!(rig.firing(), [Kind::Exhausted]);
    let summary = &rig.engine.findings()[0].summary;
    assert!(
        ["long_hold", "slow_command", "blocking_command"].iter().all(|kind| summary.contains(kind)),
        "{summary}"
    );
    assert!(!summary.contains("undersized"), "{summary}");
}

#[test]
fn a_growing_queue_is_a_backlog_and_a_batch_that_drains_is_not() {
    let firing = |length: fn(f64) -> f64| {
        let mut rig = Rig::default();
        for t in (0..900).step_by(10).map(f64::from) {
            rig.poll(t, "", json!({"queues": [{"name": "jobs", "length": length(t)}]}));
            rig.evaluate(t);
        }
        rig.changes.iter().map(|finding| finding.kind).collect::<Vec<_>>()
    };
    assert_eq!(firing(|t| 2.0 * t), [Kind::QueueBacklog]);
    assert_eq!(firing(|t| if t < 100.0 { 0.0 } else { 50_000.0 - 40.0 * t }), []);
}

#[test]
fn a_backlog_outlasts_a_poll_that_fails_halfway_but_not_the_end_of_its_watch() {
    let mut rig = Rig::default();
    for t in (0..1200).step_by(10).map(f64::from) {
        let is_read = t != 500.0 && t < 900.0;
        let queues = is_read.then(|| json!({"name": "jobs", "length": 2.0 * t}));
        rig.poll(t, "", json!({"queues": queues.as_slice()}));
        rig.evaluate(t);
    }
    let [fired, resolved] = &rig.changes[..] else { panic!("{:#?}", rig.changes) };
    assert_eq!((fired.kind, resolved.state), (Kind::QueueBacklog, FindingState::Resolved));
    assert!(resolved.t > START + 900.0);
}

#[test]
fn a_silent_app_was_last_heard_when_its_last_process_was() {
    let mut rig = Rig::default();
    rig.push(0.0, json!({"process": "b"}), json!({}));
    rig.push(2.0, json!({"process": "a"}), json!({}));
    rig.evaluate(3600.0);
    assert_eq!(rig.engine.apps(START + 3600.0)[0].last_push, START + 2.0);
}

#[test]
fn a_pool_is_oversized_only_after_a_whole_day() {
    let mut rig = Rig::default();
    let quiet = |t: f64| json!({"max": 500, "active": t / 60.0 % 4.0, "borrowed": t});
    rig.run(0..80_000, 60, quiet);
    assert_eq!(rig.firing(), []);
    rig.run(80_040..90_000, 60, quiet);
    assert_eq!((rig.firing(), rig.changes[0].severity), (vec![Kind::Oversized], Severity::Info));
}

#[test]
fn a_process_that_skips_pushes_and_comes_back_full_is_stalled() {
    let mut rig = Rig::default();
    let mut timeouts = 0.0;
    for t in (0..500).step_by(5).map(f64::from) {
        let calm = json!({"active": 2, "pending": 0, "borrowed": 100.0 * t, "timeouts": 0});
        for process in ["b", "c", "d"] {
            rig.push(t, json!({"process": process}), calm.clone());
        }
        let phase = if t < 240.0 { 30.0 } else { t % 60.0 };
        if phase == 20.0 {
            timeouts += 40.0;
            rig.push(
                t,
                json!({}),
                with(calm, json!({"active": 50, "pending": 30, "timeouts": timeouts})),
            );
        } else if phase > 20.0 {
            rig.push(t, json!({}), with(calm, json!({"timeouts": timeouts})));
        }
        rig.evaluate(t);
    }
    assert_eq!(rig.changes.iter().filter(|finding| finding.kind != Kind::AppStall).count(), 0);
    assert_eq!(rig.engine.findings()[0].process.as_deref(), Some("a"));
}

#[test]
fn gauges_alone_show_a_leak_before_the_pool_is_empty() {
    let mut rig = Rig::default();
    rig.run(0..600, 5, |t| json!({"active": (t / 30.0).floor(), "idle": 5}));
    assert_eq!(rig.firing(), [Kind::Leak]);
}

#[test]
fn a_server_that_refuses_us_is_not_described_by_an_earlier_poll() {
    let mut rig = Rig::default();
    rig.poll(
        0.0,
        "connected_clients:2\r\n",
        json!({"client_list": "id=1 addr=10.0.1.7:1 name=shop age=1 idle=1 flags=N"}),
    );
    rig.poll(10.0, "", json!({"info": null, "error": "ERR max number of clients reached"}));
    rig.evaluate(10.0);
    let finding = &rig.engine.findings()[0];
    assert_eq!(
        (finding.summary.as_str(), &finding.culprit),
        ("cache:6379 refuses new connections.", &None)
    );
}

fn client_list(connections: impl Iterator<Item = (f64, f64)>) -> Value {
    let line = |(id, (age, idle))| {
        format!(
            "id={id} addr=10.0.1.7:{} name=checkout age={age} idle={idle} flags=N cmd=get\n",
            40_000 + id
        )
    };
    json!({"client_list": connections.enumerate().map(line).collect::<String>()})
}

#[test]
fn a_sudden_standstill_is_a_deadlock_only_if_its_waiters_are_counted() {
    for (waiters, kind) in [(Some(20), Kind::NestedBorrow), (None, Kind::Exhausted)] {
        let mut rig = Rig::default();
        for t in (0..900).step_by(5).map(f64::from) {
            let (active, stuck_for) = if t < 200.0 { (0, 0.0) } else { (8, t - 199.0) };
            let pending = waiters.map(|waiters| waiters * active / 8);
            rig.push(t, json!({}), json!({"max": 8, "active": active, "idle": 8 - active, "pending": pending, "borrowed": 50.0 * (t - stuck_for)}));
            rig.poll(t, "connected_clients:8", client_list((0..8).map(|_| (t + 60.0, stuck_for))));
            rig.evaluate(t);
        }
        assert_eq!(rig.firing(), [kind]);
        assert!(rig.changes.iter().all(|finding| finding.kind != Kind::Leak));
        let summary = &rig.engine.findings()[0].summary;
        assert_eq!(
            summary.ends_with("still possible: nested_borrow, leak, long_hold."),
            waiters.is_none(),
            "{summary}"
        );
    }
}

#[test]
fn batches_left_beside_a_pool_that_counts_nothing_are_a_leak_once_they_outlive_keepalive() {
    let named_at = |totals: Value| {
        let mut rig = Rig::default();
        for t in (0..900).step_by(5).map(f64::from) {
            rig.push(t, json!({}), with(json!({"active": 0, "idle": 4}), totals.clone()));
            let batches =
                (100..=t as u32).step_by(50).flat_map(|opened| [t - f64::from(opened); 4]);
            let own = [(t + 60.0, 0.0); 4].into_iter();
            rig.poll(t, "", client_list(own.chain(batches.map(|age| (age, age)))));
            rig.evaluate(t);
        }
        assert_eq!(rig.firing(), [Kind::ClientLeak]);
        rig.changes[0].t - START
    };
    assert!(named_at(json!({"created": 4, "destroyed": 0})) < 400.0);
    assert!((700.0..760.0).contains(&named_at(json!({}))));
}
