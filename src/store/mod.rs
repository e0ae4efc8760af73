//! The results database. It takes each verdict as it comes, and keeps it under the basis that it rests on.

mod ownership;
mod schema;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rusqlite::{Connection, OptionalExtension, Transaction};

use crate::model::{Coverage, FileReach, MutantResult, Verdict};

pub const FILE_NAME: &str = "results.db";
/// For each project, beside the one with the widest trace, which pull requests must not push out.
const KEPT_BASES: u32 = 6;
const KEPT_TRACES: u32 = 4;

/// All that a project's verdicts rest on: a digest for each thing, by a name that the user knows it by.
pub type CacheInputs = BTreeMap<String, String>;

/// One project on one set of grounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheKey(i64);

pub struct StoredTrace {
    pub basis: CacheKey,
    pub grounds: CacheInputs,
    pub reaches: FileReach,
}

/// A store that fails in the middle of a run says so once and then does nothing, since the run needs none.
pub struct Store {
    path: PathBuf,
    connection: Option<Connection>,
    unwritten: Vec<(CacheKey, String, Verdict)>,
    warn: fn(&str),
}

impl Store {
    /// Fails if opening the store in `folder` would change a file that is not polymut's. In polymut's own folder, a
    /// file that cannot be identified counts as a damaged database.
    ///
    /// Never call it while the store is open: closing a second handle to the file releases this process's lock.
    pub fn check(folder: &Path, is_own_folder: bool) -> Result<()> {
        let Some(file) = ownership::foreign_file(&folder.join(FILE_NAME), is_own_folder)? else { return Ok(()) };
        bail!(
            "{} exists and does not hold polymut's results, so it is left as it is. \
             Move it, or give another folder with --out",
            file.display()
        )
    }

