//! Tells polymut's own files in a repository from those that tests could read.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{config, out};
use crate::report::{json, page};
use crate::{store, system, triage};

/// Gives the test, for paths from the root. `named` are the files that the command line reads or writes.
pub fn test(root: &Path, named: Vec<&Path>) -> impl Fn(&str) -> bool + Sync + use<> {
    let settled = |file: &Path| {
        Some(dunce::canonicalize(std::path::absolute(file).ok()?.parent()?).ok()?.join(file.file_name()?))
    };
    let mut own: HashSet<PathBuf> = named.into_iter().filter_map(settled).chain(system::log_files()).collect();
    // What these say of a project is part of that project's grounds, and the rest changes no verdict.
    own.extend([config::FILE_NAME, triage::FILE_NAME].map(|name| root.join(name)));
    let root = root.to_owned();
    move |path| {
        let file = root.join(path);
        let is_database = file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(store::FILE_NAME));
        let is_test_data = || path.contains("test") || path.contains("fixture");
        own.contains(&file)
            || is_database && is_report(&file.with_file_name(out::REPORT_FILE))
            || (path.ends_with(".json") || path.ends_with(".html")) && !is_test_data() && is_report(&file)
    }
}

fn is_report(file: &Path) -> bool {
    let mut start = [0; 128];
    File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && [json::is_report, page::is_page].iter().any(|is_ours| is_ours(&String::from_utf8_lossy(&start)))
}
