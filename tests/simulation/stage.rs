//! A small random fleet, for a scenario to change and then play.

use std::{cell::RefCell, ops::Range};

use fastrand::Rng;
use poolscope::model::{Kind, Name};

use crate::{
    curve::{Curve, FOREVER, Window, flat},
    spec::{AppSpec, Arrivals, Grain, Library, Load, PoolSpec, Step, quick, work},
    world::{Seen, Setup, World},
};

/// How long after a repair every alarm must have resolved.
const RESOLVES_WITHIN: f64 = 360.0;
/// Between one process of a rolling deploy and the next.
const ROLLING_GAP: f64 = 15.0;

pub const SUBJECT: &str = "checkout";
pub const REQUEST: Step = Step::Borrow("SessionStore.get(SessionStore.java:27)");

/// What really happened.
#[derive(Clone)]
pub struct Truth {
    /// None if all was well.
    pub cause: Option<Kind>,
    pub also_true: Vec<Kind>,
    /// The one process at fault, if its siblings are well.
    pub process: Option<Name>,
    /// Whether the app at fault pushes; a finding need not name one that does not.
    pub app_is_known: bool,
    pub onset: f64,
    pub first_error: Option<f64>,
    /// Whether a minute, and five pushes, passed before the first caller failed.
    pub is_gradual: bool,
    /// Infinite if the fault runs to the end.
    pub repair_begun: f64,
    pub repaired: Option<f64>,
}

#[derive(Clone)]
pub struct Recording {
    pub setup: Setup,
    pub truth: Truth,
    pub seen: Vec<(f64, Seen)>,
    pub end: f64,
}

pub struct Stage {
    pub world: World,
    /// The app that the scenario is about. Its first pool's first load is its ordinary traffic.
    pub app: AppSpec,
    pub processes: usize,
    /// The other apps on the server, one process each.
    pub others: Vec<AppSpec>,
    /// What one process runs in place of `app`.
    pub odd_one: Option<AppSpec>,
    pub fault: Window,
    pub end: f64,
    pub truth: Truth,
    /// Unless callers still fail in the fault's second half, the staging does not count.
    pub must_hurt: bool,
    rng: RefCell<Rng>,
}

impl Stage {
    pub fn new(cause: Option<Kind>, seed: u64, adjust: fn(Setup) -> Setup) -> Self {
        let mut rng = Rng::with_seed(seed);
        let world = World::new(adjust(Setup::random(&mut rng)), rng.fork());
        let mut stage = Self {
            world,
            app: app(SUBJECT, Vec::new()),
            processes: rng.choice([1, 1, 1, 2, 3]).unwrap(),
            others: Vec::new(),
            odd_one: None,
            fault: Window::NEVER,
            end: 0.0,
            truth: Truth {
                cause,
                also_true: Vec::new(),
                process: None,
                app_is_known: true,
                onset: 0.0,
                first_error: None,
                is_gradual: false,
                repair_begun: FOREVER,
                repaired: None,
            },
            must_hurt: false,
            rng: RefCell::new(rng),
        };
        stage.app.pools = vec![stage.ordinary_pool("cache", 15.0..50.0)];
        stage.others = vec![app("catalog", vec![stage.ordinary_pool("main", 4.0..15.0)])];
        let Setup { watch_from, push_every, .. } = stage.world.setup;
        stage.fault.from = watch_from + stage.between(120.0..200.0).max(5.0 * push_every);
        stage.last(stage.between(240.0..360.0).max(8.0 * push_every));
        stage
    }

    pub fn between(&self, range: Range<f64>) -> f64 {
        range.start + (range.end - range.start) * self.rng.borrow_mut().f64()
    }

