//! Which incidents a reader wants.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use utoipa::{IntoParams, ToSchema};

use super::IncidentSummary;
use crate::model::{FindingState, Kind, Severity, Time, title::family};

const DEFAULT_LIMIT: usize = 100;
const LARGEST_LIMIT: usize = 1000;

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct IncidentQuery {
    #[serde(default, deserialize_with = "lenient")]
    pub state: Option<FindingState>,
    #[serde(default, deserialize_with = "lenient")]
    pub kind: Option<Kind>,
    /// Those that reached at least this.
    #[serde(default, deserialize_with = "lenient")]
    pub severity: Option<Severity>,
    #[serde(default, deserialize_with = "lenient")]
    pub app: Option<String>,
    /// The pools of a cluster's nodes, `NAME@host:port`, share their incidents.
    #[serde(default, deserialize_with = "lenient")]
    pub pool: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub server: Option<String>,
    /// Those still firing at or after this time, in Unix seconds.
    pub since: Option<f64>,
    /// Those that fired at or before this time.
    pub until: Option<f64>,
    /// 100 unless given; at most 1,000.
    pub limit: Option<usize>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>)]
    pub after: Option<Cursor>,
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct IncidentPage {
    /// The last to fire comes first.
    pub incidents: Vec<IncidentSummary>,
    /// Give it as `after` for the next page; null on the last.
    pub next: Option<String>,
}

/// A place in the list that new incidents do not move.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Cursor {
    pub(super) fired: Time,
    pub(super) id: String,
}

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.split_once('_')
            .and_then(|(fired, id)| Some(Self { fired: fired.parse().ok()?, id: id.into() }))
            .filter(|cursor| cursor.fired.is_finite())
            .ok_or("must be the `next` of an earlier page")
    }
}

/// A word is the same in any letter case, and an empty parameter is as good as none.
fn lenient<'de, D: Deserializer<'de>, T: FromStr>(input: D) -> Result<Option<T>, D::Error> {
    let text = String::deserialize(input)?;
    let parse = || text.parse().map_err(|_| D::Error::custom(format!("there is no `{text}`")));
    (!text.is_empty()).then(parse).transpose()
}

/// What a query looks at, borrowed from a row or from an incident that is not saved yet.
pub(super) struct Facets<'a> {
    pub id: &'a str,
    pub fired: Time,
    pub resolved: Option<Time>,
    pub kind: &'a str,
    pub severity: Severity,
    pub app: Option<&'a str>,
    pub pool: Option<&'a str>,
    pub server: Option<&'a str>,
}

impl<'a> Facets<'a> {
    pub fn of(summary: &'a IncidentSummary) -> Self {
        let finding = &summary.finding;
        Self {
            id: &finding.id,
            // Whole milliseconds survive JSON exactly, so a cursor equals its row.
            fired: (finding.fired * 1000.0).round() / 1000.0,
            resolved: summary.resolved,
            kind: finding.kind.into(),
            severity: summary.peak_severity,
            app: finding.app.as_deref(),
            pool: finding.pool.as_deref(),
            server: finding.server.as_deref(),
        }
    }
}

impl IncidentQuery {
    pub(super) fn page_size(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, LARGEST_LIMIT)
    }

    pub(super) fn matches(&self, it: &Facets) -> bool {
        let names = [(&self.app, it.app), (&self.server, it.server)];
        let is_pool = |wanted| it.pool.is_some_and(|pool| family(pool) == family(wanted));
        names.iter().all(|(wanted, name)| wanted.is_none() || wanted.as_deref() == *name)
            && self.pool.as_deref().is_none_or(is_pool)
            && self
                .state
                .is_none_or(|state| (state == FindingState::Firing) == it.resolved.is_none())
            && self.kind.is_none_or(|kind| <&str>::from(kind) == it.kind)
            && self.severity.is_none_or(|least| it.severity >= least)
            && self.since.zip(it.resolved).is_none_or(|(since, resolved)| resolved >= since)
            && self.until.is_none_or(|until| it.fired <= until)
            && self.after.as_ref().is_none_or(|at| (it.fired, it.id) < (at.fired, at.id.as_str()))
    }

    /// The first page of `found`, which holds more than a page if there is a next.
    pub(super) fn page(&self, mut found: Vec<IncidentSummary>) -> IncidentPage {
        found.sort_by(|a, b| {
            let (a, b) = (Facets::of(a), Facets::of(b));
            b.fired.total_cmp(&a.fired).then_with(|| b.id.cmp(a.id))
        });
        let more = found.len() > self.page_size();
        found.truncate(self.page_size());
        let last = found.last().filter(|_| more).map(Facets::of);
        let next = last.map(|last| format!("{}_{}", last.fired, last.id));
        IncidentPage { incidents: found, next }
    }
}
