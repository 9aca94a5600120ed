//! What surrounds every page.

use std::sync::LazyLock;

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, html};

use super::{ICON, SCRIPT, STYLE, Visit, parts};
use crate::{
    engine::EVALUATION_INTERVAL,
    http::ApiError,
    model::{fingerprint, words},
};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

static DIGEST: LazyLock<String> = LazyLock::new(|| fingerprint(&[STYLE, SCRIPT, ICON])[..8].into());

impl Visit {
    pub fn page(&self, title: &str, content: Markup) -> Response {
        let asset = |name| self.to(&format!("/assets/{name}?v={}", *DIGEST));
        let problems = self.findings.iter().filter(|finding| self.is_urgent(finding)).count();
        let refresh = self.hub.clock.real(EVALUATION_INTERVAL).as_millis().max(1000);
        let tabs = [
            ("/", "Overview", problems),
            ("/incidents", "Incidents", 0),
            ("/silences", "Silences", self.silences.len()),
            ("/connect", "Connect", 0),
        ];
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { @if problems > 0 { "(" (problems) ") " } (title) " · poolscope" }
                    link rel="icon" href=(asset("icon.svg"));
                    link rel="stylesheet" href=(asset("page.css"));
                    script type="module" src=(asset("page.js")) {}
                }
                body data-refresh=(refresh) {
                    a.skip href="#main" { "Skip to the content" }
                    header #top {
                        div.inner {
                            a.brand href=(self.to("/")) { img src=(asset("icon.svg")) alt="" width="22" height="22"; span { "poolscope" } }
                            nav aria-label="Pages" {
                                @for (path, name, count) in tabs {
                                    a href=(self.to(path)) aria-current=[(self.path == path).then_some("page")] {
                                        (name) @if count > 0 { " " span.count.alarm[path == "/"] { (count) } }
                                    }
                                }
                            }
                            span.clock { "As of " (parts::clock(self.now)) }
                        }
                    }
                    p #offline role="alert" hidden {
                        "poolscope does not answer. What you see is from " (parts::clock(self.now)) "."
                    }
                    main #main { (self.own_troubles()) (content) }
                }
            }
        };
        ([(header::CONTENT_SECURITY_POLICY, POLICY)], page).into_response()
    }

    pub fn refusal(&self, error: ApiError) -> Response {
        let title =
            if error.status == StatusCode::NOT_FOUND { "Not found" } else { "That did not work" };
        let content = html! {
            h1 { (title) }
            p.lead { (parts::sentence(&error.error)) }
            p { a href=(self.to("/")) { "Overview" } " · " a href=(self.to("/incidents")) { "Incidents" } }
        };
        (error.status, self.page(title, content)).into_response()
    }

    /// What is wrong with poolscope itself.
    fn own_troubles(&self) -> Markup {
        html! {
            @if let Some(problem) = self.hub.oncall.store.health().problem {
                p.banner #history-trouble { strong { "History is not being saved. " } "Monitoring and messages go on, but a restart would lose what is new. " (problem) }
            }
            @for (name, tally) in self.hub.oncall.receivers() {
                @if let Some(problem) = tally.problem {
                    p.banner id={ "receiver-" (name) } {
                        strong { "Messages do not reach " (name) ". " } (parts::sentence(&problem))
                        @if tally.waiting > 0 { " Waiting: " (words::count(tally.waiting as f64, "notice")) "." }
                    }
                }
            }
            @if self.hub.health.config_ok.get() == 0 {
                p.banner #settings-trouble { strong { "The last reload was refused. " } "The older settings are in use; the log says why." }
            }
        }
    }
}
