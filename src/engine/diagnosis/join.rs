//! Which of a server's connections belong to which pools.
//!
//! Every client falls into one cohort, with the pools that may own it. A shared cohort still gives
//! bounds: if it has ten connections and its pools count ten, then a blocked one is some pool's.

use std::{cell::OnceCell, collections::HashMap, net::IpAddr};

use super::member::{Member, Opening};
use crate::{
    engine::{
        server::{
            census::sum,
            list::{Client, ClientList, is_parked},
        },
        view::{Join, StateCounts},
    },
    model::{Activity, Connection, Name, Time},
};

/// Connections that vanish sooner were closed by their client, or died with it.
const SHORTEST_IDLE_LIMIT: f64 = 15.0;

pub struct Cohort<'a> {
    pub join: Join,
    pub list: &'a ClientList,
    clients: Vec<usize>,
    pub states: StateCounts,
    /// Some of its connections have vanished since the list before.
    pub has_thinned: bool,
    /// Those of them that idleness accounts for.
    pub cut: Option<Cut>,
    /// Sums over its pools.
    pub pooled: f64,
    pub pooled_idle: f64,
    pub in_use: f64,
    pub steady: f64,
    /// Connections closed each second.
    pub closing: f64,
    /// The longest that any of its pools goes between pushes, and so may have grown unseen.
    pub interval: f64,
    /// Over the pools that have pushed since connections last vanished.
    pub surely_open: f64,
    /// The sum of the peaks of its pools that do not say what they open and close.
    pub uncounted: f64,
    /// One of its pools, if it has any.
    pub first_group: Option<usize>,
    pub has_several_apps: bool,
    profile: OnceCell<Profile>,
    /// Of all its connections, in rising order.
    ages: OnceCell<Vec<u32>>,
}

/// Worked out only for a cohort in trouble.
pub struct Profile {
    parked: Vec<usize>,
    /// The idle times of all that are not parked, in rising order.
    idle: Vec<u32>,
    /// How many of those were last used by a health check.
    pinged: Vec<u32>,
    by_port: Vec<usize>,
}

impl<'a> Cohort<'a> {
    fn new(join: Join, list: &'a ClientList, clients: Vec<usize>) -> Self {
        let states = sum(clients.iter().map(|index| list.clients[*index].states));
        let has_thinned = clients.iter().any(|index| !list.clients[*index].vanished.is_empty());
        let profile = OnceCell::new();
        Self {
            join,
            list,
            clients,
            states,
            has_thinned,
            cut: None,
            pooled: 0.0,
            pooled_idle: 0.0,
            in_use: 0.0,
            steady: 0.0,
            closing: 0.0,
            interval: 0.0,
            surely_open: 0.0,
            uncounted: 0.0,
            first_group: None,
            has_several_apps: false,
            profile,
            ages: OnceCell::new(),
        }
    }

    pub fn total(&self) -> f64 {
        f64::from(self.states.total())
    }

    pub fn clients(&self) -> impl Iterator<Item = &'a Client> + '_ {
        self.clients.iter().map(|index| &self.list.clients[*index])
    }

    pub fn profile(&self) -> &Profile {
        self.profile.get_or_init(|| {
            let all = &self.list.connections;
            let mut by_port: Vec<usize> =
                self.clients().flat_map(|client| client.range.clone()).collect();
            by_port.sort_unstable_by_key(|index| (all[*index].port, all[*index].ip));
            let (parked, mut others): (Vec<usize>, Vec<usize>) =
                by_port.iter().partition(|index| is_parked(&all[**index]));
            others.sort_unstable_by_key(|index| all[*index].idle);
            let others = others.iter().map(|index| &all[*index]);
            let pinged = others
                .clone()
                .filter(|connection| connection.command == "ping")
                .map(|connection| connection.idle);
            Profile {
                parked,
                idle: others.map(|connection| connection.idle).collect(),
                pinged: pinged.collect(),
                by_port,
            }
        })
    }

    pub fn older_than(&self, seconds: u32) -> f64 {
        let ages = self.ages.get_or_init(|| {
            let own =
                self.clients().flat_map(|client| &self.list.connections[client.range.clone()]);
            let mut ages: Vec<u32> = own.map(|connection| connection.age).collect();
            ages.sort_unstable();
            ages
        });
        (ages.len() - ages.partition_point(|age| *age <= seconds)) as f64
    }

    /// Blocked by their own command, or subscribed.
    pub fn parked(&self) -> impl ExactSizeIterator<Item = &'a Connection> + '_ {
        self.profile().parked.iter().map(|index| &self.list.connections[*index])
    }

