//! Connections that were borrowed long ago, have not come back, and do nothing on the server.
//!
//! Three sources tell of them: the pool's own list of holders, the floor of its `active`, and the
//! server's idle times. The floor also rises with traffic, so it counts only with support.

use super::{case::PoolCase, join::Cohort};
use crate::{
    engine::{floor::Step, history::known, pool::PoolSample, server::list::is_parked},
    model::{Held, Kind},
};

/// No request holds a connection this long, so returns of others no longer speak against a leak.
pub const BEYOND_DOUBT: f64 = 400.0;

const HOURS: f64 = 3.0 * 3600.0;

pub struct Stuck {
    pub count: f64,
    /// Each has been held for at least this long.
    pub seconds: f64,
    /// When they were borrowed, as seconds ago and how many; oldest first. It may not cover them all.
    pub borrows: Vec<(f64, f64)>,
    /// The pool or the server vouches for them.
    pub witnessed: bool,
}

impl Stuck {
    pub fn of(case: &PoolCase, seconds: f64) -> Option<Self> {
        if case.report.oldest_borrow_seconds.is_some_and(|oldest| oldest < seconds) {
            return None;
        }
        let listed = case.report.held.iter().any(|held| held.seconds.is_some());
        let mut stuck =
            if listed { Self::listed(case, seconds) } else { Self::inferred(case, seconds)? };
        stuck.count = stuck.count.min(case.report.in_use()).floor();
        (stuck.count >= 1.0 && (seconds >= BEYOND_DOUBT || !stuck.long_holds_return(case)))
            .then_some(stuck)
    }

    /// For a known leak whose holders are not listed: those that were out then, and have not come back.
    pub fn still_out(case: &PoolCase, since: f64) -> Option<Self> {
        let (floor, seconds) = (&case.pool.floor, case.pool.updated - since);
        let at_most = case
            .seen()
            .map_or(f64::INFINITY, |cohort| cohort.profile().quiet_for(30.0) + missing(cohort));
        let count = (floor.since(since) - floor.since(0.0)).min(at_most);
        let borrows = staircase(floor.steps(), case.pool.updated, seconds, count);
        case.report
            .oldest_borrow_seconds
            .is_none()
            .then_some(Self { count, seconds, borrows, witnessed: false })
            .filter(|_| case.report.held.is_empty())
    }

    fn listed(case: &PoolCase, seconds: f64) -> Self {
        let report = case.report;
        let lag = case.cohort.map_or(0.0, |cohort| case.pool.updated - cohort.list.t);
        let quiet_for = (seconds - lag).max(4.0) / 2.0;
        let on_server = |held: &Held| case.cohort?.at(case.process.address, held.port);
        let is_quiet = |held: &&Held| {
            on_server(held).is_none_or(|found| {
                !is_parked(found) && (f64::from(found.idle) >= quiet_for || found.command == "ping")
            })
        };
        let old = || report.held.iter().filter(|held| held.seconds >= Some(seconds));
        let mut borrows: Vec<_> =
            old().filter(is_quiet).filter_map(|held| Some((held.seconds?, 1.0))).collect();
        let mut count = borrows.len() as f64;
        if old().count() == report.held.len() {
            // The list was cut short, so the floor tells how many more there are.
            let floor = &case.pool.floor;
            let busy = known(case.pool.last(30.0).holding).unwrap_or(0.0);
            let at_most = floor.since(case.pool.updated - seconds).min(report.in_use() - busy);
            count = count.max(at_most * count / report.held.len() as f64);
            let by_floor = staircase(floor.steps(), case.pool.updated, seconds, count);
            if total(&by_floor) > total(&borrows) {
                borrows = by_floor;
            }
        }
        if !old().any(|held| on_server(held).is_some()) {
            count -= case.parked().most;
        }
        let at_most = case.cohort.map_or(f64::INFINITY, |cohort| {
            cohort.profile().quiet_for(quiet_for) + missing(cohort)
        });
        Self { count: count.min(at_most), seconds, borrows, witnessed: true }
    }

