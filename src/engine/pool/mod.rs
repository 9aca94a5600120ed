//! What is remembered about one pool of one process.

mod plausible;
mod signals;

use super::{
    Thresholds,
    counter::growth,
    diagnosis::{Notes, baseline::Baseline},
    floor::Floor,
    history::{History, known, or_unknown, sample},
};
use crate::model::{Name, PoolReport, Time};

pub use plausible::impossibility;

sample!(
    /// Gauges over a stretch of time, and totals as their growth per second.
    PoolSample {
        active: Mean,
        active_least: Least,
        active_most: Most,
        idle: Mean,
        pending: Mean,
        queued: Mean,
        oldest_borrow: Most,
        created: Mean,
        destroyed: Mean,
        borrowed: Mean,
        timeouts: Mean,
        /// Seconds waited each second, which is the mean number of waiting callers.
        waiting: Mean,
        /// Seconds held each second, which is the mean number in use of those that came back.
        holding: Mean,
    }
);

impl PoolSample {
    pub fn mean_wait(&self) -> Option<f64> {
        known(self.waiting / (self.borrowed + self.timeouts.max(0.0)))
    }

    pub fn mean_hold(&self) -> Option<f64> {
        known(self.holding / self.borrowed)
    }

    /// Connections a second that are closed and opened again.
    pub fn churn(&self) -> Option<f64> {
        Some(known(self.created)?.min(known(self.destroyed)?))
    }
}

/// How a push relates to the one before it.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub now: Time,
    pub sent: Option<Time>,
    /// How long the process has run, if it restarted since its last push.
    pub restarted: Option<f64>,
}

/// Since when each condition has held without a break.
#[derive(Clone, Copy, Default)]
pub struct Streaks {
    pub saturated: Option<Time>,
    pub pending: Option<Time>,
    pub churning: Option<Time>,
    pub drifting: Option<Time>,
    pub impossible: Option<Time>,
}

#[derive(Clone)]
pub struct Pool {
    pub report: PoolReport,
    pub first_seen: Time,
    /// Its first push since its process last started.
    pub born: Time,
    pub updated: Time,
    sent: Option<Time>,
    pub history: History<PoolSample>,
    /// Of connections in use.
    pub floor: Floor,
    /// The most that it has had in use or open beyond `min_idle`.
    pub peak: f64,
    /// The mean square of the falls of `active` over the last hundred pushes or so. Independent
    /// arrivals have a variance equal to their mean, so this estimates how many are really busy.
    pub noise: f64,
    /// Its last push with any sign of a caller waiting. Most pools have none, and need no closer look.
    pub last_wait: Time,
    pub streaks: Streaks,
    /// What `balance` found below zero. Gauges are read a moment apart, and such errors must cancel out.
    imbalance: f32,
    /// The longest borrow of the last hour that is known to have ended, and when it did.
    longest_returned: (Time, f64),
    pub notes: Notes,
}

/// Two pushes in one instant still need a weight in a mean.
const SHORTEST_SPAN: f64 = 0.001;

impl Pool {
    pub fn new(report: PoolReport, arrival: Arrival, thresholds: &Thresholds) -> Self {
        let mut pool = Self {
            report: PoolReport::default(),
            first_seen: arrival.now,
            born: arrival.now,
            updated: arrival.now,
            sent: None,
            history: History::default(),
            floor: Floor::default(),
            peak: 0.0,
            noise: 0.0,
            last_wait: f64::NEG_INFINITY,
            streaks: Streaks::default(),
            imbalance: 0.0,
            longest_returned: (0.0, 0.0),
            notes: Notes::default(),
        };
        pool.update(report, Arrival { restarted: None, ..arrival }, thresholds);
        pool
    }

