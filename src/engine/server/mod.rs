//! What is remembered about one watched server.

pub mod census;
pub mod list;
pub mod slow;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use self::{list::ClientList, slow::SlowLog};
use super::{
    counter::growth,
    floor::Floor,
    history::{History, or_unknown, sample},
    view::Condition,
};
use crate::model::{Info, Name, Outage, QueueLength, ServerSample, ServerStatus, Time};

/// Large lists are read at least once a minute.
const LIST_LIFETIME: f64 = 100.0;
const QUEUE_LIFETIME: f64 = 120.0;
/// New connections a second.
pub const FLOOD: f64 = 20.0;
const PAUSES_KEPT: usize = 32;
/// A shorter wait for the server hurts nobody.
pub const NOTABLE_PAUSE: f64 = 0.25;

sample!(
    /// Gauges over a stretch of time, and totals as their growth per second.
    ServerLoad {
        connected: Mean,
        blocked: Mean,
        /// Blocked or subscribed, in the list.
        parked: Least,
        accepted: Mean,
        /// The growth of `connected`.
        kept: Mean,
        rejected: Mean,
        commands: Mean,
        cpu: Mean,
        slow: Mean,
        failed: Mean,
    }
);

/// Polls that have failed in a row.
#[derive(Clone, Copy)]
pub struct Failure {
    pub outage: Outage,
    pub since: Time,
    pub polls: u32,
}

/// The server did not answer for a while, and no slow command accounts for that.
#[derive(Clone, Copy)]
pub struct Pause {
    pub t: Time,
    /// None where a poll gave up waiting.
    pub seconds: Option<f64>,
    pub forked: bool,
    /// The server measured it itself, as a fork or a cheap command that took long.
    pub timed_by_server: bool,
}

#[derive(Clone)]
pub struct Server {
    pub name: Name,
    pub aliases: Vec<Name>,
    pub first_seen: Time,
    pub polled: Time,
    /// The time between its last two polls.
    pub interval: f64,
    /// When it last gave INFO.
    pub answered: Option<Time>,
    /// From then; its connections and slow log have moved to `list` and `slow`.
    pub status: ServerStatus,
    pub outage: Option<Failure>,
    /// When it last restarted, failed over or came back, each of which breaks pools through no fault of theirs.
    pub upheaval: Option<Time>,
    restarted: Option<Time>,
    /// How many connections it had when it last refused one.
    refusing_at: Option<f64>,
    pub list: Option<Arc<ClientList>>,
    pub slow: SlowLog,
    pub pauses: VecDeque<Pause>,
    /// Each with when a poll last listed it.
    pub queues: BTreeMap<Name, (Time, Floor)>,
    pub history: History<ServerLoad>,
}

impl Server {
    pub fn new(name: Name, now: Time) -> Self {
        Self {
            name,
            aliases: Vec::new(),
            first_seen: now,
            polled: now,
            interval: 10.0,
            answered: None,
            status: ServerStatus::default(),
            outage: None,
            upheaval: None,
            restarted: None,
            refusing_at: None,
            list: None,
            slow: SlowLog::default(),
            pauses: VecDeque::new(),
            queues: BTreeMap::new(),
            history: History::default(),
        }
    }

    pub fn observe(&mut self, now: Time, sample: ServerSample) {
        let span = (now - self.polled).max(0.001);
        if now > self.first_seen {
            self.interval = span;
        }
        self.polled = now;
        if !sample.aliases.is_empty() {
            self.aliases = sample.aliases;
        }
        if sample.failover {
            self.upheaval = Some(now);
        }
        let load = match sample.status {
            Ok(status) => self.take_status(now, status),
            Err(outage) => {
                let (since, polls) =
                    self.outage.map_or((now, 0), |failure| (failure.since, failure.polls));
                self.outage = Some(Failure { outage, since, polls: polls + 1 });
                ServerLoad { failed: 1.0, ..ServerLoad::UNKNOWN }
            }
        };
        self.history.add(ServerLoad { end: now, span: span as f32, ..load });
    }

