//! The second pass of an evaluation: each server, then each pool, goes before the causes.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashSet},
};

use super::{
    case::{Claim, Group, PoolCase, ServerCase},
    member::Member,
    survey::Survey,
    tracker::{Key, Kinds, NAMED, Place, RIVALS},
    verdicts::Verdicts,
    waves::Waves,
};
use crate::{
    engine::{Thresholds, causes, process::Process, view::AppId},
    model::{Finding, Kind, Time},
};

pub struct Conclusions {
    pub findings: BTreeMap<Key, Finding>,
    /// Pools whose trouble has a named cause, their own or their server's.
    pub explained: HashSet<Place>,
}

struct Judge<'a> {
    now: Time,
    thresholds: &'a Thresholds,
    groups: &'a [Group],
    servers: &'a [ServerCase<'a>],
    /// For each server, whether its state accounts for trouble in its pools.
    excuses: Vec<bool>,
    /// By server, cohort and group.
    in_use: foldhash::HashMap<(Option<usize>, Option<usize>, usize), f64>,
    verdicts: Verdicts,
    explained: HashSet<Place>,
}

pub fn judge(
    now: Time,
    thresholds: &Thresholds,
    survey: &Survey,
    servers: &[ServerCase],
) -> Conclusions {
    let mut judge = Judge {
        now,
        thresholds,
        groups: &survey.groups,
        servers,
        excuses: Vec::new(),
        in_use: foldhash::HashMap::default(),
        verdicts: Verdicts::default(),
        explained: HashSet::new(),
    };
    servers.iter().for_each(|case| judge.server(case));
    for member in
        survey.members.iter().filter(|member| member.in_use > 0.0 && member.cohort.is_some())
    {
        *judge.in_use.entry((member.server, member.cohort, member.group)).or_default() +=
            member.in_use;
    }
    let mut members = survey.members.iter();
    for (process, count) in &survey.processes {
        let mut process = process.lock();
        members.by_ref().take(*count).for_each(|member| judge.pool(&mut process, member));
    }
    let Judge { verdicts, explained, .. } = judge;
    let mut findings = verdicts.into_findings(now, &survey.groups);
    findings.retain(|key, _| key.kind != Kind::Exhausted || !explained.contains(&key.place));
    Conclusions { findings, explained }
}

impl Judge<'_> {
    fn server(&mut self, case: &ServerCase) {
        let claims = causes::of_server(case);
        let excused = causes::excuses_pools(case, &claims);
        let name = &case.server.name;
        for claim in claims {
            let victims: Vec<usize> = match claim.kind {
                Kind::Unreachable => case.members.iter().map(|member| member.group).collect(),
                Kind::SlowCommand | Kind::ServerStall | Kind::Maxclients if excused => {
                    case.strained_since(case.now - 60.0).map(|(member, _)| member.group).collect()
                }
                _ => Vec::new(),
            };
            self.verdicts.add(Place::Server(name.clone()), claim, Some(name), None, &victims);
        }
        self.excuses.push(excused);
    }

    fn pool(&mut self, process: &mut Process, member: &Member) {
        let group = &self.groups[member.group];
        let Ok(index) = process.find(&group.pool) else { return };
        let server = member.server.map(|index| &self.servers[index]);
        let cohort = server.zip(member.cohort).map(|(server, index)| &server.cohorts[index]);
        cohort.into_iter().for_each(|cohort| process.pools[index].notes.note_losses(cohort));
        let pool = &process.pools[index];
        let mut case = PoolCase {
            now: self.now,
            thresholds: self.thresholds,
            process,
            pool,
            report: &pool.report,
            member,
            group,
            server,
            cohort,
            group_in_use: self
                .in_use
                .get(&(member.server, member.cohort, member.group))
                .copied()
                .unwrap_or(0.0),
            strain: member.strain.as_deref(),
            baseline: OnceCell::new(),
            parked: OnceCell::new(),
            demand: OnceCell::new(),
            waves: None,
        };
        case.waves = Waves::follow(pool.notes.waves.as_deref().copied(), &case);
        let (claimed, contested) = self.hear(&case);
        let suspect = claimed.overlaps(RIVALS) || causes::is_suspect(&case);
        let (waves, joined) =
            (case.waves.map(Box::new), case.seen().map(|cohort| (cohort.join, cohort.states)));
        let notes = &mut process.pools[index].notes;
        (notes.claimed, notes.contested, notes.suspect, notes.joined, notes.waves) =
            (claimed, contested, suspect, joined, waves);
        notes.was_seen |= joined.is_some_and(|(_, states)| states.total() > 0);
        notes.stormed =
            claimed.contains(Kind::ReconnectStorm).then_some(self.now).or(notes.stormed);
        notes.leaking_since =
            claimed.contains(Kind::Leak).then(|| notes.leaking_since.unwrap_or(self.now - 60.0));
    }

    /// Returns the causes found in this pool, now or earlier, that still fire, and since when they are contested.
    fn hear(&mut self, case: &PoolCase) -> (Kinds, Option<Time>) {
        let (group, index) = (case.group, case.member.group);
        let own_place = || Place::pool(&group.app.id, &group.pool);
        let excused = case.member.server.is_some_and(|server| self.excuses[server]);
        let mut claimed = case.pool.notes.claimed.and(group.firing);
        let (before, mut contested) = (claimed, None);
        for claim in causes::of_pool(case, excused) {
            // When a fault ends, the last push still shows it while the server no longer shows its cause.
            if before.overlaps(NAMED) && NAMED.contains(claim.kind) && !before.contains(claim.kind)
            {
                contested = case.pool.notes.contested.or(Some(case.pool.updated));
                if contested == Some(case.pool.updated) {
                    continue;
                }
            }
            claimed.insert(claim.kind);
            // These two hit several pools at once, and are still one fault.
            let (place, server) = match (claim.kind, case.pool.server()) {
                (Kind::AppStall, _) => (Place::App(AppId::clone(&group.app.id)), None),
                (Kind::ServerTimeout, Some(server)) => {
                    (Place::Server(server.clone()), Some(server))
                }
                (_, server) => (own_place(), server),
            };
            let claim = Claim { group: Some(index), ..claim };
            self.verdicts.add(place, claim, server, Some(&case.process.name), &[index]);
        }
        // A cause that has been named, in any process, stands until its own evidence lapses.
        let is_named = claimed.or(group.firing).overlaps(NAMED);
        if (is_named && case.strain.is_some())
            || ((is_named || excused) && group.firing.contains(Kind::Exhausted))
        {
            self.explained.insert(own_place());
        }
        (claimed, contested)
    }
}
