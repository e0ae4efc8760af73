//! `polymut merge`.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::gates::GateArguments;
use super::out::read_report;
use super::outputs::{self, OutputArguments};
use crate::report::{json, text};
use crate::run;

#[derive(clap::Args)]
pub struct Arguments {
    /// The report.json of each shard, or its folder
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    /// Where the whole run's report goes
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    gates: GateArguments,
    #[command(flatten)]
    outputs: OutputArguments,
}

pub fn perform(arguments: Arguments) -> Result<Exit> {
    outputs::check_file(&arguments.output)?;
    arguments.outputs.check()?;
    let read = |file: &PathBuf| Ok((file.display().to_string(), read_report(file)?));
    let mut results = run::merge(arguments.reports.iter().map(read).collect::<Result<_>>()?)?;
    let knows_new = results.extent.since.is_some() || results.baseline.is_some();
    arguments.gates.read(knows_new)?.apply(&mut results);
    outputs::deliver(Some(&arguments.output), |out| json::write(&results, out))?;
    let shown = arguments.outputs.screen().show(text::summary(&results));
    arguments.outputs.write(&results).and(shown)?;
    for (project, obstacle) in results.projects.iter().filter_map(|it| Some((&it.path, it.obstacle.as_ref()?))) {
        errln!("{}", super::error(&format!("{project} cannot be judged. {obstacle}")));
    }
    results.extent.gaps.iter().for_each(|gap| errln!("{}", super::warning(gap)));
    errln!("The report is in {}", arguments.output.display());
    Ok(Exit::of_run(&results))
}
