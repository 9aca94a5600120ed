//! Callers that hold one connection wait for a second from the same pool.

use super::{exhausted, sentences};
use crate::{
    engine::{
        diagnosis::{
            case::{Claim, PoolCase, Story},
            join::Cohort,
            strain::Strain,
            waves,
        },
        history::known,
    },
    model::{Kind, Severity, Time, words},
};

/// Longer than a slow call downstream usually lasts, which looks the same until it returns.
const DEADLOCKED: f64 = 45.0;
/// Holders that got stuck within this long of each other did so at once.
const AT_ONCE: f64 = 3.0;

/// The pool is full, each holder could be among the waiters, and none is blocked on the server.
fn every_holder_waits(case: &PoolCase) -> bool {
    case.strain.is_some()
        && case.report.pending >= Some(case.report.in_use())
        && is_held_up_in_the_app(case)
}

fn is_held_up_in_the_app(case: &PoolCase) -> bool {
    case.share_in_use() >= 1.0
        && (case.seen().is_some() || case.is_firing(Kind::NestedBorrow))
        && case.parked().most < case.report.in_use() / 3.0
}

/// It does not count its waiters, but it served requests, so there must be some.
fn callers_wait_unseen(case: &PoolCase) -> bool {
    case.report.pending.is_none()
        && is_held_up_in_the_app(case)
        && case.baseline().is_some_and(|usual| usual.borrow_rate >= 0.5)
}

/// With no wait limit, or a long one, nothing ever moves again.
pub fn deadlock<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    if !every_holder_waits(case) && !callers_wait_unseen(case) {
        return None;
    }
    let full_since = case.pool.floor.steps().last()?.since;
    let stuck_for = case.pool.updated - full_since;
    let would_have_given_up =
        case.report.max_wait_seconds.is_some_and(|limit| (0.0..stuck_for - 5.0).contains(&limit));
    let standstill = case.pool.last(DEADLOCKED / 2.0);
    let moving = standstill.borrowed > 0.0
        || standstill.timeouts > 0.0
        || (case.report.borrowed.is_none() && !is_quiet_on_server(case, full_since));
    if stuck_for < DEADLOCKED
        || would_have_given_up
        || moving
        || !(case.is_firing(Kind::NestedBorrow)
            || (stuck_at_once(case, full_since) && !case.process_stalls()))
    {
        return None;
    }
    let evidence = format!(
        "All its connections were taken at the same moment and have done nothing on the server for {}, in which no borrow has succeeded.",
        words::duration(stuck_for.round())
    );
    Some(match case.report.pending {
        Some(_) => claim(case, "is deadlocked", evidence, full_since),
        None => exhausted::at_a_standstill(case, evidence, full_since),
    })
}

/// With no count of borrows, a pool that lends flat out looks just as full, and only the server can tell.
fn is_quiet_on_server(case: &PoolCase, full_since: Time) -> bool {
    case.seen_after(full_since + DEADLOCKED / 2.0).is_some_and(|cohort| {
        let others = (cohort.total() - case.member.size).max(0.0);
        let quiet = cohort.profile().quiet_for(cohort.list.t - full_since - AT_ONCE);
        let went_quiet_then = idle_times(case).into_iter().filter(|idle| *idle >= DEADLOCKED / 2.0);
        (quiet - others).max(went_quiet_then.count() as f64) >= 0.75 * case.report.in_use()
    })
}

fn stuck_at_once(case: &PoolCase, full_since: Time) -> bool {
    let in_use = case.report.in_use();
    let ages: Vec<f64> = case.report.held.iter().rev().filter_map(|held| held.seconds).collect();
    if ages.len() >= 2 {
        return largest_bunch(&ages, AT_ONCE * (ages.len() as f64 / in_use).min(1.0))
            >= 0.75 * ages.len() as f64;
    }
    let idle = idle_times(case);
    let before = case.pool.floor.since(full_since - 1.0);
    // A holder need not have sent a command yet, so the server's times may be older than the borrows.
    let within_one_push = case.process.interval <= 6.0
        && before <= 0.25 * in_use
        && distinct_recent(&idle, case, full_since) <= 2;
    largest_bunch(&idle, AT_ONCE - 1.0) >= 0.75 * in_use || within_one_push
}

