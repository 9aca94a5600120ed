//! Every app and process that reports. Each process has its own lock, so that no reader holds up pushes.

use std::{
    collections::{BTreeMap, VecDeque},
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::{Mutex, RwLock};

use super::{
    Settings,
    diagnosis::baseline::Baseline,
    process::Process,
    view::{AppId, Deploy},
};
use crate::model::{Name, Push, PushReply, Time};

/// How long an app that fell silent without a goodbye is remembered, so that it can be missed.
const SILENT_APP_KEPT: f64 = 86_400.0;
/// Starts of one version that are this close together are one deploy.
const ONE_DEPLOY: f64 = 300.0;
const DEPLOYS_KEPT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("this app already has its limit of {0} pools (limits.pools_per_app)")]
    AppFull(usize),
    #[error("poolscope already holds its limit of {0} pools (limits.pools)")]
    FleetFull(usize),
}

pub struct App {
    pub id: Arc<AppId>,
    processes: RwLock<BTreeMap<Name, Arc<Mutex<Process>>>>,
    /// Pools held, by all apps of this name.
    weight: Arc<AtomicUsize>,
    /// The last push of any process that has expired since the last goodbye.
    pub lost: Mutex<Option<Time>>,
    /// Oldest first.
    pub deploys: Mutex<VecDeque<Deploy>>,
    /// For each pool's name, with when it was learnt.
    pub baselines: Mutex<BTreeMap<Name, (Time, Baseline)>>,
}

impl App {
    pub fn processes(&self) -> Vec<Arc<Mutex<Process>>> {
        self.processes.read().values().cloned().collect()
    }

    pub fn process(&self, name: &str) -> Option<Arc<Mutex<Process>>> {
        self.processes.read().get(name).cloned()
    }

    fn note_start(&self, push: &Push, now: Time) {
        let t = push.started.map_or(now, |started| started.min(now));
        let mut deploys = self.deploys.lock();
        let same = |deploy: &&mut Deploy| {
            deploy.version == push.version && (t - deploy.t).abs() < ONE_DEPLOY
        };
        if let Some(deploy) = deploys.iter_mut().find(same) {
            deploy.t = deploy.t.min(t);
            return;
        }
        let index = deploys.partition_point(|deploy| deploy.t <= t);
        let new_version = index > 0 && deploys[index - 1].version != push.version;
        deploys.insert(index, Deploy { t, version: push.version.clone(), new_version });
        if deploys.len() > DEPLOYS_KEPT {
            deploys.pop_front();
        }
    }
}

#[derive(Default)]
pub struct Fleet {
    apps: RwLock<BTreeMap<AppId, Arc<App>>>,
    weight: AtomicUsize,
}

impl Fleet {
    pub fn apps(&self) -> Vec<Arc<App>> {
        self.apps.read().values().cloned().collect()
    }

    /// All apps, or those of one name.
    pub fn apps_named(&self, name: Option<&Name>) -> Vec<Arc<App>> {
        name.map_or_else(
            || self.apps(),
            |name| namesakes(&self.apps.read(), name).cloned().collect(),
        )
    }

    pub fn push(
        &self,
        now: Time,
        from: Option<IpAddr>,
        mut push: Push,
        settings: &Settings,
    ) -> Result<PushReply, Refusal> {
        let id =
            AppId { app: std::mem::take(&mut push.app), labels: std::mem::take(&mut push.labels) };
        // The map's lock is held throughout, so that the app cannot expire under the push.
        if let Some(app) = self.apps.read().get(&id) {
            return self.push_to(app, now, from, push, settings);
        }
        if push.goodbye {
            return Ok(PushReply::default());
        }
        let mut apps = self.apps.write();
        if let Some(app) = apps.get(&id) {
            return self.push_to(app, now, from, push, settings);
        }
        // Silent apps hold no pool, so they need a bound of their own.
        if apps.len() >= settings.limits.pools {
            return Err(Refusal::FleetFull(settings.limits.pools));
        }
        // Labels must not buy an app a second allowance.
        let namesake = namesakes(&apps, &id.app).next();
        let app = App {
            id: Arc::new(id.clone()),
            processes: RwLock::default(),
            weight: namesake.map_or_else(Arc::default, |app| app.weight.clone()),
            lost: Mutex::default(),
            deploys: Mutex::default(),
            baselines: Mutex::default(),
        };
        let reply = self.push_to(&app, now, from, push, settings)?;
        apps.insert(id, Arc::new(app));
        Ok(reply)
    }

