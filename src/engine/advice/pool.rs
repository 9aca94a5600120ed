//! Sizes and traps for one named pool of an app.

use super::{PoolAdvice, SettingAdvice, Sizing, sizing::WAIT_LIMIT};
use crate::{
    engine::{
        history::{Sample, known},
        library::Library,
        pool::{Pool, PoolSample},
    },
    model::{Kind, PoolRef, PoolReport, Time, words},
};

/// Less history than this says little about demand.
const SHORTEST: f64 = 60.0;
/// Demand is the busiest stretch of this length.
const STRETCH: f32 = 30.0;

/// What the processes of one pool have shown, outside the times of faults.
#[derive(Default)]
pub struct Measured {
    pub processes: usize,
    pub report: PoolReport,
    /// Borrows a second and seconds held, where their product was largest.
    busiest: Option<(f64, f64)>,
    peak: f64,
    /// Connections that are never returned by design.
    kept: f64,
    seconds: f64,
    parked: bool,
    started_cold: bool,
}

impl Measured {
    pub fn add(&mut self, pool: &Pool, started: Option<Time>, faults: &[(Time, Time)]) {
        let report = &pool.report;
        if self.processes == 0 {
            self.report = report.clone();
        }
        self.processes += 1;
        let is_sound = |sample: &PoolSample| {
            !faults.iter().any(|(start, end)| {
                sample.end > *start && sample.end - f64::from(sample.span) < *end
            })
        };
        let sound = || pool.history.newest_first().filter(is_sound);
        let Some(whole) = sound().reduce(Sample::merge) else { return };
        let kept = report.pinned.unwrap_or(0.0);
        let usual_hold = whole
            .mean_hold()
            .filter(|hold| *hold > 0.0)
            .or(known((whole.active - kept as f32) / whole.borrowed));
        let mut stretch: Option<PoolSample> = None;
        for sample in sound() {
            let merged = stretch.take().map_or(sample, |stretch| stretch.merge(sample));
            if merged.span < STRETCH {
                stretch = Some(merged);
                continue;
            }
            let rate = known(merged.borrowed + merged.timeouts.max(0.0));
            let demand = rate.zip(merged.mean_hold().filter(|hold| *hold > 0.0).or(usual_hold));
            let in_flight =
                |demand: Option<(f64, f64)>| demand.map(|(rate, hold)| (rate * hold, rate));
            if in_flight(demand) > in_flight(self.busiest) {
                self.busiest = demand;
            }
        }
        self.peak = self.peak.max(f64::from(whole.active_most));
        self.kept = self.kept.max(kept);
        self.seconds = self.seconds.max(f64::from(whole.span));
        let parked = pool.notes.joined.map_or(0, |(_, states)| states.blocked + states.subscribed);
        self.parked |=
            parked > 0 && usual_hold.is_none_or(|hold| hold >= 0.5) && report.in_use() > 0.0;
        let first_minute = pool
            .history
            .newest_first()
            .filter(|sample| started.is_some_and(|started| sample.end <= started + 60.0));
        self.started_cold |= first_minute.reduce(Sample::merge).is_some_and(|start| {
            start.created * start.span >= 4.0 && (start.pending > 0.0 || start.timeouts > 0.0)
        });
    }

    pub fn advise(&self, pool: PoolRef, fault: Option<Kind>) -> PoolAdvice {
        let PoolRef { app, labels, pool } = pool;
        let (sizing, withheld) = match self.sizing(fault) {
            Ok(sizing) => (Some(sizing), None),
            Err(reason) => (None, Some(reason)),
        };
        PoolAdvice {
            app,
            labels,
            pool,
            processes: self.processes,
            settings: sizing.as_ref().map(|sizing| self.settings(sizing)).unwrap_or_default(),
            traps: self.traps(sizing.as_ref()),
            arithmetic: sizing.map(|sizing| sizing.arithmetic).unwrap_or_default(),
            withheld,
        }
    }

    fn sizing(&self, fault: Option<Kind>) -> Result<Sizing, String> {
        if let Some(kind) = fault {
            return Err(format!(
                "Its numbers show a fault ({kind}), not its demand. Mend that first."
            ));
        } else if self.is_multiplexed() {
            return Err("It is one shared connection, which has no size.".into());
        } else if self.parked {
            return Err(
                "It serves blocking commands, so it needs one connection for each worker.".into()
            );
        } else if self.report.borrowed.is_none() {
            return Err("It does not report borrowed, so its demand is unknown.".into());
        }
        let too_soon =
            || format!("It has been watched at ease for less than {}.", words::duration(SHORTEST));
        let (rate, hold) =
            self.busiest.filter(|_| self.seconds >= SHORTEST - 1.0).ok_or_else(too_soon)?;
        let mut sizing = Sizing::new(rate, hold.max(0.0));
        sizing.arithmetic.insert(
            0,
            format!(
                "In the busiest stretch of its busiest process, over {}:",
                words::duration(self.seconds)
            ),
        );
        sizing.raise_max(sizing.max + self.kept, "some are kept on purpose");
        sizing.raise_max(self.peak, "that many were seen in use at once");
        Ok(sizing)
    }

    fn is_multiplexed(&self) -> bool {
        self.report.limit().is_some() && self.report.capacity().is_none()
    }

    fn settings(&self, sizing: &Sizing) -> Vec<SettingAdvice> {
        let (report, library) = (&self.report, Library::of(&self.report));
        let wait = report
            .max_wait_seconds
            .filter(|wait| (0.3..=WAIT_LIMIT).contains(wait))
            .unwrap_or(WAIT_LIMIT);
        let rows = [
            ("max", Some(library.max), report.max, sizing.max),
            ("min_idle", library.min_idle, report.min_idle, sizing.min_idle),
            ("max_idle", library.max_idle, report.max_idle, sizing.max_idle),
            ("max_wait_seconds", library.max_wait, report.max_wait_seconds, wait),
        ];
        let advice = |(field, setting, current, advised): (&str, Option<&str>, _, _)| {
            Some(SettingAdvice { field: field.into(), setting: setting?.into(), current, advised })
        };
        rows.into_iter().filter_map(advice).collect()
    }

    fn traps(&self, sizing: Option<&Sizing>) -> Vec<String> {
        if self.is_multiplexed() {
            return Vec::new();
        }
        let (report, library) = (&self.report, Library::of(&self.report));
        let waits_for_ever = library.max_wait.filter(|_| {
            report.max_wait_seconds.is_some_and(|wait| wait < 0.0) && report.limit().is_some()
        });
        let few_idle = report
            .max_idle
            .zip(report.limit())
            .filter(|(most, max)| *most >= 0.0 && *most < max / 2.0);
        let starts_empty =
            report.min_idle == Some(0.0) && sizing.is_some_and(|sizing| sizing.in_flight >= 1.0);
        let traps = [
            waits_for_ever.map(|setting| format!("Callers wait for ever when the pool is empty, so one fault can hang every thread. Set {setting} to 500 ms.")),
            few_idle.map(|(most, max)| format!("It keeps only {most} of its {max} connections idle, so each burst closes and reopens the rest. Set {} equal to {}.", library.max_idle.unwrap_or("that limit"), library.max)),
            (report.max.is_some() && report.limit().is_none()).then(|| format!("It has no limit, so a slowdown can open connections until the server refuses everyone. Set {}.", library.max)),
            (self.started_cold || starts_empty).then(|| format!("It takes traffic cold, so the first callers wait for connections to open. Fill it before the process is ready{}.", library.min_idle.map_or(String::new(), |setting| format!(", and set {setting}")))),
        ];
        traps.into_iter().flatten().collect()
    }
}
