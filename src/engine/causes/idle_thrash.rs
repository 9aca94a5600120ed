//! The pool keeps fewer idle connections than it works with, so it closes and reopens all the time.

use super::sentences;
use crate::{
    engine::{
        diagnosis::{
            case::{Claim, PoolCase, Story},
            member::Opening,
        },
        history::Sample,
    },
    model::{Kind, Severity, words},
};

/// Each half of it must show the churn, which one burst does not.
const WINDOW: f64 = 40.0;

pub fn check<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    let report = case.report;
    let least =
        case.thresholds.churn_per_second * if case.is_firing(Kind::IdleThrash) { 0.5 } else { 1.0 };
    let churn = match case.member.opening {
        Opening::Counted(rate) if rate >= least / 2.0 => counted(case)?,
        Opening::AtMost(rate) if rate >= least => {
            case.server?
                .uncounted_opening()
                .filter(|opened| *opened <= rate * f64::from(case.group.processes))?
                / f64::from(case.group.processes)
        }
        _ => return None,
    };
    let low_max_idle =
        report.max_idle.filter(|most| *most >= 0.0 && report.limit().is_none_or(|max| *most < max));
    // Retiring connections at a maximum age turns the whole pool over far more slowly.
    let needed = if low_max_idle.is_some() {
        least
    } else {
        (2.0 * least).max(case.member.size.min(1e6) / 15.0)
    };
    let broken_by_timeouts = (low_max_idle.is_none() && case.strain.is_some())
        || f64::from(case.pool.last(15.0).borrowed) < 0.5 * churn;
    (churn >= needed && !broken_by_timeouts).then(|| {
        let severity = if case.strain.is_some_and(|strain| strain.timeouts > 0.0) {
            Severity::Critical
        } else {
            Severity::Warning
        };
        Claim::new(Kind::IdleThrash, severity, churn, move || story(case, churn, low_max_idle))
    })
}

fn counted(case: &PoolCase) -> Option<f64> {
    let window = WINDOW.max(2.0 * case.process.interval - 1.0);
    // With rare pushes, the window reaches back into an outage or a storm that is long over.
    let upheaval = case.server.and_then(|server| server.server.upheaval);
    let disturbed = [upheaval, case.pool.notes.stormed];
    if disturbed.into_iter().any(|time| time > Some(case.pool.updated - window))
        && !case.is_firing(Kind::IdleThrash)
    {
        return None;
    }
    let middle = case.pool.updated - window / 2.0;
    let samples = || case.pool.history.since(case.pool.updated - window);
    let later = samples().filter(|sample| sample.end > middle).reduce(Sample::merge)?;
    let earlier = samples().filter(|sample| sample.end <= middle).reduce(Sample::merge)?;
    let (first, second) = (earlier.churn()?, later.churn()?);
    let whole = later.merge(earlier);
    let busy_samples = samples().filter(|sample| sample.created > 0.0).count();
    let recurring = busy_samples >= 3 || (busy_samples >= 2 && case.process.interval > 20.0);
    (recurring && f64::from(whole.span) >= 0.7 * window)
        .then_some(whole.churn()?.min(3.0 * first.min(second)))
}

fn story(case: &PoolCase, churn: f64, low_max_idle: Option<f64>) -> Story {
    let library = case.library();
    let setting = library.max_idle.unwrap_or("the limit on idle connections");
    let recent = case.pool.last(120.0);
    let calm = case
        .pool
        .history
        .newest_first()
        .find(|sample| sample.end < case.pool.updated - WINDOW && sample.created == 0.0);
    let cause = match low_max_idle {
        Some(most) => format!("it keeps at most {} idle", words::number(most)),
        None => "it retires idle ones too soon".into(),
    };
    Story {
        summary: format!(
            "{} closes and reopens {}, because {cause}.",
            case.title(),
            words::rate(churn, "connection")
        ),
        evidence: sentences([
            Some(format!(
                "{} of its borrows pay for a new connection.",
                words::percent(churn / f64::from(recent.borrowed).max(churn))
            )),
            low_max_idle.filter(|most| f64::from(recent.active_most) > *most).map(|_| {
                format!(
                    "It has up to {} in use at once.",
                    words::number(f64::from(recent.active_most))
                )
            }),
            case.harm(),
        ]),
        culprit: low_max_idle.map(|most| format!("{setting} = {}", words::number(most))),
        fix: match low_max_idle {
            Some(_) => format!("Set {setting} equal to {}.", library.max),
            None => format!(
                "Let idle connections live for a minute or more, with {}.",
                library.idle_limit
            ),
        },
        onset: calm.map_or(case.pool.first_seen, |sample| sample.end),
        exhausted_at: None,
    }
}
