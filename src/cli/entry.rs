//! The program's entry point: parses the command line, starts the debug log, and runs the command.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use tracing::debug;

use super::commands::{brief, clean, compare, doctor, init, list, mcp, merge, report, run, show, tests, triage};
use super::error::{CommandError, LogLocation};
use super::exit::Exit;
use super::streams::{error_line, print};
use crate::adapter::Language;
use crate::debug::{self, log};
use crate::discovery::Languages;
use crate::system::watchdog;
use crate::{pipeline, sandbox};

/// Plants small faults in your code, and reports those that your tests miss.
#[derive(Parser)]
#[command(name = "polymut", version)]
pub(super) struct CommandLine {
    #[command(subcommand)]
    command: CliCommand,
    /// Print each command that is started, and each decision on engines and the cache, to stderr
    #[arg(short, long, global = true, display_order = 900)]
    verbose: bool,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Run the tests against each mutant, and report the survivors
    Run(Box<run::RunArguments>),
    /// List the mutants, without building or testing
    List(list::ListArguments),
    /// Show one mutant of the last run: its diff, its diagnosis and the tests that reach it
    Show(show::ShowArguments),
    /// Give the last run's survivors as questions for whoever writes the next test
    Brief(brief::BriefArguments),
    /// Record a decision on a survivor
    Triage(triage::TriageArguments),
    /// Show what each test is worth: the mutants that it reaches, kills, and alone kills
    Tests(tests::TestsArguments),
    /// Let a coding agent start runs and read their survivors, over MCP on stdio
    Mcp,
    /// Print the last run again
    Report(report::ReportArguments),
    /// Join the reports of one run's shards, and apply the gates
    Merge(merge::MergeArguments),
    /// Show coverage beside mutation score, for each repository and project of these reports
    Compare(compare::CompareArguments),
    /// Show the level of write isolation, and each project, its runner, its engine and what is missing
    Doctor(doctor::DoctorArguments),
    /// Write a starting polymut.toml
    Init,
    /// Free disk space: remove this repository's cached builds and .polymut
    Clean,
    /// Print completions for a shell
    Completions {
        /// The shell
        #[arg(value_name = "SHELL")]
        shell: clap_complete::Shell,
    },
}

/// Runs polymut with these languages, and returns its exit code.
pub fn main(languages: &'static [&'static dyn Language]) -> ExitCode {
    if watchdog::serve_if_asked() {
        return ExitCode::SUCCESS;
    }
    let serve_tool = || languages.iter().find_map(|language| language.serve_tool());
    if let Some(code) = sandbox::serve_probe_if_asked().or_else(serve_tool) {
        return code;
    }
    debug::install_panic_hook();
    let (CommandLine { command, verbose }, languages) = (CommandLine::parse(), Languages(languages));
    let result = debug::catch_panic(|| {
        start_log(&command, verbose, languages);
        execute(command, languages)
    });
    let result = result.inspect_err(|error| debug!(error = format!("{error:#}"), "the command failed"));
    let result = CommandError::classify(result, debug::has_internal_error());
    let exit = result.as_ref().map_or_else(CommandError::exit, |exit| *exit);
    finish_log(exit, languages);
    if let Err(error) = result {
        errln!("{}", error_line(&error.message(&LogLocation::current())));
    }
    exit.into()
}

fn execute(command: CliCommand, languages: Languages) -> Result<Exit> {
    match command {
        CliCommand::Run(arguments) => run::execute(*arguments, languages),
        CliCommand::List(arguments) => list::execute(arguments, languages),
        CliCommand::Show(arguments) => show::execute(arguments, languages),
        CliCommand::Brief(arguments) => brief::execute(arguments, languages),
        CliCommand::Triage(arguments) => triage::execute(arguments, languages),
        CliCommand::Tests(arguments) => tests::execute(arguments, languages),
        CliCommand::Mcp => mcp::execute(languages),
        CliCommand::Report(arguments) => report::execute(arguments),
        CliCommand::Merge(arguments) => merge::execute(arguments),
        CliCommand::Compare(arguments) => compare::execute(arguments),
        CliCommand::Doctor(arguments) => doctor::execute(arguments, languages),
        CliCommand::Init => init::execute(languages),
        CliCommand::Clean => clean::execute(),
        CliCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "polymut", &mut script);
            print(script).map(|()| Exit::Complete)
        }
    }
}

/// The commands that run trials always keep a log. The others have one only with `-v`.
fn start_log(command: &CliCommand, is_verbose: bool, languages: Languages) {
    let runs_trials = matches!(command, CliCommand::Run(_) | CliCommand::Tests(_));
    if runs_trials || is_verbose {
        debug::install_subscriber(is_verbose);
        let arguments = Vec::from_iter(std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()));
        debug!(version = env!("CARGO_PKG_VERSION"), arguments = arguments.join(" "), "polymut started");
    }
    // The pipeline does this itself, since it must enter its write isolation before any thread starts.
    if is_verbose && !runs_trials {
        pipeline::mask_log_without_snapshot(languages);
    }
}

fn finish_log(exit: Exit, languages: Languages) {
    debug!(exit_code = exit.code(), "polymut finished");
    // If the bug lies in finding the secrets, nothing can be written safely.
    let _ = debug::catch_panic(|| {
        if log::needs_secrets() {
            pipeline::mask_log_without_snapshot(languages);
        }
        log::flush();
        Ok(())
    });
}
