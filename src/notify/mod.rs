//! Messages to people and to other systems. Delivery is the same for every service.

mod courier;
mod notice;
pub mod outbox;
mod post;
mod services;
mod settings;
mod text;
mod trial;

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::task::JoinSet;

use self::{courier::Courier, outbox::Outbox};
pub use self::{
    notice::{Message, News, Notice},
    outbox::{Failure, Retry, Tally},
    services::Service,
    settings::{Receiver, Receivers},
    trial::send_test,
};
use crate::{
    model::Time,
    store::{Changes, Incident, Saved, Shelf, Store},
};

/// The address at which people reach this poolscope.
#[derive(Clone, Debug, PartialEq)]
pub struct Links(String);

impl Links {
    pub fn new(base: &str) -> Self {
        Self(base.trim_end_matches('/').into())
    }

    pub fn base(&self) -> &str {
        &self.0
    }

    pub fn incidents(&self) -> String {
        format!("{}/incidents", self.0)
    }

    pub fn incident(&self, id: &str) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
        format!("{}/{}", self.incidents(), utf8_percent_encode(id, ESCAPED))
    }
}

/// Keeps each receiver up to date with the incidents. Dropping it stops delivery.
pub struct Notifier {
    store: Store,
    receivers: Receivers,
    couriers: BTreeMap<String, Arc<Courier>>,
    /// The couriers that have no task yet.
    unstarted: Vec<Arc<Courier>>,
    tasks: JoinSet<()>,
    last_number: u64,
}

impl Notifier {
    /// Takes up the messages that an earlier run left undelivered.
    pub fn new(store: Store, saved: &Saved) -> Self {
        let mut notifier = Self {
            store,
            receivers: Receivers::default(),
            couriers: BTreeMap::new(),
            unstarted: Vec::new(),
            tasks: JoinSet::new(),
            last_number: (system_time() * 1e6) as u64,
        };
        for (name, progress) in saved.shelf(Shelf::Outbox) {
            *notifier.courier(name).outbox.lock() = Outbox::new(name, progress);
        }
        let mut notices: Vec<(_, Notice)> = saved.shelf(Shelf::Notice);
        notices.sort_by_key(|(_, notice)| notice.number);
        for (_, notice) in notices {
            notifier.last_number = notifier.last_number.max(notice.number);
            notifier.courier(&notice.receiver).outbox.lock().push(notice);
        }
        for courier in notifier.couriers.values() {
            courier
                .change(&notifier.store, |outbox, changes| outbox.expire(system_time(), changes));
        }
        notifier
    }

    /// With any receiver, it must be called within a tokio runtime.
    pub fn configure(&mut self, receivers: &Receivers, links: &Links) {
        for name in receivers.0.keys() {
            self.courier(name);
        }
        for (name, courier) in &self.couriers {
            let receiver = receivers.0.get(name);
            if let Some((old, new)) = self.receivers.0.get(name).zip(receiver)
                && old != new
            {
                courier.outbox.lock().forget_backoff(system_time(), new.service);
            }
            *courier.route.lock() =
                receiver.map(|receiver| Arc::new((receiver.clone(), links.clone())));
            courier.wake.notify_one();
        }
        for courier in self.unstarted.extract_if(.., |courier| courier.route.lock().is_some()) {
            self.tasks.spawn(courier.run(self.store.clone()));
        }
        self.receivers = receivers.clone();
    }

    fn courier(&mut self, name: &str) -> &Courier {
        self.couriers.entry(name.into()).or_insert_with(|| {
            let outbox = Outbox::new(name, Default::default()).into();
            let courier = Arc::new(Courier { outbox, ..Courier::default() });
            self.unstarted.push(courier.clone());
            courier
        })
    }

    /// The notices that bring every receiver up to date with `incident`, which remembers them as told.
    pub fn catch_up(&mut self, incident: &mut Incident) -> Vec<Notice> {
        let mut notices = Vec::new();
        for (name, receiver) in &self.receivers.0 {
            let (news, believed) = notice::catch_up(receiver, incident.told.get(name), incident);
            let mut notice = |news, alert| {
                self.last_number += 1;
                Notice {
                    number: self.last_number,
                    receiver: name.clone(),
                    queued: system_time(),
                    news,
                    alert,
                    finding: incident.finding().clone(),
                    silenced_until: incident.silenced_until,
                }
            };
            if news.is_empty()
                && receiver.service == Service::Alertmanager
                && let Some(alert) = believed.clone()
            {
                // Its repeats carry the latest figures.
                self.couriers[name].outbox.lock().stand(notice(News::Firing, alert));
                self.couriers[name].wake.notify_one();
            }
            notices.extend(news.into_iter().map(|(news, alert)| notice(news, alert)));
            match believed {
                Some(alert) => incident.told.insert(name.clone(), alert),
                None => incident.told.remove(name),
            };
        }
        notices
    }

    /// Saves `changes` and `notices` in one transaction, ahead of any attempt to deliver them.
    pub fn send(&mut self, mut changes: Changes, notices: Vec<Notice>) {
        for notice in &notices {
            changes.put(Shelf::Notice, notice.number, notice);
        }
        self.store.save(changes);
        for (name, receiver) in &self.receivers.0 {
            let courier = &self.couriers[name];
            let mut outbox = courier.outbox.lock();
            for notice in notices.iter().filter(|notice| notice.receiver == *name) {
                if receiver.service == Service::Alertmanager {
                    outbox.stand(notice.clone());
                }
                outbox.push(notice.clone());
                courier.wake.notify_one();
            }
        }
    }

    /// Of each receiver, by name.
    pub fn tallies(&self) -> Vec<(String, Tally)> {
        self.receivers
            .0
            .keys()
            .map(|name| (name.clone(), self.couriers[name].outbox.lock().tally()))
            .collect()
    }
}

/// Signatures and rate limits go by the real time, whatever clock the engine runs on.
fn system_time() -> Time {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
