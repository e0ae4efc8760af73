//! Tells sources from tests and configuration by their names.

use std::sync::LazyLock;

use regex::Regex;

use super::manifest::Package;
use super::script::Runner;
use crate::language::Listing;
use crate::model::is_below;

static TEST_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^|/)(tests?|specs?|e2e|cypress|benchmarks?|test-d|test[-_]?(utils|helpers)|__\w+__)/")
        .expect("a valid pattern")
});
static TEST_FILE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(^|[/._-])(test|spec)(-d)?\.\w+$|(^|/)test-[^/]*$").expect("a valid pattern"));
static TOOL_FILE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\.(d|d\.\w+|bench|benchmark|stories|story|cy|min)\.\w+$",
        r"^[^/]*\.(config|conf)(\.[\w-]+)*\.\w+$",
        r"(^|/)(vite|vitest|jest|babel|eslint|rollup|webpack|tsup|tsdown|postcss|tailwind|next|playwright)\.[\w.-]+\.\w+$",
        r"(^|/)(\.[^/]*|setupTests\.\w+|[Gg](ulp|runt)file\.\w+)$",
    ];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

/// `path` is relative to its project.
pub(super) fn is_source(path: &str) -> bool {
    !is_in_test_folder(path) && !TEST_FILE.is_match(path) && !TOOL_FILE.is_match(path)
}

pub(super) fn is_in_test_folder(path: &str) -> bool {
    TEST_FOLDER.is_match(path)
}

/// A runner that finds no test fails, and would stop the suites of the other members.
pub(super) fn has_tests(listing: &Listing, package: &Package) -> bool {
    let files = listing.with_extension(super::super::EXTENSIONS).filter(|file| is_below(file, &package.folder));
    let mut files = files.map(|file| super::inside(file, &package.folder));
    let has_own_rules = package.has_test_config || matches!(package.runner, Some(Runner::Script(_)));
    has_own_rules || files.any(|file| is_in_test_folder(file) || TEST_FILE.is_match(file))
}
