//! The suite of a Gradle build: its `test` tasks, and the other test tasks of `check`. Only the plain engine runs it.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::adapter::{Stage, SuiteResult, TestRunner, WorkerEnv};
use crate::java::project::{Gradle, XmlTestReports};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::system::{Command, ProcessOutput};

/// Runs the tests of one build and all its subprojects.
/// It has no arguments that leave tests out, since `--tests` can only name those to run.
pub struct GradleRunner {
    gradle: Arc<Gradle>,
}

impl GradleRunner {
    /// Makes the runner for this build.
    pub fn new(gradle: Arc<Gradle>) -> Self {
        Self { gradle }
    }
}

impl TestRunner for GradleRunner {
    fn name(&self) -> RunnerName {
        RunnerName("gradle")
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        self.gradle.check(root, project)
    }

    fn test_files(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        if self.gradle.undeclared.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.gradle.source_sets(env)?.test_files(env))
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        Ok(self.gradle.source_sets(env)?.omissions(env, mutants, &self.gradle.undeclared))
    }

    fn test_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        self.gradle.forget_started_tests(env)?;
        let (mut command, args) = (self.gradle.command(env, stage), &env.project.settings.args);
        command.arg("test").args((stage != Stage::Baseline).then_some("--fail-fast")).args(args);
        let names_tests = args.iter().any(|argument| argument.starts_with("--tests"));
        command.args((!names_tests).then_some(":polymutChecks"));
        Ok(command)
    }

    /// A test task removes its old reports itself.
    fn read_result(&self, env: &WorkerEnv, _stage: Stage, finished: &ProcessOutput) -> SuiteResult {
        let started = self.gradle.started_tests(env);
        let reports = XmlTestReports::read(&Vec::from_iter(started.iter().map(|task| task.reports.clone())));
        let has_failed = |path: &str| {
            let ending = format!("{path} FAILED");
            finished.output.lines().any(|line| line.starts_with("> Task ") && line.trim_end().ends_with(&ending))
        };
        if !reports.failed.is_empty() || started.iter().any(|task| has_failed(&task.path)) {
            SuiteResult::Failed(reports.failed)
        } else if !finished.succeeded() {
            SuiteResult::Inconclusive("Gradle failed outside the tests".to_owned())
        } else if started.is_empty() {
            SuiteResult::NoTests
        } else {
            SuiteResult::Passed
        }
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        Some("Gradle has no fast engine".into())
    }
}
