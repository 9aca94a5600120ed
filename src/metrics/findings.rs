//! The series of findings, and of the signals that they explain.

use std::collections::{BTreeMap, HashMap};

use parking_lot::Mutex;
use strum::{Display, IntoStaticStr};

use super::{
    labels::LabelSet,
    table::{Merge::Max, Metric, Table, metric},
};
use crate::{
    engine::view::Signal,
    model::{Finding, Kind, Labels, Severity, fingerprint},
};

/// What is known of a finding outside the engine.
#[derive(Clone, Debug, Default)]
pub struct Handling {
    pub silenced: bool,
    /// Its incident's page, if poolscope knows its own public address.
    pub url: Option<String>,
}

/// What the rules watch on a server, as [`Signal`] is what they watch on a pool.
#[derive(Clone, Copy, Debug, PartialEq, Display, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ServerSignal {
    BlockedClients,
    NearMaxclients,
    Down,
}

/// The signals that a finding accounts for: on its pool and its victims, and on its server.
pub fn explained_signals(kind: Kind) -> (&'static [Signal], &'static [ServerSignal]) {
    use Signal::{Churn, IdleDrift, Saturation, Waiters};
    const RUNNING_OUT: &[Signal] = &[Saturation, IdleDrift, Waiters];
    const ALL: &[Signal] = &[Saturation, IdleDrift, Waiters, Churn];
    match kind {
        Kind::Leak | Kind::LongHold | Kind::Undersized | Kind::NestedBorrow | Kind::Exhausted => {
            (RUNNING_OUT, &[])
        }
        Kind::BlockingCommand => (RUNNING_OUT, &[ServerSignal::BlockedClients]),
        // A command that times out takes its connection with it.
        Kind::SlowCommand | Kind::ServerStall | Kind::AppStall | Kind::ReconnectStorm => (ALL, &[]),
        Kind::Maxclients => (ALL, &[ServerSignal::NearMaxclients]),
        Kind::Unreachable => (ALL, &[ServerSignal::Down]),
        Kind::ServerTimeout | Kind::IdleThrash | Kind::NoPooling => (&[Churn], &[]),
        Kind::ClientLeak => (&[], &[ServerSignal::NearMaxclients]),
        Kind::RequestQueue
        | Kind::BadStats
        | Kind::QueueBacklog
        | Kind::Oversized
        | Kind::Overcommitted => (&[], &[]),
    }
}

/// The `finding` label. Unlike the id, it is the same in every copy that sees the same fault.
pub fn finding_key(finding: &Finding) -> String {
    let Finding { kind, app, labels, pool, server, subject, .. } = finding;
    fingerprint(&(kind, app, labels, pool, server, subject))[..12].into()
}

/// Each finding as it stood when it fired, or when its severity or culprit last changed. Its
/// latest figures would make a new series in every scrape.
#[derive(Default)]
pub struct Wordings(Mutex<HashMap<String, Finding>>);

impl Wordings {
    fn steady(&self, findings: &[Finding]) -> Vec<Finding> {
        let mut kept = self.0.lock();
        let steady = |now: &Finding| {
            let unchanged = |old: &Finding| old.t == now.t && old.culprit == now.culprit;
            kept.remove(&now.id).filter(unchanged).unwrap_or_else(|| now.clone())
        };
        let steady: Vec<_> = findings.iter().map(steady).collect();
        *kept = steady.iter().map(|finding| (finding.id.clone(), finding.clone())).collect();
        steady
    }
}

struct Firing<'a> {
    finding: &'a Finding,
    key: String,
    handling: Handling,
}

impl Firing<'_> {
    fn labels(&self) -> LabelSet {
        let finding = self.finding;
        LabelSet::new("kind", finding.kind.into())
            .with("severity", finding.severity.into())
            .with_known("app", &finding.app)
            .with_pushed(&finding.labels)
            .with_known("pool", &finding.pool)
            .with_known("server", &finding.server)
            .with_known("subject", &finding.subject)
            .with("finding", &self.key)
    }

    /// The labels of each signal that it explains.
    fn explained(&self) -> Vec<LabelSet> {
        let finding = self.finding;
        let (on_pools, on_server) = explained_signals(finding.kind);
        let own = finding.app.as_deref().zip(finding.pool.as_deref());
        let own = own.map(|(app, pool)| (app, &finding.labels, pool));
        let victims = finding.victims.iter().map(|v| (v.app.as_str(), &v.labels, v.pool.as_str()));
        let of_pool = |(app, labels, pool): (&str, &Labels, &str)| -> Vec<_> {
            let pool = LabelSet::new("app", app).with_pushed(labels).with("pool", pool);
            on_pools.iter().map(|signal| pool.clone().with("signal", signal.into())).collect()
        };
        let of_server = finding.server.iter().flat_map(|server| {
            on_server
                .iter()
                .map(|signal| LabelSet::new("server", server).with("signal", signal.into()))
        });
        own.into_iter().chain(victims).flat_map(of_pool).chain(of_server).collect()
    }
}

pub fn tables(
    findings: &[Finding],
    wordings: &Wordings,
    handling: impl Fn(&Finding) -> Handling,
) -> Vec<Table> {
    #[rustfmt::skip]
    let numbers: [Metric<Firing>; 4] = [
        metric("finding", Max, "1 for each finding that fires.", |_| Some(1.0)),
        metric("finding_silenced", Max, "1 while it is silenced in poolscope.", |f| Some(f64::from(f.handling.silenced))),
        metric("finding_onset_timestamp_seconds", Max, "When the fault began.", |f| Some(f.finding.onset)),
        metric("finding_exhaustion_timestamp_seconds", Max, "When its pool or server is forecast to run out.", |f| f.finding.exhausted_at),
    ];
    let firing: Vec<_> = findings
        .iter()
        .map(|finding| Firing { finding, key: finding_key(finding), handling: handling(finding) })
        .collect();
    let described = firing.iter().zip(wordings.steady(findings)).map(|(firing, wording)| {
        let labels = (firing.labels().with("incident", &wording.id))
            .with("summary", &wording.summary)
            .with_known("culprit", &wording.culprit)
            .with("fix", &wording.fix)
            .with_known("url", &firing.handling.url);
        (labels, 1.0)
    });
    vec![
        Table::new(&numbers, firing.iter().map(|firing| (firing.labels(), firing))),
        Table::single("finding_info", Max, "Its incident, summary, culprit and fix.", described),
        explanations(&firing),
    ]
}

/// A signal has one explanation: the oldest, so that it stays the same.
fn explanations(firing: &[Firing]) -> Table {
    // An `info` finding wakes nobody, so it cannot stand in for an alert.
    let mut paging: Vec<_> =
        firing.iter().filter(|f| f.finding.severity > Severity::Info).collect();
    paging.sort_by(|a, b| a.finding.fired.total_cmp(&b.finding.fired).then(a.key.cmp(&b.key)));
    let mut oldest = BTreeMap::new();
    for firing in paging {
        for signal in firing.explained() {
            oldest.entry(signal).or_insert(firing);
        }
    }
    #[rustfmt::skip]
    let numbers: [Metric<Firing>; 2] = [
        metric("signal_explained_timestamp_seconds", Max, "When the finding that explains this signal fired.", |f| Some(f.finding.fired)),
        metric("signal_silenced", Max, "1 while that finding is silenced in poolscope.", |f| Some(f64::from(f.handling.silenced))),
    ];
    Table::new(&numbers, oldest.into_iter().map(|(signal, f)| (signal.with("finding", &f.key), f)))
}
