//! Plain data shared by every other module.

mod address;
mod finding;
mod fingerprint;
mod push;
mod seconds;
mod secret;
mod server;
pub mod title;
pub mod words;

pub use address::without_credentials;
pub use finding::{Finding, FindingState, Kind, PoolRef, Severity};
pub use fingerprint::fingerprint;
pub use push::{Held, InvalidPush, Labels, PoolReport, Push, PushReply, limits};
pub use seconds::Seconds;
pub use secret::Secret;
pub use server::{
    Activity, CommandStat, Connection, Info, Outage, ProbeCost, QueueLength, ServerSample,
    ServerStatus, SlowEntry,
};

/// A short string; up to 24 bytes need no allocation.
pub type Name = compact_str::CompactString;

/// Unix seconds.
pub type Time = f64;