/// How many different seconds, within the last push interval before the pool filled, connections went quiet in.
fn distinct_recent(idle: &[f64], case: &PoolCase, full_since: Time) -> usize {
    let listed = case.seen().map_or(0.0, |cohort| cohort.list.t);
    let near = |idle: &&f64| (listed - **idle - full_since).abs() <= case.process.interval;
    let mut seconds: Vec<_> = idle.iter().filter(near).collect();
    seconds.dedup();
    seconds.len()
}

/// With a wait limit the holders give up together, and the next ones take their place.
pub fn in_waves<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    let (strain, waves, limit) = (case.strain?, case.waves?, case.report.max_wait_seconds?);
    let capacity = case.report.capacity()?;
    let failing = strain.timeouts > 0.0 || case.report.timeouts.is_none();
    let proven = waves.are_proven(limit)
        || (case.is_firing(Kind::NestedBorrow) && !waves.are_ruled_out(limit));
    let evidence = format!(
        "Again and again all its connections stand still together, for as long as the wait limit of {} and no longer.",
        words::duration(limit)
    );
    let holds = proven && failing && case.seen().is_some() && case.parked().most < capacity / 3.0;
    holds.then(|| claim(case, "times out in waves", evidence, strain.since))
}

/// Whether holders may be waiting for a second connection, for all that has been seen.
pub fn is_possible(case: &PoolCase, hold: f64) -> bool {
    let enough_wait = |strain: &Strain| {
        let waiting = known(strain.during.pending.max(strain.during.waiting));
        waiting.is_none_or(|callers| callers >= 0.5 * case.report.capacity().unwrap_or(0.0))
    };
    let stands_still = case.pool.last(0.0).borrowed == 0.0;
    let limit = waves::wait_limit(case);
    let in_waves = match (case.waves, limit) {
        (Some(waves), Some(limit)) => {
            case.strain.is_some_and(enough_wait)
                && !waves.are_ruled_out(limit)
                && hold <= 1.2 * limit + 0.1
        }
        (None, Some(limit)) if limit > 0.0 => {
            hold <= 1.2 * limit + 0.1
                && known(case.pool.last(30.0).pending)
                    >= case.report.capacity().map(|capacity| capacity / 2.0)
        }
        _ => false,
    };
    let may_wait_for_ever = case.report.max_wait_seconds.is_none_or(|limit| limit <= 0.0);
    in_waves || (may_wait_for_ever && stands_still && every_holder_waits(case))
}

fn idle_times(case: &PoolCase) -> Vec<f64> {
    let since = case.pool.floor.steps().last().map_or(0.0, |step| step.since);
    let around = |cohort: &Cohort| {
        let longest = cohort.list.t - since + case.process.interval + AT_ONCE;
        let idle = cohort.profile().idle_between(1.0, longest);
        idle.iter().map(|idle| f64::from(*idle)).collect()
    };
    case.seen().map(around).unwrap_or_default()
}

/// The most of these rising values that lie within `width` of each other.
fn largest_bunch(values: &[f64], width: f64) -> f64 {
    let bunch = |(start, first): (usize, &f64)| {
        values[start..].partition_point(|value| *value <= first + width)
    };
    values.iter().enumerate().map(bunch).max().unwrap_or(0) as f64
}

fn claim<'a>(case: &'a PoolCase, state: &'static str, evidence: String, onset: Time) -> Claim<'a> {
    let pending = case.report.pending.unwrap_or(0.0);
    Claim::new(Kind::NestedBorrow, Severity::Critical, pending, move || {
        let (culprit, site) = case.blame_site(0.0);
        let library = case.library();
        let limit_wait = library
            .max_wait
            .filter(|_| case.report.max_wait_seconds.is_some_and(|limit| limit < 0.0));
        Story {
            summary: format!(
                "{} {state}: callers that hold a connection wait for a second one.",
                case.title()
            ),
            evidence: sentences([
                Some(evidence),
                Some(format!(
                    "At least as many callers wait as there are connections ({}).",
                    words::number(case.report.limit().unwrap_or(0.0))
                )),
                site,
                case.harm(),
                case.join_note(),
            ]),
            culprit,
            fix: format!(
                "Pass the held connection down instead of borrowing again; a thread dump shows the two borrows. Until then, set {} above the number of threads{}.",
                library.max,
                limit_wait.map_or(String::new(), |setting| format!(
                    ", set {setting} to 500 ms and restart"
                ))
            ),
            onset,
            exhausted_at: None,
        }
    })
}
