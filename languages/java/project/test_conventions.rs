//! The names that Maven and Gradle projects give to their tests and to the settings that select them.

use crate::adapter::TestConventions;

/// The table for [`crate::adapter::Language::test_conventions`].
pub static TEST_CONVENTIONS: TestConventions = TestConventions {
    test_words: &["test", "tests"],
    support_words: &["testdata"],
    test_suffixes: &["Test", "Tests"],
    other_test_suffixes: &["Spec"],
    settings_files: &[r"pom\.xml", r"[^/]*\.gradle(\.kts)?", r"[^/]*\.config"],
    selection_words: &["groups"],
    ..TestConventions::NONE
};
