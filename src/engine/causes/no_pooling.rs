//! A client opens a connection for each request.

use std::collections::{BTreeMap, BTreeSet};

use super::sentences;
use crate::{
    engine::{
        diagnosis::{
            case::{Claim, ServerCase, Story},
            member::{Member, Opening},
            tracker::CHURN,
        },
        history::known,
        server::list::client_label,
    },
    model::{Kind, Name, Severity, words},
};

/// Health checks and monitors stay well below this many connections a second.
const LEAST_RATE: f64 = 4.0;
/// A host has some 28,000 ports, and each stays in TIME_WAIT for a minute.
const PORTS_RUN_OUT: f64 = 400.0;
/// An idle limit of a minute, checked every half minute, replaces connections before this age.
const RENEWED_WITHIN: u32 = 100;

pub fn check<'a>(case: &'a ServerCase) -> Option<Claim<'a>> {
    let server = case.server;
    // A large fleet renews its connections at some rate with nothing amiss.
    let least = LEAST_RATE.max(server.connections()? / 100.0)
        * if case.firing.contains(Kind::NoPooling) { 0.5 } else { 1.0 };
    if server.history.last(0.0)?.accepted < 0.25 * least as f32
        || server.upheaval.is_some_and(|time| case.now - time < 60.0)
    {
        return None;
    }
    let rate = case.uncounted_opening().filter(|rate| *rate >= least)?;
    let uncounting = case.members.iter().filter_map(|member| match member.opening {
        Opening::AtMost(most) if most >= 1.0 => Some(most),
        _ => None,
    });
    let is_churning = |member: &&Member| {
        case.groups[member.group].firing.overlaps(CHURN) || churns_uncounted(case, member)
    };
    if !case.firing.contains(Kind::NoPooling)
        && (case.has_churning_pool || case.members.iter().any(is_churning))
    {
        return None;
    }
    // A pool that does not count its openings may be the one; then it is that pool's idle_thrash.
    if uncounting.sum::<f64>() >= rate {
        return None;
    }
    let severity = if rate >= PORTS_RUN_OUT { Severity::Critical } else { Severity::Warning };
    Some(Claim::new(Kind::NoPooling, severity, rate, move || story(case, rate)))
}

/// Whether the server's list shows churn in a pool that keeps no count of it.
fn churns_uncounted(case: &ServerCase, member: &Member) -> bool {
    let (Opening::AtMost(_), Some(cohort)) = (member.opening, member.cohort) else { return false };
    let cohort = &case.cohorts[cohort];
    let pooled = cohort.pooled.min(cohort.total());
    let are_replaced = case.now - member.thinned < f64::from(RENEWED_WITHIN)
        && pooled - cohort.older_than(RENEWED_WITHIN) >= (0.5 * pooled.min(member.size)).max(2.0);
    // Pools lend the most recently used first, so only a burst reaches them all.
    let overflows =
        member.is_at_max_idle && cohort.pooled - cohort.profile().quiet_for(15.0) >= member.size;
    are_replaced || overflows || member.emptied.is_some()
}

/// The client with the most newborn connections beyond what its pools count.
fn caught_in_the_act(case: &ServerCase) -> Option<Name> {
    let mut newborn: BTreeMap<Name, usize> = BTreeMap::new();
    for cohort in case.cohorts.iter().filter(|cohort| cohort.total() > cohort.pooled) {
        for client in cohort.clients() {
            let count = cohort
                .list
                .connections_of(client)
                .iter()
                .filter(|connection| connection.age <= 1)
                .count();
            if count > 0 {
                *newborn.entry(client_label(&client.name, client.ip)).or_default() += count;
            }
        }
    }
    newborn.into_iter().max_by_key(|(_, count)| *count).map(|(label, _)| label)
}

fn story(case: &ServerCase, rate: f64) -> Story {
    let server = case.server;
    let culprit = caught_in_the_act(case);
    let recent = server.history.last(30.0);
    let commands_each = recent.and_then(|load| known(load.commands / load.accepted));
    let uncounting =
        case.members.iter().filter(|member| matches!(member.opening, Opening::AtMost(_)));
    let uncounting: BTreeSet<_> =
        uncounting.map(|member| case.groups[member.group].title()).collect();
    let uncounting = Vec::from_iter(uncounting);
    Story {
        summary: format!(
            "{} opens and closes {} to {} instead of keeping them.",
            culprit.as_deref().unwrap_or("A client"),
            words::rate(rate, "connection"),
            server.name
        ),
        evidence: sentences([
            Some("The server accepts that many more than the reporting pools open, and its number of connections does not grow.".into()),
            commands_each.map(|count| format!("It runs only {} for each connection that it accepts.", words::count(count, "command"))),
            (!uncounting.is_empty()).then(|| format!("It may instead be a pool that keeps replacing idle or broken connections, and reports neither created nor destroyed: {}.", words::list(&uncounting, 3))),
            culprit.is_none().then(|| "They are too short-lived to show in CLIENT LIST; `ss -tn state time-wait` on the server's host shows where they come from.".into()),
        ]),
        culprit: culprit.map(String::from),
        fix: "Create one client or pool in each process and keep it, instead of one for each request. Widening the port range only delays running out of ports.".into(),
        onset: case.last_calm(rate).unwrap_or(server.first_seen),
        exhausted_at: None,
    }
}
