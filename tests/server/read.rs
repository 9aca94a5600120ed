use std::io::Read;

use flate2::read::GzDecoder;
use poolscope::{
    http::api::Filter,
    model::{Kind, Severity},
};
use serde_json::{Value, json};

use crate::{
    refusal, report,
    support::{Poolscope, Redis, eventually},
};

fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

#[test]
fn lists_are_filtered_and_paged() {
    let server = Poolscope::start("", &[]);
    for (app, process) in [("b", "3"), ("a", "2"), ("a", "1"), ("b", "4"), ("b", "5")] {
        server.push(&report(app, process)).error_for_status().unwrap();
    }
    let page = |query: &str| {
        let page = server.json(&format!("/api/v1/pools?{query}"));
        json!([column(&page["pools"], "process").concat(), page["total"], page["next_offset"]])
    };
    assert_eq!(page("app=&pool=cache"), json!(["12345", 5, null]));
    assert_eq!(page("limit=2"), json!(["12", 5, 2]));
    assert_eq!(page("app=b&limit=2&offset=2"), json!(["5", 3, null]));
    assert_eq!(page("process=4"), json!(["4", 1, null]));
    assert_eq!(page("pool=other"), json!(["", 0, null]));
    assert_eq!(page(&format!("offset={}", usize::MAX)), json!(["", 5, null]));
    assert_eq!(column(&server.json("/api/v1/apps?offset=1")["apps"], "app"), ["b"]);

    let status = server.json("/api/v1/status?app=b");
    assert_eq!(column(&status["groups"], "app"), ["b"]);
    assert_eq!(status["groups"][0]["active"], 36);
    assert_eq!(column(&server.json("/api/v1/advice?app=a")["pools"], "app"), ["a"]);

    for (query, words) in [
        ("pools?App=a", "App"),
        ("pools?app=a&app=b", "more than once"),
        ("pools?limit=-1", "limit"),
        ("findings?kind=leek", "kind"),
        ("servers?app=a", "app"),
        ("pools?kind=leak", "kind"),
    ] {
        assert!(refusal(server.get(&format!("/api/v1/{query}")), 400).contains(words), "{query}");
    }
    assert!(refusal(server.get("/api/v1/nothing"), 404).contains("openapi"));
}

#[test]
fn one_pool_is_found_by_any_name_and_told_from_its_namesake() {
    let server = Poolscope::start("", &[]);
    let mut push = report("店/a", "pod 1?");
    server.push(&push).error_for_status().unwrap();
    let path = "/api/v1/pools/%E5%BA%97%2Fa/pod%201%3F/cache";
    let history = eventually("history", || {
        server.push(&push);
        server.json(path)["history"].get(0).cloned()
    });
    assert_eq!(history["active"], 12.0);

    push["labels"] = json!({"team": "shop,east"});
    push["pools"][0]["active"] = json!(7);
    server.push(&push).error_for_status().unwrap();
    assert!(refusal(server.get(path), 400).contains("labels"));
    assert_eq!(server.json(&format!("{path}?labels=team=shop,east"))["active"], 7);
    assert_eq!(server.json(&format!("{path}?labels=-"))["active"], 12);
    refusal(server.get("/api/v1/pools/no/such/pool"), 404);
}

#[test]
fn a_watched_server_is_listed_with_its_history() {
    let redis = Redis::start(&["--maxclients", "77"]);
    let other = Redis::start(&[]);
    let flags = ["--redis", &redis.url(), "--redis", &other.url()];
    let server = Poolscope::start("probe.interval = 0.2", &flags);
    eventually("both polls", || (server.json("/api/v1/servers")["total"] == 2).then_some(()));
    let listed = &server.json(&format!("/api/v1/servers?server={}", redis.address()))["servers"][0];
    assert_eq!((&listed["up"], &listed["maxclients"]), (&json!(true), &json!(77)));
    let path = format!("/api/v1/servers/{}", redis.address());
    eventually("history", || server.json(&path)["history"].get(0).cloned());
    assert_eq!(server.json("/api/v1/servers?server=other:1")["total"], 0);
    refusal(server.get("/api/v1/servers/other:1"), 404);
}

