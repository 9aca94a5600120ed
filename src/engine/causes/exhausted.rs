//! Callers wait or fail, and the evidence does not tell why.

use super::sentences;
use crate::{
    engine::{
        blind_spots,
        diagnosis::{
            case::{Claim, PoolCase, Story},
            strain::Strain,
        },
    },
    model::{Kind, Severity, Time, words},
};

const HOLDERS_WAIT: &str = "a thread dump shows their holders waiting for this pool";

pub fn check<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    let strain = case.strain?;
    // Time spent opening connections counts as waiting too.
    let only_connecting = strain.timeouts == 0.0
        && (strain.during.pending < 0.5 || strain.during.pending.is_nan())
        && strain.during.created > 0.0;
    // The next polls often name the cause, and one page that does is better than two.
    let poll_is_due = case.server.is_some()
        && case.now - strain.since < if strain.during.borrowed < 1.0 { 55.0 } else { 35.0 };
    let is_over = case.pool.updated - strain.last > 30.0 && !case.is_firing(Kind::Exhausted);
    (!only_connecting && !poll_is_due && !is_over).then(|| {
        Claim::new(Kind::Exhausted, case.severity(), f64::from(strain.during.pending), move || {
            story(case, strain)
        })
    })
}

/// Every connection is stuck, and only a count of waiters could tell a deadlock from a sudden leak.
pub fn at_a_standstill<'a>(case: &'a PoolCase, evidence: String, onset: Time) -> Claim<'a> {
    Claim::new(Kind::Exhausted, Severity::Critical, case.report.in_use(), move || {
        let possible = [
            (Kind::NestedBorrow, HOLDERS_WAIT),
            (Kind::Leak, "a thread dump shows no thread holding them"),
            (Kind::LongHold, "a thread dump shows their holders at other work"),
        ];
        let unseen =
            "It does not report pending, which would tell whether its holders wait.".into();
        undecided(case, "wait", vec![evidence, unseen], &possible, onset)
    })
}

/// The causes that nothing rules out, each with what would decide it.
fn possibilities(case: &PoolCase, strain: &Strain) -> Vec<(Kind, &'static str)> {
    let blind = case.seen().is_none();
    let report = case.report;
    let full = case.share_in_use() >= 0.8
        || report.limit().is_some_and(|max| f64::from(strain.during.active_most) >= 0.8 * max);
    let short =
        case.demand().and_then(|demand| demand.hold_ratio()).is_some_and(|ratio| ratio < 2.5);
    let stays_full = case.pool.floor.since(strain.since) >= 0.5 * report.capacity().unwrap_or(2.0);
    let holders_wait = report.pending.is_none_or(|pending| pending >= report.in_use())
        && report.max_wait_seconds != Some(0.0);
    let is_redis = case.library().is_redis;
    let others_suffer =
        case.server.is_some_and(|server| server.apps_strained() > 1 || server.is_overloaded());
    let rows = [
        (stays_full, Kind::Leak, "the connections are still out in a minute or two"),
        (
            full && !short,
            Kind::LongHold,
            "they come back, and a thread dump shows their holders at other work",
        ),
        (full && !short && holders_wait, Kind::NestedBorrow, HOLDERS_WAIT),
        (
            short
                || (strain.during.borrowed != 0.0
                    && case
                        .demand()
                        .is_none_or(|demand| !demand.hold_is_sure || demand.usual.is_none())),
            Kind::Undersized,
            "traffic comes in bursts of borrows that are as short as ever",
        ),
        (
            is_redis && (blind || case.parked().most > 0.0),
            Kind::BlockingCommand,
            "CLIENT LIST shows them with flag b or P",
        ),
        (
            !short && (case.server.is_none() || others_suffer),
            Kind::SlowCommand,
            "the server's slow log has new entries, or its CPU or network is at its limit",
        ),
        (blind || !full, Kind::Unreachable, "the app cannot open a new connection to the server"),
        (!full, Kind::AppStall, "the process is short of CPU or pauses for garbage collection"),
    ];
    rows.into_iter()
        .filter(|(possible, ..)| *possible)
        .map(|(_, kind, test)| (kind, test))
        .collect()
}

fn story(case: &PoolCase, strain: &Strain) -> Story {
    let state = if strain.timeouts > 0.0 { "fail" } else { "wait" };
    let of_max =
        case.report.limit().map_or(String::new(), |max| format!(" of {}", words::number(max)));
    let evidence = sentences([
        Some(format!("{}{of_max} connections are in use.", words::number(case.report.active))),
        case.harm(),
        case.demand().map(|demand| demand.describe()),
    ]);
    undecided(case, state, evidence, &possibilities(case, strain), strain.since)
}

fn undecided(
    case: &PoolCase,
    state: &str,
    mut evidence: Vec<String>,
    possible: &[(Kind, &str)],
    onset: Time,
) -> Story {
    let kinds: Vec<&str> = possible.iter().map(|(kind, _)| kind.into()).collect();
    evidence.extend(possible.iter().map(|(kind, test)| format!("It is {kind} if {test}.")));
    evidence.extend(blind_spots::of_pool(case.report, case.join()));
    let candidates = if kinds.is_empty() {
        String::new()
    } else {
        format!("; still possible: {}", kinds.join(", "))
    };
    Story {
        summary: format!(
            "Callers of {} {state}, and the evidence does not yet tell why{candidates}.",
            case.title()
        ),
        evidence,
        culprit: None,
        fix: format!(
            "Take a thread dump now, and check the tests in the evidence. Raise {} only for undersized: it cures none of the others.",
            case.library().max
        ),
        onset,
        exhausted_at: None,
    }
}
