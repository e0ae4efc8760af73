//! Reads how a repository's task files and CI jobs test a workspace.

use std::sync::LazyLock;

use regex::Regex;

use crate::adapter::FileListing;
use crate::model::{join, name_of, parent, path_and_parents, pattern};

/// The files in which teams write down their test commands, in lower case.
const TASK_FILES: &[&str] =
    &["justfile", ".justfile", "makefile", "makefile.toml", "taskfile.yml", "mise.toml", ".gitlab-ci.yml"];
/// The folders of such files.
const TASK_FOLDERS: &[&str] = &[".github/workflows", ".circleci", ".cargo", "ci", "scripts"];

/// Matches a comment, or the title of a step or a task.
static PROSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s-]*(#|(name|desc|description)\s*[:=])"));
/// Matches `cargo test`, perhaps with a toolchain or flags between the two words.
static CARGO_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"cargo(\s+[+-]\S+)*\s+test\b"));
static ONE_THREAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(--test-threads|RUST_TEST_THREADS)\W+1\b"));
static EXCLUSION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"--exclude[= '"]+([\w-]+)"#));

/// The lines of the scripts in and above a workspace.
pub struct CargoScripts(Vec<String>);

impl CargoScripts {
    /// Reads the scripts in a workspace's folder and in those above it.
    pub fn read(listing: &FileListing, workspace: &str) -> Self {
        let mut texts = Vec::new();
        for folder in path_and_parents(workspace) {
            for inner in TASK_FOLDERS.iter().chain(&["."]) {
                let entries = listing.root.join(join(folder, inner)).read_dir().into_iter().flatten().flatten();
                let files = entries.filter_map(|entry| Some(join(&join(folder, inner), entry.file_name().to_str()?)));
                let is_script =
                    |file: &String| parent(file) != folder || TASK_FILES.contains(&&*name_of(file).to_lowercase());
                texts.extend(files.filter(is_script).filter_map(|file| listing.read(&file)));
            }
        }
        Self::of(&texts.join("\n"))
    }

    /// Splits a script into lines, and joins those that a backslash continues.
    pub fn of(text: &str) -> Self {
        let code = Vec::from_iter(text.lines().filter(|line| !PROSE.is_match(line))).join("\n");
        Self(code.replace("\\\n", " ").lines().map(str::to_owned).collect())
    }

    /// Returns the lines that call `cargo test`.
    pub fn cargo_test_calls(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|line| CARGO_TEST.is_match(line))
    }

    /// Returns whether a line calls `cargo nextest run`.
    pub fn calls_nextest(&self) -> bool {
        self.0.iter().any(|line| line.contains("nextest run"))
    }

    /// Returns whether a line passes `--exclude` with this package's name.
    pub fn excludes(&self, package: &str) -> bool {
        self.0.iter().flat_map(|line| EXCLUSION.captures_iter(line)).any(|found| &found[1] == package)
    }

    /// Returns whether a call of `cargo test` runs the usual tests one at a time.
    pub fn uses_one_thread(&self) -> bool {
        self.cargo_test_calls().any(|line| ONE_THREAD.is_match(line) && !line.contains("--ignored"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_of_cargo_test_may_name_a_toolchain_and_a_title_is_no_call() {
        let scripts = CargoScripts::of("  - name: Run cargo test\n    run: cargo +stable --locked test\ncargo tests");
        assert_eq!(Vec::from_iter(scripts.cargo_test_calls()), ["    run: cargo +stable --locked test"]);
    }

    #[test]
    fn one_thread_counts_in_a_call_of_the_usual_tests() {
        let scripts = [
            ("cargo test \\\n  -- --test-threads 1", true),
            ("RUST_TEST_THREADS=1 cargo test", true),
            ("cargo test -- --test-threads=16", false),
            ("cargo test -- --ignored --test-threads=1", false),
        ];
        for (text, expected) in scripts {
            assert_eq!(CargoScripts::of(text).uses_one_thread(), expected, "{text}");
        }
    }
}
