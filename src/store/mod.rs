//! The results database. It takes each verdict as it comes, so that a run that is stopped can go on.

mod schema;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Transaction};

use crate::model::{Judged, ProjectResult, Verdict};

const FILE_NAME: &str = "results.db";

/// A store that fails in the middle of a run says so once and then does nothing, since the run needs none.
pub struct Store {
    path: PathBuf,
    connection: Option<Connection>,
    warn: fn(&str),
}

impl Store {
    pub fn open(folder: &Path, warn: fn(&str)) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        Ok(Self { connection: Some(schema::open(&path, warn)?), path, warn })
    }

    /// Says what this run's verdicts rest on. If stored ones rest on something else they are
    /// dropped, and the name of one thing that differs is returned.
    pub fn rest_on(&mut self, basis: &BTreeMap<String, String>) -> Option<String> {
        self.transact(|database| {
            let mut query = database.prepare("SELECT name, digest FROM basis")?;
            let stored: BTreeMap<String, String> =
                query.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?;
            let Some(change) = basis.keys().chain(stored.keys()).find(|name| basis.get(*name) != stored.get(*name))
            else {
                return Ok(None);
            };
            let dropped = database.execute("DELETE FROM verdicts", [])?;
            database.execute_batch("DELETE FROM flaky_tests; DELETE FROM basis")?;
            let mut insert = database.prepare("INSERT INTO basis VALUES (?, ?)")?;
            basis.iter().try_for_each(|entry| insert.execute(entry).map(drop))?;
            Ok((dropped > 0).then(|| change.clone()))
        })
    }

    pub fn record(&mut self, mutant: &Judged) {
        self.transact(|database| {
            let row = (&mutant.id, serde_json::to_string(&mutant.verdict)?);
            database.prepare_cached("REPLACE INTO verdicts VALUES (?, ?)")?.execute(row)?;
            Ok(())
        });
    }

    pub fn recall(&mut self, mutant: &str) -> Option<Verdict> {
        self.transact(|database| {
            let mut query = database.prepare_cached("SELECT verdict FROM verdicts WHERE mutant = ?")?;
            let stored: Option<String> = query.query_row([mutant], |row| row.get(0)).optional()?;
            Ok(stored.and_then(|verdict| serde_json::from_str(&verdict).ok()))
        })
    }

    /// With the last verdict, what was known of the tests goes too.
    pub fn forget<'a>(&mut self, mutants: impl IntoIterator<Item = &'a str>) {
        self.transact(|database| {
            let mut delete = database.prepare_cached("DELETE FROM verdicts WHERE mutant = ?")?;
            mutants.into_iter().try_for_each(|mutant| delete.execute([mutant]).map(drop))?;
            Ok(database.execute_batch("DELETE FROM flaky_tests WHERE NOT EXISTS (SELECT 1 FROM verdicts)")?)
        });
    }

    pub fn forget_all(&mut self) {
        self.transact(|database| Ok(database.execute_batch("DELETE FROM verdicts; DELETE FROM flaky_tests")?));
    }

    pub fn record_flaky_tests(&mut self, project: &ProjectResult) {
        self.transact(|database| {
            for test in &project.flaky_tests {
                database
                    .execute("REPLACE INTO flaky_tests VALUES (?, ?, ?)", [&project.path, &project.language, test])?;
            }
            Ok(())
        });
    }

    pub fn flaky_tests(&mut self, project: &ProjectResult) -> Vec<String> {
        self.transact(|database| {
            let mut query =
                database.prepare_cached("SELECT test FROM flaky_tests WHERE project = ? AND language = ?")?;
            let tests = query.query_map([&project.path, &project.language], |row| row.get(0))?;
            Ok(tests.collect::<rusqlite::Result<_>>()?)
        })
    }

    fn transact<T: Default>(&mut self, work: impl FnOnce(&Transaction) -> Result<T>) -> T {
        let Some(connection) = &mut self.connection else { return T::default() };
        let attempt = || -> Result<T> {
            let transaction = connection.transaction()?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        attempt().unwrap_or_else(|error| {
            (self.warn)(&format!(
                "cannot use {}: {error}. The run goes on, but if it is stopped, what it finds from here on is judged again.",
                self.path.display()
            ));
            self.connection = None;
            T::default()
        })
    }
}
