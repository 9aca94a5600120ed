//! How many of a pool's borrowed connections sit in a blocking command or a subscription.

use super::case::PoolCase;
use crate::engine::{history::known, server::list::is_parked};

const LOOKBACK: f64 = 3600.0;

#[derive(Clone, Copy, Default)]
pub struct Parked {
    /// As many as the evidence proves.
    pub least: f64,
    /// As many as it leaves possible.
    pub most: f64,
}

impl Parked {
    pub fn of(case: &PoolCase) -> Self {
        let Some(server) = case.server.map(|server| server.server) else { return Self::default() };
        let in_use = case.report.in_use();
        let pinned = case.report.pinned_in_use();
        let earlier = || server.history.since(case.now - LOOKBACK);
        let Some(cohort) = case.cohort else {
            let blocked = server.status.info.blocked_clients.unwrap_or(0.0);
            let before = earlier().filter_map(|load| known(load.blocked)).fold(blocked, f64::min);
            // With no list, they are this pool's only if no other is busy enough to hold them.
            let others = case.server.map_or(0.0, |server| server.in_use) - in_use;
            return Self {
                least: (blocked - before).min(blocked - others).clamp(0.0, in_use),
                most: blocked.min(in_use),
            };
        };
        if cohort.states.blocked + cohort.states.subscribed == 0 || in_use == 0.0 {
            return Self::default();
        }
        let parked = cohort.parked().len() as f64;
        let ours_at_most = parked - (cohort.in_use - case.group_in_use) - pinned;
        // The pools count more connections than there are unparked ones.
        let by_count = ours_at_most.min(ours_at_most + cohort.pooled - cohort.total());
        let on_server =
            f64::from(cohort.list.census.states.blocked + cohort.list.census.states.subscribed);
        let before = earlier().filter_map(|load| known(load.parked)).fold(on_server, f64::min);
        // Those that were not there before the pool filled.
        let by_rise = (on_server - before)
            .min(ours_at_most)
            .min(case.report.in_use() - case.pool.floor.since(0.0));
        let listed =
            case.report.held.iter().filter_map(|held| cohort.at(case.process.address, held.port));
        let by_port = listed.filter(|connection| is_parked(connection)).count() as f64;
        let share = in_use / case.group_in_use.max(in_use);
        let least = (by_count.max(by_rise) * share).round().max(by_port).clamp(0.0, in_use);
        let were_there_before = case.baseline().is_some() && server.first_seen < case.now - 120.0;
        // Other pools' connections that come and go are not the parked ones.
        let unclaimed =
            (parked - pinned - (cohort.steady - case.member.steady)).min(on_server - before);
        Self {
            least,
            most: if were_there_before { unclaimed } else { parked }.min(in_use).max(least),
        }
    }
}
