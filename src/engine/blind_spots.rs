//! What cannot be seen, and what that costs.

use super::{server::Server, view::Join};
use crate::model::{Outage, PoolReport};

fn sentences<const N: usize>(rows: [(bool, &str); N]) -> Vec<String> {
    rows.into_iter().filter(|(blind, _)| *blind).map(|(_, text)| text.to_owned()).collect()
}

pub fn of_server(server: &Server) -> Vec<String> {
    let answered = server.answered.is_some();
    let denied = server.outage.is_some_and(|failure| failure.outage == Outage::Denied);
    sentences([
        (
            denied,
            "poolscope cannot log in, read INFO or reach the address that it announces, so nothing about it is known. The log says which.",
        ),
        (
            answered && server.list.is_none(),
            "CLIENT LIST is not available, so a leak cannot be told from a blocking command, and no client can be named.",
        ),
        (
            answered && !server.slow.has_log,
            "SLOWLOG is not available, so a slow command's key and sender cannot be named.",
        ),
        (
            answered && server.status.timeout.is_none(),
            "CONFIG GET is not available, so its idle timeout can only be inferred from connections that vanish.",
        ),
        (
            answered && server.maxclients().is_none(),
            "Its maxclients is not known, so there is no warning before it refuses connections.",
        ),
    ])
}

pub fn of_pool(report: &PoolReport, join: Join) -> Vec<String> {
    let pooled = report.queued.is_none();
    let has_sites = report.held.iter().any(|held| held.site.is_some());
    sentences([
        (
            join == Join::Unjoined,
            "Its connections are not seen on a watched server, so slow and blocking commands cannot be ruled out.",
        ),
        (
            join == Join::Elimination,
            "Its connections carry no name or address that tells them from others'; set a client name.",
        ),
        (
            report.max.is_none(),
            "It does not report max, so saturation and the time until it is empty are unknown.",
        ),
        (
            pooled && report.pending.is_none() && report.wait_seconds.is_none(),
            "It reports neither pending nor wait_seconds, so waiting callers go unseen.",
        ),
        (
            pooled && report.timeouts.is_none(),
            "It does not report timeouts, so failing callers are inferred from waiting ones.",
        ),
        (
            pooled && report.max_wait_seconds.is_none(),
            "It does not report max_wait_seconds, so nested borrows that time out cannot be proven.",
        ),
        (
            pooled && report.borrowed.is_none(),
            "It does not report borrowed, so more traffic cannot be told from longer holds, and it cannot be sized.",
        ),
        (
            pooled && report.hold_seconds.is_none(),
            "It does not report hold_seconds, so hold time is estimated from active and the borrow rate.",
        ),
        (
            pooled && !report.counts_connections(),
            "It does not report created, so churn shows only on the server.",
        ),
        (
            pooled && report.in_use() > 0.0 && !has_sites,
            "It does not report who holds its connections, so no line of code can be named.",
        ),
    ])
}
