//! Applies the `command` and `build` of `polymut.toml`.
//! Other code sees them only through [`ProjectTools`], or as part of the whole settings.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::project_tools::ProjectTools;
use super::test_runner::{Stage, SuiteResult, TestRunner};
use super::worker_env::WorkerEnv;
use crate::model::{FallbackReason, Project, ProjectError, ProjectSettings, RunnerName};
use crate::system::{Command, ExitReason, ProcessOutput};

/// The exit code with which a shell reports a program that it cannot find.
const NO_SUCH_PROGRAM: i32 = 127;

/// Returns whether these settings can test a folder in which no language has found a project.
pub fn has_own_test_command(settings: &ProjectSettings) -> bool {
    settings.command.is_some()
}

/// Returns which of the keys `command` and `build` are set now, and had no value or another one before.
pub fn new_custom_commands(old: &ProjectSettings, now: &ProjectSettings) -> Vec<&'static str> {
    let keys = [("command", &old.command, &now.command), ("build", &old.build, &now.build)];
    keys.into_iter().filter(|(_, old, now)| now.is_some() && now != old).map(|(key, ..)| key).collect()
}

impl ProjectTools {
    /// Replaces the suites with the user's `command`, and the build steps with the user's `build`, where those are set.
    pub fn configured(mut self, settings: &ProjectSettings) -> Self {
        if let Some(line) = settings.command.clone() {
            let replaced = std::mem::take(&mut self.suites);
            self.suites.push(Arc::new(CommandRunner { line, replaced }));
        }
        Self { build_line: settings.build.clone(), ..self }
    }
}

/// The user's test command: a suite with a single test, which passes if the command exits with 0.
struct CommandRunner {
    line: String,
    /// The suites that discovery found. They still know which files are test code.
    replaced: Vec<Arc<dyn TestRunner>>,
}

impl TestRunner for CommandRunner {
    fn name(&self) -> RunnerName {
        RunnerName("command")
    }

    fn check(&self, _root: &Path, _project: &Project) -> Result<String, ProjectError> {
        Ok(self.line.clone())
    }

    fn unknown_command(&self) -> Option<&str> {
        Some(&self.line)
    }

    fn test_files(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        // The command may exist because those suites do not work.
        Ok(self.replaced.iter().flat_map(|suite| suite.test_files(env).unwrap_or_default()).collect())
    }

    fn test_command(&self, env: &mut WorkerEnv, _stage: Stage) -> Result<Command> {
        Ok(env.shell(&self.line, &env.project.settings.args))
    }

    fn read_result(&self, _env: &WorkerEnv, _stage: Stage, output: &ProcessOutput) -> SuiteResult {
        if output.succeeded() { SuiteResult::Passed } else { SuiteResult::Failed(Vec::new()) }
    }

    fn missing_dependency(&self, _env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        (output.exit_reason == ExitReason::Exited(NO_SUCH_PROGRAM))
            .then(|| "Install the program that the project's `command` starts.".to_owned())
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        Some("polymut.toml gives it a command of its own".into())
    }
}
