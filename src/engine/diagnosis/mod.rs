//! One evaluation: survey the pools, join them to their servers, and let each cause weigh the evidence.

pub mod baseline;
pub mod case;
pub mod demand;
mod directory;
pub mod join;
mod judge;
pub mod member;
mod notes;
pub mod parked;
pub mod piles;
pub mod strain;
pub mod stuck;
mod survey;
pub mod tracker;
mod verdicts;
pub mod waves;

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashMap, HashSet},
};

pub use self::notes::Notes;
use self::{
    case::ServerCase,
    join::Cohort,
    judge::{Conclusions, judge},
    piles::Piles,
    survey::Survey,
    tracker::{CHURN, Key, Kinds, NAMED, Place, Tracker},
};
use super::{Thresholds, fleet::Fleet, memory::Recalled, server::Server};
use crate::model::{Finding, Kind, Name, Time};

#[derive(Default)]
pub struct Diagnosis {
    pub tracker: Tracker,
    firing: HashMap<Place, Kinds>,
    pub piles: BTreeMap<Name, Piles>,
    pub recalled: Recalled,
    baselines_refreshed: Time,
    pools_surveyed: usize,
}

impl Diagnosis {
    /// Returns the findings that fired, changed severity or resolved. `servers` are in order of name.
    pub fn run(
        &mut self,
        now: Time,
        fleet: &Fleet,
        servers: &[Server],
        thresholds: &Thresholds,
    ) -> Vec<Finding> {
        self.firing = self.tracker.firing_by_place();
        self.piles
            .retain(|name, _| servers.binary_search_by(|server| server.name.cmp(name)).is_ok());
        self.recalled.expire(now);
        let mut survey = self.survey(now, fleet, servers, thresholds);
        let cohorts: Vec<_> = servers
            .iter()
            .enumerate()
            .map(|(index, server)| self.join(server, index, &mut survey))
            .collect();
        let churned = self.tracker.servers_with(CHURN);
        let mut cases = Vec::new();
        for ((server, users), cohorts) in servers.iter().zip(&survey.users).zip(cohorts) {
            let members: Vec<_> = users.iter().map(|index| &survey.members[*index]).collect();
            cases.push(ServerCase {
                now,
                server,
                thresholds,
                cohorts,
                in_use: members.iter().map(|member| member.in_use).sum(),
                members,
                groups: &survey.groups,
                piles: &self.piles[&server.name],
                firing: self.firing_at(&Place::Server(server.name.clone())),
                has_churning_pool: churned.contains(&server.name),
                uncounted_opening: OnceCell::new(),
                apps_strained: OnceCell::new(),
            });
        }
        let Conclusions { findings, explained } = judge(now, thresholds, &survey, &cases);
        let is_named = |key: &Key| NAMED.contains(key.kind) && matches!(key.place, Place::Pool(..));
        let named: HashSet<Place> =
            findings.keys().filter(|key| is_named(key)).map(|key| key.place.clone()).collect();
        let overruled = |key: &Key| match key.kind {
            Kind::Exhausted => explained.contains(&key.place),
            _ => is_named(key) && named.contains(&key.place),
        };
        self.tracker.update(now, findings, overruled)
    }

    fn firing_at(&self, place: &Place) -> Kinds {
        self.firing.get(place).copied().unwrap_or_default()
    }

    fn join<'a>(
        &mut self,
        server: &'a Server,
        index: usize,
        survey: &mut Survey,
    ) -> Vec<Cohort<'a>> {
        let Survey { groups, members, users, .. } = survey;
        let piles = self
            .piles
            .entry(server.name.clone())
            .or_insert_with(|| self.recalled.piles(&server.name));
        let Some(list) = server.current_list() else { return Vec::new() };
        let mut cohorts =
            join::join(list, members, &users[index], |group| &groups[group].app.id.app);
        piles.follow(&cohorts);
        // A restart or a failover closes connections whatever their idle time.
        if server.upheaval.is_none_or(|t| list.t - list.gap.unwrap_or(0.0) > t) {
            cohorts
                .iter_mut()
                .for_each(|cohort| cohort.cut = cohort.find_cut(server.status.timeout));
        }
        cohorts
    }
}
