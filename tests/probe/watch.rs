//! A probe whose readings a test can wait for.

use std::{
    collections::BTreeSet,
    sync::mpsc::{Receiver, channel},
    time::{Duration, Instant},
};

use poolscope::{
    model::{Outage, Seconds, ServerStatus},
    probe::{KeyDisplay, ServerReading, Settings, Supervisor, Targets, Update},
};
use redis::{ConnectionLike, FromRedisValue};
use serde_json::Value;

use crate::support::{Redis, install_tls_provider};

pub const QUICK: Settings =
    Settings { interval: Seconds(0.1), timeout: Seconds(30.0), keys: KeyDisplay::Pattern };

pub struct Watch {
    supervisor: Supervisor,
    settings: Settings,
    updates: Receiver<Update>,
    /// The servers that have been read and not forgotten.
    pub servers: BTreeSet<String>,
}

fn targets(setting: Value) -> Targets {
    install_tls_provider();
    let targets: Targets = serde_json::from_value(setting).unwrap();
    targets.check().unwrap();
    targets
}

impl Watch {
    /// `redis` is the setting of that name.
    pub fn start(redis: impl Into<Value>) -> Self {
        Self::with(QUICK, redis)
    }

    pub fn with(settings: Settings, redis: impl Into<Value>) -> Self {
        let (sender, updates) = channel();
        let sink = move |update| drop(sender.send(update));
        let supervisor = Supervisor::start(&settings, &targets(redis.into()), sink).unwrap();
        Self { supervisor, settings, updates, servers: BTreeSet::new() }
    }

    pub fn reload(&self, redis: impl Into<Value>) {
        self.supervisor.watch(&self.settings, &targets(redis.into()));
    }

    /// The first reading from now on for which `wanted` holds.
    #[track_caller]
    pub fn until(
        &mut self,
        mut wanted: impl FnMut(&Self, &ServerReading) -> bool,
    ) -> ServerReading {
        let deadline = Instant::now() + Duration::from_secs(90);
        let mut last = None;
        while let Some(left) = deadline.checked_duration_since(Instant::now())
            && let Ok(update) = self.updates.recv_timeout(left)
        {
            match update {
                Update::Forgotten(server) => drop(self.servers.remove(server.as_str())),
                Update::Reading(reading) => {
                    self.servers.insert(reading.server.to_string());
                    if wanted(self, &reading) {
                        return reading;
                    }
                    last = Some(ServerReading { info: None, client_list: None, ..reading });
                }
            }
        }
        panic!("gave up waiting; watching {:?}, and the last reading was {last:?}", self.servers);
    }

    #[track_caller]
    pub fn reading(&mut self) -> ServerReading {
        self.until(|_, _| true)
    }

    #[track_caller]
    pub fn status(&mut self, mut wanted: impl FnMut(&ServerStatus) -> bool) -> ServerStatus {
        status(&self.until(|_, reading| reading.info.is_some() && wanted(&status(reading))))
    }

    #[track_caller]
    pub fn outage(&mut self, wanted: Outage) -> ServerReading {
        self.until(|_, reading| outage(reading) == Some(wanted))
    }

    #[track_caller]
    pub fn until_watching<'a>(&mut self, servers: impl IntoIterator<Item = &'a Redis>) {
        let wanted: BTreeSet<String> = servers.into_iter().map(Redis::address).collect();
        self.until(|watch, _| watch.servers == wanted);
    }
}

#[track_caller]
pub fn status(reading: &ServerReading) -> ServerStatus {
    let sample = reading.parse(KeyDisplay::Pattern);
    sample.status.unwrap_or_else(|outage| panic!("{outage:?}: {:?}", reading.error))
}

pub fn outage(reading: &ServerReading) -> Option<Outage> {
    reading.parse(KeyDisplay::Pattern).status.err()
}

/// The names of the apps' connections, in order.
pub fn client_names(status: &ServerStatus) -> Vec<&str> {
    let mut names: Vec<_> = status.connections.iter().flatten().map(|c| c.name.as_str()).collect();
    names.sort_unstable();
    names
}

#[track_caller]
pub fn query<T: FromRedisValue>(connection: &mut impl ConnectionLike, line: &str) -> T {
    let words: Vec<&str> = line.split_whitespace().collect();
    redis::cmd(words[0]).arg(&words[1..]).query(connection).unwrap()
}

#[track_caller]
pub fn run(connection: &mut impl ConnectionLike, line: &str) {
    query::<redis::Value>(connection, line);
}

/// One number from INFO, or 0 if its row is missing: `key` is all that comes before it.
pub fn statistic(connection: &mut impl ConnectionLike, key: &str) -> u64 {
    let info: String = query(connection, "INFO all");
    let value = info.lines().find_map(|line| line.strip_prefix(key));
    value.map_or(0, |value| value.split(',').next().unwrap().parse().unwrap())
}
