//! Making and ending silences.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::OnCall;
use crate::{
    engine::Engine,
    model::{Seconds, Time, fingerprint, limits},
    store::{Changes, Matcher, Shelf, Silence},
};

const SILENCES: usize = 1000;
const LONGEST: f64 = 366.0 * 86_400.0;
const COMMENT_BYTES: usize = 1000;

/// Give `incident` or `match`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSilence {
    /// Silences this incident's fault, also if it resolves and fires again.
    pub incident: Option<String>,
    #[serde(default, rename = "match")]
    pub matcher: Matcher,
    /// Seconds, or a text such as `2h`.
    #[schema(value_type = String, example = "2h")]
    pub duration: Seconds,
    #[serde(default)]
    pub comment: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct SilenceError {
    pub field: &'static str,
    pub problem: String,
}

impl OnCall {
    /// Those in force, the first to end first.
    pub fn silences(&self, now: Time) -> Vec<Silence> {
        let mut silences = self.state.lock().silences.clone();
        silences.retain(|silence| silence.until > now);
        silences.sort_by(|a, b| a.until.total_cmp(&b.until));
        silences
    }

    /// It takes the place of any silence with the same conditions.
    pub async fn silence(
        &self,
        engine: &Engine,
        now: Time,
        new: NewSilence,
    ) -> Result<Silence, SilenceError> {
        let refuse = |field, problem: &str| Err(SilenceError { field, problem: problem.into() });
        let matcher = match (&new.incident, new.matcher == Matcher::default()) {
            (None, true) => {
                return refuse(
                    "match",
                    "name an incident, or at least one of kind, app, pool, server, subject and labels",
                );
            }
            (Some(_), false) => return refuse("match", "give an incident or conditions, not both"),
            (None, false) => new.matcher,
            (Some(id), true) => match self.incident(engine, now, id.trim()).await {
                Ok(Some(detail)) => Matcher::of(detail.incident.finding()),
                Ok(None) => return refuse("incident", "there is no incident with this id"),
                Err(fault) => {
                    return refuse("incident", &format!("history cannot be read: {fault}"));
                }
            },
        };
        let conditions = matcher.conditions();
        let Matcher { app, pool, server, subject, labels, .. } = &matcher;
        if [app, pool, server, subject]
            .into_iter()
            .flatten()
            .chain(labels.values())
            .any(|name| name.is_empty())
        {
            return refuse("match", "an empty name matches nothing; leave it out to match all");
        } else if labels.len() > limits::LABELS
            || conditions.iter().any(|text| text.len() > 4 * limits::NAME_BYTES)
        {
            return refuse("match", "it has more labels, or a longer name, than any finding can");
        } else if !(1.0..=LONGEST).contains(&new.duration.0) {
            return refuse("duration", "must be from 1s to 366d");
        } else if new.comment.len() > COMMENT_BYTES {
            return refuse("comment", &format!("is longer than {COMMENT_BYTES} bytes"));
        }
        let silence = Silence {
            id: fingerprint(&matcher)[..12].into(),
            matcher,
            comment: new.comment.trim().into(),
            created: now.floor(),
            until: (now + new.duration.0).ceil(),
        };
        {
            let mut state = self.state.lock();
            state.silences.retain(|other| other.id != silence.id);
            if state.silences.len() >= SILENCES {
                return refuse(
                    "match",
                    &format!("there are {SILENCES} silences already; end some"),
                );
            }
            state.silences.push(silence.clone());
            let mut changes = Changes::default();
            changes.put(Shelf::Silence, &silence.id, &silence);
            state.publish(engine, now, changes);
        }
        self.store.flush().await;
        Ok(silence)
    }

    /// Whether there was such a silence.
    pub async fn end_silence(&self, engine: &Engine, now: Time, id: &str) -> bool {
        {
            let mut state = self.state.lock();
            let Some(silence) = state.silences.iter_mut().find(|silence| silence.id == id) else {
                return false;
            };
            silence.until = now;
            state.publish(engine, now, Changes::default());
        }
        self.store.flush().await;
        true
    }
}
