//! Runs the project's own `mvn test`, to learn how it is compiled and tested.

use std::fs;

use anyhow::{Result, ensure};

use super::build_info::JavaBuildInfo;
use super::maven::Maven;
use super::maven_log;
use super::reports::XmlTestReports;
use crate::adapter::{Stage, WorkerEnv};
use crate::system::{self, Limits};

/// Builds and tests the reactor once from scratch. Returns what that has shown, and the names of the failed tests.
pub fn inspect_maven_build(maven: &Maven, env: &mut WorkerEnv) -> Result<(JavaBuildInfo, Vec<String>)> {
    // Maven shows javac's options only when it has something to compile.
    for target in maven.target_folders(env).iter().filter(|target| target.exists()) {
        fs::remove_dir_all(target)?;
    }
    let mut command = maven.command(env, Stage::Baseline);
    command.args(["-X", "-Dmaven.test.failure.ignore=true", "test"]);
    // This is the only way to add an option to the tests' JVM that leaves the pom's own `argLine` in force.
    command.arg("-Dmaven.surefire.debug=-XX:TieredStopAtLevel=1");
    let finished = system::run(command, Limits::SETUP)?;
    env.sandbox.keep_built_files()?;
    ensure!(finished.succeeded(), "`mvn test` fails");

    let XmlTestReports { ran, failed } = XmlTestReports::read(&maven.report_folders(env));
    let info = maven_log::read(&finished.output)?;
    let has_tests = !ran.is_empty() || info.counted_cases > 0;
    ensure!(!has_tests || !info.test_jvms.is_empty(), "its tests run inside Maven's own JVM");
    Ok((JavaBuildInfo { reported_cases: ran.len(), duration: finished.elapsed, ..info }, failed))
}
