//! Matches the programs that rustdoc built with the doctests that it named. All of this rests on rustdoc's internals.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Regex, bytes};

use crate::model::{byte_pattern, pattern};
use crate::rust::libtest;

static MERGED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"mod __doctest_(\d+) \{[^"]*new_doctest\(\s*("(?:[^"\\]|\\.)*")"#));
/// The function that rustdoc puts around an example that has no `main`.
static WRAPPER: LazyLock<bytes::Regex> = LazyLock::new(|| byte_pattern(r"(?-u)_doctest_main_(\w+?_rs_\d+)_\d"));

/// The doctests that ran and passed, such as `src/lib.rs - item (line 3)`.
pub struct Doctests(Vec<String>);

impl Doctests {
    pub fn that_ran(output: &str) -> Self {
        let ran = libtest::started(output).filter(|(name, rest)| name.ends_with(')') && rest.starts_with("ok"));
        Self(ran.map(|(name, _)| name.to_owned()).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Each one's number and name.
    pub fn merged_in(&self, main: &str) -> Vec<(usize, String)> {
        let read = |test: regex::Captures| Some((test[1].parse().ok()?, serde_json::from_str(&test[2]).ok()?));
        MERGED.captures_iter(main).filter_map(read).filter(|(_, name)| self.0.contains(name)).collect()
    }

    pub fn name_of(&self, executable: &Path) -> Option<String> {
        let program = std::fs::read(executable).ok()?;
        let place = WRAPPER.captures(&program)?[1].to_vec();
        let is_it = |name: &&String| {
            let line = name.rsplit(' ').next().unwrap_or_default().trim_end_matches(')');
            let file = file_of(name).replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            format!("{file}_{line}").as_bytes() == place
        };
        self.0.iter().find(is_it).cloned()
    }
}

/// Relative to the workspace.
pub fn file_of(name: &str) -> &str {
    name.split(" - ").next().unwrap_or(name)
}
