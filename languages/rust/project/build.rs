//! Runs a cargo build, and reads its JSON messages.

use std::time::Duration;

use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};

use super::cargo;
use crate::adapter::WorkerEnv;
use crate::system::{self, Command, Limits, ProcessOutput};

/// How many lines of cargo's own output explain a failed build.
const SHOWN_LINES: usize = 20;

/// What a build compiles.
#[derive(Clone, Copy)]
pub enum CargoGoal {
    /// The libraries and programs without their tests, by `cargo check`.
    Check,
    /// All test programs except the doctests, by `cargo test --no-run`.
    Tests,
}

impl CargoGoal {
    /// Returns the command for such a build.
    pub fn command(self, env: &WorkerEnv) -> Command {
        // The full form quotes the source, which is slow and unreadable for the long lines of instrumented code.
        let options = ["--message-format=json-diagnostic-short"];
        match self {
            Self::Check => cargo::check(env, &options),
            Self::Tests => cargo::build_tests(env, &options),
        }
    }
}

/// The result of one build.
pub struct CargoBuild {
    process: ProcessOutput,
    pub artifacts: Vec<Artifact>,
    /// The compiler's errors, without its warnings.
    pub errors: Vec<Diagnostic>,
}

impl CargoBuild {
    /// Builds the sandbox's present code, and keeps what the build wrote. A failed build is not an error.
    pub fn run(env: &mut WorkerEnv, goal: CargoGoal) -> Result<Self> {
        Self::run_command(env, goal.command(env))
    }

    /// Does the same with a command from [`CargoGoal::command`] that the caller has changed.
    pub fn run_command(env: &mut WorkerEnv, command: Command) -> Result<Self> {
        let process = system::run(command, Limits::SETUP)?;
        env.sandbox.keep_built_files()?;
        let (mut artifacts, mut errors) = (Vec::new(), Vec::new());
        for message in Message::parse_stream(process.output.as_bytes()) {
            match message? {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(it) if it.message.level == DiagnosticLevel::Error => errors.push(it.message),
                _ => {}
            }
        }
        Ok(Self { process, artifacts, errors })
    }

    /// Returns whether everything compiled.
    pub fn succeeded(&self) -> bool {
        self.process.succeeded()
    }

    /// Returns the time that cargo took.
    pub fn took(&self) -> Duration {
        self.process.elapsed
    }

    /// Returns the compiler's first error for the user, or else the end of cargo's own output.
    pub fn failure_message(&self) -> String {
        if let Some(rendered) = self.errors.first().and_then(|error| error.rendered.as_deref()) {
            return rendered.trim_end().to_owned();
        }
        let text: Vec<&str> = self.process.output.lines().filter(|line| !line.starts_with('{')).collect();
        text.rchunks(SHOWN_LINES).next().unwrap_or_default().join("\n")
    }
}
