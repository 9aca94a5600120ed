use std::{
    fs,
    io::{BufRead, BufReader, Read},
    net::TcpStream,
    path::Path,
    process::Command,
};

use reqwest::{Certificate, blocking::Client};

use crate::{
    post, refusals, report, status,
    support::{Poolscope, Program, Redis, Signal, eventually, free_port, http, poolscope, scratch},
    value_of,
    wire::{Wire, push_head},
};

/// Sends SIGHUP, and gives the line that it causes.
fn reload(program: &Program, settings: &str) -> String {
    let lines = || {
        let is_outcome = |line: &&str| line.contains("reloaded the") || line.contains("kept the");
        program.output().lines().filter(is_outcome).map(String::from).collect::<Vec<_>>()
    };
    let before = lines().len();
    fs::write(program.dir.path().join("poolscope.toml"), settings).unwrap();
    program.signal(Signal::HUP);
    eventually("the reload", || lines().get(before).cloned())
}

#[test]
fn sigterm_lets_a_push_finish_and_exits_well() {
    let mut server = Poolscope::start("", &[]);
    let mut recording = server.get("/api/v1/record");
    let (mut resting, mut pushing) = (Wire::open(server.port), Wire::open(server.port));
    let body = report("a", "p").to_string();
    pushing.send(push_head(&format!("Content-Length: {}\r\nExpect: 100-continue", body.len())));
    assert_eq!(pushing.status(), Some(100));

    server.program.signal(Signal::TERM);
    eventually("the port to close", || TcpStream::connect(("127.0.0.1", server.port)).err());
    assert_eq!(pushing.send(body).status(), Some(200));
    assert_eq!(resting.status(), None);
    recording.read_to_end(&mut Vec::new()).expect("a proper end of the stream");
    assert!(eventually("the exit", || server.program.child.try_wait().unwrap()).success());
}

#[test]
fn a_recording_ends_with_its_token_and_no_sooner() {
    let settings = |token: &str| {
        format!(
            "auth.anonymous = ['push']\nauth.tokens.ops = {{ token = '{token}', rights = ['read'] }}"
        )
    };
    let server = Poolscope::start(&settings("first"), &[]);
    let request = server.client.get(server.url("/api/v1/record")).bearer_auth("first");
    let mut lines = BufReader::new(request.send().unwrap()).lines();
    let mut line_after_reload = |token| {
        reload(&server.program, &settings(token));
        assert_eq!(status(post(&server, report("a", "p").to_string())), 200);
        lines.next().map(Result::unwrap).filter(|line| !line.trim().is_empty())
    };
    assert!(line_after_reload("first").is_some());
    assert_eq!(line_after_reload("second"), None);
}

#[test]
fn sighup_takes_good_settings_and_keeps_the_old_over_bad_ones() {
    let (server, redis) = (Poolscope::start("", &[]), Redis::start(&[]));
    let push = |process| post(&server, report("a", process).to_string());
    assert_eq!(status(push("1")), 200);
    let token_file = server.program.dir.path().join("token");
    fs::write(&token_file, "first\r\n").unwrap();
    let settings = "limits.pools = 1
        auth.anonymous = ['read']
        auth.tokens.apps = { token_file = 'token', rights = ['push'] }";
    let reloaded = || value_of(&server.metrics(), "poolscope_config_last_reload_successful");

    reload(&server.program, &format!("redis = '{}'\n{settings}", redis.url()));
    let pushes = [push("1"), push("1").bearer_auth("first"), push("2").bearer_auth("first")];
    assert_eq!(pushes.map(status), [401, 200, 429]);
    eventually("a poll", || (server.json("/api/v1/servers")["total"] == 1).then_some(()));

    assert!(reload(&server.program, "limits.pool = 5").contains("did you mean `pools`"));
    assert!(reload(&server.program, "").contains("no auth section"));
    assert_eq!([push("1"), push("1").bearer_auth("first")].map(status), [401, 200]);
    assert_eq!(reloaded(), 0.0);

    fs::write(&token_file, "second").unwrap();
    reload(&server.program, settings);
    assert_eq!(["first", "second"].map(|token| status(push("1").bearer_auth(token))), [401, 200]);
    assert_eq!(reloaded(), 1.0);
    eventually("the server to go", || (server.json("/api/v1/servers")["total"] == 0).then_some(()));
}

/// Writes `cert.pem` and `key.pem`, and gives a client that trusts only them.
fn certify(dir: &Path) -> Client {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
        -keyout key.pem -out cert.pem";
    let made = Command::new("openssl").args(arguments.split(' ')).current_dir(dir).output();
    assert!(made.unwrap().status.success());
    let certificate = Certificate::from_pem(&fs::read(dir.join("cert.pem")).unwrap()).unwrap();
    Client::builder().no_proxy().tls_certs_only([certificate]).build().unwrap()
}

#[test]
fn tls_is_served_and_its_certificate_renewed_by_sighup() {
    let (dir, port, plain) = (scratch(), free_port(), http());
    let settings =
        format!("listen = {port}\ntls = {{ cert_file = 'cert.pem', key_file = 'key.pem' }}");
    fs::write(dir.path().join("poolscope.toml"), &settings).unwrap();
    let first = certify(dir.path());
    let mut command = poolscope();
    command.current_dir(&dir).args(["serve", "--config", "poolscope.toml", "--data-dir", "data"]);
    let mut program = Program::start(&mut command, dir);
    program.wait_for_port(port);
    let url = |path| format!("https://127.0.0.1:{port}{path}");
    let push = |client: &Client| client.post(url(crate::PUSH)).json(&report("a", "p")).send();
    assert_eq!(push(&first).unwrap().status(), 200);
    assert!(plain.get(format!("http://127.0.0.1:{port}/metrics")).send().is_err());

    let second = certify(program.dir.path());
    assert!(push(&second).is_err());
    reload(&program, &settings);
    let _many: Vec<_> = (0..200).map(|_| Wire::open(port)).collect();
    assert_eq!([(); 3].map(|()| push(&second).unwrap().status()), [200; 3]);

    assert!(reload(&program, &settings.replace("key.pem", "cert.pem")).contains("tls.key_file"));
    assert!(reload(&program, "listen = 1").contains("needs a restart"));
    let metrics = second.get(url("/metrics")).send().unwrap().text().unwrap();
    assert_eq!(refusals(&metrics, "tls_handshake"), 2.0);
}
