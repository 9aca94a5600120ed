//! What to set, from measured demand.

mod incidents;
mod pool;
mod server;
mod sizing;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::sizing::{Sizing, with_surge};
pub(super) use self::{incidents::Incidents, sizing::size_for};
use self::{
    incidents::{Scope, distorted_by},
    pool::Measured,
    server::Budget,
};
use super::{Engine, fleet::App, pool::Pool, view::PoolFilter};
use crate::model::{Kind, Labels, Name, PoolRef, Time};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Advice {
    pub pools: Vec<PoolAdvice>,
    pub servers: Vec<ServerAdvice>,
}

/// For one named pool of an app; the figures are for each process.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PoolAdvice {
    #[schema(value_type = String)]
    pub app: Name,
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
    #[schema(value_type = String)]
    pub pool: Name,
    pub processes: usize,
    /// Empty where sizing is withheld.
    pub settings: Vec<SettingAdvice>,
    /// The sum, a step a line.
    pub arithmetic: Vec<String>,
    /// Why no sizes are given.
    pub withheld: Option<String>,
    pub traps: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SettingAdvice {
    /// `max`, `min_idle`, `max_idle` or `max_wait_seconds`.
    pub field: String,
    /// Its name in the pool's library.
    pub setting: String,
    pub current: Option<f64>,
    pub advised: f64,
}

/// The fleet's budget of connections on one server.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ServerAdvice {
    #[schema(value_type = String)]
    pub server: Name,
    pub maxclients: Option<f64>,
    /// What its clients may open during a rolling deploy.
    pub needed: f64,
    /// Null where `maxclients` or some pool's limit is unknown.
    pub fits: Option<bool>,
    pub arithmetic: Vec<String>,
    pub traps: Vec<String>,
}

impl Engine {
    /// For the matching pools, and the servers that they use; with no filter, for all servers.
    pub fn advice(&self, now: Time, filter: &PoolFilter) -> Advice {
        let (findings, incidents) = (self.findings(), self.incidents.read().clone());
        let mut firing: BTreeMap<Scope, Kind> = BTreeMap::new();
        for finding in findings.iter().rev() {
            firing.extend(distorted_by(finding).map(|scope| (scope, finding.kind)));
        }
        let mut pools: BTreeMap<PoolRef, (Measured, Option<Kind>)> = BTreeMap::new();
        let mut budgets: BTreeMap<Name, Budget> = BTreeMap::new();
        self.visit_pools(filter, |app, process, pool| {
            if process.is_stale(pool.updated, now) {
                return true;
            }
            let server = pool.notes.watched_server.clone();
            budgets.extend(server.clone().map(|server| (server, Budget::default())));
            let scopes = [Some(Scope::Pool(pool_ref(app, pool))), server.map(Scope::Server)];
            let faults: Vec<_> =
                scopes.iter().flatten().flat_map(|scope| incidents.of(scope)).copied().collect();
            let (measured, fault) = pools.entry(pool_ref(app, pool)).or_default();
            measured.add(pool, process.started, &faults);
            *fault = fault.or(scopes.iter().flatten().find_map(|scope| firing.get(scope).copied()));
            true
        });
        let of_all = filter.app.is_none() && filter.pool.is_none() && filter.process.is_none();
        let mut servers = self.servers();
        servers.retain(|view| {
            let named = filter.server.as_ref().is_none_or(|name| *name == view.server);
            (of_all && named) || budgets.contains_key(&view.server)
        });
        self.visit_pools(&PoolFilter::default(), |app, process, pool| {
            let budget =
                pool.notes.watched_server.as_ref().and_then(|server| budgets.get_mut(server));
            if let Some(budget) = budget.filter(|_| !process.is_stale(pool.updated, now)) {
                budget.add(pool_ref(app, pool), pool);
            }
            true
        });
        let piles: Vec<_> =
            findings.iter().filter(|finding| finding.kind == Kind::ClientLeak).collect();
        let server_advice = |view: &super::view::ServerView| {
            let has_pile =
                piles.iter().any(|finding| finding.server.as_ref() == Some(&view.server));
            budgets.remove(&view.server).unwrap_or_default().advise(view, has_pile)
        };
        Advice {
            pools: pools
                .into_iter()
                .map(|(id, (measured, fault))| measured.advise(id, fault))
                .collect(),
            servers: servers.iter().map(server_advice).collect(),
        }
    }
}

fn pool_ref(app: &App, pool: &Pool) -> PoolRef {
    app.id.pool(&pool.report.name)
}
