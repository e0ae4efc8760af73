//! `polymut merge`: joins the reports of one run's shards, and applies the gates.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::arguments::GateArguments;
use crate::cli::exit::Exit;
use crate::cli::outputs::{ReportFormatArguments, write_report};
use crate::cli::streams::{error_line, warn};
use crate::report::{json, text};
use crate::results::output::{check_report_file, read_report};
use crate::results::{GateOptions, merge_shards};

/// The arguments of `polymut merge`.
#[derive(clap::Args)]
pub struct MergeArguments {
    /// The report.json of each shard, or its folder
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    /// Where the whole run's report goes
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    gates: GateArguments,
    #[command(flatten)]
    outputs: ReportFormatArguments,
}

/// Writes the joined report, and ends as a single run with these results would.
pub fn execute(arguments: MergeArguments) -> Result<Exit> {
    check_report_file(&arguments.output)?;
    arguments.outputs.check()?;
    let read = |file: &PathBuf| Ok((file.display().to_string(), read_report(file)?));
    let mut results = merge_shards(arguments.reports.iter().map(read).collect::<Result<_>>()?)?;
    let knows_new = results.run_scope.since.is_some() || results.baseline.is_some();
    GateOptions::from(arguments.gates).read(knows_new)?.apply(&mut results);
    write_report(Some(&arguments.output), |out| json::write(&results, out))?;
    let shown = arguments.outputs.findings_stream().show(text::summary(&results));
    arguments.outputs.write(&results).and(shown)?;
    for (project, error) in results.projects.iter().filter_map(|it| Some((&it.path, it.error.as_ref()?))) {
        errln!("{}", error_line(&format!("{project} cannot be judged. {error}")));
    }
    results.run_scope.gaps.iter().for_each(|gap| warn(gap));
    if results.run_scope.is_cut_short {
        warn("A shard was stopped before its end. Run it again, which continues from there, and merge again.");
    }
    errln!("The report is in {}", arguments.output.display());
    Ok(Exit::of_run(&results))
}
