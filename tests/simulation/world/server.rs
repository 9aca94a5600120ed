//! A server with one thread, and what a poll of it shows.

use std::{
    collections::VecDeque,
    net::{IpAddr, Ipv4Addr},
};

use poolscope::model::{
    Activity, CommandStat, Connection, Info, Name, Outage, QueueLength, ServerSample, ServerStatus,
    SlowEntry,
};

use super::{EPOCH, Event, Seen, World};
use crate::{
    curve::{Curve, FOREVER},
    spec::Command,
};

pub const SERVER: &str = "10.0.0.5:6379";
const GATEWAY: IpAddr = IpAddr::V4(Ipv4Addr::new(10, 0, 0, 1));
const SLOW: f64 = 0.01;
const POLL_TIMEOUT: f64 = 5.0;
/// Reading a command and writing its reply, which command stats leave out.
const OVERHEAD: f64 = 1.2e-5;

pub struct Queue {
    pub length: f64,
    /// Jobs added less jobs taken, each second.
    pub growth: Curve,
}

pub struct Server {
    pub maxclients: usize,
    pub timeout: f64,
    /// Something on the way forgets connections that are idle for this long.
    pub middlebox: f64,
    /// Whether it then tells both ends.
    pub middlebox_resets: bool,
    /// Seconds of the thread for a new connection.
    pub handshake: f64,
    pub rejected: f64,
    pub queue: Option<Queue>,
    pub(super) up: bool,
    pub(super) busy_until: f64,
    pub(super) connected: usize,
    /// Its connections, and some that have closed since the last poll.
    pub(super) listed: Vec<usize>,
    booted: f64,
    received: u64,
    cpu: f64,
    commands: Vec<(&'static str, f64, f64)>,
    slowlog: VecDeque<SlowEntry>,
    forks: f64,
    latest_fork: f64,
    saving_until: f64,
}

impl Server {
    pub(super) fn new() -> Self {
        Self {
            maxclients: 10_000,
            timeout: FOREVER,
            middlebox: FOREVER,
            middlebox_resets: false,
            handshake: 3e-5,
            rejected: 0.0,
            queue: None,
            up: true,
            busy_until: 0.0,
            connected: 0,
            listed: Vec::new(),
            booted: -86_400.0,
            received: 1,
            cpu: 0.0,
            commands: Vec::new(),
            slowlog: VecDeque::new(),
            forks: 0.0,
            latest_fork: 0.0,
            saving_until: 0.0,
        }
    }

    pub(super) fn accept(&mut self, link: usize) -> u64 {
        self.listed.push(link);
        self.connected += 1;
        self.received += 1;
        self.received
    }

    /// It answers nobody for this long, and uses no CPU.
    pub fn freeze(&mut self, now: f64, seconds: f64) {
        self.busy_until = self.busy_until.max(now) + seconds;
    }

    pub(super) fn occupy(&mut self, now: f64, seconds: f64) {
        self.freeze(now, seconds);
        self.cpu += seconds;
    }

    pub fn fork(&mut self, now: f64, seconds: f64) {
        self.occupy(now, seconds);
        (self.latest_fork, self.saving_until) = (seconds, self.busy_until + 15.0);
        self.forks += 1.0;
    }

    pub(super) fn count(&mut self, command: &'static str, calls: f64, each: f64) {
        self.cpu += calls * OVERHEAD;
        match self.commands.iter_mut().find(|stat| stat.0 == command) {
            Some(stat) => *stat = (command, stat.1 + calls, stat.2 + calls * each),
            None => self.commands.push((command, calls, calls * each)),
        }
    }

    pub fn log_slow(
        &mut self,
        ended: f64,
        seconds: f64,
        command: &Command,
        client: (IpAddr, Name),
    ) {
        self.slowlog.push_front(SlowEntry {
            id: self.slowlog.front().map_or(0, |newest| newest.id + 1),
            time: (EPOCH + ended).floor(),
            seconds,
            command: command.name.to_uppercase().into(),
            key: command.key.map(Name::from),
            ip: Some(client.0),
            client_name: client.1,
        });
        self.slowlog.truncate(32);
    }

    /// `CONFIG RESETSTAT`.
    pub fn reset_stats(&mut self) {
        self.commands.clear();
        self.rejected = 0.0;
    }
}

impl World {
    /// Queues a command for the thread, and tells when it will have run.
    pub(super) fn execute(&mut self, link: usize, command: &Command, weight: f64) -> f64 {
        if !self.links[link].on_server {
            return self.now;
        }
        let cost = self.about(command.cost.at(self.now));
        self.server.occupy(self.now, cost * weight);
        self.server.count(command.name, weight, cost);
        let done = self.server.busy_until;
        (self.links[link].last_used, self.links[link].command) = (done, command.name);
        if cost >= SLOW {
            self.server.log_slow(done, cost, command, self.client(link));
        }
        done
    }

    /// A page fault, or a stolen CPU, in the middle of whichever command was running.
    pub fn stall_within(&mut self, command: &Command, seconds: f64) {
        // Behind another stall, a waiting poll would find it in the statistics before it has run.
        if self.server.busy_until > self.now {
            return;
        }
        self.sweep();
        let latest = |link: &usize| self.links[*link].last_used.to_bits();
        let Some(link) = self.server.listed.iter().copied().max_by_key(latest) else { return };
        self.server.freeze(self.now, seconds);
        self.server.count(command.name, 1.0, seconds);
        self.server.log_slow(self.server.busy_until, seconds, command, self.client(link));
    }

