//! The app keeps connections while it does other work; they do come back.

use super::{app_stall, nested_borrow, sentences};
use crate::{
    engine::{
        diagnosis::{
            case::{Claim, PoolCase, ServerCase, Story},
            demand::Demand,
            join::Cohort,
        },
        history::known,
    },
    model::{Kind, words},
};

/// With nothing to compare it to, a borrow this long is more than a command.
const LONG: f64 = 0.25;

pub fn check<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    let demand = case.demand().filter(|demand| demand.hold_is_sure)?;
    let capacity = case.report.capacity()?;
    // Only the server can tell the app's own work from a slow or blocking command.
    let cohort = case.seen_after(demand.since)?;
    let server = case.server?;
    let longer = match demand.hold_ratio().zip(demand.rate_ratio()) {
        Some((hold, rate)) => hold >= 3.0 && hold > 1.5 * rate,
        None => demand.hold >= LONG,
    };
    // Commands that time out break their connections, which the app's own work does not.
    let breaks_connections = case.strain.is_some_and(|strain| {
        f64::from(strain.during.destroyed * strain.during.span) >= 0.75 * capacity
    });
    let other_causes = case.parked().most >= capacity / 3.0
        || (breaks_connections && !keeps_few_idle(case))
        || server.is_overloaded()
        || server
            .server
            .history
            .last(30.0)
            .is_none_or(|load| known(load.slow).is_none_or(|share| share >= 0.03))
        || (server.apps_strained() > 1 && demand.hold < 2.0)
        || (!case.is_firing(Kind::LongHold)
            && (just_unblocked(server, demand.hold) >= capacity / 3.0
                || nested_borrow::is_possible(case, demand.hold)
                || app_stall::is_possible(case)));
    let is_current = case.strain.is_none() || case.share_in_use() >= 0.5;
    let holds = longer
        && !other_causes
        && (case.is_firing(Kind::LongHold)
            || (is_current && they_come_back(case, cohort, capacity)));
    holds.then(|| {
        Claim::new(Kind::LongHold, case.severity(), demand.hold, move || {
            story(case, demand, capacity)
        })
    })
}

/// A blocking command's time shows as hold time only when it ends, and then the list has lost it.
fn just_unblocked(case: &ServerCase, hold: f64) -> f64 {
    let server = case.server;
    let polls = server.history.since(server.polled - hold.min(120.0));
    let most = polls.filter_map(|poll| known(poll.blocked)).fold(0.0, f64::max);
    most - server.status.info.blocked_clients.unwrap_or(most)
}

fn keeps_few_idle(case: &PoolCase) -> bool {
    case.report.max_idle.is_some_and(|most| most >= 0.0 && Some(most) < case.report.limit())
}

/// A leak that is filling the pool looks the same, but for this.
fn they_come_back(case: &PoolCase, cohort: &Cohort, capacity: f64) -> bool {
    let recent = case.pool.last(15.0);
    if let Some(holding) = known(recent.holding) {
        return holding >= 0.4 * f64::from(recent.active).max(capacity / 2.0);
    }
    let steps = case.pool.floor.steps();
    let usual = case.baseline().map_or(0.0, |usual| usual.in_use);
    let rose = case
        .pool
        .floor
        .first_rise()
        .map_or(f64::INFINITY, |rise| cohort.list.t - rise + case.process.interval + 2.0);
    let is_shared = cohort.total() > case.member.size + 1.0;
    let closed = (cohort.pooled - cohort.total()).max(0.0);
    // Had those borrowed by then stayed out, the server would have seen them quiet ever since.
    let were_used_again = steps.iter().any(|step| {
        let (ago, borrowed) = (cohort.list.t - step.since, step.level - usual);
        let profile = cohort.profile();
        let quiet = if is_shared {
            profile.idle_between(ago - 1.0, rose).len() as f64
        } else {
            profile.quiet_for(ago - 1.0)
        };
        ago >= 4.0 && borrowed >= (0.3 * capacity).max(2.0) && quiet + closed < 0.4 * borrowed
    });
    let filled = case.strain.map_or(case.now, |strain| strain.since);
    let lowest_since = case.pool.floor.since(filled);
    were_used_again || (case.strain.is_some() && lowest_since <= 0.4 * capacity)
}

fn story(case: &PoolCase, demand: Demand, capacity: f64) -> Story {
    let (culprit, site) = case.blame_site(demand.hold / 2.0);
    let usual = demand
        .usual
        .map_or(String::new(), |usual| format!(" instead of {}", words::duration(usual.hold)));
    let oldest = known(case.pool.last(60.0).oldest_borrow)
        .map(|oldest| format!("The longest recent hold was {}.", words::duration(oldest)));
    Story {
        summary: format!(
            "{} keeps each connection for {}{usual} while the server is quick, so it serves at most {}.",
            case.title(),
            words::duration(demand.hold),
            words::rate(demand.ceiling(capacity), "borrow")
        ),
        evidence: sentences([
            Some(demand.describe()),
            Some("The connections do come back, and the server shows no slow or blocking command: the time is spent in the app, or on the network.".into()),
            oldest,
            site,
            case.harm(),
            case.join_note(),
        ]),
        fix: format!(
            "Return the connection before the other work{}, and look at what that work waits for. A larger {} only moves the limit.",
            culprit.as_ref().map_or(String::new(), |site| format!(" in {site}")),
            case.library().max
        ),
        culprit,
        onset: demand.since,
        exhausted_at: None,
    }
}
