//! Timeouts close connections, and opening new ones causes more timeouts.

use super::sentences;
use crate::{
    engine::diagnosis::case::{Claim, PoolCase, Story},
    model::{Kind, Severity, words},
};

pub fn check<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    if case.report.created.is_some() || case.report.destroyed.is_some() {
        counted(case)
    } else {
        seen_on_server(case)
    }
}

fn counted<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    if case.member.closing < case.thresholds.churn_per_second {
        return None;
    }
    let recent = case.pool.last(15.0);
    let lasting = case
        .pool
        .history
        .newest_first()
        .take(3)
        .filter(|sample| sample.churn() >= Some(case.thresholds.churn_per_second))
        .count()
        >= 3;
    let churn = recent.churn().filter(|churn| *churn >= 2.0 * case.thresholds.churn_per_second)?;
    // A pool that keeps too few idle closes healthy connections, and that is another fault.
    let has_room_for_them = case.report.max_idle.is_none_or(|most| {
        most < 0.0 || Some(most) >= case.report.limit() || f64::from(recent.idle) < 0.25 * most
    });
    // Callers that time out while connecting are not counted by the pool, but borrows dry up.
    let dried_up = f64::from(recent.borrowed) < 0.5 * churn;
    let failing = dried_up
        || case
            .strain
            .is_some_and(|strain| strain.timeouts > 0.0 || case.report.timeouts.is_none());
    let share = churn / f64::from(recent.borrowed).max(churn);
    // Without the server, connections that break because it is frozen look the same.
    let server_sees_them = case
        .server?
        .server
        .history
        .last(30.0)
        .is_some_and(|load| f64::from(load.accepted) >= churn / 2.0);
    (lasting && has_room_for_them && failing && share >= 0.05 && server_sees_them).then(|| {
        Claim::new(Kind::ReconnectStorm, if dried_up { Severity::Critical } else { case.severity() }, churn, move || Story {
            summary: format!("{} closes and reopens {} while its callers time out.", case.title(), words::rate(churn, "connection")),
            evidence: sentences([
                Some(format!("{} of its borrows end with the connection closed, although the pool has room to keep it.", words::percent(share))),
                case.harm(),
            ]),
            culprit: None,
            fix: fix(case),
            onset: case.strain.map_or(case.now - 30.0, |strain| strain.since),
            exhausted_at: None,
        })
    })
}

/// The pool lost every connection just as the server began to accept a flood of them, and keeps none since.
fn seen_on_server<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    if case.member.size > 0.0 {
        return None;
    }
    let (server, cohort) = (case.server?, case.cohort?);
    let rate = server
        .uncounted_opening()
        .filter(|rate| *rate >= 4.0 * case.thresholds.churn_per_second)?;
    let began = server.last_calm(rate).unwrap_or(server.server.first_seen);
    let slack = case.process.interval + server.server.interval;
    let began_together =
        case.member.emptied.is_some_and(|emptied| (emptied - began).abs() <= slack);
    let newborn = cohort.total() - cohort.older_than(1);
    let holds = newborn >= 3.0 && (began_together || case.is_firing(Kind::ReconnectStorm));
    holds.then(|| {
        Claim::new(Kind::ReconnectStorm, Severity::Critical, rate, move || Story {
            summary: format!("{} keeps opening connections and loses each one.", case.title()),
            evidence: sentences([
                Some(format!("It lost all its connections just as the server began to accept {} that do not stay.", words::rate(rate, "connection"))),
                case.harm(),
                case.join_note(),
            ]),
            culprit: None,
            fix: fix(case),
            onset: began,
            exhausted_at: None,
        })
    })
}

fn fix(case: &PoolCase) -> String {
    format!(
        "Raise the command timeout well above the time to connect, and retry with backoff and jitter{}. More retries, shorter timeouts or more processes make it worse.",
        case.library()
            .min_idle
            .map_or(String::new(), |setting| format!("; keep the pool warm with {setting}"))
    )
}
