//! The server's `timeout`, or something on the way, closes idle pooled connections.

use super::sentences;
use crate::{
    engine::diagnosis::{
        case::{Claim, PoolCase, Story},
        join::Cut,
    },
    model::{Kind, Severity, words},
};

const ON_THE_WAY: &str = "a proxy, firewall or load balancer";

pub fn check<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    half_open(case).or_else(|| cut_off(case))
}

/// Something on the way forgets idle connections silently. The pool finds them dead; the server never hears.
fn half_open<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    let cohort = case
        .cohort
        .filter(|cohort| cohort.total() - cohort.pooled >= 8.0 && case.member.closing > 0.0)?;
    let pile = cohort
        .clients()
        .take(8)
        .filter_map(|client| case.server?.piles.of(client))
        .find(|pile| pile.is_half_open)?;
    let left_behind = pile.floor.since(cohort.list.t - 1.1 * cohort.interval - 20.0);
    let onset = pile.floor.steps().first()?.since;
    let recurs = left_behind >= 8.0 && left_behind - pile.floor.since(0.0) >= 3.0;
    recurs.then(|| {
        Claim::new(Kind::ServerTimeout, Severity::Warning, left_behind, move || Story {
            summary: format!("Idle connections of {} are silently dropped on the way to the server; callers are handed dead ones.", case.title()),
            evidence: sentences([
                Some(format!("The server still lists {} that the pools have closed, so the closing never arrived.", words::count(left_behind, "connection"))),
                case.harm(),
                case.join_note(),
            ]),
            culprit: Some(ON_THE_WAY.into()),
            fix: format!("Test or retire idle connections sooner than its idle limit, with {}, and lower tcp-keepalive on the server.", case.library().idle_limit),
            onset,
            exhausted_at: None,
        })
    })
}

fn cut_off<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    let cut = **case.pool.notes.cut.as_ref().filter(|cut| cut.t > case.pool.born + 30.0)?;
    let cohort = case.cohort?;
    let patience = case.process.interval + case.server?.server.interval + 10.0;
    if case.pool.updated <= cut.t || case.now - cut.t > patience || case.is_firing(Kind::Leak) {
        return None;
    }
    // A pool that closes idle connections itself stops counting them.
    let dead = (cohort.surely_open - cohort.total()).floor();
    // One that does close some may have closed a few more since its last push.
    let least = if cohort.closing > 0.0 { (0.25 * cohort.pooled).clamp(4.0, 10.0) } else { 2.0 };
    // One that keeps no count may itself be replacing them, which the next list shows.
    let is_sure =
        case.report.counts_connections() || cut.at_timeout.is_some() || cohort.list.t > cut.t;
    let is_fooled = dead >= least
        && is_sure
        && case.member.idle >= 2.0
        && (cut.at_timeout.is_some() || cut.count >= 0.3 * dead);
    let library = case.library();
    let harmless = library.reconnects_quietly && case.strain.is_none() && cut.at_timeout.is_some();
    let never_closes_any =
        !case.report.counts_connections() || case.pool.last(2.0 * patience).destroyed == 0.0;
    // A client that reconnects by itself keeps its count, so only the replacing shows.
    let was_idle = cut.at_timeout.is_some()
        || (cut.idle_between.0 >= 10.0
            && cut.count <= case.member.idle
            && cohort.closing == 0.0
            && (case.report.counts_connections() || library.max_idle.is_none()));
    let are_replaced = was_idle
        && cut.count >= 2.0
        && never_closes_any
        && (0.0..=2.0).contains(&(cohort.total() - cohort.pooled));
    let severity = match () {
        () if is_fooled && !harmless => Severity::Warning,
        () if is_fooled || are_replaced => Severity::Info,
        () => return None,
    };
    Some(Claim::new(Kind::ServerTimeout, severity, dead, move || story(case, cut, dead, severity)))
}

fn story(case: &PoolCase, cut: Cut, dead: f64, severity: Severity) -> Story {
    let (title, library) = (case.title(), case.library());
    let server = case.server.map(|server| server.server);
    let (least, most) = cut.idle_between;
    let limit = cut.at_timeout.unwrap_or(least.max(2.0));
    let (closer, after) = match (cut.at_timeout, server.and_then(|server| server.status.timeout)) {
        (Some(timeout), _) => ("the server's timeout", words::duration(timeout)),
        (None, known) => {
            let closer = if known.is_some() {
                ON_THE_WAY
            } else {
                "the server's timeout or something on the way"
            };
            (closer, format!("{} to {}", words::duration(least), words::duration(most.round())))
        }
    };
    let outcome = if severity == Severity::Info {
        "they are reopened, and no caller seems to feel it"
    } else {
        "callers will be handed dead ones"
    };
    Story {
        summary: format!(
            "Idle connections of {title} are closed by {closer} after {after}; {outcome}."
        ),
        evidence: sentences([
            Some(format!(
                "{} vanished from the server after lying idle, while busier ones stayed.",
                words::count(cut.count, "connection")
            )),
            (dead >= 2.0).then(|| {
                format!(
                    "The pool still counts {} that the server no longer has.",
                    words::number(dead)
                )
            }),
            case.harm(),
            case.join_note(),
        ]),
        culprit: Some(
            cut.at_timeout
                .map_or(closer.into(), |timeout| format!("timeout {timeout} on the server")),
        ),
        fix: format!(
            "Test or retire idle connections within {}, with {}, or turn that idle limit off. TCP keepalive does not reset the server's idle clock.",
            words::duration((limit / 2.0).floor().max(1.0)),
            library.idle_limit
        ),
        onset: cut.t - server.map_or(0.0, |server| server.interval),
        exhausted_at: None,
    }
}
