//! Which watched server a pool uses.

use std::{cell::OnceCell, collections::HashMap, hash::Hash, net::IpAddr};

use compact_str::format_compact;

use crate::{
    engine::{library::Library, pool::Pool, server::Server},
    model::Name,
};

/// For each clue, the one server where it is seen; none if it is seen on several.
type Sightings<K> = HashMap<K, Option<usize>>;

pub struct Directory<'a> {
    servers: &'a [Server],
    /// Its keys come from the settings, so a quick hash is safe.
    by_name: foldhash::HashMap<Name, usize>,
    clients: OnceCell<(Sightings<&'a str>, Sightings<IpAddr>)>,
}

impl<'a> Directory<'a> {
    pub fn new(servers: &'a [Server]) -> Self {
        let numbered = || servers.iter().enumerate();
        let aliases = numbered()
            .flat_map(|(index, server)| server.aliases.iter().map(move |alias| (alias, index)));
        let names = aliases.chain(numbered().map(|(index, server)| (&server.name, index)));
        let by_name = names.map(|(name, index)| (name.to_lowercase(), index)).collect();
        Self { servers, by_name, clients: OnceCell::new() }
    }

    pub fn find(&self, app: &str, address: Option<IpAddr>, pool: &Pool) -> Option<usize> {
        if self.servers.is_empty() {
            return None;
        }
        let report = &pool.report;
        if let Some(server) = &report.server {
            return self.by_name.get(server).copied().or_else(|| self.named(server));
        }
        if !Library::of(report).is_redis {
            return None;
        }
        let (names, addresses) = self.clients.get_or_init(|| self.sightings());
        let by_name = || *names.get(report.client_name.as_deref().unwrap_or(app))?;
        let by_address = || *addresses.get(&address?)?;
        let as_before = || self.named(pool.notes.watched_server.as_ref()?);
        by_name().or_else(by_address).or_else(as_before).or((self.servers.len() == 1).then_some(0))
    }

    fn named(&self, name: &Name) -> Option<usize> {
        let name = name.to_lowercase();
        self.by_name
            .get(&name)
            .or_else(|| self.by_name.get(&format_compact!("{name}:6379")))
            .copied()
    }

    fn sightings(&self) -> (Sightings<&'a str>, Sightings<IpAddr>) {
        fn see<K: Hash + Eq>(sightings: &mut Sightings<K>, clue: K, server: usize) {
            sightings.entry(clue).or_insert(Some(server)).take_if(|other| *other != server);
        }
        let (mut names, mut addresses) = (HashMap::new(), HashMap::new());
        for (index, server) in self.servers.iter().enumerate() {
            for client in server.list.iter().flat_map(|list| &list.clients) {
                see(&mut names, client.name.as_str(), index);
                client.ip.into_iter().for_each(|ip| see(&mut addresses, ip, index));
            }
        }
        (names, addresses)
    }
}
