//! The suite of one start of Gradle: the `test` tasks of a build and of those it includes, and the other test tasks of
//! `check`.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::traced_earlier::TracedEarlier;
use crate::adapter::{BaselineTracer, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast};
use crate::java::instrument::InstrumentedClasses;
use crate::java::project::{EXCLUDE_TESTS_OPTION, Gradle, GradleInvocation, GradleTestLog};
use crate::java::runners::junit::JUnitTracer;
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::system::{Command, ProcessOutput};

/// Runs the tests of one of a project's invocations.
pub struct GradleRunner {
    gradle: Arc<Gradle>,
    /// An index into the invocations.
    index: usize,
}

impl GradleRunner {
    /// Makes a runner for each of the project's invocations.
    pub fn for_all_invocations(gradle: &Arc<Gradle>) -> Vec<Arc<dyn TestRunner>> {
        (0..gradle.invocations.len()).map(|index| Arc::new(Self { gradle: gradle.clone(), index }) as _).collect()
    }

    fn invocation(&self) -> &GradleInvocation {
        &self.gradle.invocations[self.index]
    }
}

impl TestRunner for GradleRunner {
    fn name(&self) -> RunnerName {
        RunnerName("gradle")
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        self.gradle.check(root, project, self.invocation())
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

    fn build_commands(&self, env: &WorkerEnv, stage: Stage) -> Result<Vec<Command>> {
        Ok(vec![self.gradle.build_command(env, self.invocation(), stage)?])
    }

    fn test_command(&self, env: &mut WorkerEnv, stage: Stage) -> Result<Command> {
        self.gradle.test_command(env, self.invocation(), stage)
    }

    fn read_result(&self, env: &WorkerEnv, _stage: Stage, finished: &ProcessOutput) -> SuiteResult {
        let log = GradleTestLog::read(env);
        // A task does not finish either if Gradle itself crashes, but only a failed one gets this line.
        let has_failed_task = log.has_failed_task && finished.output.contains("Execution failed for task");
        if has_failed_task {
            SuiteResult::Failed(log.failed)
        } else if !finished.succeeded() {
            SuiteResult::Inconclusive("Gradle failed outside the tests".to_owned())
        } else if log.has_started_tests {
            SuiteResult::Passed
        } else {
            SuiteResult::NoTests
        }
    }

    fn missing_dependency(&self, _env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        output.output.contains("Failed to load JUnit Platform").then(|| {
            "Add `testRuntimeOnly(\"org.junit.platform:junit-platform-launcher\")` to the build's dependencies."
                .to_owned()
        })
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        Some(tests.iter().map(|test| format!("{EXCLUDE_TESTS_OPTION}{}", test.replacen('#', ".", 1))).collect())
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(&self, env: &mut WorkerEnv, code: &Arc<dyn InstrumentedCode>) -> Result<Box<dyn BaselineTracer>> {
        let code: Arc<InstrumentedClasses> = downcast(code)?;
        if self.index > 0 {
            return Ok(Box::new(TracedEarlier { mutant_count: code.mutants.len() }));
        }
        Ok(Box::new(JUnitTracer::new(env, code)?))
    }
}
