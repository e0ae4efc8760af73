//! Records how cargo and rustdoc start each test program, so that polymut can later start it in the same way.
//!
//! [`record`] runs in a process of its own, as cargo's `runner`. It skips ordinary test programs. It does run
//! doctests, since rustdoc names those only in its report on their results.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::lints::OWN_BUILD_VARIABLE;
use crate::system;

/// Rustdoc's name for every doctest program.
const DOCTEST_PROGRAM: &str = "rust_out";
/// Makes a program of merged doctests run each in a process of its own. Rustdoc does not set it under a `runner`.
const MERGED_PATH_VARIABLE: &str = "RUSTDOC_DOCTEST_BIN_PATH";

/// How cargo or rustdoc started one test program.
#[derive(Serialize, Deserialize)]
pub struct ProgramRecord {
    pub executable: PathBuf,
    pub args: Vec<String>,
    pub folder: PathBuf,
    pub variables: Vec<(OsString, OsString)>,
    pub kind: ProgramKind,
}

/// What a recorded program holds.
#[derive(Serialize, Deserialize)]
pub enum ProgramKind {
    /// The tests of one Cargo target.
    Target,
    /// One doctest.
    Doctest,
    /// Many doctests, which rustdoc merges from edition 2024 on. Holds the generated source of the program's `main`.
    MergedDoctests { main: String },
}

/// Writes a [`ProgramRecord`]. The arguments are the folder for records, the name and value of a variable to set for
/// doctests, and the program's own command line. For a doctest, this process then becomes the program.
pub fn record(args: &[OsString]) -> Result<()> {
    let [records, variable, value, program, args @ ..] = args else { bail!("cargo named no test program") };
    let program = std::path::absolute(program)?;
    // The names sort in the order in which the programs were started.
    let stem = Path::new(records).join(format!("{:024}-{}", UNIX_EPOCH.elapsed()?.as_nanos(), std::process::id()));
    let mut record = ProgramRecord {
        executable: program.clone(),
        args: args.iter().map(|argument| argument.to_string_lossy().into_owned()).collect(),
        folder: env::current_dir()?,
        variables: env::vars_os().filter(|(name, _)| name != OWN_BUILD_VARIABLE).collect(),
        kind: ProgramKind::Target,
    };
    let is_doctest = program.file_stem().is_some_and(|stem| stem == DOCTEST_PROGRAM);
    if is_doctest {
        // Rustdoc deletes the program as soon as it has run.
        record.executable = stem.with_extension(env::consts::EXE_EXTENSION);
        fs::hard_link(&program, &record.executable).or_else(|_| fs::copy(&program, &record.executable).map(drop))?;
        record.kind = merged_main(&program)?.map_or(ProgramKind::Doctest, |main| ProgramKind::MergedDoctests { main });
    }
    fs::write(stem.with_extension("json"), serde_json::to_vec(&record)?)?;
    if !is_doctest {
        return Ok(());
    }
    let mut command = Command::new(&program);
    command.args(args).env(variable, value).env(MERGED_PATH_VARIABLE, &program).env_remove(OWN_BUILD_VARIABLE);
    Err(system::replace_process(command).into())
}

/// Returns the source that rustdoc has generated beside a program of merged doctests, or `None` for a single doctest.
fn merged_main(program: &Path) -> io::Result<Option<String>> {
    let mut siblings = fs::read_dir(program.with_file_name(""))?.flatten();
    let main = siblings.find(|file| file.file_name().to_string_lossy().starts_with("doctest_runner_"));
    Ok(main.map(|main| fs::read_to_string(main.path()).unwrap_or_default()))
}

/// Reads all records in a folder, in the order in which their programs were started.
pub fn read_records(records: &Path) -> Result<Vec<ProgramRecord>> {
    let mut files: Vec<PathBuf> = fs::read_dir(records)?.flatten().map(|file| file.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    files.iter().map(|file| Ok(serde_json::from_slice(&fs::read(file)?)?)).collect()
}
