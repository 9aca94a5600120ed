//! One receiver's queue: merging, pacing and backoff. There is no I/O and no clock here.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Message, Notice, Service};
use crate::{
    model::{Time, fingerprint},
    store::{Alert, Changes, Shelf},
};

const WAITING: usize = 10_000;
const GIVE_UP_AFTER: f64 = 86_400.0;
const LONGEST_BACKOFF: f64 = 300.0;
const LONGEST_PAUSE: f64 = 3600.0;
/// With the backoff, this many refusals take over 8 minutes.
const MOST_DOUBTS: u32 = 10;
/// Alertmanager forgets an alert that is not repeated.
pub const REPEAT_EVERY: f64 = 60.0;
/// It keeps no alert across its own restart, so ends are repeated for a while too.
const REPEAT_ENDS_FOR: f64 = 300.0;

/// Why an attempt failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    /// It holds no URL, secret or text from the reply.
    pub reason: String,
    pub retry: Retry,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    /// The least wait in seconds before the next attempt.
    After(f64),
    /// The refusal may pass, or the message may be at fault and hold up all that follow.
    ForAWhile,
    Never,
}

impl Failure {
    pub fn passing(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), retry: Retry::After(0.0) }
    }
}

/// It is stored as JSON, so fields may only be added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The id of the message under way, and the number of its last notice.
    under_way: Option<(String, u64)>,
    failures: u32,
    /// Refusals of the message under way that were [`Retry::ForAWhile`].
    doubts: u32,
    not_before: Time,
}

