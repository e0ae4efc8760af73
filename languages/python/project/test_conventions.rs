//! The names that Python projects give to their tests and to the settings that select them.

use crate::adapter::TestConventions;

/// The table for [`crate::adapter::Language::test_conventions`].
pub static TEST_CONVENTIONS: TestConventions = TestConventions {
    test_words: &["test", "tests"],
    support_words: &["conftest", "fixtures", "testdata", "testing"],
    settings_files: &[r"conftest\.\w+", r"[^/]*\.(toml|ini|cfg)", r"\.\w+rc(\.\w+)?"],
    selection_words: &["addopts", "deselect"],
    unrelated_tools: &["flake8", "mypy", "ruff"],
    ..TestConventions::NONE
};
