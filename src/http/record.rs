//! `/api/v1/record`: pushes and polls as they arrive, in the format of a recording.

use std::{convert::Infallible, future::ready, sync::Arc, time::Duration};

use axum::{
    Extension,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};

use super::{ApiError, Caller};
use crate::{config::Right, hub::Hub};

/// Then a space is sent, which JSON ignores. It keeps proxies from cutting the stream, and only a
/// write shows that a reader has left.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);

/// A recording, from now until the reader leaves, loses its right or falls 256 MiB behind
#[utoipa::path(get, path = "/api/v1/record", tag = "read", responses(
    (status = OK, description = "JSON Lines, without end", content_type = "application/jsonl", body = String),
    (status = SERVICE_UNAVAILABLE, description = "Four recordings are under way", body = ApiError),
))]
pub async fn record(
    State(hub): State<Arc<Hub>>,
    Extension(mut caller): Extension<Caller>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, ApiError> {
    let busy =
        || ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "four recordings are under way already");
    let lines = stream::unfold(hub.recorders.add().ok_or_else(busy)?, async |mut lines| {
        let bytes = match tokio::time::timeout(LONGEST_SILENCE, lines.recv()).await {
            Ok(line) => line?.0,
            Err(_) => Bytes::from_static(b" "),
        };
        Some((Ok::<_, Infallible>(bytes), lines))
    });
    let lines = lines.take_until(hub.stopping.clone().cancelled_owned()).take_while(move |_| {
        caller.renew(&headers, hub.config());
        ready(caller.may(Right::Read))
    });
    Ok(([(header::CONTENT_TYPE, "application/jsonl")], Body::from_stream(lines)))
}
