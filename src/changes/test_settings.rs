//! Finds what a manifest says about which tests run.

use std::collections::HashSet;

use regex::Regex;

use super::lines::lines_of;
use crate::adapter::TestPatterns;

/// Returns the lines of a settings file that mention tests, or stand under a key or in a table that does.
pub(super) fn lines_about_tests<'a>(text: &'a str, patterns: &TestPatterns) -> HashSet<&'a str> {
    let TestPatterns { test_setting, unrelated_heading, .. } = patterns;
    let (mut lines, mut headings) = (HashSet::new(), Vec::<(usize, &str)>::new());
    for line in lines_of(text).filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        let depth = if line.starts_with('[') { 0 } else { 1 + line.len() - line.trim_start().len() };
        headings.retain(|(outer, _)| *outer < depth);
        let is_under = |pattern: &Regex| headings.iter().any(|(_, heading)| pattern.is_match(heading));
        if test_setting.is_match(line) || is_under(test_setting) && !is_under(unrelated_heading) {
            lines.insert(line.trim());
        }
        headings.push((depth, line));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapter::TestConventions;

    #[test]
    fn a_line_is_about_tests_through_the_key_or_table_that_holds_it() {
        let patterns = TestPatterns::new(&[&TestConventions { selection_words: &["jest"], ..TestConventions::NONE }]);
        for (before, after, is_about_tests) in [
            ("[tool.pytest.ini_options]\naddopts = [\n", "]\n", true),
            ("{\n  \"jest\": {\n    \"roots\": [\n", "    ]\n", true),
            ("<project>\n  <excludes>\n", "  </excludes>\n", true),
            ("[tool.pytest.ini_options]\n[project]\nkeywords = [\n", "]\n", false),
            ("[project.optional-dependencies]\ntest = [\n", "]\n", false),
        ] {
            let (old, new) = (format!("{before}{after}"), format!("{before}      \"slow\",\n{after}"));
            assert_eq!(
                lines_about_tests(&old, &patterns) != lines_about_tests(&new, &patterns),
                is_about_tests,
                "{new}"
            );
        }
    }
}
