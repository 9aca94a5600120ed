//! `poolscope status`: a running poolscope's findings and inspection table.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use comfy_table::{Cell, Color};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    block_on,
    client::{Client, Remote},
    print::{self, or_unknown, plain},
};
use crate::{
    engine::view::{Condition, GroupView, SignalState},
    model::{Finding, words},
};

const ROWS: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// Only this app
    #[arg(long)]
    app: Option<String>,
    /// Every pool, not only the worst 30
    #[arg(long)]
    all: bool,
    /// Print the answer of /api/v1/status
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Deserialize)]
struct Status {
    groups: Vec<GroupView>,
    findings: Vec<Finding>,
    servers: Vec<Server>,
    apps: Vec<App>,
}

#[derive(Deserialize)]
struct App {
    app: String,
    processes: usize,
    processes_without_pools: usize,
}

#[derive(Deserialize)]
struct Server {
    server: String,
    condition: Condition,
    connected_clients: Option<f64>,
    blocked_clients: Option<f64>,
    maxclients: Option<f64>,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let client = Client::new(&args.remote)?;
    let answer: Box<RawValue> = block_on(client.get("/api/v1/status", &[("app", &args.app)]))?;
    let status: Status = serde_json::from_str(answer.get())?;
    print::to_stdout(|out| {
        if args.json {
            return print::json_line(out, &answer);
        }
        print::findings(out, &status.findings)?;
        pools(out, &status.groups, if args.all { usize::MAX } else { ROWS })?;
        for app in &status.apps {
            if app.processes == 0 {
                writeln!(out, "{} has stopped reporting.", plain(&app.app))?;
            } else if app.processes_without_pools == app.processes {
                writeln!(out, "{} pushes, but its pushes hold no pool.", plain(&app.app))?;
            }
        }
        servers(out, &status.servers)
    })?;
    Ok(print::exit_code(&status.findings))
}

fn pools(out: &mut dyn Write, groups: &[GroupView], rows: usize) -> io::Result<()> {
    if groups.is_empty() {
        return writeln!(out, "No pool is reporting.");
    }
    let mut table = print::table(&[
        "pool",
        "processes",
        "active/max",
        "saturation",
        "idle drift",
        "churn",
        "waiters",
    ]);
    for group in groups.iter().take(rows) {
        let count = |count: Option<i64>| or_unknown(count, |count| words::number(count as f64));
        let max = if group.max == Some(-1) { "any".into() } else { count(group.max) };
        let labels: String =
            group.labels.iter().map(|(name, value)| format!(" {name}={value}")).collect();
        let stale = if group.stale_processes > 0 {
            format!(" (+{} stale)", group.stale_processes)
        } else {
            String::new()
        };
        table.add_row([
            Cell::new(plain(format_args!("{}/{}{labels}", group.app, group.pool))),
            Cell::new(format!("{}{stale}", group.processes)),
            Cell::new(format!("{}/{}", count(group.active), max)),
            if group.is_only_full() {
                Cell::new("full, nobody waits")
            } else {
                signal(group.signals.saturation, or_unknown(group.utilization, words::percent))
            },
            signal(
                group.signals.idle_drift,
                or_unknown(group.idle_lost, |lost| format!("{} lost", words::number(lost))),
            ),
            signal(
                group.signals.churn,
                or_unknown(group.created_rate, |rate| format!("{}/s", words::number(rate))),
            ),
            signal(group.signals.waiters, count(group.pending)),
        ]);
    }
    writeln!(out, "{}", table.trim_fmt())?;
    if groups.len() > rows {
        writeln!(out, " and {} more; see --all", groups.len() - rows)?;
    }
    Ok(())
}

fn signal(state: SignalState, figure: String) -> Cell {
    match state {
        SignalState::Abnormal => Cell::new(format!("{figure} ABNORMAL")).fg(Color::Red),
        SignalState::Watch => Cell::new(format!("{figure} watch")).fg(Color::Yellow),
        SignalState::Normal | SignalState::Unknown => Cell::new(figure),
    }
}

fn servers(out: &mut dyn Write, servers: &[Server]) -> io::Result<()> {
    if servers.is_empty() {
        return writeln!(out, "\nNo server is watched.");
    }
    let mut table = print::table(&["server", "condition", "connections", "maxclients", "blocked"]);
    for server in servers {
        let condition = Cell::new(server.condition);
        table.add_row([
            Cell::new(plain(&server.server)),
            if server.condition == Condition::Ok { condition } else { condition.fg(Color::Red) },
            Cell::new(or_unknown(server.connected_clients, words::number)),
            Cell::new(or_unknown(server.maxclients, words::number)),
            Cell::new(or_unknown(server.blocked_clients, words::number)),
        ]);
    }
    writeln!(out, "\n{}", table.trim_fmt())
}
