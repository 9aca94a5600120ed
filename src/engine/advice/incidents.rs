//! When each pool's numbers said more about a fault than about its demand.

use std::collections::BTreeMap;

use crate::{
    engine::diagnosis::tracker::{Kinds, RIVALS},
    model::{Finding, FindingState, Kind, PoolRef, Time},
};

const KEPT: f64 = 7.0 * 86_400.0;
const MOST_PERIODS: usize = 32;
/// A fault begins a little before its first evidence.
const MARGIN: f64 = 60.0;

/// The pools, and the server, whose demand this finding distorts.
pub fn distorted_by(finding: &Finding) -> impl Iterator<Item = Scope> {
    let server = finding.server.clone().filter(|_| distorts_server(finding)).map(Scope::Server);
    distorted_pools(finding).into_iter().map(Scope::Pool).chain(server)
}

fn distorted_pools(finding: &Finding) -> Vec<PoolRef> {
    let on_server = Kinds::of(&[Kind::SlowCommand, Kind::ServerStall, Kind::Maxclients]);
    if finding.kind == Kind::Undersized
        || !(RIVALS.contains(finding.kind) || on_server.contains(finding.kind))
    {
        return Vec::new();
    }
    let own = finding.app.clone().zip(finding.pool.clone());
    let own = own.map(|(app, pool)| PoolRef { app, labels: finding.labels.clone(), pool });
    finding.victims.iter().cloned().chain(own).collect()
}

/// Whether it slows every pool of its server, strained or not.
fn distorts_server(finding: &Finding) -> bool {
    finding.pool.is_none()
        && matches!(finding.kind, Kind::SlowCommand | Kind::ServerStall | Kind::Unreachable)
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Pool(PoolRef),
    Server(crate::model::Name),
}

/// Periods of resolved findings, oldest first.
#[derive(Clone, Default)]
pub struct Incidents(BTreeMap<Scope, Vec<(Time, Time)>>);

impl Incidents {
    pub fn note(&mut self, now: Time, changes: &[Finding]) {
        let mut resolved =
            changes.iter().filter(|finding| finding.state == FindingState::Resolved).peekable();
        if resolved.peek().is_some() {
            self.0.retain(|_, periods| periods.last().is_some_and(|(_, end)| now - end < KEPT));
        }
        for finding in resolved {
            for scope in distorted_by(finding) {
                let periods = self.0.entry(scope).or_default();
                periods.push((finding.onset - MARGIN, now));
                if periods.len() > MOST_PERIODS {
                    let (start, _) = periods.remove(0);
                    periods[0].0 = periods[0].0.min(start);
                }
            }
        }
    }

    pub fn of(&self, scope: &Scope) -> &[(Time, Time)] {
        self.0.get(scope).map_or(&[], Vec::as_slice)
    }
}
