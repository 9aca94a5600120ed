//! Plays seeded faults and healthy look-alikes to the engine, and judges what it says.
//!
//! `cargo test --test simulation faults -- --nocapture` prints each case that is not right, and a summary.
//! `cargo test --test simulation routes` does so with each route's fields.
//!
//! - `SIM_ONLY=leak/,healthy/week`: only scenarios whose name contains one of these.
//! - `SIM_SEEDS=7` or `SIM_SEEDS=0..20`: these seeds, for long scenarios too.
//! - `SIM_VIEW=full`, `basic`, `sparse` or `pools-only`: only this view, in `faults`.
//! - `SIM_VERBOSE=1`: every case, with its set-up and the findings' own words, in `faults`.
//! - `SIM_DUMP=FILE`: save the one chosen case as a recording.

mod curve;
mod dump;
mod judge;
mod routes;
mod scenarios;
mod spec;
mod stage;
mod tally;
mod views;
mod world;

use std::{env, fs, ops::Range};

use poolscope::{
    model::{Finding, FindingState},
    probe::KeyDisplay,
    recording::{Event, Reader},
};
use strum::IntoEnumIterator;

use crate::{
    judge::{Outcome, Verdict, judge},
    scenarios::Scenario,
    tally::{Tally, describe},
    views::View,
    world::Seen,
};

/// Whether the cases are the usual ones.
fn plays_all() -> bool {
    env::var_os("SIM_ONLY").is_none() && env::var_os("SIM_SEEDS").is_none()
}

fn cases() -> Vec<(Scenario, u64)> {
    let only = env::var("SIM_ONLY").unwrap_or_default();
    let seeds = env::var("SIM_SEEDS").ok().map(|text| -> Range<u64> {
        let number = |text: &str| text.parse().expect("SIM_SEEDS is like 7 or 0..20");
        match text.split_once("..") {
            Some((first, end)) => number(first)..number(end),
            None => number(&text)..number(&text) + 1,
        }
    });
    let mut cases = scenarios::with_seeds(seeds);
    cases.retain(|(scenario, _)| only.split(',').any(|part| scenario.name().contains(part)));
    cases
}

/// Without the server, some causes look alike, so there only a false alarm is a fault.
fn is_worth_a_line(view: View, verdict: &Verdict) -> bool {
    match (view, verdict.outcome) {
        (View::PoolsOnly, outcome) if env::var_os("SIM_VIEW").is_none() => {
            outcome == Outcome::FalseAlarm
        }
        (View::Full, Outcome::Right) => !verdict.flaws.is_empty(),
        (_, Outcome::Right) => verdict.flaws.iter().any(|flaw| *flaw != judge::Flaw::Late),
        (_, outcome) => outcome != Outcome::Quiet,
    }
}

fn print_words(changes: &[Finding]) {
    for finding in changes.iter().filter(|finding| finding.state == FindingState::Firing) {
        println!(
            "    @{:.0} {}\n        {}",
            finding.t,
            finding.summary,
            finding.evidence.join("\n        ")
        );
    }
}

#[test]
fn faults_are_named_and_look_alikes_are_not() {
    let chosen =
        env::var("SIM_VIEW").ok().map(|name| name.parse().expect("SIM_VIEW names no view"));
    let views = View::iter().filter(|view| chosen.is_none_or(|chosen| *view == chosen));
    let mut tallies: Vec<_> = views.map(|view| Tally { view, verdicts: Vec::new() }).collect();
    let (cases, verbose) = (cases(), env::var_os("SIM_VERBOSE").is_some());
    assert!(!cases.is_empty(), "SIM_ONLY and SIM_SEEDS choose nothing");
    for (scenario, seed) in &cases {
        let recording = scenario.play(*seed);
        if let Some(file) = env::var_os("SIM_DUMP") {
            assert_eq!(cases.len(), 1, "SIM_DUMP needs one scenario and one seed");
            fs::write(file, dump::lines(&recording, chosen.unwrap_or(View::Full))).unwrap();
        }
        if verbose {
            println!("{} {seed} {:?}", scenario.name(), recording.setup);
        }
        let mut on_full_view = None;
        for Tally { view, verdicts } in &mut tallies {
            let changes = match view.is_full(&recording) {
                true => on_full_view.get_or_insert_with(|| view.replay(&recording)).clone(),
                false => view.replay(&recording),
            };
            let verdict = judge(&recording.truth, &changes);
            if verbose || is_worth_a_line(*view, &verdict) {
                println!(
                    "{} {seed} {view} {}",
                    scenario.name(),
                    describe(&verdict, &recording.truth, &changes)
                );
            }
            if verbose {
                print_words(&changes);
            }
            verdicts.push(verdict);
        }
    }
    tallies.iter().for_each(|tally| println!("{}", tally.summary()));
    let shortfalls: Vec<_> = tallies.iter().flat_map(Tally::shortfalls).collect();
    assert!(shortfalls.is_empty(), "{}", shortfalls.join("; "));
}

#[test]
fn every_kind_has_a_scenario() {
    let scenarios = [scenarios::short(), scenarios::long()].concat();
    for kind in poolscope::model::Kind::iter() {
        assert!(scenarios.iter().any(|scenario| scenario.cause == Some(kind)), "{kind}");
    }
    for (name, _) in scenarios::HARD_SEEDS {
        assert!(scenarios.iter().any(|scenario| scenario.name() == name), "{name}");
    }
}

#[test]
fn a_seed_gives_one_recording_and_its_dump_reads_back() {
    let is_chosen = |scenario: &Scenario| scenario.name() == "blocking_command/brpop_loops";
    let scenario = scenarios::short().into_iter().find(is_chosen).unwrap();
    let recording = scenario.play(0);
    let lines = dump::lines(&recording, View::Full);
    assert!(lines == dump::lines(&scenario.play(0), View::Full));
    let events: Vec<_> = Reader::new(&lines[..]).map(Result::unwrap).collect();
    assert_eq!(events.len(), recording.seen.len());
    for (event, (_, seen)) in events.into_iter().zip(recording.seen) {
        if let (Event::Server { reading, .. }, Seen::Server(sample)) = (event, seen) {
            let (read, played) =
                (reading.parse(KeyDisplay::default()).status.unwrap(), sample.status.unwrap());
            assert_eq!(read.connections, played.connections);
            assert_eq!(read.info.blocked_clients, played.info.blocked_clients);
        }
    }
}
