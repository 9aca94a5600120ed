//! One server, and the overview's table of them all.

use axum::response::Response;
use maud::{Markup, html};

use super::{
    Visit, advice, charts, finding, history,
    parts::{self, Tone},
    table,
};
use crate::{
    engine::view::{Census, Condition, PoolFilter, ServerDetail, ServerView},
    http::ApiError,
    model::{fingerprint, words},
    store::IncidentQuery,
};

const LISTED: usize = 50;

pub fn condition(view: &ServerView) -> (Tone, &'static str) {
    match view.condition {
        Condition::Ok => (Tone::Good, "Up"),
        Condition::Restarted => (Tone::Info, "Just restarted"),
        Condition::Loading => (Tone::Warning, "Loading its data"),
        Condition::Full => (Tone::Critical, "Full"),
        Condition::Busy => (Tone::Critical, "Busy with a script"),
        Condition::Denied => (Tone::Critical, "Refuses poolscope"),
        Condition::Frozen => (Tone::Critical, "Not answering"),
        Condition::Down => (Tone::Critical, "Down"),
    }
}

pub async fn page(visit: Visit) -> Response {
    let (engine, name) = (&visit.hub.engine, visit.param("name").unwrap_or_default());
    let Some(ServerDetail { server, history }) = engine.server(name) else {
        return visit.refusal(ApiError::not_found(format!("the server {name} is not watched")));
    };
    let findings: Vec<_> = visit
        .findings
        .iter()
        .filter(|it| it.pool.is_none() && it.server.as_deref() == Some(name))
        .collect();
    let mut incidents = visit
        .incidents_in_range(IncidentQuery { server: Some(name.into()), ..IncidentQuery::default() })
        .await;
    let marks = incidents.iter().flat_map(charts::incident_marks).collect();
    let window = charts::window(visit.range_start(), charts::start(&history), visit.now, marks);
    let forecast = findings.iter().find_map(|finding| finding.exhausted_at);
    incidents.retain(|incident| incident.resolved.is_some());
    let filter = PoolFilter { server: Some(name.into()), ..PoolFilter::default() };
    let rows = table::rows(&visit, &filter);
    let mut advice = engine.advice(visit.now, &filter);
    advice.pools.clear();
    let (tone, state) = condition(&server);
    let content = html! {
        header.heading #heading {
            p.kicker { "Server" }
            h1 { (name) " " (parts::badge(tone, state)) }
            p.muted {
                @for fact in server.version.iter().chain(&server.role) { (fact) " · " }
                @match server.timeout_seconds {
                    Some(0) => "keeps idle connections · ",
                    Some(seconds) => { "closes connections idle for " (words::duration(seconds.into())) " · " }
                    None => {}
                }
                "polled " (parts::span(server.last_poll, visit.now)) " ago"
            }
        }
        (finding::list(&visit, &findings))
        section #load {
            header { h2 { "Load" } (visit.range_choice()) }
            (tiles(&server))
            (charts::grid(charts::of_server(&history, server.maxclients, forecast), &window))
        }
        @if let Some(census) = &server.census { (clients(census)) }
        (slow_commands(&visit, &server))
        @if !server.queues.is_empty() {
            section #queues {
                h2 { "Watched queues" }
                dl.tiles { @for queue in &server.queues { (parts::tile(&queue.name, parts::known(queue.length.map(words::number)), html! { "entries waiting" })) } }
            }
        }
        @if !rows.is_empty() { section #pools { h2 { "Pools that use it" } (table::of_pools(&visit, &rows)) } }
        (advice::section(&advice))
        (history::section(&visit, &incidents))
        (parts::blind_spots(&server.blind_spots.iter().map(|spot| parts::prose(spot)).collect::<Vec<_>>()))
    };
    visit.page(name, content)
}

fn tiles(server: &ServerView) -> Markup {
    let room = server
        .utilization
        .zip(server.maxclients)
        .map(|(used, max)| ((1.0 - used) * max as f64).round().max(0.0) as i64);
    let blocking = server.census.iter().flat_map(|census| &census.blocking_commands);
    let blocking: Vec<_> =
        blocking.map(|(command, count)| format!("{count} in {}", command.to_uppercase())).collect();
    html! {
        dl.tiles {
            (parts::tile("Connected", parts::whole(server.connected_clients), html! { "room for " (parts::whole(room)) " more" }))
            (parts::tile("Blocked", parts::whole(server.blocked_clients), html! { (words::list(&blocking, 2)) }))
            (parts::tile("New connections", parts::per_second(server.accept_rate), html! { (parts::per_second(server.reject_rate)) " refused" }))
            (parts::tile("In slow commands", parts::known(server.slow_share.map(words::percent)), html! { "of its time; it answers in " (parts::seconds(server.reply_seconds)) }))
        }
    }
}

