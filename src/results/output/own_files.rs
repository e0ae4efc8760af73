//! Tells polymut's own files in a repository from those that tests could read.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::names::{PAGE_FILE, REPORT_FILE};
use crate::cache::DATABASE_FILE;
use crate::config::CONFIG_FILE;
use crate::debug::log_file;
use crate::report::{json, page};
use crate::results::triage::TRIAGE_FILE;
use crate::system;

/// Returns a function that says whether the file at a path from the root is polymut's own, and so no cache input.
/// `named` are the files that the command line reads or writes.
pub fn own_file_test(root: &Path, named: &[PathBuf]) -> impl Fn(&str) -> bool + Sync + use<> {
    let resolved = |file: &PathBuf| {
        Some(dunce::canonicalize(std::path::absolute(file).ok()?.parent()?).ok()?.join(file.file_name()?))
    };
    let mut own: HashSet<PathBuf> = named.iter().filter_map(resolved).chain(system::log_files()).collect();
    // A project's own settings are a cache input already, and nothing else in these files changes a verdict.
    own.extend([CONFIG_FILE, TRIAGE_FILE].map(|name| root.join(name)));
    let root = root.to_owned();
    move |path| {
        let file = root.join(path);
        let is_database = file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DATABASE_FILE));
        let is_test_data = || path.contains("test") || path.contains("fixture");
        own.contains(&file)
            || is_database && is_report(&file.with_file_name(REPORT_FILE))
            || (path.ends_with(".json") || path.ends_with(".html")) && !is_test_data() && is_report(&file)
    }
}

/// Returns whether the entry at a full path stays out of the snapshot: what a run writes into the folder `out`, and
/// the debug log of any run, such as another shard in the same checkout.
pub fn is_run_output(path: &Path, out: &Path) -> bool {
    let name = || path.file_name().unwrap_or_default().to_string_lossy();
    path.parent() == Some(out)
        && ([REPORT_FILE, PAGE_FILE, log_file::LOG_FILE].contains(&&*name()) || name().starts_with(DATABASE_FILE))
        || log_file::is_own(path)
}

fn is_report(file: &Path) -> bool {
    let mut start = [0; 128];
    File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && [json::is_report, page::is_page].iter().any(|is_ours| is_ours(&String::from_utf8_lossy(&start)))
}