    fn push_to(
        &self,
        app: &App,
        now: Time,
        from: Option<IpAddr>,
        push: Push,
        settings: &Settings,
    ) -> Result<PushReply, Refusal> {
        if push.goodbye {
            self.remove_if(app, &push.process, |process| !process.is_overtaken(&push, now));
            *app.lost.lock() = None;
            return Ok(PushReply::default());
        }
        let update = |process: &mut Process, held: usize, push: Push| {
            if !process.admits(&push, now) {
                return Ok(PushReply::default());
            }
            self.reweigh(app, held, process.weight_after(&push), settings)?;
            // A process that tells neither its start nor its version may have run for long.
            let is_new = held == 0 && push.started.is_some();
            if is_new || process.is_restarted_by(&push) || process.version != push.version {
                app.note_start(&push, now);
            }
            Ok(process.update(push, from, now, &settings.thresholds))
        };
        let update_known = |process: &Mutex<Process>, push| {
            let mut process = process.lock();
            let held = process.weight();
            update(&mut process, held, push)
        };
        if let Some(process) = app.processes.read().get(&push.process) {
            return update_known(process, push);
        }
        let mut processes = app.processes.write();
        if let Some(process) = processes.get(&push.process) {
            return update_known(process, push);
        }
        let mut process = Process::new(push.process.clone(), now);
        let reply = update(&mut process, 0, push)?;
        processes.insert(process.name.clone(), Arc::new(Mutex::new(process)));
        Ok(reply)
    }

    fn reweigh(
        &self,
        app: &App,
        from: usize,
        to: usize,
        settings: &Settings,
    ) -> Result<(), Refusal> {
        let limits = &settings.limits;
        if to <= from {
            self.release(app, from - to);
        } else if app.weight.load(Relaxed) + to - from > limits.pools_per_app {
            return Err(Refusal::AppFull(limits.pools_per_app));
        } else if self.weight.load(Relaxed) + to - from > limits.pools {
            return Err(Refusal::FleetFull(limits.pools));
        } else {
            app.weight.fetch_add(to - from, Relaxed);
            self.weight.fetch_add(to - from, Relaxed);
        }
        Ok(())
    }

    fn release(&self, app: &App, weight: usize) {
        if weight > 0 {
            app.weight.fetch_sub(weight, Relaxed);
            self.weight.fetch_sub(weight, Relaxed);
        }
    }

    fn remove_if(&self, app: &App, name: &str, gone: impl Fn(&Process) -> bool) {
        let mut processes = app.processes.write();
        if processes.get(name).is_some_and(|process| gone(&process.lock()))
            && let Some(process) = processes.remove(name)
        {
            self.release(app, process.lock().weight());
        }
    }

    /// Forgets the pools, processes and apps that have been silent for too long.
    pub fn expire(&self, now: Time, settings: &Settings) {
        let cutoff =
            |process: &Process| now - process.stale_after() - settings.thresholds.expire_after.0;
        for app in self.apps() {
            for process in app.processes() {
                let mut process = process.lock();
                let (cutoff_time, held) = (cutoff(&process), process.weight());
                process.pools.retain(|pool| pool.updated >= cutoff_time);
                self.release(&app, held - process.weight());
                if process.updated < cutoff_time {
                    let (name, updated) = (process.name.clone(), process.updated);
                    drop(process);
                    self.remove_if(&app, &name, |process| process.updated < cutoff(process));
                    let mut lost = app.lost.lock();
                    *lost = Some(lost.map_or(updated, |other| other.max(updated)));
                }
            }
            let is_over = |app: &App| {
                app.processes.read().is_empty()
                    && app.lost.lock().is_none_or(|t| now - t > SILENT_APP_KEPT)
            };
            if is_over(&app) {
                let mut apps = self.apps.write();
                if is_over(&app) {
                    apps.remove(&*app.id);
                }
            }
        }
    }
}

fn namesakes<'a>(
    apps: &'a BTreeMap<AppId, Arc<App>>,
    name: &'a Name,
) -> impl Iterator<Item = &'a Arc<App>> {
    let first = AppId { app: name.clone(), labels: BTreeMap::new() };
    apps.range(first..).map(|(_, app)| app).take_while(move |app| app.id.app == *name)
}
