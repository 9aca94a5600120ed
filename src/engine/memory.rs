//! What the engine carries across a restart.

use std::{collections::BTreeMap, net::IpAddr};

use serde::{Deserialize, Serialize};

use super::{
    Engine,
    diagnosis::{
        piles::{Pile, Piles},
        tracker::Kinds,
    },
    floor::Floor,
    process::Process,
    view::{AppId, PoolFilter},
};
use crate::model::{Finding, Kind, Name, Time};

/// What has not come back this long after a restart is gone.
const AWAITED: f64 = 900.0;
/// A floor that rose only within this time is rebuilt about as fast as it could be stored.
const WORTH_KEEPING: f64 = 120.0;

/// The slow trends that are being followed. It is stored as JSON, so fields may only be added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pools: Vec<PoolMemory>,
    clients: Vec<ClientMemory>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PoolMemory {
    #[serde(flatten)]
    id: AppId,
    process: Name,
    pool: Name,
    started: Option<Time>,
    floor: Floor,
    leaking: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ClientMemory {
    server: Name,
    name: Name,
    ip: Option<IpAddr>,
    floor: Floor,
}

/// Trends of an earlier run, until their pools and servers show up again.
#[derive(Default)]
pub struct Recalled {
    until: Time,
    pools: BTreeMap<(AppId, Name, Name), PoolMemory>,
    clients: Vec<ClientMemory>,
}

impl Recalled {
    pub fn restore(&mut self, id: &AppId, process: &mut Process, index: usize) {
        if self.pools.is_empty() {
            return;
        }
        let key = (id.clone(), process.name.clone(), process.pools[index].report.name.clone());
        let Some(mut memory) = self.pools.remove(&key) else { return };
        if process.started_other_than(memory.started) {
            return;
        }
        let pool = &mut process.pools[index];
        pool.floor.steps().iter().for_each(|step| memory.floor.observe(step.since, step.level));
        pool.floor = memory.floor;
        if memory.leaking {
            pool.notes.claimed = Kinds::of(&[Kind::Leak]);
            pool.notes.leaking_since = Some(pool.first_seen - WORTH_KEEPING);
        }
    }

    pub fn piles(&mut self, server: &str) -> Piles {
        let mut piles = Piles::default();
        let own = self.clients.extract_if(.., |client| client.server == server);
        piles
            .by_client
            .extend(own.map(|client| ((client.name, client.ip), Pile::new(client.floor))));
        piles
    }

    pub fn expire(&mut self, now: Time) {
        if now > self.until {
            *self = Self::default();
        }
    }
}

impl Engine {
    pub fn memory(&self) -> Memory {
        let mut memory = Memory::default();
        {
            let diagnosis = self.diagnosis.lock();
            memory.pools.extend(diagnosis.recalled.pools.values().cloned());
            memory.clients.clone_from(&diagnosis.recalled.clients);
            for (server, piles) in &diagnosis.piles {
                let trends = piles
                    .by_client
                    .iter()
                    .map(|(key, pile)| (key, &pile.floor))
                    .filter(|(_, floor)| floor.steps().len() > 2);
                memory.clients.extend(trends.map(|((name, ip), floor)| ClientMemory {
                    server: server.clone(),
                    name: name.clone(),
                    ip: *ip,
                    floor: floor.clone(),
                }));
            }
        }
        self.visit_pools(&PoolFilter::default(), |app, process, pool| {
            let leaking = pool.notes.claimed.contains(Kind::Leak);
            let risen =
                pool.floor.first_rise().is_some_and(|rise| pool.updated - rise >= WORTH_KEEPING);
            if leaking || risen {
                memory.pools.push(PoolMemory {
                    id: AppId::clone(&app.id),
                    process: process.name.clone(),
                    pool: pool.report.name.clone(),
                    started: process.started,
                    floor: pool.floor.clone(),
                    leaking,
                });
            }
            true
        });
        memory
    }

    /// Takes up the trends and the firing findings of an earlier run. Call it before the first push.
    pub fn recall(&self, now: Time, memory: Memory, firing: Vec<Finding>) {
        let keyed =
            |pool: PoolMemory| ((pool.id.clone(), pool.process.clone(), pool.pool.clone()), pool);
        let mut diagnosis = self.diagnosis.lock();
        let pools = memory.pools.into_iter().map(keyed).collect();
        diagnosis.recalled = Recalled { until: now + AWAITED, pools, clients: memory.clients };
        diagnosis.tracker.recall(now, firing);
        *self.findings.write() = diagnosis.tracker.firing();
    }
}
