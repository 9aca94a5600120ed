//! Times commands and routes on odd shapes, at two sizes ten times apart. A growth far above 10 is a fault.
//!
//! `cargo bench --bench shapes`

#[path = "../tests/support/mod.rs"]
mod support;

use std::{
    collections::BTreeMap,
    fmt::Write as _,
    io::{self, Write},
    process::Stdio,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use support::*;

/// Milliseconds for each row, at the smaller size and then the larger.
#[derive(Default)]
struct Table(BTreeMap<String, Vec<f64>>);

impl Table {
    fn time<T>(&mut self, row: impl Into<String>, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.note(row, start.elapsed());
        result
    }

    fn note(&mut self, row: impl Into<String>, time: Duration) {
        self.0.entry(row.into()).or_default().push(time.as_secs_f64() * 1e3);
    }

    fn reads(&mut self, shape: &str, server: &Poolscope) {
        for path in ["/", "/metrics", "/api/v1/pools", "/api/v1/findings", "/incidents"] {
            let answer =
                || server.get(path).error_for_status().unwrap().copy_to(&mut io::sink()).unwrap();
            answer();
            self.time(format!("{shape}: GET {path}"), answer);
        }
        for command in ["status", "advise"] {
            self.time(format!("{shape}: {command}"), || run(&[command, "--url", &server.url("")]));
        }
    }
}

fn run(arguments: &[&str]) {
    let status = poolscope().args(arguments).stdout(Stdio::null()).status().unwrap();
    assert!(status.code() < Some(2), "{arguments:?}");
}

fn pool(name: String, active: i32) -> Value {
    json!({"name": name, "library": "jedis", "active": active, "max": 20, "idle": 2, "pending": 0, "borrowed": 5})
}

fn push(server: &Poolscope, app: String, process: String, pools: Vec<Value>) {
    server
        .push(&json!({"app": app, "process": process, "pools": pools}))
        .error_for_status()
        .unwrap();
}

fn many_pools(table: &mut Table, scale: usize) {
    let (shape, server) = ("200 to 2,000 pools in one process", Poolscope::start("", &[]));
    let pools: Vec<_> =
        (0..200 * scale).map(|index| pool(format!("cache@10.0.0.1:{index}"), 1)).collect();
    push(&server, "shop".into(), "a".into(), pools.clone());
    table.time(format!("{shape}: a push"), || push(&server, "shop".into(), "a".into(), pools));
    table.reads(shape, &server);
}

fn long_names(table: &mut Table, scale: usize) {
    let (shape, server) = ("1,000 to 10,000 pools with 256-byte names", Poolscope::start("", &[]));
    let long = |index: usize| format!("{index:x>256}");
    table.time(format!("{shape}: all pushes"), || {
        (0..1000 * scale)
            .for_each(|index| push(&server, long(index / 10), long(index), vec![pool(long(0), 1)]));
    });
    table.reads(shape, &server);
}

fn all_firing(table: &mut Table, scale: usize) {
    let (shape, data, count) = ("1,000 to 10,000 findings at once", scratch(), 1000 * scale);
    let start = || Poolscope::start_on(free_port(), Some(data.path()), "", &[]);
    let mut server = start();
    (0..count).for_each(|index| {
        push(&server, format!("app{index}"), "a".into(), vec![pool("cache".into(), -1)])
    });
    eventually("every finding", || {
        (server.json("/api/v1/findings?limit=1")["total"] == count).then_some(())
    });
    let metrics = server.metrics();
    let evaluation = metrics
        .lines()
        .find(|line| line.starts_with("poolscope_last_evaluation_duration_seconds "));
    let seconds = evaluation.and_then(|line| line.split(' ').nth(1)?.parse().ok()).unwrap();
    table.note(format!("{shape}: an evaluation"), Duration::from_secs_f64(seconds));
    table.reads(shape, &server);
    table.time(format!("{shape}: stop"), || {
        server.program.signal(Signal::TERM);
        server.program.child.wait().unwrap();
    });
    let server = table.time(format!("{shape}: restart"), start);
    assert_eq!(server.json("/api/v1/findings?limit=1")["total"], count);
}

fn named_connections(table: &mut Table, scale: usize) {
    let mut list = String::new();
    for id in 0..5000 * scale {
        let address = format!("10.0.{}.{}:5000", id >> 8, id & 255);
        writeln!(
            list,
            "id={id} addr={address} name=client-{id} age=900 idle={} flags=N cmd=get",
            id % 900
        )
        .unwrap();
    }
    let mut file = tempfile::NamedTempFile::new().unwrap();
    for poll in 0..10 {
        let line = json!({"t": 1_800_000_000 + poll * 10, "server": "cache:6379", "info": "run_id:a", "client_list": list});
        writeln!(file, "{line}").unwrap();
    }
    let row = "5,000 to 50,000 connections, each with its name: replay of 10 polls";
    table.time(row, || run(&["replay", file.path().to_str().unwrap()]));
}

fn doctor(table: &mut Table, scale: usize) {
    let redis = Redis::start(&["--maxclients", "11000"]);
    let connect = |index| client(&redis, &format!("CLIENT SETNAME client-{index}\r\n"));
    let _connections: Vec<_> = (0..1000 * scale).map(connect).collect();
    table.time("1,000 to 10,000 real connections: doctor, for 2 s", || {
        run(&["doctor", &redis.url(), "--for", "2"])
    });
}

fn main() {
    rlimit::increase_nofile_limit(65_536).unwrap();
    let mut table = Table::default();
    for scale in [1, 10] {
        for shape in [many_pools, long_names, all_firing, named_connections, doctor] {
            shape(&mut table, scale);
        }
        table.time("no input: bundle", || run(&["bundle", scratch().path().to_str().unwrap()]));
        table.time("no input: start", || Poolscope::start("", &[]));
    }
    println!("{:72}{:>10}{:>10}{:>8}", "", "small ms", "large ms", "growth");
    for (row, times) in table.0 {
        println!("{row:72}{:10.1}{:10.1}{:8.1}", times[0], times[1], times[1] / times[0]);
    }
}
