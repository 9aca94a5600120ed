//! The JSON that readers get.

mod filter;

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

pub use self::filter::Filter;
use self::filter::Pairs;
use super::{ApiError, Paging, Params, Routes, query::Position};
use crate::{
    engine::{
        advice::Advice,
        view::{AppView, GroupView, PoolDetail, PoolView, ServerDetail, ServerView, allows},
    },
    hub::Hub,
    model::{Finding, Kind, Name, Severity},
};

const OF_POOLS: &[&str] = &["app", "labels", "process", "pool", "server"];
const PAGING: &[&str] = &["offset", "limit"];

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(pools))
        .routes(routes!(pool))
        .routes(routes!(servers))
        .routes(routes!(server))
        .routes(routes!(apps))
        .routes(routes!(findings))
        .routes(routes!(advice))
        .routes(routes!(status))
}

macro_rules! list {
    ($name:ident, $field:ident, $item:ident) => {
        #[derive(Serialize, ToSchema)]
        struct $name {
            $field: Vec<$item>,
            #[serde(flatten)]
            position: Position,
        }
    };
}

list!(PoolList, pools, PoolView);
list!(ServerList, servers, ServerView);
list!(AppList, apps, AppView);
list!(FindingList, findings, Finding);

/// Pools, in order of app, process and name
#[utoipa::path(get, path = "/api/v1/pools", tag = "read", params(Filter, Paging), responses(
    (status = OK, description = "One page", body = PoolList),
))]
async fn pools(
    State(hub): State<Arc<Hub>>,
    query: Pairs,
    Params(paging): Params<Paging>,
) -> Result<Json<PoolList>, ApiError> {
    let filter = Filter::read(query, &[OF_POOLS, PAGING].concat())?;
    let (pools, total) =
        hub.engine.page_of_pools(hub.now(), &filter.pools(), paging.offset(), paging.limit());
    Ok(Json(PoolList { pools, position: paging.position(total) }))
}

/// One pool, with its history and its connections
#[utoipa::path(get, path = "/api/v1/pools/{app}/{process}/{pool}", tag = "read", params(
    ("app" = String, Path), ("process" = String, Path), ("pool" = String, Path),
    ("labels" = Option<String>, Query, description = "Needed where apps share all three names"),
), responses(
    (status = OK, description = "The pool", body = PoolDetail),
    (status = NOT_FOUND, description = "It is unknown, or has expired", body = ApiError),
))]
async fn pool(
    State(hub): State<Arc<Hub>>,
    Path((app, process, pool)): Path<(Name, Name, Name)>,
    query: Pairs,
) -> Result<Json<PoolDetail>, ApiError> {
    let filter = Filter::read(query, &["labels"])?;
    let filter =
        Filter { app: Some(app), process: Some(process), pool: Some(pool), ..filter }.pools();
    if hub.engine.page_of_pools(hub.now(), &filter, 0, 0).1 > 1 {
        return Err(ApiError::bad_request("several apps have this pool; choose one with ?labels="));
    }
    let pool = hub.engine.pool(hub.now(), &filter);
    pool.map(Json).ok_or_else(|| ApiError::not_found("there is no such pool, or it has expired"))
}

/// Watched servers, in order of name
#[utoipa::path(get, path = "/api/v1/servers", tag = "read", params(
    ("server" = Option<String>, Query), Paging,
), responses((status = OK, description = "One page", body = ServerList)))]
async fn servers(
    State(hub): State<Arc<Hub>>,
    query: Pairs,
    Params(paging): Params<Paging>,
) -> Result<Json<ServerList>, ApiError> {
    let filter = Filter::read(query, &[&["server"], PAGING].concat())?;
    let (servers, position) = paging.cut(matching_servers(&hub, &filter));
    Ok(Json(ServerList { servers, position }))
}

