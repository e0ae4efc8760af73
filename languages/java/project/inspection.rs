//! Runs the project's own `mvn test`, to learn how it is compiled and tested.

use std::fs;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;

use super::build_info::JavaBuildInfo;
use super::maven::Maven;
use super::reports::XmlTestReports;
use super::{maven_extension, maven_records};
use crate::adapter::{Stage, WorkerEnv};
use crate::model::pattern;
use crate::system::{self, Limits};

/// The line that Surefire prints after each test class. It writes this count to no file.
static CLASS_SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+), Time elapsed"));

/// Builds and tests the reactor once from scratch. Returns what that has shown, and the names of the failed tests.
pub fn inspect_maven_build(maven: &Maven, env: &mut WorkerEnv) -> Result<(JavaBuildInfo, Vec<String>)> {
    let records = env.sandbox.scratch().join("maven-records");
    // Maven runs javac only for a module whose classes are out of date.
    for folder in maven.target_folders(env).iter().chain([&records]).filter(|folder| folder.exists()) {
        fs::remove_dir_all(folder)?;
    }
    let mut command = maven.command(env, Stage::Baseline);
    command.args(maven_extension::arguments(env, &records)?).args(["-Dmaven.test.failure.ignore=true", "test"]);
    let finished = system::run(command, Limits::SETUP)?;
    env.sandbox.keep_built_files()?;
    ensure!(finished.succeeded(), "`mvn test` fails");

    let XmlTestReports { ran, failed } = XmlTestReports::read(&maven.report_folders(env));
    let unskipped = |found: regex::Captures| Some(found[1].parse::<usize>().ok()? - found[2].parse::<usize>().ok()?);
    let info = JavaBuildInfo {
        counted_cases: CLASS_SUMMARY.captures_iter(&finished.output).filter_map(unskipped).sum(),
        reported_cases: ran.len(),
        duration: finished.elapsed,
        ..maven_records::read(&records)?
    };
    let has_tests = info.counted_cases + info.reported_cases > 0;
    ensure!(!has_tests || !info.test_jvms.is_empty(), "its tests run inside Maven's own JVM");
    Ok((info, failed))
}