    pub fn at(&self, ip: Option<IpAddr>, port: Option<i32>) -> Option<&'a Connection> {
        let wanted = (u16::try_from(port?).ok()?, Some(ip?));
        let (all, by_port) = (&self.list.connections, &self.profile().by_port);
        let found =
            by_port.binary_search_by_key(&wanted, |index| (all[*index].port, all[*index].ip));
        Some(&all[by_port[found.ok()?]])
    }

    /// Connections that vanished since the list before, after lying idle for longer than any that remain.
    pub fn find_cut(&self, timeout: Option<u32>) -> Option<Cut> {
        let gap = self.list.gap?;
        let vanished =
            || self.clients().flat_map(|client| &client.vanished).map(|idle| f64::from(*idle));
        vanished().next()?;
        let remaining = self.clients().flat_map(|client| self.list.connections_of(client));
        let survivor = remaining
            .filter(|connection| connection.activity == Activity::Plain)
            .map(|connection| connection.idle)
            .max();
        let survivor = f64::from(survivor.unwrap_or(0));
        let at_timeout = timeout
            .map(f64::from)
            .filter(|limit| *limit > 0.0 && vanished().any(|idle| idle + gap + 1.0 >= *limit));
        let least = at_timeout.map_or(survivor.max(SHORTEST_IDLE_LIMIT), |limit| limit - 1.0);
        let old_enough = || vanished().filter(|idle| idle + gap >= least);
        let longest = old_enough().reduce(f64::max)?;
        let count = old_enough().count() as f64;
        Some(Cut {
            t: self.list.t,
            count,
            at_timeout,
            idle_between: (longest.max(survivor), longest + gap),
        })
    }
}

impl Profile {
    /// Connections that have done no work for `seconds`, health checks aside.
    pub fn quiet_for(&self, seconds: f64) -> f64 {
        let busy = |idle: &[u32]| idle.partition_point(|idle| f64::from(*idle) < seconds);
        (self.idle.len() - busy(&self.idle) + busy(&self.pinged)) as f64
    }

    /// The idle times from `least` to `most`, in rising order.
    pub fn idle_between(&self, least: f64, most: f64) -> &[u32] {
        let from = self.idle.partition_point(|idle| f64::from(*idle) < least);
        let rest = &self.idle[from..];
        &rest[..rest.partition_point(|idle| f64::from(*idle) <= most)]
    }
}

/// Idle connections that were closed between two lists.
#[derive(Clone, Copy)]
pub struct Cut {
    pub t: Time,
    pub count: f64,
    /// The server's `timeout`, if they had reached it.
    pub at_timeout: Option<f64>,
    pub idle_between: (f64, f64),
}

#[derive(PartialEq, Eq, Hash)]
enum Clue {
    Client(usize),
    Name(usize),
    Address(IpAddr),
    None,
}

/// Sorts the list's clients and the server's pools into cohorts, by the surest clue first.
pub fn join<'a, 'b>(
    list: &'a ClientList,
    members: &mut [Member],
    own: &[usize],
    app_of: impl Fn(usize) -> &'b Name,
) -> Vec<Cohort<'a>> {
    let mut cohorts: Vec<Cohort> = Vec::new();
    let mut by_clue: HashMap<Clue, Option<usize>> = HashMap::with_capacity(own.len());
    let mut taken = vec![false; list.clients.len()];
    for join in [Join::NameAndAddress, Join::Name, Join::Address, Join::Elimination] {
        for &index in own {
            let member = &mut members[index];
            if member.cohort.is_some() {
                continue;
            }
            // Connections are often named after the app, by code that the reporter does not see.
            let name = member.client_name.as_ref().unwrap_or(app_of(member.group));
            let clue = match join {
                Join::NameAndAddress => list.find(name, member.address).map(Clue::Client),
                Join::Name => list.named(name).next().map(Clue::Name),
                Join::Address => member.address.map(Clue::Address),
                _ => Some(Clue::None),
            };
            let Some(clue) = clue else { continue };
            member.cohort = *by_clue.entry(clue).or_insert_with_key(|clue| {
                let mut clients: Vec<usize> = match *clue {
                    Clue::Client(index) => vec![index],
                    Clue::Name(_) => list.named(name).collect(),
                    Clue::Address(ip) => list.at(ip).collect(),
                    Clue::None => (0..taken.len()).collect(),
                };
                clients.retain(|index| !std::mem::replace(&mut taken[*index], true));
                (!clients.is_empty() || *clue == Clue::None).then(|| {
                    cohorts.push(Cohort::new(join, list, clients));
                    cohorts.len() - 1
                })
            });
            if let Some(cohort) = member.cohort.map(|index| &mut cohorts[index]) {
                cohort.pooled += member.size;
                cohort.pooled_idle += member.idle_when_listed;
                cohort.in_use += member.in_use;
                cohort.steady += member.steady;
                // Until it pushes again, a pool may itself have closed what is missing.
                if member.updated > if cohort.has_thinned { list.t } else { member.thinned } {
                    cohort.surely_open += member.surely_open;
                }
                cohort.closing += member.closing;
                if let Opening::AtMost(_) = member.opening {
                    cohort.uncounted += member.peak.max(member.size);
                }
                cohort.interval = cohort.interval.max(member.interval);
                cohort.has_several_apps |=
                    app_of(*cohort.first_group.get_or_insert(member.group)) != app_of(member.group);
            }
        }
    }
    let strangers = (0..taken.len()).filter(|index| !taken[*index]).collect();
    cohorts.push(Cohort::new(Join::Unjoined, list, strangers));
    cohorts
}
