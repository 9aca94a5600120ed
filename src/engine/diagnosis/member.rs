//! The little about each pool that its siblings and its server need to know.

use std::net::IpAddr;

use super::strain::Strain;
use crate::{
    engine::{
        history::known,
        library::Library,
        pool::{Pool, PoolSample},
        process::Process,
    },
    model::{Name, Time},
};

pub struct Member {
    /// Its index among the survey's groups, servers, and that server's cohorts.
    pub group: usize,
    pub server: Option<usize>,
    pub cohort: Option<usize>,
    pub address: Option<IpAddr>,
    pub client_name: Option<Name>,
    pub limit: Option<f64>,
    pub in_use: f64,
    /// The most that was in use lately, by the gauge or by hold time.
    pub busiest: f64,
    pub peak: f64,
    /// In use at every push of the last half minute.
    pub steady: f64,
    /// The connections that it has open, where it says; else as many as it may.
    pub size: f64,
    pub idle: f64,
    /// The most that were idle from before the server's last list until now.
    pub idle_when_listed: f64,
    /// When it last had a connection, if that was lately, it has none now, and it counts no closings.
    pub emptied: Option<Time>,
    /// It has as many idle as it may keep, so it closes whatever a burst opens beyond them.
    pub is_at_max_idle: bool,
    /// Connections that it has counted as idle throughout, from before the server's last list until now.
    pub surely_open: f64,
    pub updated: Time,
    pub interval: f64,
    /// When connections last vanished from its cohort.
    pub thinned: Time,
    /// Connections closed each second.
    pub closing: f64,
    /// Connections opened each second.
    pub opening: Opening,
    pub strain: Option<Box<Strain>>,
    pub late_pushes: u32,
    /// How long its server may stall before the pool has filled and its callers have given up.
    pub endurance: Option<f64>,
    /// Its last push showed borrows that ended well.
    pub is_serving: bool,
    /// It had traffic, and its last push showed none, or only broken connections.
    pub has_stopped: bool,
}

#[derive(Clone, Copy)]
pub enum Opening {
    Counted(f64),
    /// It has pushed only once.
    NotYetKnown,
    /// It has no such counter, but its size swings enough for up to this rate.
    AtMost(f64),
}

impl Member {
    pub fn new(group: usize, process: &Process, pool: &Pool, recent: &PoolSample) -> Self {
        let report = &pool.report;
        let room = report.limit().unwrap_or(f64::INFINITY);
        let last = pool.last(0.0);
        let is_serving =
            last.borrowed > 2.0 * last.destroyed.max(0.0) && last.borrowed >= 0.2 * recent.borrowed;
        Self {
            is_serving,
            has_stopped: !is_serving && recent.borrowed >= 1.0,
            group,
            server: None,
            cohort: None,
            address: process.address,
            client_name: report.client_name.clone(),
            limit: report.limit(),
            in_use: report.in_use(),
            busiest: f64::from(recent.active_most.max(recent.holding).max(last.holding)),
            peak: pool.peak,
            steady: pool.floor.since(pool.updated - 30.0),
            size: report.idle.map_or(room, |idle| idle + report.active).max(0.0),
            idle: report.idle.unwrap_or(room),
            idle_when_listed: report.idle.unwrap_or(room),
            emptied: emptied(pool),
            is_at_max_idle: report.max_idle.is_some_and(|most| {
                (0.0..room).contains(&most)
                    && report.idle.is_some_and(|idle| idle + report.active >= most)
            }),
            surely_open: 0.0,
            updated: pool.updated,
            interval: process.interval,
            thinned: pool.notes.thinned,
            closing: known(recent.destroyed).unwrap_or(0.0),
            opening: opening(pool, recent, &last),
            strain: Strain::of(pool).map(Box::new),
            endurance: report
                .capacity()
                .zip(report.max_wait_seconds.filter(|wait| *wait >= 0.0))
                .and_then(|(capacity, wait)| Some(capacity / known(recent.borrowed)? + wait)),
            late_pushes: process.late_pushes(),
        }
    }

    /// The least size from the push before `listed` on, less what it opened since and what is stuck in use.
    pub fn note_list(&mut self, pool: &Pool, listed: Time) {
        let (mut least, mut opened) = (f64::INFINITY, 0.0);
        for sample in pool.history.newest_first() {
            least = least.min(known(sample.active + sample.idle).unwrap_or(0.0));
            if sample.end < pool.born {
                return;
            }
            self.idle_when_listed = self.idle_when_listed.max(f64::from(sample.idle));
            if sample.end < listed {
                self.surely_open = (least - opened - pool.floor.since(listed - 10.0)).max(0.0);
                return;
            }
            opened += known(sample.created * sample.span).unwrap_or(0.0);
        }
    }
}

fn emptied(pool: &Pool) -> Option<Time> {
    let report = &pool.report;
    if report.idle? + report.active > 0.0
        || report.counts_connections()
        || report.max_idle == Some(0.0)
    {
        return None;
    }
    let mut recent = pool.history.since(pool.born.max(pool.updated - 120.0));
    recent.find(|sample| sample.active + sample.idle > 0.0).map(|sample| sample.end)
}

fn opening(pool: &Pool, recent: &PoolSample, last: &PoolSample) -> Opening {
    let report = &pool.report;
    if report.counts_connections() {
        let rate = known(recent.created.max(last.created));
        return rate.map_or(Opening::NotYetKnown, Opening::Counted);
    }
    let borrow_rate = known(recent.borrowed).unwrap_or(f64::INFINITY);
    let keeps_too_few = report.max_idle.is_some_and(|most| {
        most >= 0.0
            && report.max.is_none_or(|max| most < max || max < 0.0)
            && f64::from(pool.last(600.0).active_most) > most
    });
    if keeps_too_few && Library::of(report).is_redis {
        return Opening::AtMost(borrow_rate);
    }
    let sizes = || {
        pool.history
            .since(pool.updated - 60.0)
            .filter_map(|sample| known(sample.active + sample.idle))
    };
    let changes = || sizes().zip(sizes().skip(1)).map(|(later, earlier)| later - earlier);
    let swing = changes().fold(0.0, f64::max).min(-changes().fold(0.0, f64::min));
    Opening::AtMost(swing.min(borrow_rate))
}
