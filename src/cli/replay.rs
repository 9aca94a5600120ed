//! `poolscope replay`: the timeline of findings in a recording.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish};

use super::print::{self, DIM};
use crate::{
    config::Source,
    model::{Finding, title, words},
    recording::{BrokenLine, Reader},
    replay::Replay,
};

/// A file with more is not a recording.
const MOST_BROKEN_LINES: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A recording, or - for standard input
    #[arg(value_name = "FILE")]
    recording: PathBuf,
    /// Print one finding a line, each time one fires, changes severity or resolves
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let config = args.source.load()?;
    let (input, progress) = open(&args.recording)?;
    let mut reader = Reader::new(input);
    let mut replay = Replay::new(config.engine(), config.probe.keys);
    let (mut changes, mut events, mut shown, mut broken) = (Vec::new(), 0_u64, 0, 0);
    while let Some(event) = reader.next() {
        let line = reader.line();
        let fed = event.and_then(|event| {
            replay.feed(event, &mut changes).map_err(|problem| BrokenLine { line, problem })
        });
        match fed {
            Ok(()) => events += 1,
            Err(error) => {
                progress.suspend(|| eprintln!("poolscope: {}", print::plain(error)));
                broken += 1;
                ensure!(broken < MOST_BROKEN_LINES, "gave up after {broken} broken lines");
            }
        }
        if !changes.is_empty() {
            shown += changes.len();
            progress.suspend(|| show(&std::mem::take(&mut changes), args.json))?;
        }
    }
    progress.finish_and_clear();
    changes = replay.finish();
    show(&changes, args.json)?;
    if !args.json {
        let (events, firing) =
            (words::count(events as f64, "event"), replay.engine.findings().len());
        let outcome = match shown + changes.len() {
            0 => "no findings".into(),
            _ => format!("{} still firing at the end", words::count(firing as f64, "finding")),
        };
        print::to_stdout(|out| writeln!(out, "{events}, {outcome}."))?;
    }
    ensure!(broken == 0, "{} left out", words::count(broken as f64, "broken line"));
    Ok(ExitCode::SUCCESS)
}

fn open(path: &Path) -> Result<(Box<dyn BufRead>, ProgressBar)> {
    const BUFFER: usize = 1 << 16;
    if path.as_os_str() == "-" {
        return Ok((
            Box::new(BufReader::with_capacity(BUFFER, io::stdin().lock())),
            ProgressBar::hidden(),
        ));
    }
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let progress = ProgressBar::new(file.metadata()?.len()).with_finish(ProgressFinish::AndClear);
    Ok((Box::new(BufReader::with_capacity(BUFFER, progress.wrap_read(file))), progress))
}

fn show(changes: &[Finding], json: bool) -> Result<()> {
    print::to_stdout(|out| {
        changes.iter().try_for_each(|finding| {
            if json {
                return print::json_line(out, finding);
            }
            let time = title::timestamp(finding.t);
            write!(out, "{DIM}{time}{DIM:#} ")?;
            print::finding(out, finding)
        })
    })
}
