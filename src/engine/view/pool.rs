//! One pool, as it is shown.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoStaticStr};
use utoipa::ToSchema;

use super::{AppId, shown};
use crate::{
    engine::{Thresholds, pool::Pool, process::Process},
    model::{Labels, Name, Time, words::round},
};

/// Exact matches; a missing field matches all.
#[derive(Clone, Debug, Default)]
pub struct PoolFilter {
    pub app: Option<Name>,
    pub labels: Option<Labels>,
    pub process: Option<Name>,
    pub pool: Option<Name>,
    pub server: Option<Name>,
}

/// Whether one field of a filter lets `value` through.
pub fn allows<T: PartialEq>(wanted: &Option<T>, value: Option<&T>) -> bool {
    wanted.is_none() || wanted.as_ref() == value
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    Saturation,
    IdleDrift,
    Churn,
    Waiters,
}

/// In order of concern.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SignalState {
    #[default]
    Unknown,
    Normal,
    /// Past its threshold, but not yet for long enough.
    Watch,
    Abnormal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Signals {
    pub saturation: SignalState,
    pub idle_drift: SignalState,
    pub churn: SignalState,
    pub waiters: SignalState,
}

impl Signals {
    pub fn get(&self, signal: Signal) -> SignalState {
        match signal {
            Signal::Saturation => self.saturation,
            Signal::IdleDrift => self.idle_drift,
            Signal::Churn => self.churn,
            Signal::Waiters => self.waiters,
        }
    }

    pub fn worst(&self) -> SignalState {
        self.saturation.max(self.idle_drift).max(self.churn).max(self.waiters)
    }
}

/// The last pushed numbers, under their pushed names, and what is derived from them. Null is unknown.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct PoolView {
    #[serde(flatten)]
    #[schema(value_type = AppId)]
    pub id: Arc<AppId>,
    #[schema(value_type = String)]
    pub process: Name,
    #[schema(value_type = String)]
    pub name: Name,
    #[schema(value_type = Option<String>)]
    pub library: Option<Name>,
    /// The watched server that it uses, else the server that it names.
    #[schema(value_type = Option<String>)]
    pub server: Option<Name>,
    #[schema(value_type = Option<String>)]
    pub client_name: Option<Name>,
    #[schema(value_type = Option<String>)]
    pub version: Option<Name>,
    pub started: Option<f64>,
    pub last_push: f64,
    /// Its pushes have stopped. The pushed numbers are its last, and nothing is derived from them.
    pub stale: bool,

    pub active: i64,
    pub max: Option<i64>,
    pub min_idle: Option<i64>,
    pub max_idle: Option<i64>,
    pub max_wait_seconds: Option<f64>,
    pub idle: Option<i64>,
    pub pending: Option<i64>,
    pub pinned: Option<i64>,
    pub queued: Option<i64>,
    pub queue_limit: Option<i64>,
    pub oldest_borrow_seconds: Option<f64>,
    pub created: Option<i64>,
    pub destroyed: Option<i64>,
    pub borrowed: Option<i64>,
    pub waited: Option<i64>,
    pub timeouts: Option<i64>,
    pub wait_seconds: Option<f64>,
    pub hold_seconds: Option<f64>,

    /// active/max.
    pub utilization: Option<f64>,
    /// The same without pinned connections; 0 for a pool that is all pinned.
    pub saturation: Option<f64>,
    /// Connections a second, over the idle drift window.
    pub idle_trend: Option<f64>,
    /// Connections that left idle within that window and never came back, beyond what traffic explains.
    pub idle_lost: Option<f64>,
    /// idle - min_idle.
    pub idle_above_min: Option<i64>,
    /// Each second, as are the other rates.
    pub created_rate: Option<f64>,
    pub destroyed_rate: Option<f64>,
    /// created_rate - destroyed_rate.
    pub net_created_rate: Option<f64>,
    pub borrow_rate: Option<f64>,
    pub timeout_rate: Option<f64>,
    /// For how long every push has shown waiting callers.
    pub pending_seconds: Option<f64>,
    pub mean_wait_seconds: Option<f64>,
    pub mean_hold_seconds: Option<f64>,
    pub signals: Signals,
}

impl PoolView {
    pub(in crate::engine) fn new(
        id: &Arc<AppId>,
        process: &Process,
        pool: &Pool,
        now: Time,
        thresholds: &Thresholds,
    ) -> Self {
        let report = &pool.report;
        let whole = |number: Option<f64>| number.map(|number| number.round() as i64);
        let mut view = Self {
            id: id.clone(),
            process: process.name.clone(),
            name: report.name.clone(),
            library: report.library.clone(),
            server: pool.server().cloned(),
            client_name: report.client_name.clone(),
            version: process.version.clone(),
            started: process.started,
            last_push: pool.updated,
            stale: process.is_stale(pool.updated, now),
            active: report.active.round() as i64,
            max: whole(report.max),
            min_idle: whole(report.min_idle),
            max_idle: whole(report.max_idle),
            max_wait_seconds: report.max_wait_seconds,
            idle: whole(report.idle),
            pending: whole(report.pending),
            pinned: whole(report.pinned),
            queued: whole(report.queued),
            queue_limit: whole(report.queue_limit),
            oldest_borrow_seconds: report.oldest_borrow_seconds,
            created: whole(report.created),
            destroyed: whole(report.destroyed),
            borrowed: whole(report.borrowed),
            waited: whole(report.waited),
            timeouts: whole(report.timeouts),
            wait_seconds: report.wait_seconds,
            hold_seconds: report.hold_seconds,
            ..Self::default()
        };
        if !view.stale && pool.streaks.impossible.is_none() {
            view.derive(pool, thresholds);
        }
        view
    }

    fn derive(&mut self, pool: &Pool, thresholds: &Thresholds) {
        let report = &pool.report;
        let recent = pool.last(thresholds.rate_window.0);
        let (idle_trend, idle_lost) = pool.idle_drift(thresholds);
        self.utilization = report.limit().map(|max| report.active / max);
        self.saturation =
            report.limit().map(|_| report.capacity().map_or(0.0, |room| report.in_use() / room));
        self.idle_trend = idle_trend.map(round);
        self.idle_lost = idle_lost;
        self.idle_above_min =
            self.idle.zip(self.min_idle).map(|(idle, least)| idle.saturating_sub(least));
        self.created_rate = shown(recent.created);
        self.destroyed_rate = shown(recent.destroyed);
        self.net_created_rate = shown(recent.created - recent.destroyed);
        self.borrow_rate = shown(recent.borrowed);
        self.timeout_rate = shown(recent.timeouts);
        self.pending_seconds = report
            .pending
            .map(|_| pool.streaks.pending.map_or(0.0, |since| (pool.updated - since).round()));
        self.mean_wait_seconds = report.mean_wait_seconds.or(recent.mean_wait().map(round));
        self.mean_hold_seconds = report.mean_hold_seconds.or(recent.mean_hold().map(round));
        self.signals = pool.signals(&recent, thresholds);
    }
}
