//! The running service's shared state: where pushes and polls arrive, and handlers read.

mod clock;
mod evaluation;
mod health;
mod recorders;

use std::{net::IpAddr, sync::Arc};

use anyhow::Result;
use parking_lot::RwLock;
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;

pub use self::{
    clock::Clock,
    evaluation::Evaluator,
    health::{Health, Refused},
    recorders::Recorders,
};
use crate::{
    config::Config,
    engine::{Engine, Refusal},
    ingest::senders::Senders,
    metrics::Exporter,
    model::{InvalidPush, Push, PushReply, Time},
    oncall::OnCall,
    probe::{ServerReading, Update},
    recording,
};

#[derive(Debug, thiserror::Error)]
pub enum PushError {
    #[error(transparent)]
    Invalid(#[from] InvalidPush),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

pub struct Hub {
    pub engine: Engine,
    pub clock: Clock,
    pub health: Health,
    pub exporter: Exporter,
    pub recorders: Recorders,
    pub oncall: OnCall,
    pub senders: Senders,
    /// poolscope's metrics about itself; names get the prefix `poolscope_`.
    pub registry: Registry,
    /// Cancelled when poolscope begins to shut down.
    pub stopping: CancellationToken,
    config: RwLock<Arc<Config>>,
}

impl Hub {
    /// With any receiver in `config`, it must be called within a tokio runtime.
    pub fn new(config: Config, clock: Clock) -> Result<Self> {
        let mut registry = Registry::with_prefix("poolscope");
        let health = Health::register(&mut registry, clock.now());
        let engine = Engine::new(config.engine());
        let folder = match clock {
            Clock::System => Some(config.data_dir()?),
            // Made-up times stay out of the usual history.
            Clock::SpedUp { .. } => config.given_data_dir(),
        };
        let oncall = OnCall::open(folder, &engine, clock.now());
        oncall.configure(&config.history, &config.receivers, &config.links());
        registry.register_collector(Box::new(oncall.health_metrics()));
        Ok(Self {
            oncall,
            engine,
            clock,
            health,
            exporter: Exporter::default(),
            recorders: Recorders::default(),
            senders: Senders::default(),
            registry,
            stopping: CancellationToken::new(),
            config: RwLock::new(Arc::new(config)),
        })
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    pub fn config(&self) -> Arc<Config> {
        self.config.read().clone()
    }

    pub fn reconfigure(&self, config: Config) {
        self.engine.reconfigure(config.engine());
        self.oncall.configure(&config.history, &config.receivers, &config.links());
        *self.config.write() = Arc::new(config);
    }

    /// Checks a push and takes it. A refused one changes nothing.
    pub fn push(&self, from: Option<IpAddr>, mut push: Push) -> Result<PushReply, PushError> {
        push.check()?;
        let now = self.now();
        let line = self.recorders.any().then(|| recording::push_line(now, from, &push));
        let reply = self.engine.push(now, from, push)?;
        line.into_iter().for_each(|line| self.recorders.send(line));
        self.health.pushes.inc();
        Ok(reply)
    }

    pub fn observe(&self, reading: &ServerReading) {
        let now = self.now();
        if self.recorders.any() {
            self.recorders.send(recording::server_line(now, reading));
        }
        self.engine.observe(now, reading.parse(self.config().probe.keys));
    }

    /// The probe's sink.
    pub fn take_update(&self, update: Update) {
        match update {
            Update::Reading(reading) => self.observe(&reading),
            Update::Forgotten(server) => self.engine.forget_server(&server),
        }
    }
}
