//! The database's schema, and the handling of files that are older, newer or damaged.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode};

use super::ownership::{self, APPLICATION_ID, DatabaseContent};

/// The steps from each format to the next. A file's `user_version` says how many of them it has had.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE basis (name TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE verdicts (mutant TEXT PRIMARY KEY, verdict TEXT NOT NULL);
    CREATE TABLE flaky_tests (project TEXT, language TEXT, test TEXT, PRIMARY KEY (project, language, test));
",
// The first format held only the verdicts of a stopped run, which no other version of polymut may take over.
"
    DROP TABLE basis;
    DROP TABLE verdicts;
    DROP TABLE flaky_tests;
    CREATE TABLE bases (id INTEGER PRIMARY KEY, project TEXT NOT NULL, digest TEXT NOT NULL, used INTEGER NOT NULL,
        UNIQUE (project, digest));
    CREATE TABLE grounds (basis INTEGER PRIMARY KEY REFERENCES bases ON DELETE CASCADE, grounds TEXT NOT NULL);
    CREATE TABLE verdicts (basis INTEGER REFERENCES bases ON DELETE CASCADE, mutant TEXT, verdict TEXT NOT NULL,
        PRIMARY KEY (basis, mutant));
    CREATE TABLE flaky_tests (basis INTEGER REFERENCES bases ON DELETE CASCADE, test TEXT, PRIMARY KEY (basis, test));
    CREATE TABLE traces (basis INTEGER REFERENCES bases ON DELETE CASCADE, mutants INTEGER NOT NULL, reaches TEXT NOT NULL);
", "
    CREATE TABLE coverage (basis INTEGER REFERENCES bases ON DELETE CASCADE, file TEXT, lines TEXT NOT NULL,
        PRIMARY KEY (basis, file));
",
// A key of the third format has no record, so it serves only for its traces.
"
    CREATE TABLE records (basis INTEGER PRIMARY KEY REFERENCES bases ON DELETE CASCADE, record TEXT NOT NULL);
", "
    CREATE TABLE baselines (basis INTEGER REFERENCES bases ON DELETE CASCADE, name TEXT, record TEXT NOT NULL,
        UNIQUE (basis, name));
"];

enum OpenFailure {
    Newer(usize),
    Damaged,
    Other(rusqlite::Error),
}

impl From<rusqlite::Error> for OpenFailure {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // An unknown error is a statement that does not fit the tables.
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) => Self::Damaged,
            _ => Self::Other(error),
        }
    }
}

/// Opens the database and migrates it. A damaged file is moved aside, and one of a newer format is refused unchanged.
pub(super) fn open(path: &Path, warn: fn(&str)) -> Result<Connection> {
    let shown = path.display();
    let mut opened = connect(path);
    if let Err(OpenFailure::Damaged) = opened {
        let aside = path_for_damaged(path);
        std::fs::rename(path, &aside).with_context(|| format!("{shown} is damaged, and cannot be moved. Delete it"))?;
        warn(&format!("{shown} is damaged, so every mutant is judged again. It is kept as {}.", aside.display()));
        opened = connect(path);
    }
    match opened {
        Ok(connection) => Ok(connection),
        Err(OpenFailure::Newer(format)) => bail!(
            "{shown} is from a newer polymut: it has format {format}, and this one reads up to {}. \
             Upgrade polymut, or give another folder with --out.",
            MIGRATIONS.len()
        ),
        Err(OpenFailure::Damaged) => bail!("{shown} is damaged. `polymut clean` removes it."),
        Err(OpenFailure::Other(error)) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
            bail!("another polymut is already running with {shown}. Wait for it to end, or stop it.")
        }
        Err(OpenFailure::Other(error)) => {
            bail!(
                "cannot write {shown}: {error}. If the disk is full, free some space or give another folder with --out."
            )
        }
    }
}

/// Returns where a damaged database is kept: `results.db.damaged`, with a number added if a file that may be the
/// user's has that name.
fn path_for_damaged(path: &Path) -> PathBuf {
    let first = path.with_added_extension("damaged");
    let is_usable = |aside: &PathBuf| {
        aside.symlink_metadata().is_err()
            || matches!(ownership::identify(aside), Ok(DatabaseContent::Own | DatabaseContent::Nothing))
    };
    let numbered = (2_u64..).map(|number| first.with_added_extension(number.to_string()));
    std::iter::once(first.clone()).chain(numbered).find(is_usable).expect("the numbers do not end")
}

fn connect(path: &Path) -> Result<Connection, OpenFailure> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(Duration::ZERO)?;
    // The lock keeps a second run out, and spares the shared memory that network disks lack.
    connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    let format = connection.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))?;
    let format = usize::try_from(format).map_err(|_| OpenFailure::Damaged)?;
    let steps = MIGRATIONS.get(format..).ok_or(OpenFailure::Newer(format))?;
    if connection.pragma_query_value(None, "quick_check", |row| row.get::<_, String>(0))? != "ok" {
        return Err(OpenFailure::Damaged);
    }
    // Set before the write-ahead log is turned on, so that a new file has it in its header at once.
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    connection.pragma_update(None, "foreign_keys", "ON")?;
    let upgrade = connection.transaction()?;
    steps.iter().try_for_each(|step| upgrade.execute_batch(step))?;
    upgrade.pragma_update(None, "user_version", MIGRATIONS.len() as i32)?;
    upgrade.commit()?;
    Ok(connection)
}
