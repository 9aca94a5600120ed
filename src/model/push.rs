//! What an app reports. Every wire format becomes a [`Push`].

use std::{collections::BTreeMap, net::IpAddr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Name, Time, without_credentials};

pub mod limits {
    pub const NAME_BYTES: usize = 256;
    /// A longer `site` is cut.
    pub const SITE_BYTES: usize = 512;
    pub const LABELS: usize = 8;
    pub const POOLS_PER_PUSH: usize = 2000;
    /// A longer `held` list is cut to its oldest entries.
    pub const HELD_KEPT: usize = 32;
}

/// Labels that poolscope, Prometheus or Alertmanager set themselves.
const RESERVED_LABELS: [&str; 15] = [
    "alertname",
    "alertstate",
    "app",
    "client",
    "command",
    "instance",
    "job",
    "kind",
    "le",
    "pool",
    "process",
    "quantile",
    "server",
    "severity",
    "signal",
];

pub type Labels = BTreeMap<Name, Name>;

/// The pools of one process at one moment. A missing or null field is unknown, never zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Push {
    #[schema(value_type = String)]
    pub app: Name,
    #[schema(value_type = String)]
    pub process: Name,
    /// When the process started, in Unix seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<f64>,
    /// The app's clock, so that a late or repeated push is not taken for a reset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub version: Option<Name>,
    /// The process's own IP address, where an ingress hides it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub address: Option<IpAddr>,
    /// They keep same-named apps apart, and follow findings into alerts.
    #[serde(default, deserialize_with = "known_labels", skip_serializing_if = "Labels::is_empty")]
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
    /// These are all of the process's pools: forget any other at once.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "is_false")]
    pub complete: bool,
    /// The process is exiting: forget it at once.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "is_false")]
    pub goodbye: bool,
    #[serde(default, deserialize_with = "null_as_default")]
    pub pools: Vec<PoolReport>,
}