    /// Opens or creates the database in a folder that has passed [`Self::check`].
    pub fn open(folder: &Path, warn: fn(&str)) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        Ok(Self { connection: Some(schema::open(&path, warn)?), unwritten: Vec::new(), path, warn })
    }

    /// If these grounds are new, it also names one thing in which they differ from the project's last.
    pub fn rest_on(&mut self, project: &str, grounds: &CacheInputs) -> (CacheKey, Option<String>) {
        self.transact(|database| {
            let text = serde_json::to_string(grounds)?;
            let latest = "SELECT grounds FROM bases JOIN grounds ON id = basis WHERE project = ? ORDER BY used DESC";
            let latest: Option<String> = database.query_row(latest, [project], |row| row.get(0)).optional()?;
            let basis = database.query_row(
                "INSERT INTO bases (project, digest, used) VALUES (?, ?, (SELECT coalesce(max(used), 0) + 1 FROM bases))
                 ON CONFLICT DO UPDATE SET used = excluded.used RETURNING id",
                (project, blake3::hash(text.as_bytes()).to_string()),
                |row| row.get(0),
            )?;
            let is_new = database.execute("INSERT OR IGNORE INTO grounds VALUES (?, ?)", (basis, &text))? > 0;
            database.execute(
                "DELETE FROM bases WHERE project = ?1
                 AND id NOT IN (SELECT id FROM bases WHERE project = ?1 ORDER BY used DESC LIMIT ?2)
                 AND id NOT IN (SELECT id FROM bases JOIN traces ON id = basis WHERE project = ?1
                     ORDER BY mutants DESC, used DESC LIMIT 1)",
                (project, KEPT_BASES),
            )?;
            let latest: Option<CacheInputs> =
                latest.filter(|_| is_new).and_then(|text| serde_json::from_str(&text).ok());
            let change = latest.and_then(|latest| {
                let changed =
                    grounds.keys().chain(latest.keys()).filter(|name| grounds.get(*name) != latest.get(*name));
                // A file's name says more than "the toolchain" does.
                changed.min_by_key(|name| name.contains(' ')).cloned()
            });
            Ok((CacheKey(basis), change))
        })
    }

    /// Nothing more is stored.
    pub fn close(&mut self) {
        self.connection = None;
    }

    /// It reaches the file with [`Self::flush`], or before whatever else is read or written.
    pub fn record(&mut self, basis: CacheKey, mutant: &MutantResult) {
        self.unwritten.push((basis, mutant.id.clone(), mutant.verdict.clone()));
    }

    pub fn flush(&mut self) {
        if !self.unwritten.is_empty() {
            self.transact(|_| Ok(()));
        }
    }

    /// By the mutants' ids.
    pub fn verdicts(&mut self, basis: CacheKey) -> HashMap<String, Verdict> {
        self.transact(|database| {
            let mut query = database.prepare("SELECT mutant, verdict FROM verdicts WHERE basis = ?")?;
            let read = |row: &rusqlite::Row| Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?).ok()));
            let rows = query.query_map([basis.0], read)?.collect::<rusqlite::Result<Vec<_>>>()?;
            Ok(rows.into_iter().filter_map(|(id, verdict)| Some((id, verdict?))).collect())
        })
    }

    pub fn forget(&mut self, basis: CacheKey, mutant: &str) {
        self.transact(|database| {
            database
                .prepare_cached("DELETE FROM verdicts WHERE basis = ? AND mutant = ?")?
                .execute((basis.0, mutant))?;
            Ok(())
        });
    }

    /// A kill that one of them may have made goes, also where its mutant is no part of this run.
    pub fn record_flaky_tests(&mut self, basis: CacheKey, tests: &[String]) {
        self.transact(|database| {
            let forget = "DELETE FROM verdicts WHERE basis = ?1 AND verdict ->> '$.killed_by.name' = ?2";
            for test in tests {
                if database.execute("INSERT OR IGNORE INTO flaky_tests VALUES (?, ?)", (basis.0, test))? > 0 {
                    database.execute(forget, (basis.0, test))?;
                }
            }
            Ok(())
        });
    }

    pub fn flaky_tests(&mut self, basis: CacheKey) -> Vec<String> {
        self.transact(|database| {
            let mut query = database.prepare_cached("SELECT test FROM flaky_tests WHERE basis = ?")?;
            Ok(query.query_map([basis.0], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
        })
    }

    pub fn record_coverage(&mut self, basis: CacheKey, coverage: &Coverage) {
        self.transact(|database| {
            let mut replace = database.prepare("REPLACE INTO coverage VALUES (?, ?, ?)")?;
            for (file, lines) in coverage {
                replace.execute((basis.0, file, serde_json::to_string(lines)?))?;
            }
            Ok(())
        });
    }

    pub fn coverage(&mut self, basis: CacheKey) -> Coverage {
        self.transact(|database| {
            let mut query = database.prepare("SELECT file, lines FROM coverage WHERE basis = ?")?;
            let rows = query.query_map([basis.0], |row| <(String, String)>::try_from(row))?;
            rows.map(|row| row.map_err(Into::into).and_then(|(file, lines)| Ok((file, serde_json::from_str(&lines)?))))
                .collect()
        })
    }

    pub fn record_trace(&mut self, basis: CacheKey, reaches: &FileReach) {
        self.transact(|database| {
            let row = (basis.0, reaches.mutants.len() as i64, serde_json::to_string(reaches)?);
            database.execute("INSERT INTO traces VALUES (?, ?, ?)", row)?;
            database.execute(
                "DELETE FROM traces WHERE basis = ?1 AND rowid NOT IN
                 (SELECT rowid FROM traces WHERE basis = ?1 ORDER BY mutants DESC, rowid DESC LIMIT ?2)",
                (basis.0, KEPT_TRACES),
            )?;
            Ok(())
        });
    }

    /// The latest first.
    pub fn traces(&mut self, project: &str) -> Vec<StoredTrace> {
        self.transact(|database| {
            let mut query = database.prepare(
                "SELECT basis, grounds, reaches FROM traces JOIN grounds USING (basis) JOIN bases ON id = basis
                 WHERE project = ? ORDER BY traces.rowid DESC",
            )?;
            let rows = query.query_map([project], |row| <(i64, String, String)>::try_from(row))?;
            let read = |row: rusqlite::Result<(i64, String, String)>| {
                let (basis, grounds, reaches) = row?;
                let (grounds, reaches) = (serde_json::from_str(&grounds)?, serde_json::from_str(&reaches)?);
                Ok(StoredTrace { basis: CacheKey(basis), grounds, reaches })
            };
            rows.map(read).collect()
        })
    }

    fn transact<T: Default>(&mut self, work: impl FnOnce(&Transaction) -> Result<T>) -> T {
        let unwritten = std::mem::take(&mut self.unwritten);
        let Some(connection) = &mut self.connection else { return T::default() };
        let attempt = || -> Result<T> {
            let transaction = connection.transaction()?;
            for (basis, mutant, verdict) in unwritten {
                let row = (basis.0, mutant, serde_json::to_string(&verdict)?);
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
