use std::{
    io::Write,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use super::*;

/// Runs `doctor --json` while `app` is called again and again.
fn examine(redis: &Redis, pace: Duration, mut app: impl FnMut() + Send) -> (i32, Vec<Value>) {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                app();
                std::thread::sleep(pace);
            }
        });
        let outcome = run(&["doctor", &redis.url(), "--json"]);
        done.store(true, Relaxed);
        (outcome.code, outcome.json()["findings"].as_array().unwrap().clone())
    })
}

fn only(findings: &[Value], kind: &str) -> Value {
    assert_eq!(
        findings.iter().map(|finding| &finding["kind"]).collect::<Vec<_>>(),
        [kind],
        "{findings:#?}"
    );
    findings[0].clone()
}

#[test]
fn workers_waiting_for_jobs_are_listed_and_healthy() {
    let redis = Redis::start(&[]);
    let _workers: Vec<_> =
        (0..6).map(|_| client(&redis, "CLIENT SETNAME mailer\r\nBLPOP jobs 0\r\n")).collect();
    let outcome = run(&["doctor", &redis.url(), "--for", "3"]);
    assert_eq!(outcome.code, 0, "{}", outcome.out);
    let row = outcome.out.lines().find(|line| line.contains("mailer")).unwrap();
    assert_eq!(
        row.split_whitespace().collect::<Vec<_>>(),
        ["mailer", "6", "0", "0", "6", "0", "0"]
    );
    assert!(outcome.out.contains("6 in BLPOP") && outcome.out.contains("No findings"));
}

#[test]
fn commands_behind_a_blocking_one_are_named_on_every_version() {
    std::thread::scope(|scope| {
        for binary in redis_versions() {
            scope.spawn(|| {
                let redis = Redis::start_on(binary, free_port(), &[]);
                let mut shared = client(&redis, "CLIENT SETNAME shop\r\nBLPOP jobs 0\r\n");
                let (code, findings) = examine(&redis, Duration::from_millis(200), || {
                    shared.write_all(b"GET cart:1\r\n").unwrap()
                });
                assert_eq!(
                    (code, &only(&findings, "blocking_command")["culprit"]),
                    (1, &json!("BLPOP from shop"))
                );
            });
        }
    });
}

#[test]
fn a_connection_for_each_request_is_named() {
    let redis = Redis::start(&[]);
    let (_, findings) =
        examine(&redis, Duration::from_millis(20), || drop(client(&redis, "PING\r\n")));
    only(&findings, "no_pooling");
}

#[test]
fn connections_that_pile_up_are_traced_to_their_client() {
    let redis = Redis::start(&[]);
    let mut kept = Vec::new();
    let (_, findings) = examine(&redis, Duration::from_millis(50), || {
        kept.push(client(&redis, "CLIENT SETNAME ledger\r\n"))
    });
    assert_eq!(only(&findings, "client_leak")["culprit"], "ledger");
}

#[test]
fn a_slow_command_is_named_by_its_keys_pattern_and_its_sender() {
    let redis = Redis::start(&[]);
    let mut app = redis.connect();
    redis::cmd("CLIENT").arg("SETNAME").arg("reports").exec(&mut app).unwrap();
    let spin = "local function now() local t = redis.call('TIME') return t[1] * 1e6 + t[2] end \
                local start = now() while now() - start < 200000 do end";
    let (_, findings) = examine(&redis, Duration::from_millis(800), || {
        redis::cmd("EVAL")
            .arg(spin)
            .arg(1)
            .arg("session:9f8e7d6c5b4a")
            .arg("hunter2")
            .exec(&mut app)
            .unwrap();
    });
    let finding = only(&findings, "slow_command");
    assert_eq!(finding["culprit"], "EVAL session:* from reports");
    assert!(!finding.to_string().contains("hunter2") && !finding.to_string().contains("9f8e7d"));
}

#[test]
fn a_dead_or_frozen_server_is_a_finding() {
    let frozen = Redis::start(&[]);
    frozen.program.signal(Signal::STOP);
    let outcome =
        run(&["doctor", &format!("redis://127.0.0.1:{}", free_port()), &frozen.url(), "--json"]);
    let answer = outcome.json();
    let kinds: Vec<_> =
        answer["findings"].as_array().unwrap().iter().map(|finding| &finding["kind"]).collect();
    assert_eq!((outcome.code, kinds), (1, vec![&json!("unreachable"); 2]));
}

#[test]
fn a_wrong_password_is_an_error_that_does_not_show_it() {
    let redis = Redis::start(&["--requirepass", "right"]);
    let outcome = run(&["doctor", &format!("redis://:hunter2@{}", redis.address()), "--for", "1"]);
    assert_eq!(outcome.code, 2);
    assert!(
        outcome.err.contains("could not be examined")
            && !(outcome.out + &outcome.err).contains("hunter2")
    );
}
