//! The series of one process, as of its latest push.

use super::{KEPT_FOR, Update};
use crate::{
    ingest::mapping::{Batch, Field, Reading},
    model::{Name, Time},
};

/// What a process counts for against the limits, beside its series.
pub const OWN_WEIGHT: usize = 4;

struct Series {
    /// Deltas are summed in its value.
    reading: Reading,
    seen: Time,
    in_last_push: bool,
}

pub struct Process {
    /// Sets it apart from others that say the same of themselves.
    pub suffix: Name,
    pub started: Option<Time>,
    pub seen: Time,
    /// In order of id.
    series: Vec<Series>,
}

impl Process {
    pub fn new(suffix: Name, started: Option<Time>) -> Self {
        Self { suffix, started, seen: 0.0, series: Vec::new() }
    }

    pub fn weight(&self) -> usize {
        OWN_WEIGHT + self.series.len()
    }

    fn find(&self, reading: &Reading) -> Option<usize> {
        self.series.binary_search_by_key(&reading.series, |series| series.reading.series).ok()
    }

    fn pairs<'a>(&'a self, batch: &'a Batch) -> impl Iterator<Item = (&'a Reading, &'a Reading)> {
        batch.readings.iter().filter_map(|new| Some((&self.series[self.find(new)?].reading, new)))
    }

    /// Whether the batch has one of its series, begun in the same nanosecond.
    pub fn is_proved_by(&self, batch: &Batch) -> bool {
        self.pairs(batch).any(|(old, new)| !new.delta && new.start > 0 && new.start == old.start)
    }

    /// How far the batch is from its last one; none if the batch cannot follow from that.
    pub fn distance(&self, batch: &Batch) -> Option<f64> {
        let step = |(old, new): (&Reading, &Reading)| {
            if new.delta {
                let repeated = (new.start, new.time) == (old.start, old.time);
                let gap = new.start.checked_sub(old.time).map(|gap| gap as f64 / 1e9);
                if repeated || new.start == 0 { Some(0.0) } else { gap }
            } else if !new.field.is_total() || !(new.value - old.value).is_finite() {
                Some(0.0)
            } else if new.start != old.start {
                None
            } else {
                let growth = new.value - old.value;
                (growth >= 0.0 || new.time < old.time)
                    .then(|| growth.abs() / (new.value.abs() + 1.0))
            }
        };
        self.pairs(batch).map(step).sum()
    }

    /// At most this many series would be added.
    pub fn growth(&self, update: Update, batch: &Batch) -> usize {
        match update {
            Update::ReplaceAll => batch.readings.len().saturating_sub(self.series.len()),
            _ => batch.readings.iter().filter(|reading| self.find(reading).is_none()).count(),
        }
    }

    /// The batch's readings and families must be in order.
    pub fn merge(&mut self, update: Update, batch: Batch, now: Time) {
        self.seen = now;
        self.series.retain_mut(|series| {
            series.in_last_push = false;
            match update {
                Update::ReplaceAll => false,
                Update::ReplaceFamilies => {
                    batch.families.binary_search(&series.reading.family).is_err()
                }
                Update::ReplaceSeries => true,
            }
        });
        let known = self.series.len();
        if known == 0 {
            self.series.reserve_exact(batch.readings.len());
        }
        for reading in batch.readings {
            let id = |series: &Series| series.reading.series;
            let index = self.series[..known].binary_search_by_key(&reading.series, id).ok();
            let just_added = || self.series.iter().map(id).enumerate().next_back();
            match index
                .or_else(|| just_added().filter(|last| last.1 == reading.series).map(|last| last.0))
            {
                Some(index) => self.series[index].update(reading, now),
                None => self.series.push(Series { reading, seen: now, in_last_push: true }),
            }
        }
        self.series.sort_unstable_by_key(|series| series.reading.series);
    }

    /// Each with whether it shows that its pool is still there.
    pub fn readings(&self, update: Update) -> Vec<(&Reading, bool)> {
        let is_present = |series: &Series| match update {
            // An SDK goes on exporting the histograms of a closed pool, and omits a delta of 0.
            Update::ReplaceSeries => {
                matches!(series.reading.field, Field::ACTIVE | Field::OPEN)
                    && (series.in_last_push || series.reading.delta)
            }
            _ => series.in_last_push,
        };
        self.series.iter().map(|series| (&series.reading, is_present(series))).collect()
    }

    pub fn forget_series(&mut self) {
        self.series.clear();
    }

    /// A sum of deltas stays while anything else is heard of its pool: it cannot be had again.
    pub fn expire(&mut self, now: Time) {
        let is_recent = |series: &Series| now - series.seen <= KEPT_FOR;
        if self.series.iter().all(is_recent) {
            return;
        }
        let live = |series: &&Series| {
            is_recent(series) || (series.reading.delta && series.reading.field == Field::ACTIVE)
        };
        let live_pools: std::collections::HashSet<Name> =
            self.series.iter().filter(live).map(|series| series.reading.pool.clone()).collect();
        self.series.retain(|series| {
            is_recent(series) || (series.reading.delta && live_pools.contains(&series.reading.pool))
        });
        self.series.shrink_to_fit();
    }
}

impl Series {
    fn update(&mut self, new: Reading, now: Time) {
        (self.seen, self.in_last_push) = (now, true);
        let old = &mut self.reading;
        if !new.delta {
            // One that is much older comes from a clock that was set back.
            let late = new.time < old.time && old.time - new.time < KEPT_FOR as u64 * 1_000_000_000;
            if !late {
                *old = new;
            }
        } else if new.value.is_finite()
            && (new.time == 0 || (new.start, new.time) != (old.start, old.time))
        {
            // The same interval again is a retry.
            let value = new.value + if old.value.is_finite() { old.value } else { 0.0 };
            *old = Reading { value, ..new };
        }
    }
}
