//! Turns each evaluation's conclusions into findings that fire, change and resolve without flapping.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use sha2::{Digest, Sha256};

use crate::{
    engine::view::AppId,
    model::{Finding, FindingState, Kind, Name, Time, title::family},
};

/// How long a lower severity must last before it is announced.
const CALMING: f64 = 120.0;
/// After a restart of poolscope, the evidence needs this long to build up again.
const RECALL_GRACE: f64 = 180.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Kinds(u32);

impl Kinds {
    pub const fn of(kinds: &[Kind]) -> Self {
        match kinds {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub fn insert(&mut self, kind: Kind) {
        self.0 |= 1 << kind as u32;
    }

    pub fn contains(self, kind: Kind) -> bool {
        self.overlaps(Self::of(&[kind]))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Answers to "why is this pool running out". One takes the place of another.
pub const RIVALS: Kinds = Kinds(NAMED.0 | Kinds::of(&[Kind::Exhausted]).0);
/// Those of them that name a cause.
pub const NAMED: Kinds = Kinds::of(&[
    Kind::Leak,
    Kind::BlockingCommand,
    Kind::LongHold,
    Kind::Undersized,
    Kind::NestedBorrow,
    Kind::AppStall,
    Kind::ReconnectStorm,
    Kind::Unreachable,
    Kind::BadStats,
]);

/// A pool's own closing and reopening.
pub const CHURN: Kinds = Kinds::of(&[Kind::IdleThrash, Kind::ReconnectStorm]);

/// Where a fault lies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// The pools of a cluster's nodes, `NAME@host:port`, are one place.
    Pool(AppId, Name),
    Server(Name),
    App(AppId),
}

impl Place {
    pub fn pool(app: &AppId, pool: &str) -> Self {
        Self::Pool(app.clone(), family(pool).into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub place: Place,
    pub kind: Kind,
    pub subject: Option<Name>,
}

impl Key {
    /// A finding names a pool only when the fault is that pool's.
    fn of(finding: &Finding) -> Self {
        let app = finding.app.clone().map(|app| AppId { app, labels: finding.labels.clone() });
        let place = match (app, &finding.pool, &finding.server) {
            (Some(app), Some(pool), _) => Place::pool(&app, pool),
            (Some(app), None, None) => Place::App(app),
            (_, _, server) => Place::Server(server.clone().unwrap_or_default()),
        };
        Self { place, kind: finding.kind, subject: finding.subject.clone() }
    }
}

struct Open {
    finding: Finding,
    confirmed: Time,
    /// When the evidence last supported its severity.
    severe: Time,
}

#[derive(Default)]
pub struct Tracker {
    open: BTreeMap<Key, Open>,
}

/// How long a finding outlasts its evidence. Faults that come in episodes get longer.
fn linger(kind: Kind) -> f64 {
    match kind {
        Kind::ServerTimeout => 600.0,
        Kind::SlowCommand
        | Kind::ServerStall
        | Kind::AppStall
        | Kind::IdleThrash
        | Kind::Undersized => 120.0,
        Kind::Unreachable | Kind::Leak | Kind::ClientLeak => 30.0,
        _ => 60.0,
    }
}

impl Tracker {
    pub fn recall(&mut self, now: Time, firing: Vec<Finding>) {
        let confirmed = now + RECALL_GRACE;
        self.open.extend(
            firing
                .into_iter()
                .map(|finding| (Key::of(&finding), Open { finding, confirmed, severe: confirmed })),
        );
    }

    pub fn firing_by_place(&self) -> HashMap<Place, Kinds> {
        let mut kinds: HashMap<_, Kinds> = HashMap::new();
        for key in self.open.keys() {
            kinds.entry(key.place.clone()).or_default().insert(key.kind);
        }
        kinds
    }

    /// The servers that firing findings of these kinds name.
    pub fn servers_with(&self, kinds: Kinds) -> HashSet<&Name> {
        let findings = self.open.values().map(|open| &open.finding);
        findings
            .filter(|finding| kinds.contains(finding.kind))
            .filter_map(|finding| finding.server.as_ref())
            .collect()
    }

    /// `overruled` says whether a finding that was not concluded again has been replaced by a better one.
    pub fn update(
        &mut self,
        now: Time,
        concluded: BTreeMap<Key, Finding>,
        overruled: impl Fn(&Key) -> bool,
    ) -> Vec<Finding> {
        let is_over = |key: &Key, open: &mut Open| {
            !concluded.contains_key(key)
                && (now - open.confirmed >= linger(key.kind) || overruled(key))
        };
        let resolve = |(_, open): (Key, Open)| Finding {
            t: now,
            state: FindingState::Resolved,
            exhausted_at: None,
            ..open.finding
        };
        let mut changes: Vec<_> = self.open.extract_if(.., is_over).map(resolve).collect();
        for (key, mut finding) in concluded {
            let Some(open) = self.open.get_mut(&key) else {
                finding.id = id(&key, now);
                changes.push(finding.clone());
                self.open.insert(key, Open { finding, confirmed: now, severe: now });
                continue;
            };
            if open.revise(now, finding) {
                changes.push(open.finding.clone());
            }
        }
        changes
    }

    /// Worst first, then oldest first; a named cause before `exhausted`.
    pub fn firing(&self) -> Arc<[Finding]> {
        let mut findings: Vec<_> = self.open.values().map(|open| &open.finding).collect();
        let rank = |finding: &Finding| {
            (std::cmp::Reverse(finding.severity), finding.kind == Kind::Exhausted)
        };
        findings.sort_by(|a, b| rank(a).cmp(&rank(b)).then(a.fired.total_cmp(&b.fired)));
        findings.into_iter().cloned().collect()
    }
}

impl Open {
    /// Takes the latest words and figures, and says whether the severity changed.
    fn revise(&mut self, now: Time, latest: Finding) -> bool {
        let finding = &mut self.finding;
        self.confirmed = now;
        if latest.severity >= finding.severity {
            self.severe = now;
        }
        let changed = latest.severity > finding.severity || now - self.severe >= CALMING;
        if changed {
            (finding.severity, finding.t, self.severe) = (latest.severity, now, now);
        }
        // Its labels stay as they fired, since they are its identity in Alertmanager.
        finding.process = latest.process;
        finding.processes = latest.processes;
        finding.summary = latest.summary;
        finding.evidence = latest.evidence;
        finding.fix = latest.fix;
        finding.culprit = latest.culprit.or(finding.culprit.take());
        finding.exhausted_at = latest.exhausted_at;
        finding.victims.extend(latest.victims);
        finding.victims.sort_unstable();
        finding.victims.dedup();
        changed
    }
}

fn id(key: &Key, fired: Time) -> String {
    let digest = Sha256::digest(format!("{key:?} {fired}"));
    digest[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
