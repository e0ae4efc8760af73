//! Tells the files that a mutant leaves behind from those that the tests always leave.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

/// The files that baseline runs have left in the sandbox, as [`crate::sandbox::Sandbox::left_files`] names them.
#[derive(Debug, Default)]
pub struct UsualLeftFiles {
    /// How many runs have left each file.
    runs: HashMap<PathBuf, usize>,
    /// The folders that hold a file which only one run has left. Names in them may be random.
    varying_folders: HashSet<PathBuf>,
}

impl UsualLeftFiles {
    /// Adds the files that one run has left.
    pub fn record(&mut self, files: BTreeSet<PathBuf>) {
        if files.is_empty() {
            return;
        }
        files.into_iter().for_each(|file| *self.runs.entry(file).or_default() += 1);
        let once = self.runs.iter().filter(|(_, runs)| **runs == 1);
        self.varying_folders = once.filter_map(|(file, _)| Some(file.parent()?.to_owned())).collect();
    }

    /// Returns whether the tests leave such a file with no mutant too.
    pub fn contains(&self, file: &Path) -> bool {
        self.runs.contains_key(file) || file.parent().is_some_and(|folder| self.varying_folders.contains(folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_usual_if_the_baseline_left_it_or_left_random_names_beside_it() {
        let mut usual = UsualLeftFiles::default();
        for random in ["tmp/a1", "tmp/b2"] {
            usual.record(["tree/test.log", random].map(PathBuf::from).into());
        }
        let files = ["tree/test.log", "tmp/c3", "tree/app.lock"];
        assert_eq!(files.map(|file| usual.contains(file.as_ref())), [true, true, false]);
    }
}