/// One server, with its history
#[utoipa::path(get, path = "/api/v1/servers/{server}", tag = "read", params(
    ("server" = String, Path, description = "`host:port`, or a socket's path"),
), responses(
    (status = OK, description = "The server", body = ServerDetail),
    (status = NOT_FOUND, description = "It is not watched", body = ApiError),
))]
async fn server(
    State(hub): State<Arc<Hub>>,
    Path(server): Path<String>,
) -> Result<Json<ServerDetail>, ApiError> {
    hub.engine
        .server(&server)
        .map(Json)
        .ok_or_else(|| ApiError::not_found("no such server is watched"))
}

/// Apps that report, or fell silent within the last day
#[utoipa::path(get, path = "/api/v1/apps", tag = "read", params(
    ("app" = Option<String>, Query), ("labels" = Option<String>, Query), Paging,
), responses((status = OK, description = "One page", body = AppList)))]
async fn apps(
    State(hub): State<Arc<Hub>>,
    query: Pairs,
    Params(paging): Params<Paging>,
) -> Result<Json<AppList>, ApiError> {
    let filter = Filter::read(query, &[&["app", "labels"], PAGING].concat())?;
    let (apps, position) = paging.cut(matching_apps(&hub, &filter));
    Ok(Json(AppList { apps, position }))
}

/// Findings that are firing, worst first
#[utoipa::path(get, path = "/api/v1/findings", tag = "read", params(
    Filter, ("kind" = Option<Kind>, Query), ("severity" = Option<Severity>, Query), Paging,
), responses(
    (status = OK, description = "One page", body = FindingList),
))]
async fn findings(
    State(hub): State<Arc<Hub>>,
    query: Pairs,
    Params(paging): Params<Paging>,
) -> Result<Json<FindingList>, ApiError> {
    let filter = Filter::read(query, &[OF_POOLS, &["kind", "severity"], PAGING].concat())?;
    let (findings, position) = paging.cut(matching_findings(&hub, &filter));
    Ok(Json(FindingList { findings, position }))
}

/// What to set, from measured demand
#[utoipa::path(get, path = "/api/v1/advice", tag = "read", params(Filter), responses(
    (status = OK, description = "For the matching pools and their servers", body = Advice),
))]
async fn advice(State(hub): State<Arc<Hub>>, query: Pairs) -> Result<Json<Advice>, ApiError> {
    let filter = Filter::read(query, OF_POOLS)?;
    Ok(Json(hub.engine.advice(hub.now(), &filter.pools())))
}

#[derive(Serialize, ToSchema)]
struct Status {
    /// The inspection table, worst first.
    groups: Vec<GroupView>,
    findings: Vec<Finding>,
    servers: Vec<ServerView>,
    apps: Vec<AppView>,
}

/// The whole fleet at a glance
#[utoipa::path(get, path = "/api/v1/status", tag = "read", params(Filter), responses(
    (status = OK, description = "Everything that matches; it is not paged", body = Status),
))]
async fn status(State(hub): State<Arc<Hub>>, query: Pairs) -> Result<Json<Status>, ApiError> {
    let filter = Filter::read(query, OF_POOLS)?;
    Ok(Json(Status {
        groups: GroupView::of(&hub.engine.pools(hub.now(), &filter.pools())),
        findings: matching_findings(&hub, &filter),
        servers: matching_servers(&hub, &filter),
        apps: matching_apps(&hub, &filter),
    }))
}

fn matching_findings(hub: &Hub, filter: &Filter) -> Vec<Finding> {
    hub.engine.findings().iter().filter(|finding| filter.allows_finding(finding)).cloned().collect()
}

fn matching_servers(hub: &Hub, filter: &Filter) -> Vec<ServerView> {
    let mut servers = hub.engine.servers();
    servers.retain(|view| allows(&filter.server, Some(&view.server)));
    servers
}

fn matching_apps(hub: &Hub, filter: &Filter) -> Vec<AppView> {
    let mut apps = hub.engine.apps(hub.now());
    apps.retain(|view| filter.allows_app(Some(&view.id.app), &view.id.labels));
    apps
}