    pub fn kill_server(&mut self) {
        self.server.up = false;
        self.server.listed.clone().into_iter().for_each(|link| self.drop_on_server(link));
    }

    pub fn boot_server(&mut self) {
        self.server = Server { booted: self.now, ..Server::new() };
    }

    /// The address and name by which the server knows a connection.
    fn client(&self, link: usize) -> (IpAddr, Name) {
        let process = &self.processes[self.pools[self.links[link].pool].process];
        let named = self.setup.client_names && !self.links[link].command.is_empty();
        let name = if named { Name::const_new(process.app) } else { Name::default() };
        (if self.setup.nat { GATEWAY } else { process.address }, name)
    }

    fn sweep(&mut self) {
        for link in std::mem::take(&mut self.server.listed) {
            self.path(link);
            if self.links[link].expires <= self.now {
                self.drop_on_server(link);
            }
            if self.links[link].on_server {
                self.server.listed.push(link);
            }
        }
    }

    pub(super) fn poll(&mut self) {
        let answered = self.server.busy_until.clamp(self.now, self.now + POLL_TIMEOUT);
        self.schedule(answered, None, Event::Answer { asked: self.now });
        self.schedule(self.now + self.setup.poll_every, None, Event::Poll);
    }

    pub(super) fn answer(&mut self, asked: f64) {
        self.sweep();
        let status = if !self.server.up {
            Err(Outage::Down)
        } else if self.now >= asked + POLL_TIMEOUT {
            Err(Outage::Frozen)
        } else {
            Ok(self.status(asked))
        };
        let sample =
            ServerSample { server: SERVER.into(), aliases: vec![], failover: false, status };
        self.seen.push((self.now, Seen::Server(Box::new(sample))));
    }

    fn status(&mut self, asked: f64) -> ServerStatus {
        let (in_flight, reply) = (self.rng.f64() * 20.0, self.about(5e-4));
        let queue = self.server.queue.as_mut().map(|queue| {
            queue.length =
                (queue.length + queue.growth.at(self.now) * self.setup.poll_every).max(0.0);
            QueueLength {
                name: "queue:jobs".into(),
                length: Some((queue.length + in_flight).round()),
            }
        });
        let (server, refused) = (&self.server, &self.setup.refused);
        let allows = |command| !refused.contains(&command);
        let logged = server.slowlog.iter().filter(|entry| entry.time <= EPOCH + self.now);
        let timeout = if server.timeout.is_finite() { server.timeout as u32 } else { 0 };
        ServerStatus {
            info: self.info(),
            connections: allows("CLIENT LIST")
                .then(|| server.listed.iter().map(|&link| self.line(link)).collect()),
            slowlog: allows("SLOWLOG GET").then(|| logged.cloned().collect()),
            timeout: allows("CONFIG GET").then_some(timeout),
            queues: queue.into_iter().collect(),
            refused: refused.iter().map(|&command| command.into()).collect(),
            reply_seconds: Some(self.now - asked + reply),
            cost: None,
        }
    }

    fn info(&self) -> Info {
        let server = &self.server;
        let blocked =
            server.listed.iter().filter(|&&link| self.links[link].activity == Activity::Blocked);
        let own_commands =
            (4.0 * (self.now - server.booted.max(0.0)) / self.setup.poll_every).floor();
        let stat =
            |&(name, calls, seconds)| CommandStat { name: Name::const_new(name), calls, seconds };
        Info {
            version: Some("redis 7.0.15".into()),
            run_id: Some(format!("{:x}", server.booted.to_bits()).into()),
            role: Some("master".into()),
            uptime_seconds: Some((self.now - server.booted).floor()),
            loading: false,
            saving: self.now < server.saving_until,
            connected_clients: Some(server.connected as f64 + 1.0),
            cluster_connections: Some(0.0),
            blocked_clients: Some(blocked.count() as f64),
            maxclients: Some(server.maxclients as f64),
            connections_received: Some(server.received as f64),
            rejected_connections: Some(server.rejected),
            commands_processed: Some(
                server.commands.iter().map(|stat| stat.1).sum::<f64>() + own_commands,
            ),
            cpu_seconds: Some(server.cpu + 0.001 * (self.now - server.booted)),
            forks: Some(server.forks),
            latest_fork_seconds: Some(server.latest_fork),
            commands: server.commands.iter().map(stat).collect(),
        }
    }

    fn line(&self, link: usize) -> Connection {
        let (ip, name) = self.client(link);
        let link = &self.links[link];
        // The server subtracts two readings of a clock that counts whole seconds.
        let since = |time: f64| (self.now as u32).saturating_sub(time as u32);
        Connection {
            id: link.id,
            ip: Some(ip),
            port: if self.setup.nat { link.port - 30_000 } else { link.port },
            name,
            age: since(link.opened),
            idle: since(link.last_used),
            activity: link.activity,
            command: Name::const_new(link.command),
            unread_bytes: link.unread_bytes,
        }
    }
}
