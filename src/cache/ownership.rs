//! Tells polymut's database from a user's file of the same name, without changing it or making a file beside it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

/// SQLite's `application_id` for polymut. It is in the file's header, so it also identifies a damaged database.
pub(super) const APPLICATION_ID: i32 = i32::from_be_bytes(*b"pmut");
const APPLICATION_ID_OFFSET: usize = 68;
const DATABASE_MAGIC: &[u8] = b"SQLite format 3\0";
/// The tables that identify the databases of versions that set no `application_id`: format 1, and formats 2 and 3.
const KNOWN_TABLES: [&[&str]; 2] =
    [&["basis", "verdicts", "flaky_tests"], &["bases", "grounds", "verdicts", "flaky_tests", "traces"]];
/// The suffix of each file that SQLite overwrites or deletes beside a database, and how such a file can start.
const SIDE_FILES: [(&str, &[&[u8]]); 2] =
    [("-wal", &[&[0x37, 0x7f, 0x06]]), ("-journal", &[&[0xd9, 0xd5, 0x05, 0xf9], &[0; 8]])];

/// What is found at a database's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DatabaseContent {
    /// No file, an empty file, or a database in which nothing was ever stored.
    Nothing,
    /// A database of polymut's, of any format. It may be damaged.
    Own,
    /// Another program's database, or something that is not a regular file.
    Foreign,
    /// A file that is no database, or one that is too damaged to identify.
    Unidentified,
}

/// Returns the user's file that opening the database at `path` would change, if there is one.
pub(super) fn foreign_file(path: &Path, is_in_own_folder: bool) -> Result<Option<PathBuf>> {
    let unreadable = |file: &Path| {
        format!("cannot read {} to see whether it is polymut's. Give another folder with --out", file.display())
    };
    let content = identify(path).with_context(|| unreadable(path))?;
    match content {
        DatabaseContent::Foreign => return Ok(Some(path.to_owned())),
        _ if is_in_own_folder => return Ok(None),
        DatabaseContent::Unidentified => return Ok(Some(path.to_owned())),
        DatabaseContent::Nothing | DatabaseContent::Own => {}
    }
    for (suffix, magics) in SIDE_FILES {
        let file = side_file(path, suffix);
        let start = read_start(&file).with_context(|| unreadable(&file))?;
        let is_own = content == DatabaseContent::Own && magics.iter().any(|magic| start.starts_with(magic));
        if !start.is_empty() && !is_own {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// Finds out what kind of file is at a database's path.
pub(super) fn identify(path: &Path) -> Result<DatabaseContent> {
    if path.exists() && !path.is_file() {
        return Ok(DatabaseContent::Foreign);
    }
    let header = read_start(path)?;
    if header.is_empty() {
        return Ok(DatabaseContent::Nothing);
    }
    if !header.starts_with(DATABASE_MAGIC) {
        return Ok(DatabaseContent::Unidentified);
    }
    if header.get(APPLICATION_ID_OFFSET..).is_some_and(|id| id.starts_with(&APPLICATION_ID.to_be_bytes())) {
        return Ok(DatabaseContent::Own);
    }
    // Even a read-only connection makes side files. An immutable one makes none, but ignores the write-ahead log.
    let uri = format!("file:{}?immutable=1", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let content =
        identify_by_schema(&Connection::open_with_flags(uri, flags)?).unwrap_or(DatabaseContent::Unidentified);
    let log = side_file(path, "-wal");
    if content != DatabaseContent::Nothing || !log.is_file() {
        return Ok(content);
    }
    // A program that is still running, or was killed, can have all its tables in the log.
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join("copy");
    fs::copy(path, &copy)?;
    fs::copy(log, side_file(&copy, "-wal"))?;
    Ok(identify_by_schema(&Connection::open(copy)?).unwrap_or(DatabaseContent::Unidentified))
}

fn identify_by_schema(database: &Connection) -> rusqlite::Result<DatabaseContent> {
    let mut query = database.prepare("SELECT name FROM sqlite_schema")?;
    let names: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    let pragma = |name| database.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    Ok(if KNOWN_TABLES.iter().any(|tables| tables.iter().all(|table| names.iter().any(|name| name == table))) {
        DatabaseContent::Own
    } else if names.is_empty() && pragma("user_version")? == 0 && pragma("application_id")? == 0 {
        DatabaseContent::Nothing
    } else {
        DatabaseContent::Foreign
    })
}

/// Returns the path of a side file. SQLite puts it beside the target of a symbolic link.
fn side_file(database: &Path, suffix: &str) -> PathBuf {
    let mut name = dunce::canonicalize(database).unwrap_or(database.to_owned()).into_os_string();
    name.push(suffix);
    name.into()
}

/// Returns as many bytes as a database's header has, or none if `path` is not a regular file.
fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path)?.take(100).read_to_end(&mut start)?;
    }
    Ok(start)
}
