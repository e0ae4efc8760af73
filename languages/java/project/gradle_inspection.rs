//! Runs the project's own Gradle build with `record.gradle`, to learn how it is compiled and tested.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::build_info::JavaBuildInfo;
use super::gradle::{self, Gradle, GradleTestLog};
use super::gradle_records::GradleRecords;
use super::java_build::JavaBuild;
use super::leftovers::{remove_archives, remove_what_tests_made};
use super::maven_extension;
use super::source_sets::SourceSets;
use crate::adapter::{Stage, WorkerEnv};
use crate::system::{self, Command, Limits};

/// The recorder reads the build's model while tasks run, which the configuration cache forbids.
const NO_CONFIGURATION_CACHE: &str = "--no-configuration-cache";

impl Gradle {
    /// Asks Gradle what it does with each file, once for each sandbox. It compiles nothing.
    pub fn source_sets(&self, env: &mut WorkerEnv) -> Result<SourceSets> {
        SourceSets::remembered(env, |env| {
            let records = self.record(env, |env, command| {
                command.args(gradle::property_arguments(env));
                Ok(())
            })?;
            Ok(records.source_sets)
        })
    }

    /// Runs each invocation with the recorder, and with the arguments that `complete` adds.
    fn record(
        &self,
        env: &WorkerEnv,
        complete: impl Fn(&WorkerEnv, &mut Command) -> Result<()>,
    ) -> Result<GradleRecords> {
        let folder = records_folder(env);
        system::remove_all(&folder)?;
        fs::create_dir(&folder)?;
        fs::write(folder.join("began"), "")?;
        let count = if self.other_build(&env.root, &env.project).is_some() { 1 } else { self.invocations.len() };
        for invocation in &self.invocations[..count] {
            let mut command = self.command(env, invocation, Stage::Baseline, "record.gradle")?;
            command.args([NO_CONFIGURATION_CACHE, ":polymutSourceSets"]);
            complete(env, &mut command)?;
            let finished = system::run(command, Limits::SETUP)?;
            ensure!(finished.succeeded(), "Gradle fails when it is asked how it builds\n{}", finished.last_lines(20));
        }
        GradleRecords::read(&folder)
    }
}

impl JavaBuild for Gradle {
    fn inspect(&self, env: &mut WorkerEnv) -> Result<(JavaBuildInfo, Vec<String>)> {
        let began = Instant::now();
        gradle::forget_tests(env)?;
        let records = self.record(env, |env, command| {
            maven_extension::record_loaded_classes(env, command, &records_folder(env))?;
            gradle::use_quick_start(env, command);
            command.args(gradle::test_arguments(env).filter(|argument| *argument != "--configuration-cache"));
            Ok(())
        })?;
        let duration = began.elapsed();
        remove_what_tests_made(env, &records.test_runs())?;
        let info = JavaBuildInfo { duration, ..records.into_build_info(env.sandbox.tree())? };
        remove_archives(&info)?;
        env.sandbox.keep_built_files()?;
        let failed = GradleTestLog::read(env).failed;
        tracing::debug!(?failed, cases = info.counted_cases, "Gradle has run the tests");
        Ok((info, failed))
    }

    fn undeclared(&self) -> &BTreeSet<String> {
        &self.undeclared
    }
}

fn records_folder(env: &WorkerEnv) -> PathBuf {
    gradle::own_file(env, "records")
}