    pub fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.rng.borrow_mut().usize(..choices.len())]
    }

    pub fn ordinary_pool(&self, name: &'static str, rate: Range<f64>) -> PoolSpec {
        use Library::*;
        let library =
            self.pick(&[Jedis, Jedis, CommonsPool, RedisPy, GoRedis, NodeRedis, GenericPool]);
        let mut pool = PoolSpec::new(name, library, self.pick(&[8, 12, 16, 20, 32, 50, 64]));
        pool.min_idle = if library == RedisPy { 0 } else { self.pick(&[0, 1, 2, 4]) };
        pool.wait = self.pick(&[0.0, 0.1, 0.3, 0.5, 0.5, 1.0, 2.0, FOREVER]);
        pool.round_trip = self.pick(&[0.0003, 0.001, 0.002, 0.005]);
        pool.with(self.traffic(flat(self.between(rate))))
    }

    pub fn traffic(&self, rate: Curve) -> Load {
        let steps = match self.pick(&[0.0, 0.0, 0.004, 0.015]) {
            0.0 => vec![REQUEST, quick("get"), Step::Return],
            seconds => vec![REQUEST, quick("hget"), work(seconds), Step::Return],
        };
        Load::random(rate, &steps).grained(Grain::WhileCalm((rate.at(0.0) / 3.0).ceil().max(1.0)))
    }

    pub fn pool(&mut self) -> &mut PoolSpec {
        &mut self.app.pools[0]
    }

    pub fn max(&self) -> usize {
        self.app.pools[0].max
    }

    /// Gives the pool one of these sizes.
    pub fn size(&mut self, choices: &[usize]) -> f64 {
        let max = self.pick(choices);
        self.pool().resize(max);
        max as f64
    }

    pub fn library(&mut self, choices: &[Library]) {
        let (library, old) = (self.pick(choices), self.pool().clone());
        let PoolSpec { min_idle, wait, round_trip, loads, .. } = old;
        *self.pool() = PoolSpec {
            min_idle,
            wait,
            round_trip,
            loads,
            ..PoolSpec::new(old.name, library, old.max)
        };
    }

    pub fn wait(&mut self, choices: &[f64]) {
        self.pool().wait = self.pick(choices);
    }

    pub fn replace_traffic(&mut self, load: Load) {
        self.pool().loads[0] = load;
    }

    pub fn add(&mut self, load: Load) {
        self.pool().loads.push(load);
    }

    /// Adds callers for as long as the fault lasts.
    pub fn inject(&mut self, load: Load) {
        self.add(load.during(self.fault));
    }

    /// Sets the fault's length. One in three is repaired; the others run to the end.
    pub fn last(&mut self, seconds: f64) {
        let is_repaired = self.truth.cause.is_none() || self.pick(&[true, false, false]);
        self.end = self.fault.from + seconds;
        self.fault.until = if is_repaired { self.end } else { FOREVER };
    }

    pub fn length(&self) -> f64 {
        self.end - self.fault.from
    }

    pub fn never_repaired(&mut self) {
        self.fault.until = FOREVER;
    }

    /// Plays every ordinary request while the fault lasts, since it holds them up.
    pub fn hurts_every_request(&mut self) {
        self.world.exact = self.fault;
        self.must_hurt = true;
    }

    /// Does something again and again within a window, at gaps within a range.
    pub fn repeat(
        &mut self,
        window: Window,
        gap: Range<f64>,
        action: impl Fn(&mut World) + Clone + 'static,
    ) {
        let mut time = window.from;
        while time < window.until.min(self.end + RESOLVES_WITHIN) {
            self.world.at(time, action.clone());
            time += self.between(gap.clone());
        }
    }

    /// Replaces the app's processes one by one, each new one a little before its old one ends.
    pub fn deploy(&mut self, time: f64, mut spec: AppSpec) {
        spec.release += 1 + (time / 60.0).min(1e6) as u32;
        self.world.at(time, move |world| {
            for (index, old) in world.processes_of(spec.name).into_iter().enumerate() {
                let (start, spec) = (time + index as f64 * ROLLING_GAP, spec.clone());
                world.at(start, move |world| _ = world.start_process(&spec));
                world.at(start + 8.0, move |world| world.stop_process(old));
            }
        });
    }

    /// The fault comes with a deploy of the changed app, and goes with a rollback.
    pub fn deploy_fault(&mut self, change: impl FnOnce(&mut Self)) {
        let sound = self.app.clone();
        change(self);
        let faulty = std::mem::replace(&mut self.app, sound);
        self.deploy(self.fault.from, faulty);
        self.repair_by_deploy();
    }

    /// For a fault whose damage stays until its process ends.
    pub fn repair_by_deploy(&mut self) {
        self.deploy(self.fault.until, self.app.clone());
        self.truth.repaired = Some(self.fault.until + self.processes as f64 * ROLLING_GAP);
    }

    /// Only one of three processes gets the change.
    pub fn in_one_process(&mut self, change: impl FnOnce(&mut Self)) {
        self.processes = 3;
        let sound = self.app.clone();
        change(self);
        self.odd_one = Some(std::mem::replace(&mut self.app, sound));
        self.truth.process = Some("checkout-odd:1".into());
    }

    /// A run of hours or days, with counted traffic that follows the given curve.
    pub fn coarse(&mut self, rate: Curve, hold: f64) {
        let setup = &mut self.world.setup;
        (setup.push_every, setup.poll_every) = (60.0, 60.0);
        self.others.clear();
        self.replace_traffic(Load::new(Arrivals::Coarse { rate, hold }, &[]));
    }

    /// None if chance spoilt the staging: callers failed while all was well, or a fault did no harm.
    pub fn play(self) -> Option<Recording> {
        let Self { mut world, app, processes, others, odd_one, fault, mut truth, .. } = self;
        let odd_name = truth.process.clone();
        world.at(0.0, move |world| {
            // The odd one is process 0.
            let odd = odd_one.map(|spec| world.start_named(&spec, odd_name.unwrap()));
            for spec in std::iter::repeat_n(&app, processes - odd.iter().len()).chain(&others) {
                world.start_process(spec);
            }
        });
        (truth.onset, truth.repair_begun) = (fault.from, fault.until);
        truth.repaired = truth.repaired.or(Some(fault.until)).filter(|time| time.is_finite());
        let end = match (truth.cause, truth.repaired) {
            // Its episodes come minutes apart, so it is held for ten.
            (Some(Kind::ServerTimeout), Some(repaired)) => repaired + 2.0 * RESOLVES_WITHIN,
            (Some(_), Some(repaired)) => {
                repaired + RESOLVES_WITHIN.max(8.0 * world.setup.push_every)
            }
            (Some(_), None) => self.end,
            (None, _) => self.end + 180.0,
        };
        world.run(end);
        truth.first_error = world.first_error;
        let notice = (5.0 * world.setup.push_every).max(60.0);
        truth.is_gradual = truth.first_error.is_some_and(|time| time - truth.onset > notice);
        let was_well =
            truth.first_error.is_none_or(|time| truth.cause.is_some() && time >= truth.onset);
        let halfway = fault.from.midpoint(fault.until.min(self.end));
        let as_meant = was_well && (!self.must_hurt || world.last_error > halfway);
        as_meant.then_some(Recording { setup: world.setup, truth, seen: world.seen, end })
    }
}

pub fn app(name: &'static str, pools: Vec<PoolSpec>) -> AppSpec {
    AppSpec { name, release: 41, pools, lag: flat(0.0), cut_off: Window::NEVER }
}
