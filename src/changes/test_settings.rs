//! Finds what settings and scripts say about which tests run.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::lines::lines_of;
use crate::discovery::ConfiguredProject;
use crate::model::{join, name_of, pattern};

/// Matches settings files. Even a new one can leave tests out.
pub(super) static SETTINGS_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(conftest\.\w+|package\.json|pom\.xml|\.\w+rc(\.\w+)?)$|\.(config(\.\w+)?|toml|ini|cfg|gradle(\.kts)?)$",
    )
});
static ABOUT_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)[tj]est|assert|expect|skip|ignore|[ie][nx]clude|deselect|addopts|groups|members|features")
});
/// Under such a heading, a word such as `ignore` or `test` leaves no test out.
static UNRELATED_HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)dependenc|lint|ruff|flake8|mypy|coverage"));
static TEST_SCRIPT: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(pre)?test[\w:-]*"\s*:"#));

/// The words of the commands that start a project's tests, where polymut does not know what those do.
pub(super) struct TestCommandWords(HashSet<String>);

impl TestCommandWords {
    /// Collects the words of the project's commands, arguments and test scripts.
    pub fn of(configured: &ConfiguredProject, tree: &Path) -> Self {
        if configured.tools.fast_support().is_ok() {
            return Self(HashSet::new());
        }
        let (settings, manifest) =
            (&configured.project.settings, join(&configured.project.path, configured.language.manifest()));
        let manifest = std::fs::read_to_string(tree.join(manifest)).unwrap_or_default();
        let scripts = manifest.lines().filter(|line| TEST_SCRIPT.is_match(line));
        let own = configured.tools.unknown_commands().chain(settings.args.iter().map(String::as_str));
        let words = own.chain(scripts).flat_map(|line| line.split(|it: char| " \t\n\"'/=;&|<>()".contains(it)));
        Self(words.map(|word| if word == "make" { "Makefile" } else { word }.to_owned()).collect())
    }

    /// Returns whether the commands mention a file by its name.
    pub fn uses(&self, file: &str) -> bool {
        self.0.contains(name_of(file))
    }
}

/// Returns the lines of a settings file that mention tests, or stand under a key or in a table that does.
pub(super) fn lines_about_tests(text: &str) -> HashSet<&str> {
    let (mut lines, mut headings) = (HashSet::new(), Vec::<(usize, &str)>::new());
    for line in lines_of(text).filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        let depth = if line.starts_with('[') { 0 } else { 1 + line.len() - line.trim_start().len() };
        headings.retain(|(outer, _)| *outer < depth);
        let is_under = |pattern: &Regex| headings.iter().any(|(_, heading)| pattern.is_match(heading));
        if ABOUT_TESTS.is_match(line) || is_under(&ABOUT_TESTS) && !is_under(&UNRELATED_HEADING) {
            lines.insert(line.trim());
        }
        headings.push((depth, line));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_about_tests_through_the_key_or_table_that_holds_it() {
        for (before, after, is_about_tests) in [
            ("[tool.pytest.ini_options]\naddopts = [\n", "]\n", true),
            ("{\n  \"jest\": {\n    \"roots\": [\n", "    ]\n", true),
            ("<project>\n  <excludes>\n", "  </excludes>\n", true),
            ("[tool.pytest.ini_options]\n[project]\nkeywords = [\n", "]\n", false),
            ("[project.optional-dependencies]\ntest = [\n", "]\n", false),
        ] {
            let (old, new) = (format!("{before}{after}"), format!("{before}      \"slow\",\n{after}"));
            assert_eq!(lines_about_tests(&old) != lines_about_tests(&new), is_about_tests, "{new}");
        }
    }
}
