//! `polymut tests`: prints what each test reaches and kills.

use anyhow::Result;

use crate::cli::arguments::{ScopeArguments, SessionArguments};
use crate::cli::exit::Exit;
use crate::cli::progress::Progress;
use crate::cli::streams::print;
use crate::discovery::Languages;
use crate::pipeline;
use crate::report::text::counted;
use crate::report::{printable, test_value};

/// The arguments of `polymut tests`.
#[derive(clap::Args)]
pub struct TestsArguments {
    #[command(flatten)]
    scope: ScopeArguments,
    /// Only the tests that are new since the merge base with REF, and what each adds to the older ones
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Print one array of JSON objects
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: SessionArguments,
}

/// Measures the tests, and prints their values.
pub fn execute(TestsArguments { scope, since, json, session }: TestsArguments, languages: Languages) -> Result<Exit> {
    let options = session.into_options(languages);
    let mut progress = Progress::new(options.workers, None);
    let report = pipeline::measure_test_value(&options, scope.into(), since.as_deref(), &mut progress)?;
    if let Some(signal) = pipeline::received_signal() {
        return Ok(Exit::Signal(signal));
    }

    let tests = &report.tests;
    match &since {
        _ if json => print(serde_json::to_string(tests)? + "\n")?,
        Some(reference) if tests.is_empty() => errln!("No test is new since {}.", printable(reference)),
        None if tests.is_empty() => errln!("No test was traced. `polymut doctor` shows the projects that were found."),
        Some(_) => print(test_value::render_new_tests(tests))?,
        None => print(test_value::render(tests))?,
    }
    let incomplete = report.incomplete_mutants();
    if incomplete > 0 {
        errln!("For {}, only the first killer is known, so no test gets a sole kill.", counted(incomplete, "mutant"));
    }
    Ok(Exit::of_test_values(&report))
}
