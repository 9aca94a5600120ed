//! Connections are borrowed and never returned.

use super::sentences;
use crate::{
    engine::diagnosis::{
        case::{Claim, PoolCase, Story},
        stuck::{BEYOND_DOUBT, Stuck},
    },
    model::{Kind, Severity, words},
};

/// Unless one has been out this long, a slow call downstream would look the same.
const OLDEST: f64 = 55.0;
/// In a pool that is about to be empty, the others need to be only this old.
const SHORTEST: f64 = 25.0;
const CRITICAL_WITHIN: f64 = 120.0;

pub fn check<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    if case.pool.floor.since(case.pool.updated - SHORTEST) < 2.0 {
        return None;
    }
    let stuck = if case.is_firing(Kind::Leak) {
        let patience =
            (case.pool.updated - case.pool.floor.first_rise().unwrap_or(case.now)) / 20.0;
        let still_out = || Stuck::still_out(case, case.pool.notes.leaking_since?);
        Stuck::of(case, patience.max(60.0))
            .filter(|stuck| stuck.count >= 2.0)
            .or_else(still_out)
            .filter(|stuck| stuck.count >= 2.0)?
    } else if case.is_firing(Kind::BlockingCommand) || case.process_stalls() {
        // These raise the floor too, and it takes a push or two to fall after them.
        return None;
    } else {
        let longer_than_any_returned = 1.5 * case.pool.longest_returned();
        [SHORTEST, 60.0, 90.0, 150.0, BEYOND_DOUBT].into_iter().find_map(|patience| {
            Stuck::of(case, patience.max(longer_than_any_returned))
                .filter(|stuck| is_convincing(case, stuck))
        })?
    };
    let left = time_left(case, &stuck);
    let failing = case.strain.is_some() || left.is_some_and(|left| left <= CRITICAL_WITHIN);
    let severity = if failing { Severity::Critical } else { Severity::Warning };
    Some(Claim::new(Kind::Leak, severity, stuck.count, move || story(case, &stuck, left)))
}

/// Whether it lends for a moment too, beside the borrows that stay out. Unknown with neither `borrowed` nor `idle`.
fn serves_requests(case: &PoolCase) -> Option<bool> {
    if case.report.borrowed.is_some() {
        return Some(
            case.baseline()
                .is_some_and(|usual| usual.borrow_rate >= if usual.hold < 0.5 { 0.5 } else { 5.0 }),
        );
    }
    // A connection that came back shows as a fall of `active`, or as an idle one beyond those kept warm.
    let kept_warm = case.report.min_idle.unwrap_or(0.0);
    let has_spares =
        || case.pool.history.newest_first().any(|sample| f64::from(sample.idle) > kept_warm);
    case.report.idle.map(|_| case.pool.noise > 0.0 || has_spares())
}

/// The nearer the pool is to empty, the less there is to gain by waiting for more proof.
fn is_convincing(case: &PoolCase, stuck: &Stuck) -> bool {
    let share = case.report.capacity().map_or(0.0, |capacity| stuck.count / capacity);
    let left = time_left(case, stuck).unwrap_or(f64::INFINITY);
    let full = case.strain.is_some() || case.share_in_use() >= 1.0;
    let (episodes, spread) = (stuck.episodes(), stuck.spread());
    let one_by_one = episodes >= 3 && (spread >= 20.0 || (stuck.witnessed && left < 300.0));
    let creeping = one_by_one && is_still_leaking(case, stuck);
    let can_see_server = case.seen().is_some();
    // Workers that start one by one and wait for jobs differ only on the server, and in having no other traffic.
    let may_be_workers = !can_see_server
        && case.library().is_redis
        && case.strain.is_none()
        && serves_requests(case) == Some(false);
    match stuck.seconds {
        _ if stuck.count < 3.0 || may_be_workers => false,
        _ if !stuck.witnessed => {
            let patience = match left {
                ..100.0 if !full => 60.0,
                ..300.0 if episodes >= 5 => 90.0,
                _ => 150.0,
            };
            // A pool that is merely full stands still too, but goes on lending.
            let has_stopped = case.baseline().is_some_and(|usual| {
                f64::from(case.pool.last(10.0).borrowed) <= 0.05 * usual.borrow_rate
            });
            stuck.seconds >= patience && one_by_one && if full { has_stopped } else { creeping }
        }
        ..60.0 => {
            let nobody_has_waited = case.pool.updated - case.pool.last_wait > 120.0;
            !full
                && nobody_has_waited
                && creeping
                && left < 60.0
                && case.share_in_use() >= 0.5
                && first_are_still_out(case, stuck)
        }
        ..90.0 if full => {
            one_by_one && share >= 0.25 && can_see_server && case.pool.last(10.0).borrowed == 0.0
        }
        ..90.0 => creeping && left < 300.0,
        // Connections that all stopped in one instant may instead have lost their route.
        _ if case.strain.is_some() && share >= 0.5 => {
            episodes >= 3 || (can_see_server && (episodes >= 2 || route_is_sound(case, stuck)))
        }
        ..150.0 => {
            (creeping && stuck.count >= 8.0)
                || (episodes >= 2 && share >= 0.5 && can_see_server && spread >= 5.0)
        }
        ..BEYOND_DOUBT => {
            (creeping && (stuck.count >= 5.0 || share >= 0.2))
                || (episodes >= 2 && spread >= 20.0 && stuck.count >= 6.0 && can_see_server)
        }
        _ => creeping || (can_see_server && stuck.count >= 4.0 && share >= 0.4),
    }
}

