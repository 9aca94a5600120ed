//! `poolscope serve`: wires the parts together and runs them until told to stop.

use std::{net::SocketAddr, process::ExitCode, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use tokio::{
    runtime::{Builder, Handle},
    signal::unix::{SignalKind, signal},
};

use crate::{
    config::{Config, Source},
    http::{Certificates, Gate, Listener},
    hub::{Clock, Evaluator, Hub},
    probe::Supervisor,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// The address to listen on [default: 127.0.0.1:7665]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Where incidents and silences are kept [default: ~/.local/share/poolscope]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<String>,
    /// A server to watch, such as redis://host:6379; repeat it for more
    #[arg(long, value_name = "URL")]
    redis: Vec<String>,
}

impl Args {
    pub fn source(self) -> Source {
        let Self { mut source, listen, data_dir, redis } = self;
        source.flags.extend(listen.map(|text| ("listen", text.into())));
        source.flags.extend(data_dir.map(|text| ("data_dir", text.into())));
        source.flags.extend((!redis.is_empty()).then(|| ("redis", redis.into())));
        source
    }
}

pub fn main(args: Args) -> Result<ExitCode> {
    let source = args.source();
    run(move || source.load(), Clock::System, async |_, _| {})
}

/// Serves until SIGTERM or SIGINT. `load` gives the settings, at the start and at each SIGHUP.
/// `companion` runs beside the service, given the address that it listens on.
pub fn run<F: Future<Output = ()> + Send + 'static>(
    load: impl Fn() -> Result<Config> + Send + 'static,
    clock: Clock,
    companion: impl FnOnce(Arc<Hub>, SocketAddr) -> F,
) -> Result<ExitCode> {
    let config = load()?;
    config.check_exposure()?;
    let certificates = Certificates::default();
    certificates.load(config.tls.as_ref())?;

    // Connections have this thread to themselves; all other work runs on `background`.
    let connections = Builder::new_current_thread().enable_all().build()?;
    let background =
        Builder::new_multi_thread().worker_threads(2).thread_name("work").enable_all().build()?;
    let listener = connections
        .block_on(async { Listener::bind(config.listen.0, certificates.clone()) })
        .with_context(|| format!("cannot listen on {} (see --listen)", config.listen.0))?;
    let address = listener.address()?;
    let scheme = if config.tls.is_some() { "https" } else { "http" };

    let in_background = background.enter();
    let hub = Arc::new(Hub::new(config, clock)?);
    let evaluator = Evaluator::start(hub.clone())?;
    let steering = background.spawn(steer(hub.clone(), evaluator, load, certificates)?);
    tracing::info!("poolscope {} is at {scheme}://{address}", env!("CARGO_PKG_VERSION"));
    background.spawn(companion(hub.clone(), address));
    let gate = Arc::new(Gate::new(hub.clone(), Handle::current()));
    drop(in_background);

    connections.block_on(connections.spawn(listener.serve(gate)))?;
    drop(connections);
    let outcome = background.block_on(steering)?;
    background.shutdown_timeout(Duration::from_secs(1));
    outcome.map(|()| ExitCode::SUCCESS)
}

/// Follows signals until it is time to stop. They are caught from the moment that this returns.
fn steer(
    hub: Arc<Hub>,
    evaluator: Evaluator,
    load: impl Fn() -> Result<Config>,
    certificates: Certificates,
) -> Result<impl Future<Output = Result<()>>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let (config, sink) = (hub.config(), hub.clone());
    let probe =
        Supervisor::start(&config.probe, &config.redis, move |update| sink.take_update(update))?;
    Ok(async move {
        let stop = hub.stopping.clone().drop_guard();
        loop {
            tokio::select! {
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
                () = hub.stopping.cancelled() => break,
                _ = hangup.recv() => {
                    let result = load().and_then(|config| reload(&hub, config, &certificates));
                    probe.watch(&hub.config().probe, &hub.config().redis);
                    hub.health.config_ok.set(result.is_ok().into());
                    // Last, so that whoever reads the line finds it true.
                    match &result {
                        Ok(()) => tracing::info!("reloaded the settings"),
                        Err(error) => tracing::error!("kept the old settings: {error:#}"),
                    }
                }
                // Better to be restarted than to show old findings for ever.
                () = tokio::time::sleep(Duration::from_secs(5)) => if evaluator.has_failed() {
                    bail!("the evaluation of findings failed; the lines above say how");
                },
            }
        }
        tracing::info!("shutting down");
        drop(stop);
        tokio::task::block_in_place(|| {
            drop(probe);
            evaluator.stop();
        });
        hub.oncall.save(&hub.engine, hub.now()).await;
        Ok(())
    })
}

fn reload(hub: &Hub, config: Config, certificates: &Certificates) -> Result<()> {
    let old = hub.config();
    ensure!(config.listen == old.listen, "a change of listen needs a restart");
    ensure!(config.data_dir().ok() == old.data_dir().ok(), "a change of data_dir needs a restart");
    // A file that was caught half written must not open everything.
    ensure!(
        config.auth.is_configured() || !old.auth.is_configured(),
        "the new settings have no auth section; to drop all tokens, set auth.anonymous"
    );
    certificates.load(config.tls.as_ref())?;
    hub.reconfigure(config);
    Ok(())
}
