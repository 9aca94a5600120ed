//! What the engine shows of its state: plain data for the API, the metrics and the page.

mod app;
mod detail;
mod group;
mod pool;
mod server;

pub use app::{AppId, AppView, Deploy};
pub use detail::{HeldView, Join, PoolDetail, PoolPoint};
pub use group::GroupView;
pub use pool::{PoolFilter, PoolView, Signal, SignalState, Signals, allows};
pub use server::{
    AGE_BUCKETS, Census, ClientCount, Condition, ConnectionState, ServerDetail, ServerPoint,
    ServerView, SlowCommand, StateCounts,
};

/// A sample's value as it is shown: three significant digits, which is what the history keeps.
fn shown(value: f32) -> Option<f64> {
    super::history::known(value).map(crate::model::words::round)
}
