//! Listing, making and ending silences.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{ApiError, Routes};
use crate::{
    hub::Hub,
    oncall::{NewSilence, SilenceError},
    store::Silence,
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(silences, add_silence)).routes(routes!(end_silence))
}

impl From<SilenceError> for ApiError {
    fn from(error: SilenceError) -> Self {
        Self { field: Some(error.field.into()), ..Self::bad_request(error.to_string()) }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SilenceList {
    pub silences: Vec<SilenceView>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SilenceView {
    #[serde(flatten)]
    pub silence: Silence,
    /// The ids of the firing findings that it covers.
    pub covers: Vec<String>,
}

fn view(hub: &Hub, silence: Silence) -> SilenceView {
    let findings = hub.engine.findings();
    let covered = findings.iter().filter(|finding| silence.covers(finding));
    SilenceView { covers: covered.map(|finding| finding.id.clone()).collect(), silence }
}

/// The silences in force, the first to end first
#[utoipa::path(get, path = "/api/v1/silences", tag = "silences", responses(
    (status = OK, description = "All of them", body = SilenceList),
))]
async fn silences(State(hub): State<Arc<Hub>>) -> Json<SilenceList> {
    let silences = hub.oncall.silences(hub.now()).into_iter();
    Json(SilenceList { silences: silences.map(|silence| view(&hub, silence)).collect() })
}

/// Stop the messages and the Prometheus alerts of matching findings for a time
#[utoipa::path(post, path = "/api/v1/silences", tag = "silences", request_body = NewSilence, responses(
    (status = CREATED, description = "In force, in place of any with the same conditions", body = SilenceView),
    (status = BAD_REQUEST, description = "Malformed; nothing changed", body = ApiError),
))]
async fn add_silence(
    State(hub): State<Arc<Hub>>,
    body: Bytes,
) -> Result<(StatusCode, Json<SilenceView>), ApiError> {
    let mut input = serde_json::Deserializer::from_slice(&body);
    let new = serde_path_to_error::deserialize(&mut input).map_err(|error| ApiError {
        field: Some(error.path().to_string()),
        ..ApiError::bad_request(error.to_string())
    })?;
    input.end().map_err(|error| ApiError::bad_request(format!("send one silence: {error}")))?;
    let silence = hub.oncall.silence(&hub.engine, hub.now(), new).await?;
    Ok((StatusCode::CREATED, Json(view(&hub, silence))))
}

/// End a silence now
#[utoipa::path(delete, path = "/api/v1/silences/{id}", tag = "silences", params(("id" = String, Path)), responses(
    (status = NO_CONTENT, description = "Ended"),
    (status = NOT_FOUND, description = "It is unknown, or over", body = ApiError),
))]
async fn end_silence(
    State(hub): State<Arc<Hub>>,
    Path(id): Path<String>,
) -> Result<StatusCode, ApiError> {
    let ended = hub.oncall.end_silence(&hub.engine, hub.now(), &id).await;
    ended
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| ApiError::not_found("there is no such silence, or it is over"))
}
