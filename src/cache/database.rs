//! The results database. It stores each verdict as it arrives, under its project's cache key.
//!
//! In the SQL, a row of `bases` is a cache key, `basis` refers to one, `grounds` holds its known inputs and `records`
//! its observed ones. These names are part of the stored format.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rusqlite::{Connection, OptionalExtension, Transaction};

use super::file_index::CacheInputs;
use super::record::InputRecord;
use super::{ownership, schema};
use crate::discovery::Warn;
use crate::model::{BaselineRecord, Coverage, FileReach, MutantResult, Verdict};
use crate::system::random_digest;

/// The database's file name in the `--out` folder.
pub const DATABASE_FILE: &str = "results.db";
/// How many keys are kept for each project. The key with the widest trace is kept too, so that runs on pull requests do
/// not evict it.
const KEPT_KEYS: u32 = 6;
/// How many traces are kept for each key.
const KEPT_TRACES: u32 = 4;

/// Identifies one project with one state of its inputs in the database.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheKey(i64);

/// Which test files reached each mutant in an earlier run, and the known inputs of that run.
pub struct StoredTrace {
    pub key: CacheKey,
    pub inputs: CacheInputs,
    pub file_reach: FileReach,
}

/// The open database. If it fails during a run, it warns once and then does nothing, since the run can do without it.
pub struct ResultsDatabase {
    path: PathBuf,
    connection: Option<Connection>,
    unwritten: Vec<(CacheKey, String, Verdict)>,
    warn: Warn,
}

impl ResultsDatabase {
    /// Fails if opening the database in `folder` would change a file that is not polymut's. In polymut's own folder, a
    /// file that cannot be identified counts as a damaged database.
    ///
    /// Never call it while the database is open: closing a second handle to the file releases this process's lock.
    pub fn check(folder: &Path, is_own_folder: bool) -> Result<()> {
        let Some(file) = ownership::foreign_file(&folder.join(DATABASE_FILE), is_own_folder)? else { return Ok(()) };
        bail!(
            "{} exists and does not hold polymut's results, so it is left as it is. \
             Move it, or give another folder with --out",
            file.display()
        )
    }

    /// Opens or creates the database in a folder that has passed [`Self::check`].
    pub fn open(folder: &Path, warn: Warn) -> Result<Self> {
        let path = folder.join(DATABASE_FILE);
        Ok(Self { connection: Some(schema::open(&path, warn)?), unwritten: Vec::new(), path, warn })
    }

    /// Returns a project's keys with their known inputs, the most recently used first.
    pub(super) fn keys(&mut self, project: &str) -> Vec<(CacheKey, CacheInputs)> {
        self.transact(|database| {
            let mut query = database.prepare(
                "SELECT id, grounds FROM bases JOIN grounds ON id = basis WHERE project = ? ORDER BY used DESC",
            )?;
            let rows = query.query_map([project], |row| <(i64, String)>::try_from(row))?;
            rows.map(|row| row.map_err(Into::into).and_then(|(id, it)| Ok((CacheKey(id), serde_json::from_str(&it)?))))
                .collect()
        })
    }

    /// Makes a key the project's most recently used.
    pub(super) fn touch(&mut self, key: CacheKey) {
        let update = "UPDATE bases SET used = (SELECT max(used) + 1 FROM bases) WHERE id = ?";
        self.transact(|database| Ok(database.execute(update, [key.0])?));
    }

    /// Replaces a key's known inputs by ones that differ only in files which nothing has read.
    pub(super) fn update_known_inputs(&mut self, key: CacheKey, known: &CacheInputs) {
        let replace = "REPLACE INTO grounds VALUES (?, ?)";
        self.transact(|database| Ok(database.execute(replace, (key.0, serde_json::to_string(known)?))?));
    }

    /// Adds a key with these known inputs and no record yet, and deletes the project's oldest keys.
    pub(super) fn add_key(&mut self, project: &str, known: &CacheInputs) -> CacheKey {
        self.transact(|database| {
            // No baseline has passed under such a key.
            database.execute(
                "DELETE FROM bases WHERE project = ? AND id NOT IN
                 (SELECT basis FROM records UNION SELECT basis FROM traces UNION SELECT basis FROM verdicts)",
                [project],
            )?;
            // Keys with the same known inputs differ in their records, so `digest` only keeps them apart.
            let key = database.query_row(
                "INSERT INTO bases (project, digest, used) VALUES (?, ?, (SELECT coalesce(max(used), 0) + 1 FROM bases))
                 RETURNING id",
                (project, random_digest()),
                |row| row.get(0),
            )?;
            database.execute("INSERT INTO grounds VALUES (?, ?)", (key, serde_json::to_string(known)?))?;
            database.execute(
                "DELETE FROM bases WHERE project = ?1
                 AND id NOT IN (SELECT id FROM bases WHERE project = ?1 ORDER BY used DESC LIMIT ?2)
                 AND id NOT IN (SELECT id FROM bases JOIN traces ON id = basis WHERE project = ?1
                     ORDER BY mutants DESC, used DESC LIMIT 1)",
                (project, KEPT_KEYS),
            )?;
            Ok(CacheKey(key))
        })
    }