    fn inferred(case: &PoolCase, seconds: f64) -> Option<Self> {
        let floor = &case.pool.floor;
        let cohort = case.seen();
        let at = cohort.map_or(case.pool.updated, |cohort| cohort.list.t.min(case.pool.updated));
        let level = floor.since(at - seconds);
        if let Some(stuck) = cohort.and_then(|cohort| Self::proven(case, cohort, seconds, level)) {
            return Some(stuck);
        }
        if level - floor.since(0.0) < 2.0
            || cohort.is_some_and(|cohort| {
                cohort.profile().quiet_for(seconds - 2.0) + missing(cohort) < 1.0
            })
        {
            return None;
        }
        let (busy, noise) = busy_and_noise(case, seconds);
        let window = case.pool.last(seconds);
        let excess = f64::from(window.active) - case.report.pinned_in_use() - busy;
        let count = (level - floor.since(0.0)).min(excess.round()) - case.parked().most;
        // Each push catches a chance number of busy connections, so few pushes prove little.
        let pushes = (f64::from(window.span) / case.process.interval).max(1.0);
        let are_too_few = case.process.interval > 20.0
            && pushes < 3.5
            && case.report.borrowed.is_none()
            && case.strain.is_none();
        if count < 1.0
            || are_too_few
            || excess < (0.5 * busy).max(2.5 + 3.0 * (busy.max(noise) / pushes).sqrt())
        {
            return None;
        }
        let borrows = staircase(floor.steps(), at, seconds, count);
        let Some(cohort) = cohort else {
            // Connections in real use come and go, which shows as noise; lost ones stand still.
            let deepest = |(lowest, fall): (f32, f32), sample: PoolSample| {
                (lowest.min(sample.active), fall.max(sample.active - lowest))
            };
            let (_, fallen) =
                case.pool.history.since(case.pool.updated - 200.0).fold((f32::MAX, 0.0), deepest);
            // With no count of borrows, the noise is all that tells of traffic, and it is a rough guide.
            let is_clear =
                case.report.borrowed.is_some() || excess >= 5.0 * noise.max(case.pool.noise);
            let still = is_clear
                && noise < busy + 1.0 + 0.1 * excess
                && f64::from(fallen) <= 3.0 + 5.0 * busy.sqrt();
            return still.then_some(Self { count, seconds, borrows, witnessed: false });
        };
        // On the server, as many must have gone quiet while the floor rose.
        let began = floor
            .first_rise()
            .map_or(seconds, |rise| cohort.list.t - rise + case.process.interval + 5.0);
        let went_quiet = cohort.profile().idle_between(seconds - 2.0, began);
        // A process that has just exited leaves no connections either.
        let was_cut = case.pool.notes.cut.as_ref().is_some_and(|cut| cut.t < case.pool.updated);
        let closed = if was_cut { missing(cohort) } else { 0.0 };
        let found = went_quiet.len() as f64 + closed;
        let borrows = if closed * 2.0 > count { borrows } else { as_borrows(went_quiet) };
        (found >= 0.6 * count).then_some(Self {
            count: count.min(found),
            seconds,
            borrows,
            witnessed: true,
        })
    }

    /// The server has more quiet connections than the pools have idle ones, and they are most of the floor.
    fn proven(case: &PoolCase, cohort: &Cohort, seconds: f64, level: f64) -> Option<Self> {
        let strangers = (cohort.total() - cohort.pooled).max(0.0);
        let others = cohort.in_use - case.report.in_use();
        let quiet = cohort.profile().idle_between(seconds, f64::INFINITY);
        // Those that were health-checked since the last push may have been returned since, too.
        let is_current = case.pool.updated >= cohort.list.t - 5.0;
        let unused =
            if is_current { cohort.profile().quiet_for(seconds) } else { quiet.len() as f64 };
        let count = (unused - cohort.pooled_idle - strangers - others).min(level);
        let enough = if seconds >= BEYOND_DOUBT { 3.0 } else { (0.6 * level).max(3.0) };
        (count >= enough).then(|| {
            // A pool's own idle connections, the first to be left alone, are the oldest.
            let own = &quiet[..quiet.len().min(level as usize)];
            Self {
                count: level
                    .min(count + cohort.pooled_idle)
                    .min(own.len().max(count as usize) as f64),
                seconds,
                borrows: as_borrows(own),
                witnessed: true,
            }
        })
    }

