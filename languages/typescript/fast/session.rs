//! The vitest processes of one sandbox, started when needed and replaced when spoiled.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};

use super::driver::Driver;
use super::protocol::{Report, Request, Spoiled, TestFile};
use crate::adapter::WorkerEnv;
use crate::system::ChannelError;
use crate::typescript::project::Suite;

const MOST_DRIVERS: usize = 4;

pub(super) struct Session {
    suites: Vec<Suite>,
    /// Each with its suite. The one that was used last comes last.
    drivers: Vec<(usize, Driver)>,
    elsewhere: Option<PathBuf>,
}

impl Session {
    pub fn new(env: &WorkerEnv, suites: &[Suite]) -> Self {
        // A driver that was killed has left its files there.
        let _ = fs::remove_dir_all(env.sandbox.scratch().join("vitest"));
        Self { suites: suites.to_vec(), drivers: Vec::new(), elsewhere: None }
    }

    /// One that notes which mutants run outside its workers.
    pub fn traced(env: &WorkerEnv, suites: &[Suite]) -> Result<Self> {
        let log = env.sandbox.scratch().join("elsewhere.txt");
        fs::write(&log, "")?;
        let mut session = Self::new(env, suites);
        session.elsewhere = Some(log);
        Ok(session)
    }

    pub fn reached_elsewhere(&self) -> Vec<usize> {
        let log = self.elsewhere.as_ref().and_then(|log| fs::read_to_string(log).ok()).unwrap_or_default();
        log.lines().filter_map(|line| line.parse().ok()).collect()
    }

    /// The test files, and the paths of all test code.
    pub fn list(&mut self, env: &WorkerEnv) -> Result<(Vec<TestFile>, HashSet<String>)> {
        let (mut files, mut test_code) = (Vec::new(), HashSet::new());
        for suite in 0..self.suites.len() {
            let listing = &self.driver(env, suite)?.listing;
            if let Some(reason) = &listing.refusal {
                bail!("{reason}");
            }
            test_code.extend(listing.test_code(env));
            files.extend(listing.files.iter().cloned().map(|file| TestFile {
                path: env.relative(file.path.as_ref()).unwrap_or(file.path),
                suite,
                ..file
            }));
        }
        files.sort_by(|one, other| (one.suite, &one.kind, &one.path).cmp(&(other.suite, &other.kind, &other.path)));
        Ok((files, test_code))
    }

    /// Readies a worker and a clean sandbox for this file, and says whether the worker is a new one.
    pub fn seat(&mut self, env: &mut WorkerEnv, file: &TestFile, must_be_new: bool) -> Result<bool> {
        env.sandbox.reset()?;
        let driver = self.driver(env, file.suite)?;
        let sets_up = driver.listing.has_global_setup && !driver.has_set_up;
        let is_new = driver.seat(env, file, must_be_new).inspect_err(|_| self.stop_last())?;
        if sets_up {
            env.sandbox.keep_files_in_use()?;
        }
        if !fs::read_dir(env.sandbox.temporary()).is_ok_and(|mut entries| entries.next().is_none()) {
            env.sandbox.clear_temp_dir()?;
        }
        Ok(is_new)
    }

    /// Runs a file in the worker that was seated last.
    pub fn run(
        &mut self,
        env: &WorkerEnv,
        file: &TestFile,
        request: Request,
        limit: Duration,
    ) -> Result<Report, ChannelError> {
        let (_, driver) = self.drivers.last_mut().ok_or(ChannelError::Closed)?;
        let report = driver.run(&env.path(&file.path), request, limit);
        match report.as_ref().map_or(Spoiled::Driver, |report| report.spoiled) {
            Spoiled::Nothing => {}
            Spoiled::Worker => self.retire_worker(),
            Spoiled::Driver => self.stop_last(),
        }
        report
    }

    /// Gives up the worker that was seated last.
    pub fn retire_worker(&mut self) {
        if self.drivers.last_mut().is_some_and(|(_, driver)| driver.retire_last().is_err()) {
            self.stop_last();
        }
    }

    pub fn stop(&mut self) {
        self.drivers.drain(..).for_each(|(_, driver)| driver.close());
    }

    fn stop_last(&mut self) {
        self.drivers.pop().into_iter().for_each(|(_, driver)| driver.close());
    }

    fn driver(&mut self, env: &WorkerEnv, suite: usize) -> Result<&mut Driver> {
        match self.drivers.iter().position(|(own, _)| *own == suite) {
            Some(place) => self.drivers[place..].rotate_left(1),
            None => {
                if self.drivers.len() == MOST_DRIVERS {
                    self.drivers.remove(0).1.close();
                }
                self.drivers.push((suite, Driver::start(env, &self.suites[suite], self.elsewhere.as_deref())?));
            }
        }
        Ok(&mut self.drivers.last_mut().expect("one was just put there").1)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.stop();
    }
}
