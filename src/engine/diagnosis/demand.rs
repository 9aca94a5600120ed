//! Why more connections are in use than usual: more borrows, or longer ones.

use super::{baseline::Baseline, case::PoolCase};
use crate::{
    engine::{
        history::{Sample, known},
        pool::PoolSample,
    },
    model::{Time, words},
};

/// From this share of `max` on, a pool is close to making callers wait.
const NEARLY_FULL: f64 = 0.8;
/// From this share on, a steady rise is worth a warning.
const FILLING: f64 = 0.4;

#[derive(Clone, Copy)]
pub struct Demand {
    pub since: Time,
    pub borrow_rate: f64,
    pub hold: f64,
    /// Otherwise `hold` is only an upper bound.
    pub hold_is_sure: bool,
    pub usual: Option<Baseline>,
}

impl Demand {
    /// For a pool that is strained, or about to be.
    pub fn of(case: &PoolCase) -> Option<Self> {
        let (busy, since) = match case.strain {
            Some(strain) => (strain.during, strain.since),
            None if case.member.busiest < FILLING * case.report.capacity()? => return None,
            None => nearly_full(case)
                .or_else(|| filling(case))
                .map(|busy| (busy, busy.end - f64::from(busy.span)))?,
        };
        let recent = || case.pool.history.since(since.max(case.pool.updated - 120.0) - 1.0);
        let borrow_rate = recent().filter_map(|sample| known(sample.borrowed)).fold(0.0, f64::max);
        let pinned = case.report.pinned_in_use();
        // Little's law holds over an interval only if the pool was busy at both of its ends.
        let half_full = (case.report.capacity()? * 0.6 + pinned) as f32;
        let ends = recent().zip(case.pool.history.newest_first().skip(1));
        let throughout =
            ends.filter(|(later, earlier)| later.active.min(earlier.active) >= half_full);
        let by_little =
            |sample: PoolSample| known((sample.active - pinned as f32) / sample.borrowed);
        let estimate = throughout.map(|(later, _)| later).reduce(Sample::merge).and_then(by_little);
        let measured = busy.mean_hold().filter(|hold| *hold > 0.0).or(estimate);
        let hold =
            measured.or_else(|| by_little(PoolSample { borrowed: borrow_rate as f32, ..busy }))?;
        (borrow_rate > 0.0).then(|| Self {
            since,
            borrow_rate,
            hold,
            hold_is_sure: measured.is_some(),
            usual: case.baseline(),
        })
    }

    /// How many times the usual.
    pub fn hold_ratio(&self) -> Option<f64> {
        self.usual.map(|usual| self.hold / usual.hold)
    }

    pub fn rate_ratio(&self) -> Option<f64> {
        self.usual.map(|usual| self.borrow_rate / usual.borrow_rate)
    }

    /// The most borrows a second that so many connections can serve.
    pub fn ceiling(&self, capacity: f64) -> f64 {
        (capacity / self.hold).max(self.borrow_rate)
    }

    pub fn describe(&self) -> String {
        let figures = |rate, hold| {
            format!("{}, held {} each", words::rate(rate, "borrow"), words::duration(hold))
        };
        let usual = self.usual.map_or("it has not been seen at ease".into(), |usual| {
            format!("usually {}", figures(usual.borrow_rate, usual.hold))
        });
        format!("It serves {}; {usual}.", figures(self.borrow_rate, self.hold))
    }
}

/// The last stretch, if ever more connections have been in use for two minutes, and already far more than usual.
fn filling(case: &PoolCase) -> Option<PoolSample> {
    const STRETCH: f64 = 30.0;
    let pinned = case.report.pinned_in_use();
    let in_use = |sample: &PoolSample| {
        known(sample.holding).or(known(sample.active).map(|active| active - pinned))
    };
    let recent = case.pool.last(STRETCH);
    if in_use(&recent)? < FILLING * case.report.capacity()? {
        return None;
    }
    let stretch = |back: f64| {
        let end = case.pool.updated - back * STRETCH;
        let within = case.pool.history.since(end - STRETCH).filter(|sample| sample.end <= end);
        in_use(&within.reduce(Sample::merge)?)
    };
    let levels = [stretch(3.0)?, stretch(2.0)?, stretch(1.0)?, stretch(0.0)?];
    let usual = case.baseline()?;
    let rising =
        levels.windows(2).all(|pair| pair[1] >= 1.05 * pair[0]) && levels[0] >= 1.5 * usual.in_use;
    (rising && levels[3] / f64::from(recent.borrowed) >= 4.0 * usual.hold).then_some(recent)
}

/// The last stretch, if the pool has grown nearly full in it. Workers with a connection each never wait.
fn nearly_full(case: &PoolCase) -> Option<PoolSample> {
    let capacity = case.report.capacity()?;
    let pinned = case.report.pinned_in_use();
    let mut recent = case.pool.last(15.0);
    if recent.holding.is_nan() {
        // The gauge is caught by chance, while the borrow rate is exact.
        let long_run = case.pool.last(400.0);
        let by_rate = recent.borrowed * (long_run.active - pinned as f32) / long_run.borrowed;
        let is_sound = f64::from(long_run.span) >= 30.0 * case.process.interval
            && f64::from(recent.active) >= 0.6 * capacity;
        if is_sound && f64::from(by_rate) >= 0.85 * capacity {
            recent.holding = by_rate;
        } else {
            recent = case.pool.last(40.0);
        }
    }
    let in_use = known(recent.holding).unwrap_or(f64::from(recent.active) - pinned);
    if in_use < NEARLY_FULL * capacity || recent.span < 14.0 {
        return None;
    }
    // A long job's whole hold is added at the push after it ends, so the gauge must agree.
    let pushes = case.pool.history.newest_first().take(3);
    let busy_pushes = pushes.filter(|push| f64::from(push.active) - pinned >= FILLING * capacity);
    if busy_pushes.count() < 2 {
        return None;
    }
    let some_wait = case.pool.updated - case.pool.last_wait < 60.0;
    let never_queues = case.report.max_wait_seconds == Some(0.0);
    let was_at_ease = case.baseline()?.in_use <= 0.6 * capacity;
    ((some_wait || never_queues) && was_at_ease).then_some(recent)
}
