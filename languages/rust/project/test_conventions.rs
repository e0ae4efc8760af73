//! The names that Cargo projects give to their tests and to the settings that select them.

use crate::adapter::TestConventions;

/// The table for [`crate::adapter::Language::test_conventions`].
pub static TEST_CONVENTIONS: TestConventions = TestConventions {
    test_words: &["test", "tests"],
    support_words: &["fixtures", "snap", "snapshots", "testdata"],
    settings_files: &[r"[^/]*\.toml"],
    selection_words: &["features", "members"],
    ..TestConventions::NONE
};