macro_rules! pool_report {
    ($($(#[$doc:meta])* $number:ident,)*) => {
        /// One pool's numbers as its library gives them; `-1` in a limit means none.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
        pub struct PoolReport {
            #[schema(value_type = String)]
            pub name: Name,
            #[serde(skip_serializing_if = "Option::is_none")]
            #[schema(value_type = Option<String>)]
            pub library: Option<Name>,
            /// `host:port`. It is only matched to watched servers, never dialled.
            #[serde(skip_serializing_if = "Option::is_none")]
            #[schema(value_type = Option<String>)]
            pub server: Option<Name>,
            #[serde(skip_serializing_if = "Option::is_none")]
            #[schema(value_type = Option<String>)]
            pub client_name: Option<Name>,
            /// Connections borrowed now.
            pub active: f64,
            $(
                $(#[$doc])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $number: Option<f64>,
            )*
            /// The longest-held connections.
            #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
            pub held: Vec<Held>,
        }

        impl PoolReport {
            /// The names of the optional numbers.
            pub const NUMBERS: &[&str] = &[$(stringify!($number)),*];

            /// Each optional number, with its name.
            pub fn numbers_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut Option<f64>)> {
                [$((stringify!($number), &mut self.$number)),*].into_iter()
            }
        }
    };
}

pool_report! {
    max,
    min_idle,
    max_idle,
    /// 0 refuses at once.
    max_wait_seconds,
    idle,
    /// Callers waiting now.
    pending,
    /// How many of `active` are kept on purpose.
    pinned,
    /// Commands awaiting a reply on a multiplexed connection.
    queued,
    queue_limit,
    oldest_borrow_seconds,
    mean_wait_seconds,
    mean_hold_seconds,
    /// Total since the start.
    created,
    /// Total since the start.
    destroyed,
    /// Total since the start.
    borrowed,
    /// Total of borrows that had to wait.
    waited,
    /// Total of borrows that failed or were refused.
    timeouts,
    /// Total since the start.
    wait_seconds,
    /// Total since the start; it grows when a connection is returned.
    hold_seconds,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Held {
    /// The connection's local TCP port.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<i32>,
    /// Time since the borrow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The code that borrowed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub site: Option<Name>,
}

/// The answer to a good push.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct PushReply {
    /// Pools that look suspect, for which the borrowing line is worth its cost.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<String>)]
    pub capture_sites: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct InvalidPush {
    pub field: String,
    pub problem: String,
}

impl InvalidPush {
    pub fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { field: field.into(), problem: problem.into() }
    }
}

impl Push {
    /// Checks names and limits, and drops credentials. Nothing may keep or record a push before this.
    pub fn check(&mut self) -> Result<(), InvalidPush> {
        let at = |field: &'static str| move |problem| InvalidPush::new(field, problem);
        required(&self.app).map_err(at("app"))?;
        required(&self.process).map_err(at("process"))?;
        optional(&mut self.version, limits::NAME_BYTES).map_err(at("version"))?;
        self.address = self.address.map(|address| address.to_canonical());
        for time in [&mut self.started, &mut self.sent] {
            *time = time.filter(|time: &Time| time.is_finite() && *time > 0.0);
        }
        self.check_labels()?;
        if self.pools.len() > limits::POOLS_PER_PUSH {
            return Err(at("pools")(format!("has more than {} pools", limits::POOLS_PER_PUSH)));
        }
        for (index, pool) in self.pools.iter_mut().enumerate() {
            pool.check().map_err(|(field, problem)| {
                InvalidPush::new(format!("pools[{index}].{field}"), problem)
            })?;
        }
        self.pools.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        match self.pools.windows(2).find(|pair| pair[0].name == pair[1].name) {
            Some(pair) => Err(at("pools")(format!("two pools have the name {:?}", pair[0].name))),
            None => Ok(()),
        }
    }

    fn check_labels(&mut self) -> Result<(), InvalidPush> {
        // To Prometheus an empty label is no label, so it cannot tell two apps apart.
        self.labels.retain(|_, value| !value.is_empty());
        if self.labels.len() > limits::LABELS {
            return Err(InvalidPush::new(
                "labels",
                format!("has more than {} labels", limits::LABELS),
            ));
        }
        for (name, value) in &self.labels {
            required(name)
                .map_err(|problem| InvalidPush::new("labels", format!("a name {problem}")))?;
            Self::check_label_name(name)
                .and_then(|()| required(value))
                .map_err(|problem| InvalidPush::new(format!("labels.{name}"), problem))?;
        }
        Ok(())
    }

    pub fn check_label_name(name: &str) -> Result<(), String> {
        let well_formed = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        if !well_formed {
            Err("a label's name is a letter followed by letters, digits or _".into())
        } else if RESERVED_LABELS.contains(&name) {
            Err("this label is reserved; choose another name".into())
        } else {
            Ok(())
        }
    }
}

impl PoolReport {
    fn check(&mut self) -> Result<(), (&'static str, String)> {
        let at = |field| move |problem| (field, problem);
        // Some libraries name a pool after its URL.
        if self.name.contains("://") {
            self.name = without_credentials(&self.name).into();
        }
        if let Some(server) = &mut self.server
            && server.contains(['@', '?', '/', ',', ';', ' '])
        {
            *server = without_credentials(server).into();
        }
        required(&self.name).map_err(at("name"))?;
        optional(&mut self.library, limits::NAME_BYTES).map_err(at("library"))?;
        optional(&mut self.server, limits::NAME_BYTES).map_err(at("server"))?;
        optional(&mut self.client_name, limits::NAME_BYTES).map_err(at("client_name"))?;
        if !self.active.is_finite() {
            return Err(("active", "must be a finite number".into()));
        }
        for (_, number) in self.numbers_mut() {
            *number = number.filter(|number| number.is_finite());
        }
        let seconds = |held: &Held| held.seconds.unwrap_or(0.0);
        self.held.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
        self.held.truncate(limits::HELD_KEPT);
        self.held.shrink_to_fit();
        for held in &mut self.held {
            held.site.take_if(|site| site.is_empty());
            if let Some(site) = &mut held.site {
                site.truncate(site.floor_char_boundary(limits::SITE_BYTES));
            }
        }
        Ok(())
    }

    /// The most connections that the pool may open, if it has a limit and says so.
    pub fn limit(&self) -> Option<f64> {
        // redis-py and others spell "no limit" as 2^31 or one less.
        self.max.filter(|max| *max > 0.0 && *max < f64::from(i32::MAX))
    }

    /// Whether it tells how many connections it opens, if only by those that it closes and keeps.
    pub fn counts_connections(&self) -> bool {
        self.created.is_some() || (self.destroyed.is_some() && self.idle.is_some())
    }

    /// Borrowed connections, without those kept on purpose.
    pub fn in_use(&self) -> f64 {
        (self.active - self.pinned.unwrap_or(0.0)).max(0.0)
    }

    /// Borrowed connections that are kept on purpose.
    pub fn pinned_in_use(&self) -> f64 {
        self.active - self.in_use()
    }

    /// The limit, without the connections kept on purpose; none for a pool that is all pinned.
    pub fn capacity(&self) -> Option<f64> {
        self.limit().map(|max| max - self.pinned.unwrap_or(0.0)).filter(|room| *room > 0.0)
    }
}

fn required(text: &str) -> Result<(), String> {
    match text.len() {
        0 => Err("must not be empty".into()),
        _ => at_most(text, limits::NAME_BYTES),
    }
}

fn optional(text: &mut Option<Name>, bytes: usize) -> Result<(), String> {
    text.take_if(|text| text.is_empty());
    text.as_ref().map_or(Ok(()), |text| at_most(text, bytes))
}

fn at_most(text: &str, bytes: usize) -> Result<(), String> {
    if text.len() > bytes { Err(format!("is longer than {bytes} bytes")) } else { Ok(()) }
}

fn null_as_default<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn known_labels<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Labels, D::Error> {
    let labels: BTreeMap<Name, Option<Name>> = null_as_default(deserializer)?;
    Ok(labels.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}

fn is_false(flag: &bool) -> bool {
    !flag
}
