//! The evidence as a cause gets it, and the claim that a cause makes.

use std::{cell::OnceCell, net::IpAddr, sync::Arc};

use super::{
    baseline::Baseline,
    demand::Demand,
    join::Cohort,
    member::{Member, Opening},
    parked::Parked,
    piles::Piles,
    strain::Strain,
    tracker::Kinds,
    waves::Waves,
};
use crate::{
    engine::{
        Thresholds,
        fleet::App,
        library::Library,
        pool::{Pool, PoolSample},
        process::Process,
        server::Server,
        view::Join,
    },
    model::{Kind, Name, PoolReport, Severity, Time, words},
};

/// A cause's words for one fault.
#[derive(Default)]
pub struct Story {
    pub summary: String,
    pub evidence: Vec<String>,
    pub culprit: Option<String>,
    pub fix: String,
    pub onset: Time,
    pub exhausted_at: Option<Time>,
}

pub struct Claim<'a> {
    pub kind: Kind,
    pub severity: Severity,
    /// Of the processes that share a fault, the heaviest is the one described.
    pub weight: f64,
    /// Tells it from others of its kind on one server.
    pub subject: Option<Name>,
    /// The group of pools that a server's fault is traced to.
    pub group: Option<usize>,
    pub tell: Box<dyn FnOnce() -> Story + 'a>,
}

impl<'a> Claim<'a> {
    pub fn new(
        kind: Kind,
        severity: Severity,
        weight: f64,
        tell: impl FnOnce() -> Story + 'a,
    ) -> Self {
        Self { kind, severity, weight, subject: None, group: None, tell: Box::new(tell) }
    }
}

/// One named pool of an app, over all its processes.
pub struct Group {
    pub app: Arc<App>,
    pub pool: Name,
    pub processes: u32,
    pub strained: u32,
    pub late: u32,
    /// The most that any of its processes has had in use.
    pub peak: f64,
    pub firing: Kinds,
    /// Outlives the processes, for those that are in trouble from their start.
    pub baseline: Option<Baseline>,
}

impl Group {
    pub fn title(&self) -> String {
        format!("{}/{}", self.app.id.app, self.pool)
    }
}

pub struct ServerCase<'a> {
    pub now: Time,
    pub server: &'a Server,
    pub thresholds: &'a Thresholds,
    pub cohorts: Vec<Cohort<'a>>,
    pub members: Vec<&'a Member>,
    /// By all its pools.
    pub in_use: f64,
    pub groups: &'a [Group],
    pub piles: &'a Piles,
    pub firing: Kinds,
    /// By a finding, which outlasts the pool's process.
    pub has_churning_pool: bool,
    pub uncounted_opening: OnceCell<Option<f64>>,
    pub apps_strained: OnceCell<usize>,
}

