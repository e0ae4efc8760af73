//! Reads which of the project's classes `guest/BuildClassRecorder.java` has seen the build itself load.

use std::collections::BTreeSet;
use std::path::Path;

use super::build_info::JavaBuildInfo;

/// The full names of the classes that ran as part of a build.
#[derive(Default)]
pub struct LoadedClasses {
    pub by_javac: BTreeSet<String>,
    by_others: BTreeSet<String>,
}

impl LoadedClasses {
    /// Reads the file `loaded` among a build's records. Each line names a class after `javac` or `other`.
    pub fn read(records: &Path) -> Self {
        let lines = std::fs::read_to_string(records.join("loaded")).unwrap_or_default();
        let by = |user: &str| lines.lines().filter_map(|it| Some(it.strip_prefix(user)?.replace('/', "."))).collect();
        Self { by_javac: by("javac "), by_others: by("other ") }
    }

    /// Records the classes in the description of their build.
    pub fn add_to(&self, info: &mut JavaBuildInfo) {
        info.classes_run_by_build = &self.by_javac | &self.by_others;
        info.classes_run_only_by_javac = &self.by_javac - &self.by_others;
    }
}
