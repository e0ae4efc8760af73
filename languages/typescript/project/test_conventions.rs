//! The names that npm packages give to their tests and to the settings that select them.

use crate::adapter::TestConventions;

/// The table for [`crate::adapter::Language::test_conventions`].
pub static TEST_CONVENTIONS: TestConventions = TestConventions {
    test_words: &["spec", "specs", "test", "tests"],
    support_words: &["fixtures", "mocks", "snap", "snapshots", "testing"],
    settings_files: &[
        r"(package|project|nx|lerna)\.json",
        r"turbo\.jsonc?",
        r"[^/]*\.config(\.\w+)?",
        r"\.\w+rc(\.\w+)?",
    ],
    selection_words: &["jest"],
    ..TestConventions::NONE
};
