//! Whether a full pool's holders get stuck together and give up together, at the wait limit.
//!
//! Callers that wait for a second connection move in step: all stand still until they time out.
//! Callers that are merely slow come and go one by one.

use super::{case::PoolCase, join::Cohort};
use crate::model::Time;

const FORGOTTEN_AFTER: f64 = 300.0;
const ASSUMED_LIMIT: f64 = 10.0;

/// Looks at the pool and at the server's list since the strain began, counted by what they showed.
#[derive(Clone, Copy, Default)]
pub struct Waves {
    pushed: Time,
    listed: Time,
    standstills: u32,
    first_standstill: Time,
    last_standstill: Time,
    /// All had been idle for 0 s, or all for 1 s. Either alone is what short holds show too.
    same_second: [u32; 2],
    scattered: u32,
    /// Holds have outlasted the wait limit, so it is not what ends them.
    overdue: bool,
    /// Some have lasted nearly that long.
    near_limit: bool,
}

impl Waves {
    /// `earlier` with the latest push and list; none unless the pool was lately strained and has a wait limit.
    pub fn follow(earlier: Option<Self>, case: &PoolCase) -> Option<Self> {
        let Some(strain) = case.strain else {
            return earlier
                .filter(|waves| case.now - waves.pushed.max(waves.listed) < FORGOTTEN_AFTER);
        };
        let limit = wait_limit(case).filter(|limit| *limit > 0.0)?;
        let capacity = case.report.capacity()?;
        let mut waves = earlier.unwrap_or_default();
        if case.pool.updated > waves.pushed && case.share_in_use() >= 1.0 {
            waves.pushed = case.pool.updated;
            waves.look_at_pool(case, limit, capacity);
        }
        if let Some(cohort) =
            case.seen_after(strain.since).filter(|cohort| cohort.list.t > waves.listed)
        {
            waves.listed = cohort.list.t;
            waves.look_at_list(case, cohort, limit, capacity);
        }
        waves.overdue &= case.report.max_wait_seconds.is_some();
        Some(waves)
    }

    fn look_at_pool(&mut self, case: &PoolCase, limit: f64, capacity: f64) {
        let mut ages: Vec<f64> = case.report.held.iter().filter_map(|held| held.seconds).collect();
        // One connection may be kept for ever by design.
        ages.retain(|age| *age < 120.0 + 10.0 * limit);
        let Some(oldest) = ages.first() else { return };
        // The first borrow's own work comes on top of the wait for the second.
        let bunched = is_bunched(&ages, capacity);
        self.overdue |= *oldest > if bunched { 2.0 } else { 1.1 } * limit + 0.2;
        self.near_limit |= *oldest >= 0.8 * limit;
        if ages.len() < 3 || case.report.pending.is_some_and(|pending| pending < capacity) {
            return;
        }
        if !bunched {
            self.scattered += 1;
        } else if *oldest >= 0.1 * limit {
            self.note_standstill(case.pool.updated);
        }
    }

    fn look_at_list(&mut self, case: &PoolCase, cohort: &Cohort, limit: f64, capacity: f64) {
        // Between two bursts a pool also stands still, or not, and that says nothing.
        let queued_for = case
            .pool
            .streaks
            .pending
            .filter(|since| *since <= cohort.list.t - 2.0)
            .map(|since| case.pool.updated - since);
        let pushed_then =
            case.share_in_use() >= 1.0 && (case.pool.updated - cohort.list.t).abs() <= 2.0;
        if queued_for <= Some(0.0) && !pushed_then {
            return;
        }
        // Idle times are whole seconds, up to one more than the truth.
        let profile = cohort.profile();
        let share = |from: u32, to: u32| {
            profile.idle_between(f64::from(from), f64::from(to)).len() as f64 / capacity
        };
        let longest = (1.1 * limit + 0.2).min(120.0).ceil() as u32;
        // Among others' connections, some are idle for the same time by chance.
        let others = (cohort.total() - capacity).max(0.0);
        let is_crowded = others > 0.25 * capacity;
        let (shortest, most) = if is_crowded { (3, 0.9) } else { (2, 0.75) };
        if limit >= 2.0 && (shortest..=longest).any(|idle| share(idle, idle + 1) >= most) {
            return self.note_standstill(cohort.list.t);
        }
        // Those that lay idle in the pool until a burst took them are quiet too.
        let were_out = case.pool.floor.since(cohort.list.t - limit - 1.0) >= 0.75 * capacity;
        // Once nested borrows are proven, a second that rounding can account for does not undo it.
        let too_long = if self.are_proven(limit) { f64::from(longest) } else { limit.ceil() } + 1.0;
        self.overdue |= were_out
            && profile.quiet_for(too_long) - others >= 2.0
            && share(longest, longest) < 0.75;
        if queued_for >= Some(2.0 * limit + 5.0) {
            match [1, 0].into_iter().find(|idle| share(*idle, *idle) >= 0.9) {
                Some(1) if is_crowded => {}
                Some(idle) => self.same_second[idle as usize] += 1,
                None => self.scattered += 1,
            }
        }
    }

    fn note_standstill(&mut self, now: Time) {
        if self.standstills == 0 {
            self.first_standstill = now;
        }
        self.standstills += 1;
        self.last_standstill = now;
    }

    pub fn are_proven(&self, limit: f64) -> bool {
        // Any sudden slowdown makes one wave, so there must be a later one too.
        let recur = self.standstills >= 3
            && self.last_standstill - self.first_standstill >= (1.5 * limit).max(9.0);
        let [now, second_ago] = self.same_second;
        let in_step = now >= 2
            && second_ago + self.standstills >= 2
            && 6 * self.scattered <= now + second_ago + self.standstills;
        !self.overdue && ((recur && 2 * self.standstills >= self.scattered) || in_step)
    }

    pub fn are_ruled_out(&self, limit: f64) -> bool {
        let [now, second_ago] = self.same_second;
        let scatter = self.scattered >= 3 && self.scattered >= second_ago + 4 * self.standstills;
        let never_still =
            limit >= 1.0 && now + self.scattered >= 8 && second_ago + self.standstills == 0;
        self.overdue || (!self.near_limit && (scatter || never_still))
    }
}

/// As reported. Metrics leave it out; then a generous one is assumed, unless no caller ever gives up.
pub fn wait_limit(case: &PoolCase) -> Option<f64> {
    let guess = || {
        let may_give_up = case.report.timeouts.is_none() || case.strain?.timeouts > 0.0;
        case.demand().filter(|_| may_give_up).map(|demand| ASSUMED_LIMIT.max(2.0 * demand.hold))
    };
    case.report.max_wait_seconds.or_else(guess)
}

/// Whether these longest-held connections were borrowed far closer together than a steady flow would give.
fn is_bunched(ages: &[f64], capacity: f64) -> bool {
    let (Some(oldest), Some(most)) = (ages.first(), ages.get(ages.len() * 3 / 4)) else {
        return false;
    };
    oldest - most <= 0.25 * oldest * (0.75 * ages.len() as f64 / capacity).min(1.0)
}