impl ServerCase<'_> {
    /// The pools whose callers have waited or failed since `time`.
    pub fn strained_since(&self, time: Time) -> impl Iterator<Item = (&Member, &Strain)> + Clone {
        let strained =
            self.members.iter().filter_map(|member| Some((*member, member.strain.as_deref()?)));
        strained.filter(move |(_, strain)| strain.last >= time)
    }

    /// Critical if callers fail, as a sentence about who they are.
    pub fn harm_since(&self, time: Time) -> Option<(Severity, String)> {
        let severity = self.strained_since(time).map(|(_, strain)| strain.severity(None)).max()?;
        let mut groups: Vec<_> =
            self.strained_since(time).map(|(member, _)| member.group).collect();
        groups.sort_unstable();
        groups.dedup();
        let titles: Vec<_> = groups.iter().map(|group| self.groups[*group].title()).collect();
        Some((severity, format!("Callers wait or fail in {}.", words::list(&titles, 5))))
    }

    /// Its one thread has no time to spare, so more connections would only queue there.
    pub fn is_overloaded(&self) -> bool {
        self.server.history.last(20.0).is_some_and(|load| load.cpu >= 0.9)
    }

    /// A pool of the one app that the cohort belongs to, if the join is sure enough to say.
    pub fn owner(&self, cohort: &Cohort) -> Option<usize> {
        cohort.first_group.filter(|_| !cohort.has_several_apps && cohort.join < Join::Elimination)
    }

    pub fn owner_of(&self, name: &Name, ip: Option<IpAddr>) -> Option<usize> {
        let has_client = |cohort: &&Cohort| {
            cohort.clients().any(|client| client.name == *name && client.ip == ip)
        };
        self.owner_in(self.cohorts.iter().find(has_client)?, name)
    }

    /// An address alone proves little where other clients share it.
    pub fn owner_in(&self, cohort: &Cohort, client: &Name) -> Option<usize> {
        self.owner(cohort).filter(|_| {
            cohort.join < Join::Address || (client.is_empty() && cohort.total() <= cohort.pooled)
        })
    }

    /// How many apps on this server are in trouble at once.
    pub fn apps_strained(&self) -> usize {
        *self.apps_strained.get_or_init(|| {
            let strained = self.strained_since(self.now - 30.0);
            let mut apps: Vec<_> =
                strained.map(|(member, _)| Arc::as_ptr(&self.groups[member.group].app)).collect();
            apps.dedup();
            apps.len()
        })
    }

    /// The last poll at which it accepted far fewer connections a second than `rate`.
    pub fn last_calm(&self, rate: f64) -> Option<Time> {
        let is_calm = |accepted| f64::from(accepted) < rate / 4.0;
        self.server.history.newest_first().find(|load| is_calm(load.accepted)).map(|load| load.end)
    }

    /// Connections a second that keep coming and going, and that no pool's counter owns up to.
    pub fn uncounted_opening(&self) -> Option<f64> {
        *self.uncounted_opening.get_or_init(|| {
            let server = self.server;
            // A short look with quick polls, as `doctor` takes, must be enough.
            let window = (2.5 * server.interval).clamp(6.0, 45.0).max(1.5 * server.interval);
            // Each pool must have pushed since it began.
            let window =
                self.members.iter().map(|member| 1.4 * member.interval).fold(window, f64::max);
            let polls =
                || server.history.since(server.polled - window).filter(|poll| poll.accepted >= 0.0);
            let covered: f64 = polls().map(|poll| f64::from(poll.span)).sum();
            let least = f64::from(polls().map(|poll| poll.accepted).reduce(f32::min)?);
            let mean =
                polls().map(|poll| f64::from(poll.accepted * poll.span)).sum::<f64>() / covered;
            let stayed = polls().map(|poll| f64::from(poll.kept * poll.span)).sum::<f64>().max(0.0)
                / covered;
            let (mut counted, mut newcomers) = (0.0, 0);
            for member in &self.members {
                match member.opening {
                    Opening::Counted(rate) => counted += rate,
                    Opening::NotYetKnown => newcomers += 1,
                    Opening::AtMost(_) => {}
                }
            }
            let settled = newcomers * 10 <= self.members.len() && server.outage.is_none();
            (settled && covered >= window).then_some(mean.min(4.0 * least) - stayed - 1.3 * counted)
        })
    }
}

pub struct PoolCase<'a> {
    pub now: Time,
    pub thresholds: &'a Thresholds,
    pub process: &'a Process,
    pub pool: &'a Pool,
    pub report: &'a PoolReport,
    pub member: &'a Member,
    pub group: &'a Group,
    pub server: Option<&'a ServerCase<'a>>,
    pub cohort: Option<&'a Cohort<'a>>,
    /// In use by the processes of this group that share the cohort.
    pub group_in_use: f64,
    pub strain: Option<&'a Strain>,
    pub baseline: OnceCell<Option<Baseline>>,
    pub parked: OnceCell<Parked>,
    pub demand: OnceCell<Option<Demand>>,
    pub waves: Option<Waves>,
}

impl<'a> PoolCase<'a> {
    pub fn title(&self) -> String {
        self.group.title()
    }