/// Those that raised the floor first are still out, and have not made way for younger ones.
fn first_are_still_out(case: &PoolCase, stuck: &Stuck) -> bool {
    let risen =
        |seconds| case.pool.floor.since(case.pool.updated - seconds) - case.pool.floor.since(0.0);
    let early = 0.8 * OLDEST;
    let still_out: f64 =
        stuck.borrows.iter().filter(|(age, _)| *age >= early).map(|(_, count)| count).sum();
    stuck.oldest() >= OLDEST
        && risen(OLDEST) > 0.0
        && still_out >= (0.75 * risen(early + 5.0)).max(2.0)
}

/// A lost route traps every borrow from one moment on. A leak traps some, or comes with a start or one line of code.
fn route_is_sound(case: &PoolCase, stuck: &Stuck) -> bool {
    let trapped_few = stuck
        .rate(case)
        .zip(case.baseline())
        .is_some_and(|(lost, usual)| lost <= 0.5 * usual.borrow_rate);
    let after_a_start = case.strain.is_some_and(|strain| strain.since - case.pool.born < 60.0);
    let one_line = case.main_site(0.0).is_some_and(|(_, count, of)| count == of);
    let is_alone = case.server.is_some_and(|server| server.apps_strained() <= 1);
    case.pool.last(30.0).borrowed > 0.0 || trapped_few || (is_alone && (after_a_start || one_line))
}

/// Whether the next loss is not yet overdue.
fn is_still_leaking(case: &PoolCase, stuck: &Stuck) -> bool {
    let usual_gap = stuck.spread() / (stuck.episodes().max(2) - 1) as f64;
    let floor = &case.pool.floor;
    let has_risen_since =
        floor.since(case.pool.updated - 15.0) > floor.since(case.pool.updated - stuck.newest());
    // A list that is cut short shows only the oldest.
    let unlisted = stuck.count > stuck.borrows.iter().map(|(_, count)| count).sum::<f64>() + 1.0;
    let waited = (stuck.newest() - stuck.seconds).max(0.0);
    unlisted
        || (has_risen_since && waited <= 6.0 * usual_gap)
        || stuck.newest() <= 3.0 * usual_gap + case.process.interval
}

/// Seconds until the pool is empty, or an unbounded one has filled the server.
fn time_left(case: &PoolCase, stuck: &Stuck) -> Option<f64> {
    let on_server = || {
        let server = case.server?.server;
        Some((server.maxclients()? - server.connections()?) / f64::from(case.group.processes))
    };
    let in_pool = case.report.capacity().map(|capacity| {
        capacity - f64::from(case.pool.last(10.0).active_least) + case.report.active
            - case.report.in_use()
    });
    let room = in_pool.into_iter().chain(on_server()).reduce(f64::min)?;
    if room <= 0.0 {
        return Some(0.0);
    }
    stuck.rate(case).filter(|_| is_still_leaking(case, stuck)).map(|rate| room / rate)
}

fn story(case: &PoolCase, stuck: &Stuck, left: Option<f64>) -> Story {
    let (title, library) = (case.title(), case.library());
    let loss = match stuck.rate(case).filter(|_| left != Some(0.0) && is_still_leaking(case, stuck))
    {
        Some(rate) => format!("loses {}", words::rate(rate, "connection")),
        None if left == Some(0.0) => format!(
            "has lost {}",
            words::count(case.pool.floor.since(case.pool.updated - 10.0), "connection")
        ),
        None => format!("has lost {}", words::count(stuck.count, "connection")),
    };
    let outlook = match (left, case.report.limit()) {
        (Some(0.0), _) => " and is empty".into(),
        (Some(left), Some(_)) => format!(" and will be empty in about {}", words::duration(left)),
        (Some(left), None) => {
            format!(" and will fill the server in about {}", words::duration(left))
        }
        (None, _) => String::new(),
    };
    let of_max =
        case.report.limit().map_or(String::new(), |max| format!(" of {}", words::number(max)));
    let on_server = if case.seen().is_some() { " and do nothing on the server" } else { "" };
    let (held_for, oldest) = (
        words::duration(stuck.seconds),
        stuck.oldest().max(case.report.oldest_borrow_seconds.unwrap_or(0.0)),
    );
    let (culprit, site) = case.blame_site(stuck.seconds);
    let unseen = "With no view of its server, a call that blocks for ever would look the same.";
    Story {
        summary: format!("{title} {loss}{outlook}."),
        evidence: sentences([
            Some(format!(
                "{}{of_max} have been held for over {held_for}{on_server}; the oldest for {}.",
                words::number(stuck.count),
                words::duration(oldest)
            )),
            site,
            case.harm(),
            if case.seen().is_some() { case.join_note() } else { Some(unseen.into()) },
        ]),
        fix: format!(
            "Return the connection on every path{}, {}. A restart frees them for now; a larger {} only delays this.",
            culprit.as_ref().map_or(String::new(), |site| format!(" out of {site}")),
            library.release,
            library.max
        ),
        culprit,
        onset: case.pool.updated - stuck.oldest(),
        exhausted_at: left.map(|left| case.now + left),
    }
}
