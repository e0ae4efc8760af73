//! The commands that build and test a project, the user's own or the runner's, and what their endings mean.

use std::time::Duration;

use anyhow::Result;

use super::PlainEngine;
use crate::adapter::{Stage, SuiteResult};
use crate::sandbox::Interference;
use crate::system::{self, Command, ExitReason, Limits, ProcessOutput};

/// A build's time swings more than a suite's, since a mutant can make it rebuild more.
const BUILD_GRACE: Duration = Duration::from_secs(60);
const OUT_OF_SPACE: &str = "the disk is full";

impl PlainEngine {
    /// What became of the trial, if the build did not succeed.
    pub(super) fn build_trial(&mut self, stage: Stage) -> Result<Option<SuiteResult>> {
        let Some(build) = self.build_command(stage)? else { return Ok(None) };
        let time = self.timeouts.last(self.build_time) + BUILD_GRACE;
        let built = system::run(build, Limits { time, ..Limits::SETUP })?;
        self.env.sandbox.keep_built_files()?;
        let denied = self.doubt_from_interference().filter(|_| !built.succeeded());
        Ok(match built.ending {
            _ if denied.is_some() => denied,
            _ if built.ran_out_of_space() => Some(SuiteResult::Inconclusive(OUT_OF_SPACE.to_owned())),
            ExitReason::Exited(0) => None,
            ExitReason::Exited(_) => Some(SuiteResult::Unviable(first_error(&built))),
            ExitReason::TimedOut => Some(SuiteResult::Unviable("the build never ends".to_owned())),
            ExitReason::Signalled(signal) => {
                Some(SuiteResult::Inconclusive(format!("signal {signal} ended the build")))
            }
        })
    }

    /// If the sandbox interfered with the last command, its failure may be due to that and not to the mutant.
    pub(super) fn doubt_from_interference(&self) -> Option<SuiteResult> {
        let (Interference::Denied(path) | Interference::Redirected(path)) = self.env.sandbox.take_interference()?;
        let path = path.display();
        Some(SuiteResult::Inconclusive(format!(
            "it was kept from writing {path}, so the failure that followed proves nothing"
        )))
    }

    pub(super) fn build_command(&self, stage: Stage) -> Result<Option<Command>> {
        match &self.env.project.settings.build {
            Some(line) => Ok(Some(self.env.shell(line, &[]))),
            None => self.harness.build(&self.env, stage),
        }
    }

    pub(super) fn test_commands(&self, stage: Stage) -> Result<Vec<Command>> {
        let settings = &self.env.project.settings;
        match &settings.command {
            Some(line) => Ok(vec![self.env.shell(line, &settings.args)]),
            None => self.harness.test(&self.env, stage),
        }
    }

    pub(super) fn read(&self, stage: Stage, finished: &ProcessOutput) -> SuiteResult {
        match finished.ending {
            ExitReason::TimedOut => SuiteResult::Failed(Vec::new()),
            _ if finished.ran_out_of_space() => SuiteResult::Inconclusive(OUT_OF_SPACE.to_owned()),
            _ if self.env.project.settings.command.is_none() => self.harness.read(&self.env, stage, finished),
            ExitReason::Exited(0) => SuiteResult::Passed,
            _ => SuiteResult::Failed(Vec::new()),
        }
    }
}

fn first_error(build: &ProcessOutput) -> String {
    let line = build
        .output
        .lines()
        .find(|line| line.to_lowercase().contains("error") && line.chars().any(|letter| letter.is_ascii_digit()));
    line.map_or_else(|| build.last_lines(1), |line| line.trim().to_owned())
}
