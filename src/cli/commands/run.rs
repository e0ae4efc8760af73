//! `polymut run`: passes its arguments to the pipeline, and prints the outcome.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use crate::cli::arguments::{GateArguments, ScopeArguments, SessionArguments};
use crate::cli::exit::Exit;
use crate::cli::outputs::ReportFormatArguments;
use crate::cli::progress::Progress;
use crate::cli::streams::warn;
use crate::discovery::Languages;
use crate::model::{Engine, Results, Status};
use crate::pipeline::{self, RunOptions, SelectionOptions, SessionOptions};
use crate::report::{printable, text, timings};
use crate::results::GateOptions;
use crate::results::output::{OutFolder, PAGE_FILE};
use crate::select::{Budget, SampleSize, Shard, parse_shard};
use crate::system::watchdog;

/// The arguments of `polymut run`.
#[derive(clap::Args)]
pub struct RunArguments {
    #[command(flatten)]
    scope: ScopeArguments,
    /// Judge only what has changed since the merge base with REF, and what changed tests reach
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Judge only the last run's survivors again, and keep its other verdicts
    #[arg(long, conflicts_with_all = ["since", "sample", "shard"])]
    survivors: bool,
    /// With --survivors, judge only the mutant with this id; can be repeated. An id can also take the place of PATH
    #[arg(long = "id", value_name = "ID", value_delimiter = ',', requires = "survivors")]
    ids: Vec<String>,
    /// With --since, accept the exclusions, looser gates and test commands that the change adds
    #[arg(long)]
    accept_exclusions: bool,
    /// How mutants are judged
    #[arg(long, default_value = "fast")]
    engine: Engine,
    /// Judge only this many mutants, or this share of them
    #[arg(long, value_name = "N|P%")]
    sample: Option<SampleSize>,
    /// Stop after this long, such as 45m, with a fair sample judged. The next run continues from there
    #[arg(long, value_name = "TIME")]
    budget: Option<Budget>,
    /// Judge only the Kth of N equal shares; auto takes K and N from the CI service or batch scheduler
    #[arg(long, value_name = "K/N|auto", value_parser = parse_shard)]
    shard: Option<Shard>,
    /// Decides which mutants --sample, --budget and --verify take
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Judge this many mutants again with the plain engine, and compare
    #[arg(long, value_name = "N", default_value_t = 0)]
    verify: usize,
    /// Use the line coverage in this Cobertura, LCOV or JaCoCo file, in place of polymut's own; can be repeated
    #[arg(long, value_name = "FILE")]
    coverage: Vec<PathBuf>,
    /// Reuse no verdict from an earlier run
    #[arg(long)]
    no_cache: bool,
    /// Show where the run's time went
    #[arg(long)]
    timings: bool,
    #[command(flatten)]
    gates: GateArguments,
    #[command(flatten)]
    outputs: ReportFormatArguments,
    #[command(flatten)]
    session: SessionArguments,
    /// For `polymut mcp`: count the mutants on stderr, and stop when stdin closes
    #[arg(long, hide = true)]
    supervised: bool,
}

impl RunArguments {
    /// Splits the arguments into the pipeline's options and the reports to write afterwards.
    fn into_options(self, languages: Languages) -> (RunOptions, ReportFormatArguments) {
        let gates = GateOptions::from(self.gates);
        let named_files =
            self.outputs.files().map(Path::to_owned).chain(gates.baseline.clone()).chain(self.coverage.clone());
        let session = SessionOptions {
            engine: self.engine,
            shard: self.shard.map(|shard| shard.number),
            named_files: named_files.collect(),
            ..self.session.into_options(languages)
        };
        let options = RunOptions {
            session,
            scope: self.scope.into(),
            selection: SelectionOptions {
                sample: self.sample,
                shard: self.shard,
                budget: self.budget,
                seed: self.seed,
            },
            gates,
            since: self.since,
            survivors: self.survivors.then_some(self.ids),
            accepts_exclusions: self.accept_exclusions,
            verify: self.verify,
            coverage_files: self.coverage,
            uses_cache: !self.no_cache,
            stops_with_stdin: self.supervised,
        };
        (options, self.outputs)
    }
}

/// Runs the pipeline, prints the summary, and writes the reports of `--report`.
pub fn execute(arguments: RunArguments, languages: Languages) -> Result<Exit> {
    let shows_timings = arguments.timings;
    let (options, outputs) = arguments.into_options(languages);
    outputs.check()?;
    let mut progress = Progress::new(options.session.workers, Some(outputs.findings_stream()));
    progress.prints_counts = options.stops_with_stdin;
    let outcome = pipeline::run(&options, &mut progress)?;

    let results = &outcome.results;
    let mut summary = summary(results, &progress, &options.session.out);
    summary.extend(shows_timings.then(|| timings(results)));
    // The files are written even if the summary cannot be.
    let shown = outputs.findings_stream().show(summary);
    let report = outcome.report.and_then(|report| outputs.write(results).map(|()| report));
    let report =
        report.map_err(|error| anyhow!("{error:#}. Once that is fixed, the same command continues from here."))?;
    shown?;

    explain_early_stop(results);
    let report = report.strip_prefix(std::env::current_dir()?).unwrap_or(&report);
    errln!(
        "The report is in {}, and for a browser in {}",
        report.display(),
        report.with_file_name(PAGE_FILE).display()
    );
    explain_empty_run(results);
    Ok(pipeline::received_signal().map_or_else(|| Exit::of_run(results), Exit::Signal))
}

fn summary(results: &Results, progress: &Progress, out: &OutFolder) -> String {
    if results.counts().total() == 0 {
        return text::summary_without_mutants(results);
    }
    text::final_summary(results, &progress.shortlist, &format!("polymut report --format text{}", out.as_flag()))
}

fn explain_early_stop(results: &Results) {
    if pipeline::received_signal().is_some() {
        errln!("Stopped. The same command continues from here.");
    } else if results.run_scope.is_cut_short && watchdog::is_stopping() {
        match results.counts().score() {
            Some(_) => errln!("The time budget ran out. The same command continues from here."),
            None => errln!("The time budget ran out before any mutant was judged. Raise --budget."),
        }
    }
}

fn explain_empty_run(results: &Results) {
    let (counts, remarks) = (results.counts(), [&results.run_scope.notes[..], &results.run_scope.gaps].concat());
    match &results.run_scope.since {
        _ if counts.total() > counts.of(Status::Ignored) => {}
        _ if counts.total() == 0 && !remarks.is_empty() => warn(&remarks.join(" ")),
        Some(reference) => errln!("No mutant is affected by the changes since {}.", printable(reference)),
        None => errln!(
            "There is no mutant to judge here. A PATH names the code to mutate, not its tests. \
             `polymut doctor` shows the projects that were found, and `polymut list --unjudged` the other code."
        ),
    }
}