fn clients(census: &Census) -> Markup {
    html! {
        section #clients {
            h2 { "Who holds the connections" }
            @if census.clients.is_empty() { p.panel.empty { "No client but poolscope is connected." } } @else {
                div.panel.flush {
                    table.plain {
                        thead { tr { th { "Client" } th { "Connections" } @for state in ["Working", "Idle", "Blocked", "Subscribed", "In MULTI"] { th.number { (state) } } } }
                        tbody { @for client in &census.clients {
                            @let it = client.states;
                            tr {
                                th scope="row" { (client.client) }
                                td.saturation data-label="Connections" { (parts::meter(f64::from(client.connections) / f64::from(census.states.total().max(1)))) (words::number(client.connections.into())) }
                                @for (state, count) in [("Working", it.working), ("Idle", it.idle), ("Blocked", it.blocked), ("Subscribed", it.subscribed), ("In MULTI", it.in_multi)] {
                                    td.number.zero[count == 0] data-label=(state) { (words::number(count.into())) }
                                }
                            }
                        } }
                    }
                    div.footer { (parts::states(&census.states)) }
                }
            }
        }
    }
}

fn slow_commands(visit: &Visit, server: &ServerView) -> Markup {
    html! {
        @if !server.slow_commands.is_empty() {
            section #slow {
                h2 { "Slow commands " span.muted { "in the last 10 min" } }
                div.panel.flush { table.plain {
                    thead { tr { th { "Command" } th { "Sent by" } th.number { "Calls" } th.number { "In all" } th.number { "Longest" } th.number { "Last seen" } } }
                    tbody { @for slow in &server.slow_commands {
                        tr {
                            th scope="row" { code { (slow.command) @if let Some(key) = &slow.key { " " (key) } } }
                            td data-label="Sent by" { (parts::known(slow.client.as_deref().map(Into::into))) }
                            td.number data-label="Calls" { (words::number(slow.calls)) }
                            td.number data-label="In all" { (words::duration(slow.seconds)) }
                            td.number data-label="Longest" { (words::duration(slow.longest_seconds)) }
                            td.number data-label="Last seen" { (parts::span(slow.last_seen, visit.now)) " ago" }
                        }
                    } }
                } }
            }
        }
    }
}

/// Those whose name has each of `terms`, troubled ones first.
pub fn table(visit: &Visit, servers: &[ServerView], terms: &[String]) -> Markup {
    let finding = |view: &ServerView| {
        visit
            .findings
            .iter()
            .find(|it| it.pool.is_none() && it.server.as_ref() == Some(&view.server))
    };
    let matching = servers
        .iter()
        .filter(|view| terms.iter().all(|term| view.server.to_lowercase().contains(term)));
    let mut rows: Vec<_> = matching.map(|view| (view, finding(view))).collect();
    rows.sort_by_key(|(view, finding)| (view.condition == Condition::Ok, finding.is_none()));
    html! {
        @if !rows.is_empty() {
            section #servers {
                h2 { "Servers" }
                div.panel.flush { table.plain {
                    thead { tr { th { "Server" } th { "State" } th { "Connections" } th.number { "Blocked" } th.number { "New" } th.number { "In slow commands" } } }
                    tbody { @for (view, finding) in rows.iter().take(LISTED) {
                        tr id={ "server-" (fingerprint(&view.server)[..12]) } {
                            th scope="row" {
                                a href=(visit.server_link(&view.server)) { b { (view.server) } }
                                small { (view.version.iter().chain(&view.role).map(AsRef::as_ref).collect::<Vec<&str>>().join(" · ")) }
                            }
                            td.state { @match (condition(view), finding) {
                                ((Tone::Good, _), Some(finding)) => (table::finding_badge(visit, finding)),
                                ((Tone::Good, text), None) => span.plain { (parts::icon(Tone::Good)) (text) },
                                ((tone, text), _) => (parts::badge(tone, text)),
                            } }
                            td.saturation data-label="Connections" {
                                @if let Some(share) = view.utilization { (parts::meter(share)) }
                                (parts::whole(view.connected_clients)) span.muted { " of " (parts::whole(view.maxclients)) }
                            }
                            td.number data-label="Blocked" { (parts::whole(view.blocked_clients)) }
                            td.number data-label="New" { (parts::per_second(view.accept_rate)) }
                            td.number data-label="Slow" { (parts::known(view.slow_share.map(words::percent))) }
                        }
                    } }
                } }
                @if rows.len() > LISTED { p.pager { "And " (rows.len() - LISTED) " more; search for them by name." } }
            }
        }
    }
}
