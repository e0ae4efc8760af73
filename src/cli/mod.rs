//! The command line: arguments, configuration and exit codes, with one file for each command.

// It comes first so that the modules below can use `errln!`.
#[macro_use]
mod streams;

mod brief;
mod clean;
mod compare;
mod config;
mod doctor;
mod exit;
mod gates;
mod ids;
mod init;
mod ledger;
mod list;
#[cfg(test)]
mod manual;
mod mcp;
mod merge;
mod out;
mod outputs;
mod own_files;
mod progress;
mod report;
mod repository;
mod review;
mod run;
mod session;
mod shard;
mod show;
mod spelling;
mod tests;
mod triage;
mod writing;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::adapter::Language;
use crate::run::Languages;
use crate::sandbox;
use crate::system::watchdog;
use exit::Exit;
use streams::print;

/// Plants small faults in your code, and reports those that your tests miss.
#[derive(Parser)]
#[command(name = "polymut", version)]
enum Command {
    /// Judge the mutants
    Run(Box<run::Arguments>),
    /// List the mutants, without building or testing
    List(list::Arguments),
    /// Show one mutant of the last run: its diff, its diagnosis and the tests that reach it
    Show(show::Arguments),
    /// Give the last run's survivors as questions for whoever writes the next test
    Brief(brief::Arguments),
    /// Record a decision on a survivor
    Triage(triage::Arguments),
    /// Show what each test is worth: the mutants that it reaches, kills, and alone kills
    Tests(tests::Arguments),
    /// Serve run, brief and check again to a coding agent, over MCP on stdio
    Mcp,
    /// Print the last run again
    Report(report::Arguments),
    /// Join the reports of one run's shards, and apply the gates
    Merge(merge::Arguments),
    /// Set coverage beside mutation score, for each repository and project of these reports
    Compare(compare::Arguments),
    /// Show the level of write isolation, and each project, its runner, its engine and what is missing
    Doctor(doctor::Arguments),
    /// Write a starting polymut.toml
    Init,
    /// Free the disk: remove this repository's cached builds and .polymut
    Clean,
    /// Print completions for a shell
    Completions {
        /// The shell
        #[arg(value_name = "SHELL")]
        shell: clap_complete::Shell,
    },
}

pub fn main(languages: &'static [&'static dyn Language]) -> ExitCode {
    if watchdog::serve_if_asked() {
        return ExitCode::SUCCESS;
    }
    let serve_tool = || languages.iter().find_map(|language| language.serve_tool());
    if let Some(code) = sandbox::serve_probe_if_asked().or_else(serve_tool) {
        return code;
    }
    let exit = perform(Command::parse(), Languages(languages)).unwrap_or_else(|cause| {
        errln!("{}", error(&format!("{cause:#}")));
        Exit::BadInput
    });
    exit.into()
}

fn perform(command: Command, languages: Languages) -> Result<Exit> {
    match command {
        Command::Run(arguments) => run::perform(*arguments, languages),
        Command::List(arguments) => list::perform(arguments, languages),
        Command::Show(arguments) => show::perform(arguments, languages),
        Command::Brief(arguments) => brief::perform(arguments, languages),
        Command::Triage(arguments) => triage::perform(arguments, languages),
        Command::Tests(arguments) => tests::perform(arguments, languages),
        Command::Mcp => mcp::perform(languages),
        Command::Report(arguments) => report::perform(arguments),
        Command::Merge(arguments) => merge::perform(arguments),
        Command::Compare(arguments) => compare::perform(arguments),
        Command::Doctor(arguments) => doctor::perform(arguments, languages),
        Command::Init => init::perform(languages),
        Command::Clean => clean::perform(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "polymut", &mut script);
            print(script).map(|()| Exit::Complete)
        }
    }
}

fn warning(text: &str) -> String {
    format!("{} {}", console::style("warning:").for_stderr().yellow().bold(), crate::report::printable(text))
}

fn error(text: &str) -> String {
    format!("{} {}", console::style("error:").for_stderr().red().bold(), crate::report::printable(text))
}
