//! Output for people: findings and tables, in colour on a terminal.

use std::{
    fmt::Display,
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use comfy_table::{ContentArrangement, Table, presets};
use serde::Serialize;

use crate::model::{Finding, FindingState, Severity};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();

/// Runs `write` on standard output. A reader that has had enough, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let buffered: Box<dyn Write> = Box::new(BufWriter::new(io::stdout().lock()));
    let mut out = AutoStream::new(buffered, AutoStream::choice(&io::stdout()));
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}

pub fn json_line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    // JSON allows these as they are, but a terminal would act on them.
    let line =
        escape_controls(serde_json::to_string(value)?, |c| format!("\\u{:04x}", u32::from(c)));
    writeln!(out, "{line}")
}

/// Pushed text with its control characters made visible, so that it cannot steer the terminal.
pub fn plain(text: impl Display) -> String {
    escape_controls(text.to_string(), |c| c.escape_default().to_string())
}

fn escape_controls(text: String, escape: impl Fn(char) -> String) -> String {
    if !text.contains(char::is_control) {
        return text;
    }
    text.chars().map(|c| if c.is_control() { escape(c) } else { c.into() }).collect()
}

/// 1 if any finding is a warning or worse.
pub fn exit_code(findings: &[Finding]) -> ExitCode {
    ExitCode::from(u8::from(findings.iter().any(|finding| finding.severity > Severity::Info)))
}

pub fn finding(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    let kind = finding.kind;
    if finding.state == FindingState::Resolved {
        let lasted = crate::model::words::duration((finding.t - finding.fired).round());
        return writeln!(
            out,
            "{GOOD}RESOLVED{GOOD:#} {BOLD}{kind}{BOLD:#} {}, after {lasted}\n",
            plain(finding.place())
        );
    }
    let colour = match finding.severity {
        Severity::Critical => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Info => AnsiColor::Blue,
    };
    let (style, severity) =
        (colour.on_default().bold(), finding.severity.to_string().to_uppercase());
    writeln!(out, "{style}{severity}{style:#} {BOLD}{kind}{BOLD:#}: {}", plain(&finding.summary))?;
    for sentence in &finding.evidence {
        writeln!(out, "  - {}", plain(sentence))?;
    }
    if let Some(culprit) = &finding.culprit {
        writeln!(out, "  {BOLD}Culprit:{BOLD:#} {}", plain(culprit))?;
    }
    writeln!(out, "  {BOLD}Fix:{BOLD:#} {}\n", plain(&finding.fix))
}

pub fn findings(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    if findings.is_empty() {
        writeln!(out, "{GOOD}No findings.{GOOD:#}\n")?;
    }
    findings.iter().try_for_each(|each| finding(out, each))
}

pub fn table(header: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(
        header
            .iter()
            .map(|title| comfy_table::Cell::new(title).add_attribute(comfy_table::Attribute::Bold)),
    );
    table
}

/// A figure, or `?` where it is unknown.
pub fn or_unknown<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or("?".into(), show)
}
