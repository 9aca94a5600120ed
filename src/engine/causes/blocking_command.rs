//! Blocking commands or subscriptions sit on connections that other callers need.

use std::collections::BTreeMap;

use super::sentences;
use crate::{
    engine::{
        diagnosis::case::{Claim, PoolCase, ServerCase, Story},
        history::known,
        server::list::client_label,
    },
    model::{Kind, Severity, words},
};

pub fn of_pool<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    let capacity = case.report.capacity()?;
    if case.report.in_use() < capacity / 3.0 {
        return None;
    }
    let parked = case.parked().least;
    let share = parked / capacity;
    let holds = match case.strain {
        Some(_) => share >= 1.0 / 3.0,
        None => {
            share >= 0.4
                && (case.is_firing(Kind::BlockingCommand)
                    || is_crowding_out(case, parked, capacity))
        }
    };
    holds.then(|| {
        Claim::new(Kind::BlockingCommand, case.severity(), share, move || {
            story(case, parked, capacity)
        })
    })
}

/// The pool served short borrows before the blockers came. Workers on a pool of their own are well.
fn is_crowding_out(case: &PoolCase, parked: f64, capacity: f64) -> bool {
    let Some(usual) =
        case.baseline().filter(|usual| usual.borrow_rate >= 1.0 && usual.in_use <= parked / 2.5)
    else {
        return false;
    };
    let steps = case.pool.floor.steps();
    let settled: Vec<_> =
        steps.iter().skip(1).filter(|step| case.pool.updated - step.since >= 5.0).collect();
    let one_by_one = matches!(settled[..], [first, _, .., last] if last.since - first.since >= 20.0 && case.now - last.since <= last.since - first.since);
    let still_shared =
        known(case.pool.last(30.0).borrowed) >= Some(0.3 * usual.borrow_rate) && usual.hold < 0.5;
    // A pool that refuses at once shows no waiters; its other callers just stop being served.
    let refusing =
        case.report.max_wait_seconds == Some(0.0) && parked >= capacity && usual.hold < 0.5;
    (one_by_one && still_shared) || refusing
}

fn story(case: &PoolCase, parked: f64, capacity: f64) -> Story {
    let mut commands: BTreeMap<String, usize> = BTreeMap::new();
    for connection in case.cohort.iter().flat_map(|cohort| cohort.parked()) {
        let name = match connection.command.as_str() {
            "ping" | "" => "SUBSCRIBE".into(),
            command => command.to_uppercase(),
        };
        *commands.entry(name).or_default() += 1;
    }
    let command = commands
        .into_iter()
        .max_by_key(|(_, count)| *count)
        .map_or("a blocking command".into(), |(name, _)| name);
    let (site, site_sentence) = case.blame_site(1.0);
    let outcome = if case.strain.is_some() {
        "so other callers wait"
    } else {
        "which leaves too few for its other callers"
    };
    let (parked_text, library) = (words::number(parked), case.library());
    let first_rise = case.pool.floor.first_rise();
    Story {
        summary: format!(
            "{parked_text} of the {} connections of {} sit in {command}, {outcome}.",
            words::number(capacity),
            case.title()
        ),
        evidence: sentences([
            Some(format!(
                "The server shows {parked_text} of its connections waiting in {command}; it is not itself slow."
            )),
            site_sentence,
            case.harm(),
            case.join_note(),
        ]),
        fix: format!(
            "Give the callers of {command} a pool of their own, with one connection each. A larger {} helps only until there are more of them.",
            library.max
        ),
        culprit: Some(site.map_or(command.clone(), |site| format!("{command} at {site}"))),
        onset: first_rise.or(case.strain.map(|strain| strain.since)).unwrap_or(case.now),
        exhausted_at: None,
    }
}

/// A client with no pool sends everything over one connection, so its commands queue behind the blocked one.
pub fn of_server<'a>(case: &'a ServerCase) -> Vec<Claim<'a>> {
    let mut claims = Vec::new();
    for cohort in case
        .cohorts
        .iter()
        .filter(|cohort| cohort.states.blocked > 0 && case.server.outage.is_none())
    {
        for client in cohort.clients() {
            let Some(worst) = client.jammed.iter().max_by_key(|connection| connection.unread_bytes)
            else {
                continue;
            };
            let label = client_label(&client.name, client.ip);
            let (command, bytes) = (worst.command.to_uppercase(), f64::from(worst.unread_bytes));
            let severity = if worst.idle >= 5 { Severity::Critical } else { Severity::Warning };
            let subject = Some(label.clone());
            let tell = move || Story {
                summary: format!(
                    "Commands of {label} queue behind {command} on a shared connection to {}.",
                    case.server.name
                ),
                evidence: vec![format!(
                    "{} had commands waiting behind {command} in two polls running; {} are unread on the worst.",
                    words::count(client.jammed.len() as f64, "connection"),
                    words::count(bytes, "byte")
                )],
                culprit: Some(format!("{command} from {label}")),
                fix: format!(
                    "Send {command} on a connection of its own: duplicate() in ioredis and node-redis, a dedicated connection or a pool in Lettuce."
                ),
                onset: cohort.list.t - f64::from(worst.idle).max(cohort.list.gap.unwrap_or(0.0)),
                exhausted_at: None,
            };
            claims.push(Claim {
                subject,
                group: case.owner_in(cohort, &client.name),
                ..Claim::new(Kind::BlockingCommand, severity, bytes, tell)
            });
        }
    }
    claims
}
