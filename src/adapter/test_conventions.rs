//! The names that a language's tools give to test files and to their settings.

use regex::Regex;

use crate::model::pattern;

/// How one language's projects name their tests and the settings of their test runners.
///
/// A word counts if it stands in a path between two of `/`, `.`, `_` and `-`, or at its start.
pub struct TestConventions {
    /// The words that mark a file or a folder as tests.
    pub test_words: &'static [&'static str],
    /// The words that mark helpers, data and snapshots among the tests.
    pub support_words: &'static [&'static str],
    /// The endings, before the extension, of the test files that its usual runners collect.
    pub test_suffixes: &'static [&'static str],
    /// The endings of other test files, which a user's own command may run.
    pub other_test_suffixes: &'static [&'static str],
    /// Regular expressions for the whole names of the settings files that can leave tests out.
    pub settings_files: &'static [&'static str],
    /// Its tools' words in such a file that bear on which tests run, besides plain ones such as `test` and `skip`.
    pub selection_words: &'static [&'static str],
    /// The tools whose sections in such a file have no bearing on which tests run.
    pub unrelated_tools: &'static [&'static str],
}

impl TestConventions {
    /// Conventions that match nothing, from which a language takes the fields that it has no use for.
    pub const NONE: Self = Self {
        test_words: &[],
        support_words: &[],
        test_suffixes: &[],
        other_test_suffixes: &[],
        settings_files: &[],
        selection_words: &[],
        unrelated_tools: &[],
    };
}

/// The [`TestConventions`] of several languages together. A project's files are matched against those of all
/// languages, since a user's command may run tests of any of them.
pub struct TestPatterns {
    /// Matches the paths of tests.
    pub test_file: Regex,
    /// Matches the paths of tests, and of the helpers, data and snapshots among them.
    pub test_or_support_file: Regex,
    /// Matches the paths of settings files. Even a new one can leave tests out.
    pub settings_file: Regex,
    /// Matches the lines of a settings file that may bear on which tests run.
    pub test_setting: Regex,
    /// Matches the headings under which a word such as `ignore` or `test` leaves no test out.
    pub unrelated_heading: Regex,
}

impl TestPatterns {
    /// Compiles the union of these conventions.
    pub fn new(conventions: &[&TestConventions]) -> Self {
        let any = |list: fn(&TestConventions) -> &'static [&'static str]| {
            // The last alternative matches nothing, so that an empty list does not match everything.
            Vec::from_iter(conventions.iter().flat_map(|it| list(it)).copied().chain(["[a&&b]"])).join("|")
        };
        let (tests, support) = (any(|it| it.test_words), any(|it| it.support_words));
        let (suffixes, other_suffixes) = (any(|it| it.test_suffixes), any(|it| it.other_test_suffixes));
        let (selection, unrelated) = (any(|it| it.selection_words), any(|it| it.unrelated_tools));
        Self {
            test_file: pattern(&format!(r"(^|[/._-])({tests})[/._-]|[a-z0-9]({suffixes}|{other_suffixes})\.\w+$")),
            test_or_support_file: pattern(&format!(r"(^|[/._-])({tests}|{support})[/._-]|({suffixes})\.\w+$")),
            settings_file: pattern(&format!("(^|/)({})$", any(|it| it.settings_files))),
            test_setting: pattern(&format!("(?i)test|assert|expect|skip|ignore|include|exclude|{selection}")),
            unrelated_heading: pattern(&format!("(?i)dependenc|lint|coverage|{unrelated}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_matched_by_the_conventions_of_any_language() {
        let one = TestConventions { test_words: &["spec"], support_words: &["mocks"], ..TestConventions::NONE };
        let other =
            TestConventions { test_suffixes: &["Check"], other_test_suffixes: &["Story"], ..TestConventions::NONE };
        let patterns = TestPatterns::new(&[&one, &other]);
        let paths = ["a.spec.x", "spec/a.x", "a/FareCheck.x", "FareStory.x", "__mocks__/a.x", "special/a.x", "a/.x"];
        assert_eq!(paths.map(|path| patterns.test_file.is_match(path)), [true, true, true, true, false, false, false]);
        let with_support = paths.map(|path| patterns.test_or_support_file.is_match(path));
        assert_eq!(with_support, [true, true, true, false, true, false, false]);
    }

    #[test]
    fn a_settings_file_is_matched_by_its_whole_name() {
        let patterns =
            TestPatterns::new(&[&TestConventions { settings_files: &[r"build\.x"], ..TestConventions::NONE }]);
        let paths = ["build.x", "a/build.x", "rebuild.x", "build.x/a", "a/"];
        assert_eq!(paths.map(|path| patterns.settings_file.is_match(path)), [true, true, false, false, false]);
    }
}