#[test]
fn metrics_are_gzipped_for_those_who_ask() {
    let server = Poolscope::start("", &[]);
    let pools: Vec<_> = (0..2000).map(|n| json!({"name": n.to_string(), "active": n})).collect();
    server.push(&json!({"app": "a", "process": "p", "pools": pools})).error_for_status().unwrap();
    let scrape = |accepted| {
        server
            .client
            .get(server.url("/metrics"))
            .header("accept-encoding", accepted)
            .send()
            .unwrap()
    };
    let active = |text: &str| {
        let lines = text.lines().filter(|line| line.starts_with("poolscope_pool_active"));
        lines.map(String::from).collect::<Vec<_>>()
    };
    let zipped = scrape("br, GZip;q=0.5");
    assert_eq!(zipped.headers()["content-encoding"], "gzip");
    assert_eq!(zipped.headers()["content-type"], "text/plain; version=0.0.4; charset=utf-8");
    let mut text = String::new();
    GzDecoder::new(zipped).read_to_string(&mut text).unwrap();
    assert_eq!(active(&text).len(), 2000);
    assert_eq!(active(&scrape("gzip;q=0").text().unwrap()), active(&text));
}

#[test]
fn the_description_matches_what_is_served() {
    let server = Poolscope::start("", &[]);
    let description = server.json("/openapi.json");
    let paths = description["paths"].as_object().unwrap();
    assert!(paths["/api/v1/push"]["post"].is_object() && paths.contains_key("/api/v1/findings"));
    for (path, methods) in paths {
        if methods.get("get").is_some() && !path.contains('{') {
            assert_eq!(server.get(path).status(), 200, "{path}");
        }
    }
    let text = description.to_string();
    for reference in text.split(r##""$ref":"#"##).skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.pointer(pointer).is_some(), "{pointer} is not described");
    }
}

#[test]
fn findings_are_filtered() {
    let finding = |fields: Value| {
        let mut finding = json!({
            "id": "1", "t": 0, "state": "firing", "kind": "leak", "severity": "warning",
            "labels": {}, "summary": "", "evidence": [], "fix": "", "fired": 0, "onset": 0,
            "processes": [], "victims": [],
        });
        finding.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        serde_json::from_value(finding).unwrap()
    };
    let leak = finding(json!({"app": "a", "pool": "cache", "processes": ["1", "2"]}));
    let slow = finding(json!({
        "kind": "slow_command", "server": "redis:6379",
        "victims": [{"app": "b", "labels": {}, "pool": "cache"}],
    }));
    let some = |text: &str| Some(text.into());
    for (filter, allowed) in [
        (Filter::default(), [true, true]),
        (Filter { app: some("a"), ..Filter::default() }, [true, false]),
        (Filter { app: some("b"), pool: some("cache"), ..Filter::default() }, [false, true]),
        (Filter { process: some("2"), ..Filter::default() }, [true, false]),
        (Filter { server: some("redis:6379"), ..Filter::default() }, [false, true]),
        (Filter { kind: Some(Kind::Leak), ..Filter::default() }, [true, false]),
        (Filter { severity: Some(Severity::Critical), ..Filter::default() }, [false, false]),
    ] {
        assert_eq!([&leak, &slow].map(|finding| filter.allows_finding(finding)), allowed);
    }
}

#[test]
fn two_silences_in_one_body_are_refused_and_neither_is_made() {
    let server = Poolscope::start("", &[]);
    let one = json!({"match": {"app": "mailer"}, "duration": "1h"}).to_string();
    let post = |body: String| server.client.post(server.url("/api/v1/silences")).body(body);
    assert!(refusal(post(one.repeat(2)).send().unwrap(), 400).contains("one silence"));
    assert_eq!(server.json("/api/v1/silences")["silences"], json!([]));
    assert_eq!(post(one + "\r\n").send().unwrap().status(), 201);
}
