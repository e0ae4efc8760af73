//! Tells sources from tests and configuration by their names.

use std::sync::LazyLock;

use regex::Regex;

use super::Suite;
use super::manifest::Package;
use super::script::Runner;
use crate::adapter::FileListing;
use crate::model::{is_below, pattern, seen_from};

fn any_of(forms: &[&str]) -> Regex {
    pattern(&forms.join("|"))
}

static TEST_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"(^|/)(tests?|e2e|cypress|benchmarks?|test-d|test[-_]?(utils|helpers)|__\w+__)/"]));
/// Tests by the defaults of vitest and Jest, and their helpers.
static TEST_FILE: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"\.(test|spec)(-d)?\.\w+$", r"(^|/)test(-(utils?|helpers?|setup))?\.\w+$"]));
/// A test to Jest, and an ordinary module to vitest.
static BARE_SPEC: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"(^|/)spec\.\w+$"]));
/// What `node --test` and other runners take for a test as well.
static OTHER_TEST_FILE: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"(^|[/_-])(test|spec)\.\w+$", r"(^|/)test-[^/]*$"]));
static TOOL_FILE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[r"\.(d|d\.\w+|bench|benchmark|stories|story|cy|min)\.\w+$", r"(^|/)(\.[^/]*|setupTests\.\w+)$"])
});
/// Below `src`, users' own modules have such names too.
static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^[^/]*\.(config|conf)(\.[\w-]+)*\.\w+$",
        r"(^|/)(vite|vitest|jest|babel|eslint|rollup|webpack|tsup|tsdown|postcss|tailwind|next|playwright)\.[\w.-]+\.\w+$",
        r"(^|/)([Gg](ulp|runt)file\.\w+$|specs?/|storybook-static/)",
        r"^bench(marks?)?\.\w+$",
    ])
});
/// An example or a site of documentation often has a `src` of its own.
static ASIDE_FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern("^(docs|examples|bench)/"));

/// `path` is relative to its project, which has these suites.
pub(super) fn is_source(path: &str, suites: &[Suite]) -> bool {
    let is_test = is_test(path, suites.iter().map(|suite| &suite.runner));
    let is_aside = ASIDE.is_match(path) && !path.split('/').any(|part| part == "src");
    !is_test && !is_aside && !ASIDE_FOLDER.is_match(path) && !TOOL_FILE.is_match(path)
}

fn is_test<'a>(path: &str, runners: impl IntoIterator<Item = &'a Runner>) -> bool {
    let takes_it = |runner: &Runner| match runner {
        Runner::Vitest(_) => false,
        Runner::Jest(_) => BARE_SPEC.is_match(path),
        Runner::Script(_) => OTHER_TEST_FILE.is_match(path),
    };
    is_in_test_folder(path) || TEST_FILE.is_match(path) || runners.into_iter().any(takes_it)
}

pub(super) fn is_in_test_folder(path: &str) -> bool {
    TEST_FOLDER.is_match(path)
}

/// A runner that finds no test fails, and would stop the suites of the other members.
pub(super) fn has_tests(listing: &FileListing, package: &Package) -> bool {
    let files = listing.with_extension(super::super::EXTENSIONS).filter(|file| is_below(file, &package.folder));
    let mut files = files.map(|file| seen_from(file, &package.folder));
    let has_own_rules = package.has_test_config || matches!(package.runner, Some(Runner::Script(_)));
    has_own_rules || files.any(|file| is_test(file, &package.runner))
}
