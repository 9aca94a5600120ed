//! The inspection table: a row for a pool across an app, or for a pool in one process.

use std::{cmp::Reverse, collections::HashMap};

use maud::{Markup, html};

use super::{
    Visit, chart, charts,
    parts::{self, Tone},
};
use crate::{
    engine::view::{GroupView, PoolFilter, SignalState},
    model::{Finding, Labels, Name, Severity, fingerprint, title::family, words},
};

const SPARK_SECONDS: f64 = 900.0;

pub struct Row<'a> {
    pub group: GroupView,
    /// The worst that it causes or suffers.
    pub finding: Option<&'a Finding>,
}

impl Row<'_> {
    pub fn needs_attention(&self) -> bool {
        self.concern() > (None, false, false)
    }

    pub fn is_abnormal(&self) -> bool {
        self.group.signals.worst() == SignalState::Abnormal && !self.group.is_only_full()
    }

    /// Coarse, so that rows do not trade places at each refresh.
    pub fn concern(&self) -> (Option<Severity>, bool, bool) {
        let severity =
            self.finding.map(|finding| finding.severity).filter(|it| *it > Severity::Info);
        (severity, self.is_abnormal(), self.group.processes == 0)
    }
}

/// The pools that a finding is about or hurts.
pub fn concerned(finding: &Finding) -> impl Iterator<Item = (&Name, &Labels, &str)> {
    let own = finding
        .app
        .as_ref()
        .zip(finding.pool.as_ref())
        .map(|(app, pool)| (app, &finding.labels, family(pool)));
    own.into_iter().chain(finding.victims.iter().map(|it| (&it.app, &it.labels, family(&it.pool))))
}

/// Worst first, then by name.
pub fn rows<'a>(visit: &'a Visit, filter: &PoolFilter) -> Vec<Row<'a>> {
    let mut findings = HashMap::new();
    for finding in visit.findings.iter().rev() {
        findings.extend(concerned(finding).map(|pool| (pool, finding)));
    }
    let row = |group: GroupView| Row {
        finding: findings.get(&(&group.app, &group.labels, family(&group.pool))).copied(),
        group,
    };
    let mut rows: Vec<_> =
        GroupView::of(&visit.hub.engine.pools(visit.now, filter)).into_iter().map(row).collect();
    rows.sort_unstable_by(|a, b| order(a).cmp(&order(b)));
    rows
}

fn order<'a>(row: &'a Row) -> impl Ord + 'a {
    (Reverse(row.concern()), &row.group.app, &row.group.pool, &row.group.labels)
}

pub fn of_pools(visit: &Visit, rows: &[Row]) -> Markup {
    table(visit, "Pool", rows, |group| {
        html! {
            a href=(visit.pool_link(&group.app, &group.labels, &group.pool)) { b { (group.app) } "/" (group.pool) }
            (parts::labels(&group.labels))
            small {
                (words::count(group.processes as f64, "process"))
                @if group.stale_processes > 0 { ", " (group.stale_processes) " silent" }
                @if let Some(library) = &group.library { " · " (library) }
            }
        }
    })
}

/// `name` draws a row's first cell.
pub fn table(
    visit: &Visit,
    heading: &str,
    rows: &[Row],
    name: impl Fn(&GroupView) -> Markup,
) -> Markup {
    let (rows, pager) = parts::paged(visit, rows);
    html! {
        div.panel.flush {
            table.inspection {
                thead { tr {
                    th { (heading) }
                    th { "State" }
                    th title="Active connections against max, in the worst process" { "Last 15 min" }
                    th title="Active connections over max, in the worst process" { "Saturation" }
                    th.number title="Idle connections, and how many left and never came back" { "Idle (drift)" }
                    th.number title="Connections opened each second" { "Churn" }
                    th.number title="Callers that wait for a connection" { "Waiters" }
                    th.number title="The mean time for which a connection is held" { "Hold" }
                } }
                tbody {
                    @for row in rows {
                        @let group = &row.group;
                        @let process = (heading == "Process").then_some(&group.worst_process);
                        tr id={ "row-" (fingerprint(&(&group.app, &group.labels, &group.pool, process))[..12]) } {
                            th scope="row" { (name(group)) }
                            td.state { (state(visit, row)) }
                            td.trend { (trend(visit, group)) }
                            (signals(group))
                        }
                    }
                }
            }
        }
        (pager)
    }
}

fn state(visit: &Visit, row: &Row) -> Markup {
    let group = &row.group;
    match (row.finding, group.signals.worst()) {
        (Some(finding), _) => finding_badge(visit, finding),
        _ if group.processes == 0 => parts::badge(Tone::Quiet, "Not reporting"),
        _ if group.is_only_full() => {
            html! { span.plain { (parts::icon(Tone::Info)) "Full, nobody waits" } }
        }
        (_, SignalState::Abnormal) => parts::badge(Tone::Warning, "Abnormal"),
        (_, SignalState::Watch) => html! { span.plain { (parts::icon(Tone::Info)) "Watching" } },
        (_, SignalState::Normal) => html! { span.plain { (parts::icon(Tone::Good)) "Normal" } },
        (_, SignalState::Unknown) => html! { span.plain { (parts::icon(Tone::Quiet)) "Unknown" } },
    }
}

pub fn finding_badge(visit: &Visit, finding: &Finding) -> Markup {
    let tone = if visit.silence(finding).is_some() { Tone::Quiet } else { finding.severity.into() };
    html! { a href=(visit.incident_link(&finding.id)) { (parts::badge(tone, finding.kind.title())) } }
}

fn trend(visit: &Visit, group: &GroupView) -> Markup {
    let filter = PoolFilter {
        app: Some(group.app.clone()),
        labels: Some(group.labels.clone()),
        process: Some(group.worst_process.clone()),
        pool: Some(group.pool.clone()),
        server: None,
    };
    let history = visit.hub.engine.pool_history(&filter, visit.now - SPARK_SECONDS);
    let max =
        visit.hub.engine.pools(visit.now, &filter).first().and_then(|pool| charts::limit(pool.max));
    let window =
        charts::window(visit.now - SPARK_SECONDS, charts::start(&history), visit.now, Vec::new());
    chart::sparkline(&charts::points(&history, |point| point.active), max, window.from, window.to)
}

fn signals(group: &GroupView) -> Markup {
    let signals = group.signals;
    html! {
        td.saturation data-label="Saturation" {
            @match group.utilization {
                Some(share) => { (parts::meter(share)) (parts::signal(signals.saturation, html! { (words::percent(share)) })) }
                None => { (parts::whole(group.active)) @if group.active.is_some() { span.muted { " active" } } }
            }
        }
        td.number data-label="Idle" { (parts::signal(signals.idle_drift, idle(group.idle, group.idle_lost))) }
        td.number data-label="Churn" { (parts::signal(signals.churn, parts::per_second(group.created_rate))) }
        td.number data-label="Waiters" { (parts::signal(signals.waiters, parts::whole(group.pending))) }
        td.number data-label="Hold" { (parts::seconds(group.mean_hold_seconds)) }
    }
}

fn idle(idle: Option<i64>, lost: Option<f64>) -> Markup {
    html! {
        (parts::whole(idle))
        @if let Some(lost) = lost.filter(|lost| *lost >= 2.0) { " (−" (words::number(lost.round())) ")" }
    }
}
