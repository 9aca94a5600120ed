//! Each scenario is one mechanism; its seed chooses sizes, speeds, libraries and what can be seen.

/// Lists functions as the scenarios of a cause.
macro_rules! scenarios {
    ($($cause:expr => [$($stage:ident),* $(,)?]),* $(,)?) => {
        pub fn all() -> Vec<super::Scenario> {
            vec![$($(super::Scenario { cause: $cause.into(), mechanism: stringify!($stage), stage: $stage },)*)*]
        }
    };
}

mod clients;
mod days;
mod healthy_fleet;
mod healthy_pools;
mod holding;
mod idle;
mod leaks;
mod load;
mod server;

use std::ops::Range;

use poolscope::model::Kind;

use crate::{
    stage::{Recording, Stage},
    world::Setup,
};

#[derive(Clone, Copy)]
pub struct Scenario {
    pub cause: Option<Kind>,
    mechanism: &'static str,
    stage: fn(&mut Stage),
}

impl Scenario {
    pub fn name(&self) -> String {
        format!("{}/{}", self.cause.map_or("healthy", Into::into), self.mechanism)
    }

    pub fn play(&self, seed: u64) -> Recording {
        self.play_with(seed, |setup| setup)
    }

    pub fn play_with(&self, seed: u64, adjust: fn(Setup) -> Setup) -> Recording {
        let mix = |seed: u64, byte: u8| seed.wrapping_mul(0x100_0000_01b3) ^ u64::from(byte);
        let mut seeds = fastrand::Rng::with_seed(self.name().bytes().fold(seed, mix));
        let attempt = |_| {
            let mut stage = Stage::new(self.cause, seeds.u64(..), adjust);
            (self.stage)(&mut stage);
            stage.play()
        };
        (0..12)
            .find_map(attempt)
            .unwrap_or_else(|| panic!("{} does not play as meant", self.name()))
    }
}

/// Seeds that play a scenario's rarer look-alike, which the first three do not.
pub const HARD_SEEDS: [(&str, u64); 21] = [
    // The stalled process's other pool fills like a leak; its full pool stands still like a deadlock.
    ("app_stall/starved_of_cpu", 511),
    ("app_stall/starved_of_cpu", 505),
    // A bystander shares its address.
    ("blocking_command/blpop_on_a_client_that_pushes_nothing", 510),
    // A burst takes the idle connections just after a list.
    ("healthy/day_of_growth", 503),
    ("nested_borrow/bursts_under_a_wait_limit", 501),
    // One push, or two, hold the whole of a long job's hold time.
    ("healthy/one_long_batch_job", 611),
    ("healthy/one_long_batch_job", 705),
    // An evaluation falls between the thrashing process's goodbye and its successor's first push.
    ("idle_thrash/deploy_lowers_max_idle", 709),
    // A lull leaves the pool with no connection.
    ("server_timeout/lulls_in_traffic", 703),
    // Pushes a minute apart rise by chance, and then in earnest.
    ("healthy/only_the_required_fields", 510),
    ("leak/database_pool", 603),
    // Connections that have come back are health-checked before the next push.
    ("long_hold/slow_downstream", 507),
    // Pools renew their idle connections faster than a client with no pool would open them.
    ("maxclients/scale_out", 500),
    // Rounding shows holders idle for a second beyond the wait limit.
    ("nested_borrow/waves_under_a_wait_limit", 605),
    // A restart or a repair comes between the last push and the next list.
    ("blocking_command/blpop_threads_at_once", 806),
    ("nested_borrow/deadlock_by_a_rise", 801),
    ("reconnect_storm/dear_handshakes", 803),
    // Two pushes a minute apart both count connections that an outage broke.
    ("unreachable/short_outage", 907),
    // The storm begins just before a poll.
    ("reconnect_storm/dear_handshakes", 1000),
    // The storm ends between two pushes.
    ("reconnect_storm/dear_handshakes", 902),
    ("reconnect_storm/dear_handshakes", 509),
];

/// Each scenario with each of these seeds, or of its usual ones.
pub fn with_seeds(seeds: Option<Range<u64>>) -> Vec<(Scenario, u64)> {
    let mut cases = Vec::new();
    for (scenarios, usual) in [(short(), 0..3), (long(), 0..1)] {
        for scenario in scenarios {
            cases.extend(seeds.clone().unwrap_or(usual.clone()).map(|seed| (scenario, seed)));
            let hard =
                HARD_SEEDS.iter().filter(|(name, _)| seeds.is_none() && *name == scenario.name());
            cases.extend(hard.map(|(_, seed)| (scenario, *seed)));
        }
    }
    cases
}

/// Those that take minutes.
pub fn short() -> Vec<Scenario> {
    let files = [
        leaks::all(),
        holding::all(),
        load::all(),
        idle::all(),
        clients::all(),
        server::all(),
        healthy_pools::all(),
        healthy_fleet::all(),
    ];
    files.into_iter().flatten().collect()
}

/// Those that take hours or days.
pub fn long() -> Vec<Scenario> {
    days::all()
}
