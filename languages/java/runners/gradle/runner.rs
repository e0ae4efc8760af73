//! The suite of a Gradle build: the tests of its `test` tasks. Only the plain engine runs it.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::adapter::{Stage, SuiteResult, TestRunner, WorkerEnv};
use crate::java::project::{Gradle, XmlTestReports};
use crate::model::{FallbackReason, Project, ProjectError, RunnerName};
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

    fn test_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        XmlTestReports::clear(&self.gradle.report_folders(env))?;
        let mut command = self.gradle.command(env, stage);
        command.arg("test").args((stage != Stage::Baseline).then_some("--fail-fast")).args(&env.project.settings.args);
        Ok(command)
    }

    fn read_result(&self, env: &WorkerEnv, _stage: Stage, finished: &ProcessOutput) -> SuiteResult {
        let reports = XmlTestReports::read(&self.gradle.report_folders(env));
        let tasks = || finished.output.lines().filter_map(|line| line.trim_end().strip_prefix("> Task "));
        if !reports.failed.is_empty() || tasks().any(|task| task.ends_with(":test FAILED")) {
            SuiteResult::Failed(reports.failed)
        } else if !finished.succeeded() {
            SuiteResult::Inconclusive("Gradle failed outside the tests".to_owned())
        } else if reports.ran.is_empty() && !tasks().any(|task| task.ends_with(":test")) {
            SuiteResult::NoTests
        } else {
            SuiteResult::Passed
        }
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        Some("Gradle has no fast engine".into())
    }
}
