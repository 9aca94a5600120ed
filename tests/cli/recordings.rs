use std::fs;

use super::*;

/// A pool that loses a connection every 10 s, until its process restarts.
fn leak_lines() -> Vec<String> {
    let line = |t: u32| {
        let (started, lost) = if t < 400 { (1000, t / 10) } else { (1400, 0) };
        let pool = json!({"name": "cache", "max": 60, "active": lost, "borrowed": t * 50});
        let push = json!({"app": "check\u{1b}[2Jout", "process": "a", "started": started, "pools": [pool]});
        json!({"t": 1000 + t, "push": push}).to_string()
    };
    (0..500).step_by(5).map(line).collect()
}

fn replay(text: &str, flags: &[&str]) -> Outcome {
    let dir = scratch();
    let file = dir.path().join("recording.jsonl");
    fs::write(&file, text).unwrap();
    run(&[&["replay", file.to_str().unwrap()], flags].concat())
}

#[test]
fn replay_prints_each_change_of_a_finding() {
    let outcome = replay(&leak_lines().join("\n"), &["--json"]);
    let changes: Vec<Value> =
        outcome.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let states: Vec<_> = changes
        .iter()
        .map(|change| (change["kind"].as_str().unwrap(), change["state"].as_str().unwrap()))
        .collect();
    assert_eq!((outcome.code, states), (0, vec![("leak", "firing"), ("leak", "resolved")]));
}

#[test]
fn pushed_text_cannot_steer_the_terminal() {
    let outcome = replay(&leak_lines().join("\n"), &[]);
    assert!(
        outcome.out.contains("WARNING leak: check\\u{1b}[2Jout/cache loses 6 connections a minute"),
        "{}",
        outcome.out
    );
    assert!(!outcome.out.contains('\u{1b}'));
}

#[test]
fn a_resolved_finding_is_told_apart_from_its_namesakes() {
    let labelled =
        leak_lines().join("\n").replace(r#""process""#, r#""labels":{"env":"eu"},"process""#);
    let out = replay(&labelled, &[]).out;
    assert!(
        out.contains("RESOLVED leak in check") && out.contains("/cache (env=eu), after"),
        "{out}"
    );
}

#[test]
fn a_broken_line_is_reported_by_number_and_the_rest_is_replayed() {
    let mut lines = leak_lines();
    let whole = replay(&lines.join("\n"), &["--json"]).out;
    lines.insert(6, "{\"t\": 10".into());
    lines.insert(40, lines[0].clone());
    let outcome = replay(&lines.join("\r\n"), &["--json"]);
    assert!(
        outcome.err.contains("line 7: ") && outcome.err.contains("line 41: t: "),
        "{}",
        outcome.err
    );
    assert_eq!((outcome.code, outcome.out), (2, whole));
}

#[test]
fn what_is_recorded_replays_and_holds_no_secret() {
    let redis = Redis::start(&["--requirepass", "hunter2", "--slowlog-log-slower-than", "0"]);
    let url = format!("redis://:hunter2@{}", redis.address());
    let server = Poolscope::start("[probe]\ninterval = 0.2", &["--redis", &url]);
    let mut app = redis::Client::open(url.as_str()).unwrap().get_connection().unwrap();
    let dir = scratch();
    let file = dir.path().join("out.jsonl");
    let path = file.to_str().unwrap();
    let mut recorder =
        Program::start(poolscope().args(["record", path, "--url", &server.url("")]), scratch());
    eventually("a push and a slow log to be recorded", || {
        redis::cmd("SET").arg("login:a81f3c9e77").arg("swordfish").exec(&mut app).unwrap();
        server.push(&json!({"app": "shop", "process": "a", "pools": [{"name": "cache", "active": 1, "server": url}]}));
        fs::read_to_string(&file)
            .ok()
            .filter(|text| text.contains("\"shop\"") && text.contains("login:*"))
    });
    recorder.signal(Signal::INT);
    assert!(recorder.child.wait().unwrap().success());
    let text = fs::read_to_string(&file).unwrap();
    assert!(["hunter2", "swordfish", "a81f3c9e77"].iter().all(|secret| !text.contains(secret)));
    assert_eq!(run(&["replay", path]).code, 0);

    let again = run(&["record", path, "--for", "1", "--url", &server.url("")]);
    assert!(again.code == 2 && again.err.contains("exists already"));
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
}