    /// Returns what the baselines under a key have read, if one has passed.
    pub(super) fn input_record(&mut self, key: CacheKey) -> Option<InputRecord> {
        self.transact(|database| {
            let query = "SELECT record FROM records WHERE basis = ?";
            let text: Option<String> = database.query_row(query, [key.0], |row| row.get(0)).optional()?;
            Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
        })
    }

    /// Stores what the baselines under a key have read, in place of any earlier record.
    pub(super) fn record_inputs(&mut self, key: CacheKey, record: &InputRecord) {
        let replace = "REPLACE INTO records VALUES (?, ?)";
        self.transact(|database| Ok(database.execute(replace, (key.0, serde_json::to_string(record)?))?));
    }

    /// Closes the database, so that nothing more is stored or read.
    pub fn close(&mut self) {
        self.connection = None;
    }

    /// Queues a verdict. It is written by [`Self::flush`], or before anything else is read or written.
    pub fn record(&mut self, key: CacheKey, mutant: &MutantResult) {
        self.unwritten.push((key, mutant.id.clone(), mutant.verdict.clone()));
    }

    /// Writes the queued verdicts in one transaction.
    pub fn flush(&mut self) {
        if !self.unwritten.is_empty() {
            self.transact(|_| Ok(()));
        }
    }

    /// Returns the stored verdicts by mutant id.
    pub fn verdicts(&mut self, key: CacheKey) -> HashMap<String, Verdict> {
        self.transact(|database| {
            let mut query = database.prepare("SELECT mutant, verdict FROM verdicts WHERE basis = ?")?;
            let read = |row: &rusqlite::Row| Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?).ok()));
            let rows = query.query_map([key.0], read)?.collect::<rusqlite::Result<Vec<_>>>()?;
            Ok(rows.into_iter().filter_map(|(id, verdict)| Some((id, verdict?))).collect())
        })
    }

    /// Returns the stored verdicts on the mutants with these ids.
    pub(super) fn verdicts_on<'a>(
        &mut self,
        key: CacheKey,
        ids: impl Iterator<Item = &'a str>,
    ) -> Vec<(String, Verdict)> {
        self.transact(|database| {
            let (mut query, mut verdicts) =
                (database.prepare("SELECT verdict FROM verdicts WHERE basis = ? AND mutant = ?")?, Vec::new());
            for id in ids {
                let text: Option<String> = query.query_row((key.0, id), |row| row.get(0)).optional()?;
                verdicts.extend(text.and_then(|text| Some((id.to_owned(), serde_json::from_str(&text).ok()?))));
            }
            Ok(verdicts)
        })
    }

    /// Stores the record of a baseline, and deletes the key's others to which no verdict refers.
    pub fn record_baseline(&mut self, key: CacheKey, record: &BaselineRecord) {
        self.transact(|database| {
            database.execute(
                "DELETE FROM baselines WHERE basis = ?1 AND name NOT IN
                 (SELECT coalesce(verdict ->> '$.footprint.baseline', '') FROM verdicts WHERE basis = ?1)",
                [key.0],
            )?;
            let row = (key.0, &record.id, serde_json::to_string(record)?);
            Ok(database.execute("INSERT INTO baselines VALUES (?, ?, ?)", row)?)
        });
    }

    /// Returns the record of the baseline with this id, or with `None` that of the key's latest baseline.
    pub(super) fn baseline_record(&mut self, key: CacheKey, id: Option<&String>) -> Option<BaselineRecord> {
        self.transact(|database| {
            let query = "SELECT record FROM baselines WHERE basis = ? AND name = coalesce(?, name) ORDER BY rowid DESC";
            let text: Option<String> = database.query_row(query, (key.0, id), |row| row.get(0)).optional()?;
            Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
        })
    }

    /// Deletes the verdict of the mutant with this id.
    pub fn forget(&mut self, key: CacheKey, mutant: &str) {
        self.transact(|database| {
            database.prepare_cached("DELETE FROM verdicts WHERE basis = ? AND mutant = ?")?.execute((key.0, mutant))?;
            Ok(())
        });
    }

    /// Stores flaky tests, and deletes the kills that they made, even of mutants outside this run.
    pub fn record_flaky_tests(&mut self, key: CacheKey, tests: &[String]) {
        self.transact(|database| {
            let forget = "DELETE FROM verdicts WHERE basis = ?1 AND verdict ->> '$.killed_by.name' = ?2";
            for test in tests {
                if database.execute("INSERT OR IGNORE INTO flaky_tests VALUES (?, ?)", (key.0, test))? > 0 {
                    database.execute(forget, (key.0, test))?;
                }
            }
            Ok(())
        });
    }

    /// Returns the names of the tests that earlier runs found flaky.
    pub fn flaky_tests(&mut self, key: CacheKey) -> Vec<String> {
        self.transact(|database| {
            let mut query = database.prepare_cached("SELECT test FROM flaky_tests WHERE basis = ?")?;
            Ok(query.query_map([key.0], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// Stores line coverage, in place of any earlier figures for the same files.
    pub fn record_coverage(&mut self, key: CacheKey, coverage: &Coverage) {
        self.transact(|database| {
            let mut replace = database.prepare("REPLACE INTO coverage VALUES (?, ?, ?)")?;
            for (file, lines) in coverage {
                replace.execute((key.0, file, serde_json::to_string(lines)?))?;
            }
            Ok(())
        });
    }

    /// Returns the stored line coverage.
    pub fn coverage(&mut self, key: CacheKey) -> Coverage {
        self.transact(|database| {
            let mut query = database.prepare("SELECT file, lines FROM coverage WHERE basis = ?")?;
            let rows = query.query_map([key.0], |row| <(String, String)>::try_from(row))?;
            rows.map(|row| row.map_err(Into::into).and_then(|(file, lines)| Ok((file, serde_json::from_str(&lines)?))))
                .collect()
        })
    }

    /// Stores which test files reach each mutant. Only the widest traces are kept.
    pub fn record_trace(&mut self, key: CacheKey, file_reach: &FileReach) {
        self.transact(|database| {
            let row = (key.0, file_reach.mutants.len() as i64, serde_json::to_string(file_reach)?);
            database.execute("INSERT INTO traces VALUES (?, ?, ?)", row)?;
            database.execute(
                "DELETE FROM traces WHERE basis = ?1 AND rowid NOT IN
                 (SELECT rowid FROM traces WHERE basis = ?1 ORDER BY mutants DESC, rowid DESC LIMIT ?2)",
                (key.0, KEPT_TRACES),
            )?;
            Ok(())
        });
    }

    /// Returns a project's traces under all of its keys, the latest first.
    pub fn traces(&mut self, project: &str) -> Vec<StoredTrace> {
        self.transact(|database| {
            let mut query = database.prepare(
                "SELECT basis, grounds, reaches FROM traces JOIN grounds USING (basis) JOIN bases ON id = basis
                 WHERE project = ? ORDER BY traces.rowid DESC",
            )?;
            let rows = query.query_map([project], |row| <(i64, String, String)>::try_from(row))?;
            let read = |row: rusqlite::Result<(i64, String, String)>| {
                let (key, inputs, file_reach) = row?;
                let (inputs, file_reach) = (serde_json::from_str(&inputs)?, serde_json::from_str(&file_reach)?);
                Ok(StoredTrace { key: CacheKey(key), inputs, file_reach })
            };
            rows.map(read).collect()
        })
    }

    /// Writes the queued verdicts and does `work` in one transaction. After a failure it returns the default value.
    fn transact<T: Default>(&mut self, work: impl FnOnce(&Transaction) -> Result<T>) -> T {
        let unwritten = std::mem::take(&mut self.unwritten);
        let Some(connection) = &mut self.connection else { return T::default() };
        let attempt = || -> Result<T> {
            let transaction = connection.transaction()?;
            for (key, mutant, verdict) in unwritten {
                let row = (key.0, mutant, serde_json::to_string(&verdict)?);
                transaction.prepare_cached("REPLACE INTO verdicts VALUES (?, ?, ?)")?.execute(row)?;
            }
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        attempt().unwrap_or_else(|error| {
            (self.warn)(&format!(
                "cannot use {}: {error}. The run goes on, but the next one cannot reuse what it finds from here on.",
                self.path.display()
            ));
            self.connection = None;
            T::default()
        })
    }
}
