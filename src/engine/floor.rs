//! The lowest that a number has been since any moment. A leak of any speed is a rising floor.

use serde::{Deserialize, Serialize};

use crate::model::Time;

const MOST_STEPS: usize = 24;

/// Since `since`, the number has never been below `level`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub since: Time,
    pub level: f64,
}

/// Steps that rise in both time and level.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Floor(Vec<Step>);

impl Floor {
    pub fn observe(&mut self, now: Time, level: f64) {
        let kept = self.0.partition_point(|step| step.level < level);
        let since = self.0.get(kept).map_or(now, |step| step.since);
        self.0.truncate(kept);
        self.0.push(Step { since, level });
        if self.0.len() > MOST_STEPS {
            self.thin(now);
        }
    }

    /// Drops the step that lasted least for its age, which only ever lowers the floor.
    fn thin(&mut self, now: Time) {
        let weight = |&index: &usize| {
            let (before, after) = (self.0[index - 1], self.0[index + 1]);
            (after.since - before.since) / (now - before.since).max(1.0)
        };
        if let Some(index) = (2..self.0.len() - 1).min_by(|a, b| weight(a).total_cmp(&weight(b))) {
            self.0.remove(index);
        }
    }

    /// The lowest value seen from `time` on; of all values, if `time` is before the first.
    pub fn since(&self, time: Time) -> f64 {
        let index = self.0.partition_point(|step| step.since <= time).saturating_sub(1);
        self.0.get(index).map_or(0.0, |step| step.level)
    }

    /// Since when it has stayed above its lowest level.
    pub fn first_rise(&self) -> Option<Time> {
        self.0.get(1).map(|step| step.since)
    }

    /// Oldest and lowest first.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_floor_is_never_above_the_true_minimum_and_stays_close() {
        let mut random = fastrand::Rng::with_seed(7);
        let values: Vec<f64> = (0..5000).map(|t| f64::from(t / 20 + random.u32(0..6))).collect();
        let mut floor = Floor::default();
        for (time, value) in values.iter().enumerate() {
            floor.observe(time as f64, *value);
        }
        assert!(floor.steps().len() <= MOST_STEPS);
        for time in 0..values.len() {
            let least = values[time..].iter().copied().fold(f64::MAX, f64::min);
            let error = least - floor.since(time as f64);
            assert!(
                (0.0..=6.0 + (5000 - time) as f64 / 20.0).contains(&error),
                "at {time}: {error}"
            );
        }
    }
}