    fn take_status(&mut self, now: Time, mut status: ServerStatus) -> ServerLoad {
        let before = std::mem::take(&mut self.status.info);
        let info = &status.info;
        let span = self.answered.map(|then| (now - then).max(0.001));
        let differs = |a: &Option<Name>, b: &Option<Name>| a.is_some() && b.is_some() && a != b;
        let restarted = differs(&before.run_id, &info.run_id);
        let failure = self.outage.take();
        if restarted {
            self.restarted = Some(now);
            self.list = None;
        }
        let was_away =
            failure.is_some_and(|failure| matches!(failure.outage, Outage::Down | Outage::Frozen));
        if restarted || was_away || info.loading || differs(&before.role, &info.role) {
            self.upheaval = Some(now);
        }
        let grown =
            |total: fn(&Info) -> Option<f64>| growth(total(&before), total(info), restarted);
        let rate = |total| or_unknown(grown(total).zip(span).map(|(grown, span)| grown / span));
        let earlier = span.filter(|_| !restarted).map(|_| before.commands.as_slice());
        let slow = self.slow.observe(now, status.slowlog.take(), earlier, &info.commands);

        let fork = info.latest_fork_seconds.filter(|_| grown(|info| info.forks) > Some(0.0));
        // A server that is busy accepting connections also answers late.
        let late = status
            .reply_seconds
            .filter(|_| grown(|info| info.connections_received) < span.map(|span| FLOOD * span));
        let measured =
            [fork, late, Some(slow.longest_cheap)].into_iter().flatten().fold(0.0, f64::max);
        let gave_up = failure.is_some_and(|failure| failure.outage == Outage::Frozen);
        let unexplained = slow.seconds < measured.max(NOTABLE_PAUSE) / 2.0;
        if (gave_up || measured >= NOTABLE_PAUSE) && unexplained && !restarted && !info.loading {
            let seconds = Some(measured).filter(|_| !gave_up);
            let forked = fork >= Some(NOTABLE_PAUSE);
            let timed_by_server = forked || slow.longest_cheap >= NOTABLE_PAUSE;
            self.pauses.push_front(Pause { t: now, seconds, forked, timed_by_server });
            self.pauses.truncate(PAUSES_KEPT);
        }
        if grown(|info| info.rejected_connections) > Some(0.0) {
            self.refusing_at = info.connected_clients;
        } else if info.connected_clients > self.refusing_at {
            self.refusing_at = None;
        }
        let mut load = ServerLoad {
            connected: or_unknown(info.connected_clients),
            blocked: or_unknown(info.blocked_clients),
            accepted: rate(|info| info.connections_received),
            kept: or_unknown(
                info.connected_clients
                    .zip(before.connected_clients)
                    .zip(span)
                    .map(|((now, then), span)| (now - then) / span),
            ),
            rejected: rate(|info| info.rejected_connections),
            commands: rate(|info| info.commands_processed),
            cpu: rate(|info| info.cpu_seconds),
            slow: or_unknown(
                span.filter(|_| slow.visible).map(|span| (slow.seconds / span).min(1.0)),
            ),
            failed: 0.0,
            ..ServerLoad::UNKNOWN
        };
        if let Some(connections) = status.connections.take() {
            let list = ClientList::new(now, connections, self.list.as_deref());
            load.parked = (list.census.states.blocked + list.census.states.subscribed) as f32;
            self.list = Some(Arc::new(list));
        }
        self.follow_queues(now, &status.queues);
        (self.status, self.answered) = (status, Some(now));
        load
    }

    fn follow_queues(&mut self, now: Time, queues: &[QueueLength]) {
        for queue in queues {
            let (listed, floor) = self.queues.entry(queue.name.clone()).or_default();
            *listed = now;
            queue.length.into_iter().for_each(|length| floor.observe(now, length));
        }
        // A poll that fails halfway lists none, and must not erase their trends.
        let patience = QUEUE_LIFETIME.max(3.0 * self.interval);
        self.queues.retain(|_, (listed, _)| now - *listed <= patience);
    }

    /// The last list of connections, unless it is too old to speak for now.
    pub fn current_list(&self) -> Option<&Arc<ClientList>> {
        self.list.as_ref().filter(|list| self.polled - list.t <= LIST_LIFETIME)
    }

    /// As the server states it, else the number at which it was seen to refuse.
    pub fn maxclients(&self) -> Option<f64> {
        self.status.info.maxclients.or(self.refusing_at).filter(|limit| *limit > 0.0)
    }

    /// All that counts towards `maxclients`.
    pub fn connections(&self) -> Option<f64> {
        let info = &self.status.info;
        Some(info.connected_clients? + info.cluster_connections.unwrap_or(0.0))
    }

    pub fn utilization(&self) -> Option<f64> {
        Some(self.connections()? / self.maxclients()?)
    }

    pub fn condition(&self) -> Condition {
        match self.outage {
            Some(failure) => failure.outage.into(),
            None if self.status.info.loading => Condition::Loading,
            None if self.utilization() >= Some(1.0) => Condition::Full,
            None if self.restarted.is_some_and(|t| self.polled - t < 60.0) => Condition::Restarted,
            None => Condition::Ok,
        }
    }
}
