//! Holds the table of causes in `docs/connecting.md` to what the engine makes of each route's fields.

use poolscope::model::{Kind, PoolReport};

use crate::{
    judge::{Outcome, judge},
    stage::Recording,
    tally::describe,
    views::View,
    world::{Seen, Setup},
};

const MANUAL: &str = include_str!("../../docs/connecting.md");

/// A column of the table, and the fields that it sends beside `active`, `idle` and `max`.
const ROUTES: [(&str, &str); 8] = [
    (
        "Java",
        "held oldest_borrow_seconds pinned queued queue_limit min_idle max_idle max_wait_seconds pending created destroyed borrowed timeouts wait_seconds hold_seconds",
    ),
    (
        "Python, Go",
        "held oldest_borrow_seconds pinned max_idle max_wait_seconds pending created destroyed borrowed timeouts wait_seconds hold_seconds",
    ),
    ("Node", "max_wait_seconds pending created borrowed timeouts wait_seconds hold_seconds"),
    (
        "r2d2",
        "min_idle max_wait_seconds created destroyed borrowed timeouts wait_seconds hold_seconds",
    ),
    ("Micrometer commons-pool2", "pending created destroyed borrowed"),
    (
        "OpenTelemetry conventions",
        "min_idle max_idle pending created borrowed timeouts wait_seconds hold_seconds",
    ),
    ("go-redis Prometheus", "destroyed borrowed timeouts"),
    ("gauges only", "min_idle max_idle pending"),
];

/// The causes that need an app's pushes.
const ROWS: [Kind; 12] = [
    Kind::Leak,
    Kind::Undersized,
    Kind::LongHold,
    Kind::BlockingCommand,
    Kind::NestedBorrow,
    Kind::IdleThrash,
    Kind::ReconnectStorm,
    Kind::ServerTimeout,
    Kind::AppStall,
    Kind::RequestQueue,
    Kind::Oversized,
    Kind::Overcommitted,
];

#[derive(Clone, Copy, Default)]
struct Cell {
    faults: usize,
    named_alone: usize,
    named_with_server: usize,
}

impl Cell {
    fn word(self) -> String {
        let is_most = |named| 3 * named >= 2 * self.faults;
        match self {
            _ if is_most(self.named_alone) => "yes",
            _ if is_most(self.named_with_server) => "server",
            _ if self.named_with_server > 0 => "some",
            _ => "no",
        }
        .into()
    }
}

fn as_sent(recording: &Recording, fields: &str) -> Recording {
    let sends = |field| fields.split(' ').chain(["idle", "max"]).any(|sent| sent == field);
    let strip = |pool: &mut PoolReport| {
        // A route that cannot tell of a shared connection's queue does not report it at all.
        let is_seen = pool.queued.is_none() || sends("queued");
        pool.numbers_mut().filter(|(name, _)| !sends(name)).for_each(|(_, value)| *value = None);
        pool.held.retain(|_| sends("held"));
        is_seen
    };
    let mut recording = recording.clone();
    for (_, seen) in &mut recording.seen {
        if let Seen::Push(_, push) = seen {
            push.pools.retain_mut(strip);
        }
    }
    recording
}

fn line(first: &str, cells: [String; ROUTES.len()]) -> String {
    format!("| {first} | {} |\n", cells.join(" | "))
}

#[test]
fn no_route_misleads_and_the_manual_says_what_each_can_tell() {
    let all_fields =
        |setup| Setup { push_every: 5.0, rich: true, sites: true, server_field: true, ..setup };
    let mut cells = [[Cell::default(); ROUTES.len()]; ROWS.len()];
    let (cases, mut mistakes) = (crate::cases(), Vec::new());
    for &(scenario, seed) in &cases {
        let row = ROWS.iter().position(|kind| scenario.cause == Some(*kind));
        let whole = scenario.play_with(seed, all_fields);
        for (column, (route, fields)) in ROUTES.into_iter().enumerate() {
            let recording = as_sent(&whole, fields);
            let [alone, with_server] = [View::PoolsOnly, View::Full].map(|view| {
                let changes = view.replay(&recording);
                let verdict = judge(&recording.truth, &changes);
                // Without the server, some causes look alike.
                if verdict.outcome == Outcome::FalseAlarm
                    || (view == View::Full && verdict.outcome == Outcome::Wrong)
                {
                    let words = describe(&verdict, &recording.truth, &changes);
                    mistakes.push(format!("{route}: {} {seed} {view} {words}", scenario.name()));
                }
                usize::from(verdict.outcome == Outcome::Right)
            });
            let Some(cell) = row.map(|row| &mut cells[row][column]) else { continue };
            cell.faults += 1;
            cell.named_alone += alone;
            cell.named_with_server += with_server;
        }
    }
    assert!(
        mistakes.is_empty(),
        "in {} cases on each route:\n{}",
        cases.len(),
        mistakes.join("\n")
    );
    let mut table = line("cause", ROUTES.map(|(route, _)| route.into()));
    table += &line("---", ROUTES.map(|_| "---".into()));
    for (kind, row) in ROWS.into_iter().zip(cells) {
        table += &line(&format!("`{kind}`"), row.map(Cell::word));
    }
    assert!(
        !crate::plays_all() || MANUAL.contains(&table),
        "docs/connecting.md should have:\n{table}"
    );
}