impl Progress {
    /// Counts a refusal. None if the message is given up.
    fn least_wait(&mut self, retry: Retry) -> Option<f64> {
        match retry {
            Retry::After(seconds) => Some(seconds),
            Retry::ForAWhile => {
                self.doubts += 1;
                (self.doubts < MOST_DOUBTS).then_some(0.0)
            }
            Retry::Never => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub waiting: usize,
    pub sent: u64,
    /// Attempts, each of which may be followed by another.
    pub failed: u64,
    /// Notices that were given up.
    pub dropped: u64,
    /// Why the last attempt failed, if it did.
    pub problem: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Send(Message),
    /// Until then, or until a notice comes.
    Wait(Option<Time>),
}

#[derive(Default)]
pub struct Outbox {
    receiver: String,
    waiting: VecDeque<Notice>,
    progress: Progress,
    /// The last word on each alert, where alerts must be repeated.
    standing: BTreeMap<Alert, Notice>,
    repeat_at: Time,
    tally: Tally,
}

impl Outbox {
    pub fn new(receiver: &str, progress: Progress) -> Self {
        Self { receiver: receiver.into(), progress, ..Self::default() }
    }

    pub fn tally(&self) -> Tally {
        Tally { waiting: self.waiting.len(), ..self.tally.clone() }
    }

    pub fn push(&mut self, notice: Notice) {
        self.waiting.push_back(notice);
    }

    /// Keeps `notice` to be repeated, in place of the last word on its alert.
    pub fn stand(&mut self, notice: Notice) {
        self.standing.insert(notice.alert.clone(), notice);
    }

    /// Gives up what is too old or too much.
    pub fn expire(&mut self, now: Time, changes: &mut Changes) {
        let old =
            self.waiting.iter().take_while(|notice| now - notice.queued > GIVE_UP_AFTER).count();
        let lost = old.max(self.waiting.len().saturating_sub(WAITING));
        if lost > 0 {
            tracing::error!("gave up {lost} undelivered notices for receiver {}", self.receiver);
            self.tally.dropped += lost as u64;
            self.remove(lost, changes);
        }
        self.standing
            .retain(|_, notice| notice.news.is_firing() || now - notice.queued < REPEAT_ENDS_FOR);
    }

    /// `changes` must be saved before the message is sent.
    pub fn next(
        &mut self,
        now: Time,
        service: Service,
        merge_for: f64,
        changes: &mut Changes,
    ) -> Step {
        self.expire(now, changes);
        if service != Service::Alertmanager {
            self.standing.clear();
        }
        // The clock may have been set back.
        if self.progress.not_before > now + LONGEST_PAUSE {
            self.progress.not_before = now;
        }
        self.repeat_at = self.repeat_at.min(now + REPEAT_EVERY);
        let ready = match self.waiting.front() {
            Some(first) if first.queued > now => now,
            Some(first) => first.queued + merge_for,
            None if self.standing.is_empty() => return Step::Wait(None),
            None => self.repeat_at,
        };
        let due = ready.max(self.progress.not_before);
        if now < due {
            return Step::Wait(Some(due));
        }
        self.progress.not_before = now + service.gap();
        let Some(first) = self.waiting.front() else {
            self.repeat_at = now + REPEAT_EVERY;
            let notices = self.standing.values().cloned().collect();
            return Step::Send(Message { id: String::new(), notices });
        };
        // The receiver may have become another service, which takes fewer at once.
        let beyond =
            self.waiting.get(service.notices_per_message()).map_or(u64::MAX, |it| it.number);
        self.progress.under_way.take_if(|(_, last)| *last >= beyond);
        let (id, last) = self.progress.under_way.get_or_insert_with(|| {
            let count = self.waiting.len().min(service.notices_per_message());
            let id = fingerprint(&(&self.receiver, &first.finding.id, first.number));
            (id, self.waiting[count - 1].number)
        });
        let notices =
            self.waiting.iter().take_while(|notice| notice.number <= *last).cloned().collect();
        let message = Message { id: id.clone(), notices };
        changes.put(Shelf::Outbox, &self.receiver, &self.progress);
        Step::Send(message)
    }

    /// Takes the outcome of the message that [`Self::next`] gave.
    pub fn settle(
        &mut self,
        now: Time,
        service: Service,
        outcome: Result<(), Failure>,
        changes: &mut Changes,
    ) {
        let last = self.progress.under_way.as_ref().map_or(0, |(_, last)| *last);
        let count = self.waiting.iter().take_while(|notice| notice.number <= last).count();
        let name = &self.receiver;
        let problem = outcome.as_ref().err().map(ToString::to_string);
        let mut pause = service.gap();
        match outcome.map_err(|Failure { reason, retry }| (reason, self.progress.least_wait(retry)))
        {
            Err((reason, Some(least))) => {
                if self.tally.problem != problem {
                    tracing::error!(
                        "a message to receiver {name} failed, and will be tried again: {reason}"
                    );
                }
                self.tally.failed += 1;
                self.progress.failures += 1;
                let backoff =
                    2f64.powi(self.progress.failures.min(16) as i32 - 1).min(LONGEST_BACKOFF);
                // Alertmanager's alerts lapse after a few missed repeats.
                let most = if self.standing.is_empty() { LONGEST_BACKOFF } else { REPEAT_EVERY };
                pause = pause.max(backoff.min(most)).max(least.min(LONGEST_PAUSE));
                self.repeat_at = now;
            }
            Err((reason, None)) => {
                tracing::error!("receiver {name} refused a message, which is dropped: {reason}");
                self.tally.failed += 1;
                self.tally.dropped += count as u64;
                self.finish(count, changes);
            }
            Ok(()) => {
                if self.tally.problem.is_some() {
                    tracing::info!("messages reach receiver {name} again");
                }
                self.tally.sent += 1;
                self.finish(count, changes);
            }
        }
        self.tally.problem = problem;
        self.progress.not_before = now + pause;
        changes.put(Shelf::Outbox, &self.receiver, &self.progress);
    }

    /// For a receiver whose settings have changed, which may be the cure.
    pub fn forget_backoff(&mut self, now: Time, service: Service) {
        self.progress.not_before = self.progress.not_before.min(now + service.gap());
        self.progress.failures = 0;
    }

    fn finish(&mut self, count: usize, changes: &mut Changes) {
        self.progress.failures = 0;
        self.remove(count, changes);
    }

    fn remove(&mut self, count: usize, changes: &mut Changes) {
        for notice in self.waiting.drain(..count) {
            changes.delete(Shelf::Notice, notice.number);
        }
        let first = self.waiting.front().map_or(u64::MAX, |notice| notice.number);
        if self.progress.under_way.take_if(|(_, last)| *last < first).is_some() {
            self.progress.doubts = 0;
            changes.put(Shelf::Outbox, &self.receiver, &self.progress);
        }
    }
}
