//! The history and the receivers alone, given findings and times by the test.

use std::path::Path;

use poolscope::{
    engine::Engine,
    model::{Finding, Time},
    notify::Links,
    oncall::OnCall,
    store::{IncidentDetail, IncidentPage, Silence},
};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{stage::config, support::install_tls_provider};

pub const START: Time = 1_790_000_000.0;
pub const BASE: &str = "https://ops.example.com/poolscope";

pub struct Desk {
    pub oncall: OnCall,
    pub engine: Engine,
    runtime: Runtime,
}

/// A warning of a leak in checkout/cache, but for `changes`.
pub fn finding(id: &str, changes: Value) -> Finding {
    let mut finding = json!({
        "id": id, "t": START, "state": "firing", "kind": "leak", "severity": "warning",
        "app": "checkout", "pool": "cache", "server": "10.0.0.5:6379", "labels": {},
        "summary": "checkout/cache loses 2 connections a minute.",
        "evidence": ["14 of 50 have been held for over 60 s."],
        "culprit": "Cart.load(Cart.java:41)", "fix": "Return the connection on every path.",
        "fired": START, "onset": START - 90.0, "processes": ["p1"], "victims": [],
    });
    finding.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(finding).unwrap()
}

impl Desk {
    pub fn open(folder: Option<&Path>, settings: &str) -> Self {
        install_tls_provider();
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let engine = Engine::default();
        let desk =
            Self { oncall: OnCall::open(folder.map(Into::into), &engine, START), engine, runtime };
        desk.configure(settings);
        desk
    }

    pub fn configure(&self, settings: &str) {
        let (config, _entered) = (config(settings), self.runtime.enter());
        self.oncall.configure(&config.history, &config.receivers, &Links::new(BASE));
    }

    /// `firing` is what fires `seconds` after the start.
    pub fn record(&self, seconds: f64, firing: &[Finding]) {
        self.oncall.record(&self.engine, START + seconds, firing);
        self.runtime.block_on(self.oncall.store.flush());
    }

    pub fn page(&self, query: Value) -> IncidentPage {
        self.runtime
            .block_on(self.oncall.incidents(serde_json::from_value(query).unwrap()))
            .unwrap()
    }

    pub fn ids(&self, query: Value) -> Vec<String> {
        self.page(query).incidents.into_iter().map(|incident| incident.finding.id).collect()
    }

    pub fn incident(&self, id: &str) -> IncidentDetail {
        self.runtime.block_on(self.oncall.incident(&self.engine, START, id)).unwrap().unwrap()
    }

    pub fn silence(&self, seconds: f64, new: Value) -> Silence {
        let new = serde_json::from_value(new).unwrap();
        self.runtime.block_on(self.oncall.silence(&self.engine, START + seconds, new)).unwrap()
    }

    pub fn problem(&self) -> Option<String> {
        self.oncall.store.health().problem
    }

    /// Waits until no receiver has anything left to take.
    pub fn drain(&self) {
        crate::support::eventually("the messages to be taken", || {
            self.oncall.receivers().iter().all(|(_, tally)| tally.waiting == 0).then_some(())
        });
    }
}
