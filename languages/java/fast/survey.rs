//! Runs the project's own `mvn test` once, to learn from its log how it is built and tested.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::log::Log;
use crate::adapter::{Stage, WorkerEnv};
use crate::java::maven::Maven;
use crate::java::reports::Reports;
use crate::system::{self, Limits};

/// How often a test may fail before the plain engine is asked to explain it.
const TRIES: usize = 3;

pub struct Survey {
    pub log: Log,
    /// The names of the tests that failed in some runs.
    pub flaky: BTreeSet<String>,
    /// How many cases ran by Surefire's reports. Like the log's count, it is off for some kinds of test.
    pub reported_cases: usize,
    pub time: Duration,
}

pub fn take(maven: &Maven, env: &mut WorkerEnv) -> Result<Survey> {
    let mut failures: Vec<Vec<String>> = Vec::new();
    loop {
        // Maven shows javac's options only when it compiles.
        for output in maven.outputs(env).iter().filter(|output| output.exists()) {
            fs::remove_dir_all(output)?;
        }
        let mut command = maven.command(env, Stage::Baseline);
        command.args(["-X", "-Dmaven.test.failure.ignore=true", "test"]);
        // The one way to add an option to the tests' JVM that leaves the pom's own `argLine` alone.
        command.arg("-Dmaven.surefire.debug=-XX:TieredStopAtLevel=1");
        let finished = system::run(command, Limits::SETUP)?;
        env.sandbox.keep_built_files()?;
        ensure!(finished.succeeded(), "`mvn test` fails");
        let Reports { ran, failed } = Reports::read(&maven.report_folders(env));
        failures.push(failed);
        if failures[0].iter().all(|test| failures.iter().any(|run| !run.contains(test))) {
            let (log, flaky) = (Log::read(&finished.output)?, failures.into_iter().flatten().collect());
            ensure!(
                !log.forks.is_empty() || ran.is_empty() && log.tests_run == 0,
                "its tests run inside Maven's own JVM"
            );
            return Ok(Survey { log, flaky, reported_cases: ran.len(), time: finished.elapsed });
        }
        if failures.len() == TRIES {
            bail!("its tests fail");
        }
    }
}
