//! A watched list or stream keeps growing.

use crate::{
    engine::{
        diagnosis::case::{Claim, ServerCase, Story},
        floor::Floor,
    },
    model::{Kind, Severity, words},
};

/// A batch that is queued and then worked off does not keep growing for this long.
const SHORTEST: f64 = 240.0;
const SMALLEST: f64 = 100.0;

pub fn check<'a>(case: &'a ServerCase) -> impl Iterator<Item = Claim<'a>> {
    let server = case.server;
    server.queues.iter().filter(|_| server.outage.is_none()).filter_map(move |(name, (_, floor))| {
        let window = [SHORTEST, 3600.0, 86_400.0].into_iter().find(|window| grew_throughout(floor, server.polled, *window))?;
        let length = floor.steps().last()?.level;
        let growth = (length - floor.since(server.polled - window)) / window;
        let tell = move || Story {
            summary: format!("Queue {name} on {} keeps growing, by {}, and holds {}.", server.name, words::rate(growth, "item"), words::number(length)),
            evidence: vec![format!("It has grown throughout the last {}.", words::duration(window))],
            culprit: Some(format!("the consumers of {name}")),
            fix: "Restore its consumers or add more, or delete the queue if nothing reads it any more. More memory only delays this.".into(),
            onset: floor.first_rise().unwrap_or(case.now),
            exhausted_at: None,
        };
        Some(Claim { subject: Some(name.clone()), ..Claim::new(Kind::QueueBacklog, Severity::Warning, length, tell) })
    })
}

/// Its lowest length rose in each quarter of the window.
fn grew_throughout(floor: &Floor, now: f64, window: f64) -> bool {
    let levels =
        [4.0, 3.0, 2.0, 1.0, 0.0].map(|quarters| floor.since(now - window * quarters / 4.0));
    let rise = levels[4] - levels[0];
    levels[4] >= SMALLEST
        && rise >= SMALLEST / 4.0
        && levels.windows(2).all(|pair| pair[1] - pair[0] >= rise / 16.0)
}
