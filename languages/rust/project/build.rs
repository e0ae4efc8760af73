//! Runs a cargo build, and reads its JSON messages.

use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};

use super::job::CargoJob;
use crate::adapter::WorkerEnv;
use crate::system::{self, Command, Limits, ProcessOutput};

/// How many lines of cargo's own output explain a failed build.
const SHOWN_LINES: usize = 20;

/// The options for a build whose messages are read.
/// The full form quotes the source, which is slow and unreadable for the long lines of instrumented code.
pub const JSON_MESSAGES: &[&str] = &["--message-format=json-diagnostic-short"];

/// What a build compiles.
#[derive(Clone, Copy)]
pub enum CargoGoal {
    /// The libraries and programs without their tests, by `cargo check`.
    Check,
    /// All test programs except the doctests, or else the job's extension.
    Tests,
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
    /// An extension whose tests cannot be linked is taken out of the job, which may then have nothing left to build.
    pub fn run(env: &mut WorkerEnv, job: &CargoJob, goal: CargoGoal) -> Result<Self> {
        let command = match goal {
            CargoGoal::Check => job.check(env, JSON_MESSAGES),
            CargoGoal::Tests => job.build(env, JSON_MESSAGES, &job.target_folder(env)),
        };
        let build = Self::run_command(env, command)?;
        let is_link_error = build.errors.iter().any(|error| error.message.starts_with("linking with"));
        let has_failed = |name: &str| build.process.output.contains(&format!("could not compile `{name}`"));
        let mut unlinked = job.extension_members().iter().filter(|member| is_link_error && has_failed(&member.name));
        match unlinked.any(|member| !member.cannot_link.swap(true, Ordering::Relaxed)) {
            true if job.is_active() => Self::run(env, job, goal),
            _ => Ok(build),
        }
    }

    /// Does the same with a command that has the options [`JSON_MESSAGES`].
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

    /// Returns the reason for leaving out the suite whose build this is, which has failed on the original code.
    pub fn reason_to_leave_out(&self) -> String {
        let message = self.failure_message();
        let error = message.lines().find(|line| line.contains("error")).or(message.lines().last());
        format!("their build fails with no mutant: {}", error.unwrap_or_default().trim())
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