    pub fn library(&self) -> &'static Library {
        Library::of(self.report)
    }

    pub fn is_firing(&self, kind: Kind) -> bool {
        self.pool.notes.claimed.contains(kind) && self.group.firing.contains(kind)
    }

    pub fn baseline(&self) -> Option<Baseline> {
        *self.baseline.get_or_init(|| {
            let (own, shared) = (self.pool.baseline(), self.group.baseline);
            own.filter(|own| shared.is_none_or(|shared| own.seconds >= shared.seconds.min(120.0)))
                .or(shared)
        })
    }

    pub fn parked(&self) -> Parked {
        *self.parked.get_or_init(|| Parked::of(self))
    }

    pub fn demand(&self) -> Option<Demand> {
        *self.demand.get_or_init(|| Demand::of(self))
    }

    /// The server's list, if this pool's connections are in it.
    pub fn seen(&self) -> Option<&'a Cohort<'a>> {
        self.cohort.filter(|cohort| {
            cohort.join != Join::Elimination || cohort.total() >= cohort.pooled / 2.0
        })
    }

    /// The same, once the list is from after `time`.
    pub fn seen_after(&self, time: Time) -> Option<&'a Cohort<'a>> {
        self.seen().filter(|cohort| cohort.list.t >= time)
    }

    /// A stall holds up all of a process's pools, whichever of them showed it.
    pub fn process_stalls(&self) -> bool {
        self.group.firing.contains(Kind::AppStall)
            && self.process.pools.iter().any(|pool| pool.notes.claimed.contains(Kind::AppStall))
    }

    pub fn share_in_use(&self) -> f64 {
        self.report.capacity().map_or(0.0, |capacity| self.report.in_use() / capacity)
    }

    /// A warning while nobody waits.
    pub fn severity(&self) -> Severity {
        self.strain
            .map_or(Severity::Warning, |strain| strain.severity(self.report.max_wait_seconds))
    }

    /// What the callers go through.
    pub fn harm(&self) -> Option<String> {
        let strain = self.strain?;
        let PoolSample { pending, waiting, span, .. } = strain.during;
        let mut text = match f64::from(pending.max(waiting)) {
            callers if callers >= 0.5 => {
                format!("On average {} waited", words::count(callers.round(), "caller"))
            }
            _ => "Callers waited".to_owned(),
        };
        if let Some(wait) = strain.during.mean_wait().filter(|wait| *wait > 0.0) {
            text += &format!(", {} each,", words::duration(wait));
        }
        text += &format!(" during {} of the last few minutes", words::duration(f64::from(span)));
        if strain.timeouts >= 1.0 {
            text += &format!("; {} failed", words::count(strain.timeouts.round(), "borrow"));
        }
        Some(text + ".")
    }

    pub fn join(&self) -> Join {
        let Some(cohort) = self.seen() else { return Join::Unjoined };
        let found =
            |held: &crate::model::Held| cohort.at(self.process.address, held.port).is_some();
        if self.report.held.iter().any(found) { Join::Port } else { cohort.join }
    }

    /// How sure the server's side of the evidence is.
    pub fn join_note(&self) -> Option<String> {
        Some(format!("Its connections are {}.", self.join().describe()))
    }

    /// The code that borrowed most of the connections held for `seconds`, how many, and out of how many.
    pub fn main_site(&self, seconds: f64) -> Option<(&'a Name, usize, usize)> {
        let old =
            self.report.held.iter().filter(|held| held.seconds.is_none_or(|held| held >= seconds));
        let sites = || old.clone().filter_map(|held| held.site.as_ref());
        let (count, site) =
            sites().map(|site| (sites().filter(|other| *other == site).count(), site)).max()?;
        Some((site, count, sites().count()))
    }

    /// `main_site` as a culprit and a sentence.
    pub fn blame_site(&self, seconds: f64) -> (Option<String>, Option<String>) {
        let blame = |(site, count, of): (&Name, _, _)| {
            (
                site.to_string(),
                format!(
                    "{count} of the {of} longest-held with a known line were borrowed at {site}."
                ),
            )
        };
        self.main_site(seconds).map(blame).unzip()
    }
}