    pub fn update(&mut self, report: PoolReport, arrival: Arrival, thresholds: &Thresholds) {
        let now = arrival.now;
        if arrival.restarted.is_some() {
            self.floor = Floor::default();
            self.streaks = Streaks::default();
            (self.born, self.notes.cut, self.notes.leaking_since) = (now, None, None);
        } else if let Some((before, oldest)) =
            self.report.oldest_borrow_seconds.zip(report.oldest_borrow_seconds)
            && oldest < before
            && before >= self.longest_returned()
        {
            self.longest_returned = (now, before);
        }
        let possible = impossibility(&report).is_none();
        keep_streak(&mut self.streaks.impossible, !possible, now);
        if possible {
            let mut sample = self.sample(&report, arrival);
            self.balance(&mut sample, &report, arrival.restarted.is_some());
            let has_waited = growth(self.report.waited, report.waited, false) > Some(0.0);
            if sample.pending > 0.0 || sample.timeouts > 0.0 || sample.waiting >= 0.1 || has_waited
            {
                self.last_wait = now;
            }
            self.history.add(sample);
            self.floor.observe(now, report.in_use());
            let fall = (self.report.active - report.active).clamp(0.0, self.peak);
            self.noise += (fall * fall - self.noise) / 64.0;
            // Bursts fall between pushes, but they leave their connections behind as idle ones.
            let left_behind =
                report.idle.filter(|idle| Some(*idle) > report.min_idle.map(|least| least + 1.0));
            self.peak = self.peak.max(report.active + left_behind.unwrap_or(0.0));
        }
        let full =
            report.capacity().is_some_and(|room| report.in_use() / room >= thresholds.saturation);
        keep_streak(&mut self.streaks.saturated, possible && full, now);
        keep_streak(&mut self.streaks.pending, possible && report.pending > Some(0.0), now);
        (self.report, self.updated, self.sent) = (report, now, arrival.sent);
    }

    fn sample(&self, report: &PoolReport, arrival: Arrival) -> PoolSample {
        // The app's own clock is not bent by delays on the way here.
        let by_app = arrival
            .sent
            .zip(self.sent)
            .map(|(sent, before)| sent - before)
            .filter(|gap| *gap != 0.0);
        let gap =
            by_app.filter(|gap| (0.0..3600.0).contains(gap)).unwrap_or(arrival.now - self.updated);
        let span = arrival.restarted.filter(|_| by_app.is_some()).unwrap_or(gap).max(SHORTEST_SPAN);
        let rate = |total: fn(&PoolReport) -> Option<f64>| {
            let grown = growth(total(&self.report), total(report), arrival.restarted.is_some());
            or_unknown(grown.map(|grown| grown / span))
        };
        let borrowed = rate(|pool| pool.borrowed);
        let or_from_mean =
            |rate: f32, mean| if rate.is_nan() { borrowed * or_unknown(mean) } else { rate };
        let active = report.active as f32;
        PoolSample {
            end: arrival.now,
            span: span as f32,
            active,
            active_least: active,
            active_most: active,
            idle: or_unknown(report.idle),
            pending: or_unknown(report.pending),
            queued: or_unknown(report.queued),
            oldest_borrow: or_unknown(report.oldest_borrow_seconds),
            created: rate(|pool| pool.created),
            destroyed: rate(|pool| pool.destroyed),
            borrowed,
            timeouts: rate(|pool| pool.timeouts),
            waiting: or_from_mean(rate(|pool| pool.wait_seconds), report.mean_wait_seconds),
            holding: or_from_mean(rate(|pool| pool.hold_seconds), report.mean_hold_seconds),
        }
    }

    /// What was opened and is not there has been closed, so either total tells the rate of the other.
    fn balance(&mut self, sample: &mut PoolSample, report: &PoolReport, restarted: bool) {
        let size = |pool: &PoolReport| or_unknown(pool.idle.map(|idle| idle + pool.active));
        let grown = size(report) - if restarted { 0.0 } else { size(&self.report) };
        let (missing, count) = match (report.created, report.destroyed) {
            (Some(_), None) => (&mut sample.destroyed, sample.created * sample.span - grown),
            (None, Some(_)) => (&mut sample.created, sample.destroyed * sample.span + grown),
            _ => return,
        };
        if count.is_finite() {
            let count = count + if restarted { 0.0 } else { self.imbalance };
            (*missing, self.imbalance) = (count.max(0.0) / sample.span, count.min(0.0));
        }
    }

    pub fn baseline(&self) -> Option<Baseline> {
        self.notes.baseline.get(self)
    }

    pub fn longest_returned(&self) -> f64 {
        let (when, seconds) = self.longest_returned;
        if self.updated - when < 3600.0_f64.max(4.0 * seconds) { seconds } else { 0.0 }
    }

    pub fn server(&self) -> Option<&Name> {
        self.notes.watched_server.as_ref().or(self.report.server.as_ref())
    }

    /// The last `seconds` as one sample.
    pub fn last(&self, seconds: f64) -> PoolSample {
        self.history.last(seconds).unwrap_or(PoolSample::UNKNOWN)
    }
}

fn keep_streak(since: &mut Option<Time>, holds: bool, now: Time) {
    *since = holds.then(|| since.unwrap_or(now));
}
