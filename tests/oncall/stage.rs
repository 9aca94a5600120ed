//! A whole poolscope inside the test, whose evaluations happen at exact times however busy the machine is.

// The page's tests and benchmark use their own parts of this.
#![allow(dead_code)]

use std::{fs, path::Path, sync::Arc, thread::JoinHandle};

use parking_lot::Mutex;
use poolscope::{
    config::{Config, Source},
    engine::EVALUATION_INTERVAL,
    http::{Certificates, Gate, Listener},
    hub::{Clock, Hub},
    model::{Push, Time},
};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::{free_port, http, install_tls_provider, scratch};

/// Feeds the hub what happens at one time.
type Script = Box<dyn FnMut(&Hub, Time) + Send>;

pub struct Stage {
    pub hub: Arc<Hub>,
    pub port: u16,
    script: Arc<Mutex<(Time, Script)>>,
    ticker: Option<JoinHandle<()>>,
    _runtime: Runtime,
}

pub fn config(text: &str) -> Config {
    let dir = scratch();
    let file = dir.path().join("poolscope.toml");
    fs::write(&file, text).unwrap();
    Source { file: Some(file), flags: Vec::new() }.load().unwrap()
}

impl Stage {
    /// Its clock starts at the real time.
    pub fn start(settings: &str, speed: f64) -> Self {
        Self::start_on(free_port(), None, settings, Clock::sped_up(Clock::System.now(), speed))
    }

    pub fn start_on(port: u16, data_dir: Option<&Path>, settings: &str, clock: Clock) -> Self {
        install_tls_provider();
        let mut config = config(&format!("listen = {port}\n{settings}"));
        data_dir.into_iter().for_each(|folder| config.set_data_dir(folder.into()));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let entered = runtime.enter();
        let listener = Listener::bind(config.listen.0, Certificates::default()).unwrap();
        let hub = Arc::new(Hub::new(config, clock).unwrap());
        runtime.spawn(listener.serve(Arc::new(Gate::new(hub.clone(), runtime.handle().clone()))));
        drop(entered);
        let script = Arc::new(Mutex::new((f64::INFINITY, Box::new(|_: &Hub, _| {}) as Script)));
        let ticker = std::thread::spawn({
            let (hub, script) = (hub.clone(), script.clone());
            move || {
                while !hub.stopping.is_cancelled() {
                    catch_up(&hub, &mut script.lock());
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
            }
        });
        Self { hub, port, script, ticker: Some(ticker), _runtime: runtime }
    }

    /// Plays `script` from `from` to the present at once, and from then on as the clock runs.
    pub fn play(&self, from: Time, script: impl FnMut(&Hub, Time) + Send + 'static) {
        let mut playing = self.script.lock();
        *playing = (from, Box::new(script));
        catch_up(&self.hub, &mut playing);
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn text(&self, path: &str) -> String {
        http().get(self.url(path)).send().unwrap().error_for_status().unwrap().text().unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap()
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.hub.stopping.cancel();
        let _ = self.ticker.take().map(JoinHandle::join);
    }
}

fn catch_up(hub: &Hub, (next, script): &mut (Time, Script)) {
    let now = hub.now();
    while *next <= now {
        script(hub, *next);
        hub.evaluate(*next);
        *next += EVALUATION_INTERVAL;
    }
}

pub fn push(hub: &Hub, t: Time, body: Value) {
    let mut push: Push = serde_json::from_value(body).unwrap();
    push.check().unwrap();
    hub.engine.push(t, None, push).unwrap();
}

/// A pool whose numbers cannot be true while `faulty`: the quickest finding to raise.
pub fn miscounting(app: &str, faulty: bool) -> Value {
    json!({"app": app, "process": "p1", "pools": [{"name": "cache", "max": 50, "active": if faulty { -3 } else { 3 }}]})
}

pub const LEAKING_SITE: &str = "CartRepository.load(CartRepository.java:41)";

/// The pool `cache` at `t`, in a process that runs since `started` and loses a connection every `every` seconds from `onset`.
pub fn leaking(t: Time, started: Time, onset: Time, every: f64) -> Value {
    let lost = ((t - onset) / every).clamp(0.0, 50.0) as u32;
    let active = (lost + 4 + (t / 5.0) as u32 % 3).min(50);
    let open = (lost + 8).clamp(20, 50);
    let held = (1..=lost).map(|index| json!({"port": 40_000 + index, "seconds": t - onset - f64::from(index) * every, "site": LEAKING_SITE}));
    let borrowed = ((t - started) * 900.0 + 400.0 * (t / 9.0).sin()).max(0.0).round();
    json!({
        "name": "cache", "library": "jedis", "server": "10.0.0.5:6379", "client_name": "checkout",
        "max": 50, "min_idle": 2, "max_idle": 50, "max_wait_seconds": 0.5,
        "active": active, "idle": open - active, "pending": 0, "created": (lost + 8).clamp(20, 50), "destroyed": 0,
        "borrowed": borrowed, "timeouts": 0, "wait_seconds": borrowed * 1e-5, "hold_seconds": (t - started) * 4.5,
        "held": held.collect::<Value>(),
    })
}
