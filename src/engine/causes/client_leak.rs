//! A client's connections pile up on the server outside any bounded pool.

use std::collections::BTreeMap;

use super::sentences;
use crate::{
    engine::{
        diagnosis::{
            case::{Claim, ServerCase, Story},
            join::Cohort,
        },
        floor::Floor,
        server::list::{Client, client_label, is_parked},
    },
    model::{Connection, Kind, Name, Severity, words},
};

const SMALLEST_PILE: f64 = 12.0;
/// Pools open connections a batch at a time; a leak opens them on many occasions.
const LEAST_OCCASIONS: usize = 6;
/// No pool lets an unused connection live this long and keeps adding more.
const ANCIENT: u32 = 7200;
/// With its default `tcp-keepalive`, the server has closed a connection whose peer is gone by this idle time.
const PROVEN_ALIVE: u32 = 630;

#[derive(Default)]
struct Pile {
    abandoned: f64,
    /// Each second.
    growth: f64,
    oldest: u32,
    addresses: Vec<String>,
    group: Option<usize>,
}

pub fn check<'a>(case: &'a ServerCase) -> Vec<Claim<'a>> {
    let mut piles: BTreeMap<Name, Pile> = BTreeMap::new();
    for cohort in
        case.cohorts.iter().filter(|cohort| cohort.total() - cohort.pooled >= SMALLEST_PILE)
    {
        for client in
            cohort.clients().filter(|client| f64::from(client.states.total()) >= SMALLEST_PILE)
        {
            let followed = case.piles.of(client).filter(|pile| !pile.is_half_open);
            let Some(found) = followed.and_then(|found| pile(case, cohort, client, &found.floor))
            else {
                continue;
            };
            let pile = piles.entry(client_label(&client.name, client.ip)).or_default();
            pile.abandoned += found.abandoned;
            pile.growth += found.growth;
            pile.oldest = pile.oldest.max(found.oldest);
            pile.addresses.extend(client.ip.map(|ip| ip.to_string()));
            pile.group = pile.group.or(case.owner(cohort).filter(|_| !client.name.is_empty()));
        }
    }
    piles.into_iter().map(|(label, pile)| claim(case, label, pile)).collect()
}

fn pile(case: &ServerCase, cohort: &Cohort, client: &Client, floor: &Floor) -> Option<Pile> {
    // What is newer than its pools' last pushes may be theirs.
    let steps = floor.steps();
    let steps =
        &steps[..steps.partition_point(|step| step.since <= cohort.list.t - 1.1 * cohort.interval)];
    let (first, last) = (steps.first()?, steps.last()?);
    let rise = last.level - first.level;
    let is_abandoned = |connection: &&Connection| {
        let left_alone = connection.idle >= 2 && connection.idle >= connection.age / 2;
        // Workers and subscribers that are added one by one are well, up to a point.
        if is_parked(connection) || connection.command == "ping" {
            rise >= 2.0 * SMALLEST_PILE
        } else {
            left_alone
        }
    };
    let mut ages: Vec<u32> = cohort
        .list
        .connections_of(client)
        .iter()
        .filter(is_abandoned)
        .map(|connection| connection.age)
        .collect();
    ages.sort_unstable();
    ages.truncate(last.level as usize);
    let (newest, oldest, abandoned) = (*ages.first()?, *ages.last()?, ages.len() as f64);
    let may_be_dropped = oldest < PROVEN_ALIVE && come_in_batches(&ages, cohort.uncounted);
    let apart = (oldest / 40).max(1);
    ages.dedup_by(|later, earlier| *later - *earlier < apart);
    let usual_gap = f64::from(oldest - newest) / ages.len() as f64;
    let goes_on = f64::from(newest) <= 4.0 * usual_gap + 10.0;
    let seen_growing = steps.len() >= 5
        && rise >= 5.0
        && abandoned >= 0.5 * rise
        && cohort.list.t - last.since <= 4.0 * usual_gap + 60.0 + cohort.interval;
    let grew_before = oldest >= ANCIENT && abandoned >= 50.0 && ages.len() >= 20;
    let known = case.firing.contains(Kind::ClientLeak) && steps.len() >= 5 && rise >= 5.0;
    let holds = abandoned >= SMALLEST_PILE
        && ages.len() >= LEAST_OCCASIONS
        && (known || (goes_on && !may_be_dropped && (seen_growing || grew_before)));
    let growth = match steps {
        [first, .., last] if seen_growing => rise / (last.since - first.since),
        _ if goes_on => abandoned / f64::from(oldest),
        _ => 0.0,
    };
    holds.then(|| Pile { abandoned, growth, oldest, ..Pile::default() })
}

/// A pool whose idle connections are dropped silently on the way leaves them behind, a poolful at a time.
fn come_in_batches(ages: &[u32], poolful: f64) -> bool {
    let is_batch = |batch: &&[u32]| {
        (3.0..=1.25 * poolful).contains(&(batch.len() as f64))
            && batch[batch.len() - 1] - batch[0] <= 2
    };
    let batches = ages.chunk_by(|a, b| b - a <= 1).filter(is_batch);
    2 * batches.map(<[u32]>::len).sum::<usize>() >= ages.len()
}

fn claim<'a>(case: &'a ServerCase, label: Name, pile: Pile) -> Claim<'a> {
    let server = case.server;
    let room =
        server.maxclients().zip(server.connections()).map(|(limit, open)| (limit - open).max(0.0));
    let left = room
        .map(|room| if room == 0.0 { 0.0 } else { room / pile.growth })
        .filter(|left| left.is_finite());
    let severity =
        if left.is_some_and(|left| left <= 120.0) { Severity::Critical } else { Severity::Warning };
    let (subject, group, weight) = (Some(label.clone()), pile.group, pile.abandoned);
    let tell = move || {
        let pace = if pile.growth > 0.0 {
            format!(", and adds {}", words::rate(pile.growth, "connection"))
        } else {
            String::new()
        };
        let outlook = left.filter(|left| *left > 0.0).map_or(String::new(), |left| {
            format!("; maxclients is reached in about {}", words::duration(left))
        });
        let never_closed = server.status.timeout == Some(0);
        Story {
            summary: format!(
                "{label} has left {} unused on {}{pace}{outlook}.",
                words::count(pile.abandoned, "connection"),
                server.name
            ),
            evidence: sentences([
                Some(format!(
                    "They were opened one after another over {}, then left idle, and no reporting pool counts them.",
                    words::duration(f64::from(pile.oldest))
                )),
                (!pile.addresses.is_empty())
                    .then(|| format!("They come from {}.", words::list(&pile.addresses, 3))),
                never_closed.then(|| "The server's timeout is 0, so it never closes them.".into()),
            ]),
            fix: format!(
                "In {label}, create the client once and reuse it, and close it on error paths. Restarting it frees them for now; a larger maxclients only delays this."
            ),
            culprit: Some(label.into()),
            onset: case.now - f64::from(pile.oldest),
            exhausted_at: left.map(|left| case.now + left),
        }
    };
    Claim { subject, group, ..Claim::new(Kind::ClientLeak, severity, weight, tell) }
}
