//! The Prometheus exposition of pools, apps, servers and findings.

mod findings;
mod labels;
mod pools;
mod servers;
mod table;

use std::{fmt, io};

use prometheus_client::{encoding::prometheus_text, registry::Registry};
use serde::Deserialize;

pub use self::findings::{Handling, ServerSignal, explained_signals, finding_key};
use self::{
    findings::Wordings,
    labels::LabelSet,
    table::{Merge, Table},
};
use crate::{
    engine::Engine,
    model::{Finding, Time},
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// One series for a pool across all of an app's processes, in place of one for each process.
    pub per_app: bool,
}

/// Lives as long as the server: it keeps the wording of findings steady between scrapes.
#[derive(Default)]
pub struct Exporter {
    wordings: Wordings,
}

impl Exporter {
    /// Copies the numbers, so that a slow reader holds no lock of the engine's.
    pub fn scrape(
        &self,
        engine: &Engine,
        now: Time,
        settings: &Settings,
        handling: impl Fn(&Finding) -> Handling,
    ) -> Scrape {
        let mut tables = pools::tables(engine, now, settings);
        tables.push(pools::apps(&engine.apps(now)));
        tables.extend(servers::tables(&engine.servers()));
        tables.extend(self.findings(&engine.findings(), handling).0);
        let series = if settings.per_app { "per_app" } else { "per_process" };
        let help = "Always 1, so that rules can tell whether poolscope is scraped.";
        let exporter = (LabelSet::new("series", series), 1.0);
        tables.push(Table::single("exporter_info", Merge::Max, help, [exporter]));
        Scrape(tables)
    }

    /// The part of a scrape that tells of findings.
    pub fn findings(
        &self,
        findings: &[Finding],
        handling: impl Fn(&Finding) -> Handling,
    ) -> Scrape {
        Scrape(findings::tables(findings, &self.wordings, handling))
    }
}

pub struct Scrape(Vec<Table>);

impl Scrape {
    /// Writes the text in pieces of a few kilobytes, followed by the metrics in `others`.
    pub fn write(self, others: &[&Registry], out: &mut impl io::Write) -> io::Result<()> {
        let mut registry = Registry::with_prefix("poolscope");
        for table in self.0 {
            registry.register_collector(Box::new(table));
        }
        let mut out = TextWriter { out, error: None };
        std::iter::once(&registry)
            .chain(others.iter().copied())
            .try_for_each(|registry| prometheus_text::encode(&mut out, registry))
            .map_err(|error| out.error.unwrap_or_else(|| io::Error::other(error)))
    }
}

struct TextWriter<W> {
    out: W,
    error: Option<io::Error>,
}

impl<W: io::Write> fmt::Write for TextWriter<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.error = self.out.write_all(text.as_bytes()).err();
        self.error.as_ref().map_or(Ok(()), |_| Err(fmt::Error))
    }
}