    /// The time of returned borrows has grown with the floor, so those still out are probably the same kind.
    fn long_holds_return(&self, case: &PoolCase) -> bool {
        let recent = case.pool.last(30.0);
        let telling = (0.25 * self.count).max(1.0);
        let beyond_usual =
            |holding| Some(holding - 1.5 * case.baseline()?.hold * f64::from(recent.borrowed));
        known(recent.holding).filter(|holding| *holding >= telling).and_then(beyond_usual)
            >= Some(telling)
    }

    /// On how many separate occasions they were borrowed.
    pub fn episodes(&self) -> usize {
        self.borrows
            .chunk_by(|a, b| a.0 - b.0 < 1.5)
            .count()
            .max((self.spread() / 5.0).min(self.borrows.len() as f64) as usize)
    }

    /// Seconds between the first borrow and the last.
    pub fn spread(&self) -> f64 {
        self.oldest() - self.newest()
    }

    pub fn oldest(&self) -> f64 {
        self.borrows.first().map_or(self.seconds, |borrow| borrow.0)
    }

    pub fn newest(&self) -> f64 {
        self.borrows.last().map_or(self.seconds, |borrow| borrow.0)
    }

    /// Connections lost each second, counting those lost since and too young to be sure of.
    pub fn rate(&self, case: &PoolCase) -> Option<f64> {
        let after_first = total(self.borrows.get(1..)?);
        let (floor, now) = (&case.pool.floor, case.pool.updated);
        let settled = (self.seconds / 3.0).min(self.newest());
        let since = (floor.since(now - settled) - floor.since(now - self.newest())).max(0.0);
        let covers_all = total(&self.borrows) + 1.0 >= self.count;
        let (lost, seconds) = if covers_all {
            (after_first + since, self.oldest() - settled)
        } else {
            (after_first, self.spread())
        };
        (self.spread() >= 1.0).then(|| lost / seconds)
    }
}

/// How many connections traffic keeps busy, and how many the ups and downs of `active` suggest.
fn busy_and_noise(case: &PoolCase, seconds: f64) -> (f64, f64) {
    let recent =
        || case.pool.history.since(case.pool.updated - (10.0 * case.process.interval).max(200.0));
    let falls = || {
        recent()
            .zip(recent().skip(1))
            .map(|(later, earlier)| f64::from(earlier.active - later.active).max(0.0))
    };
    let noise = falls().map(|fall| fall * fall).sum::<f64>() / falls().count().max(1) as f64;
    let window = case.pool.last(seconds);
    let by_traffic = case
        .baseline()
        .map(|usual| usual.in_use * (f64::from(window.borrowed) / usual.borrow_rate).max(1.0));
    let floor = &case.pool.floor;
    let by_noise = floor.since(0.0) + 1.5 * noise.max(case.pool.noise);
    // A leak that is known, or has gone on for hours, is part of the baseline too.
    let tainted = case.is_firing(Kind::Leak)
        || floor.first_rise().is_some_and(|rise| case.now - rise >= HOURS);
    let busy = match (known(window.holding), by_traffic) {
        (Some(holding), _) => floor.since(0.0) + holding,
        (None, Some(by_traffic)) if tainted => by_traffic.min(by_noise),
        (None, Some(by_traffic)) => by_traffic,
        (None, None) => by_noise,
    };
    (busy, noise)
}

/// Connections that the pools count and the server has closed.
fn missing(cohort: &Cohort) -> f64 {
    if cohort.pooled.is_finite() { (cohort.pooled - cohort.total()).max(0.0) } else { 0.0 }
}

/// The topmost `count` connections of the floor as it stood `seconds` before `at`.
fn staircase(steps: &[Step], at: f64, seconds: f64, count: f64) -> Vec<(f64, f64)> {
    let old = &steps[..steps.partition_point(|step| step.since <= at - seconds)];
    let lowest = old.last().map_or(0.0, |top| top.level - count);
    let rises = old.windows(2).filter(|pair| pair[1].level > lowest);
    rises.map(|pair| (at - pair[1].since, pair[1].level - pair[0].level.max(lowest))).collect()
}

fn as_borrows(idle: &[u32]) -> Vec<(f64, f64)> {
    idle.iter().rev().map(|idle| (f64::from(*idle), 1.0)).collect()
}

fn total(borrows: &[(f64, f64)]) -> f64 {
    borrows.iter().map(|(_, count)| count).sum()
}
