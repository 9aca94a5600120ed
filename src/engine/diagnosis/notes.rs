//! What the diagnosis keeps with each pool from one evaluation to the next.

use super::{
    baseline::Remembered,
    join::{Cohort, Cut},
    tracker::Kinds,
    waves::Waves,
};
use crate::{
    engine::view::{Join, StateCounts},
    model::{Name, Time},
};

#[derive(Clone, Default)]
pub struct Notes {
    pub watched_server: Option<Name>,
    pub joined: Option<(Join, StateCounts)>,
    /// The server's list has shown its connections at some time.
    pub was_seen: bool,
    /// It would help to know who borrows.
    pub suspect: bool,
    /// The causes that were found in this process and still fire.
    pub claimed: Kinds,
    /// The time of its newest push when another cause first fitted better than the named one.
    pub contested: Option<Time>,
    /// When connections last vanished from its cohort.
    pub thinned: Time,
    /// The last time that idleness was why.
    pub cut: Option<Box<Cut>>,
    pub waves: Option<Box<Waves>>,
    pub baseline: Remembered,
    pub leaking_since: Option<Time>,
    /// When its reconnect storm last fired.
    pub stormed: Option<Time>,
}

impl Notes {
    pub fn note_losses(&mut self, cohort: &Cohort) {
        if cohort.has_thinned {
            self.thinned = cohort.list.t;
        }
        if let Some(cut) = cohort.cut {
            self.cut = Some(Box::new(cut));
        }
    }
}
