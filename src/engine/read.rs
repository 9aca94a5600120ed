//! The engine's answers to readers.

use std::sync::Arc;

use super::{
    Engine, blind_spots,
    fleet::App,
    pool::Pool,
    process::Process,
    server::list::ClientList,
    view::{
        AppView, HeldView, Join, PoolDetail, PoolFilter, PoolPoint, PoolView, ServerDetail,
        ServerPoint, ServerView, allows,
    },
};
use crate::model::Time;

impl Engine {
    /// Visits the matching pools in order of app, process and name, until `visit` returns false.
    pub(super) fn visit_pools(
        &self,
        filter: &PoolFilter,
        mut visit: impl FnMut(&Arc<App>, &Process, &Pool) -> bool,
    ) {
        for app in self.fleet.apps_named(filter.app.as_ref()) {
            if !allows(&filter.labels, Some(&app.id.labels)) {
                continue;
            }
            let processes = match &filter.process {
                Some(name) => app.process(name).into_iter().collect(),
                None => app.processes(),
            };
            for process in processes {
                let process = process.lock();
                for pool in &process.pools {
                    let wanted = allows(&filter.pool, Some(&pool.report.name))
                        && allows(&filter.server, pool.server());
                    if wanted && !visit(&app, &process, pool) {
                        return;
                    }
                }
            }
        }
    }

    /// In order of app, process and name.
    pub fn pools(&self, now: Time, filter: &PoolFilter) -> Vec<PoolView> {
        self.page_of_pools(now, filter, 0, usize::MAX).0
    }

    /// Hands over each pool in that order, without gathering them first.
    pub fn each_pool(&self, now: Time, mut take: impl FnMut(PoolView)) {
        let settings = self.settings();
        self.visit_pools(&PoolFilter::default(), |app, process, pool| {
            take(PoolView::new(&app.id, process, pool, now, &settings.thresholds));
            true
        });
    }

    /// At most `limit` pools from `offset` on, and how many match in all.
    pub fn page_of_pools(
        &self,
        now: Time,
        filter: &PoolFilter,
        offset: usize,
        limit: usize,
    ) -> (Vec<PoolView>, usize) {
        let settings = self.settings();
        let (mut page, mut total) = (Vec::new(), 0);
        self.visit_pools(filter, |app, process, pool| {
            if total >= offset && page.len() < limit {
                page.push(PoolView::new(&app.id, process, pool, now, &settings.thresholds));
            }
            total += 1;
            true
        });
        (page, total)
    }

    /// The first matching pool, with its history and its connections.
    pub fn pool(&self, now: Time, filter: &PoolFilter) -> Option<PoolDetail> {
        let settings = self.settings();
        let mut found = None;
        self.visit_pools(filter, |app, process, pool| {
            let list = pool.notes.watched_server.as_ref().and_then(|name| self.client_list(name));
            let held: Vec<_> = pool
                .report
                .held
                .iter()
                .map(|held| HeldView::new(held, process.address, list.as_deref()))
                .collect();
            let by_port = held.iter().any(|held| held.state.is_some());
            let join = if by_port {
                Join::Port
            } else {
                pool.notes.joined.map_or(Join::Unjoined, |(join, _)| join)
            };
            found = Some(PoolDetail {
                pool: PoolView::new(&app.id, process, pool, now, &settings.thresholds),
                held,
                join,
                connections: pool.notes.joined.map(|(_, states)| states),
                blind_spots: blind_spots::of_pool(&pool.report, join),
                deploys: app.deploys.lock().iter().cloned().collect(),
                history: points(pool, 0.0),
            });
            false
        });
        found
    }

    /// Only the history of the first matching pool after `since`, oldest first.
    pub fn pool_history(&self, filter: &PoolFilter, since: Time) -> Vec<PoolPoint> {
        let mut history = Vec::new();
        self.visit_pools(filter, |_, _, pool| {
            history = points(pool, since);
            false
        });
        history
    }

    pub fn apps(&self, now: Time) -> Vec<AppView> {
        let view = |app: Arc<App>| {
            let lost = *app.lost.lock();
            let mut view = AppView {
                id: app.id.clone(),
                processes: 0,
                stale_processes: 0,
                processes_without_pools: 0,
                last_push: lost.unwrap_or(0.0),
            };
            for process in app.processes() {
                let process = process.lock();
                view.last_push = view.last_push.max(process.updated);
                if process.is_stale(process.updated, now) {
                    view.stale_processes += 1;
                } else {
                    view.processes += 1;
                    view.processes_without_pools += usize::from(process.pools.is_empty());
                }
            }
            (lost.is_some() || view.processes + view.stale_processes > 0).then_some(view)
        };
        self.fleet.apps().into_iter().filter_map(view).collect()
    }

    /// In order of name.
    pub fn servers(&self) -> Vec<ServerView> {
        let window = self.settings().thresholds.rate_window.0;
        self.watched_servers()
            .iter()
            .map(|server| ServerView::new(&server.lock(), window))
            .collect()
    }

    pub fn server(&self, name: &str) -> Option<ServerDetail> {
        let window = self.settings().thresholds.rate_window.0;
        let server = self.servers.read().get(name)?.clone();
        let server = server.lock();
        let history = server.history.newest_first().rev().map(ServerPoint::new).collect();
        Some(ServerDetail { server: ServerView::new(&server, window), history })
    }

    pub(super) fn client_list(&self, server: &str) -> Option<Arc<ClientList>> {
        let server = self.servers.read().get(server)?.clone();
        server.lock().current_list().cloned()
    }
}

fn points(pool: &Pool, since: Time) -> Vec<PoolPoint> {
    let mut points: Vec<_> = pool.history.since(since).map(PoolPoint::new).collect();
    points.reverse();
    points
}
