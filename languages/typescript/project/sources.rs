//! Tells sources from tests and configuration by their names.

use std::sync::LazyLock;

use regex::Regex;

use super::package_json::NpmPackage;
use super::test_script::PackageTestCommand;
use crate::adapter::FileListing;
use crate::model::{is_inside, pattern, relative_to};
use crate::typescript::syntax::EXTENSIONS;

fn any_of(forms: &[&str]) -> Regex {
    pattern(&forms.join("|"))
}

static TEST_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"(^|/)(tests?|e2e|cypress|benchmarks?|test-d|test[-_]?(utils|helpers)|__\w+__)/"]));
/// The files that vitest and Jest take for tests by default, and the usual names of their helpers.
static TEST_FILE: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"\.(test|spec)(-d)?\.\w+$", r"(^|/)test(-(utils?|helpers?|setup))?\.\w+$"]));
/// A name that Jest takes for a test, and vitest does not.
static BARE_SPEC: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"(^|/)spec\.\w+$"]));
/// More names that `node --test` and other runners take for tests.
static OTHER_TEST_FILE: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"(^|[/_-])(test|spec)\.\w+$", r"(^|/)test-[^/]*$"]));
/// Declarations, benchmarks, stories, minified bundles and dot files.
static TOOL_FILE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[r"\.(d|d\.\w+|bench|benchmark|stories|story|cy|min)\.\w+$", r"(^|/)(\.[^/]*|setupTests\.\w+)$"])
});
/// Configuration and build scripts. Inside `src` such names do not count, since ordinary modules have them too.
static CONFIG_FILE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^[^/]*\.(config|conf)(\.[\w-]+)*\.\w+$",
        r"(^|/)(vite|vitest|jest|babel|eslint|rollup|webpack|tsup|tsdown|postcss|tailwind|next|playwright)\.[\w.-]+\.\w+$",
        r"(^|/)([Gg](ulp|runt)file\.\w+$|specs?/|storybook-static/)",
        r"^bench(marks?)?\.\w+$",
    ])
});
/// Folders that are left out even if they have a `src` of their own.
static NON_SOURCE_FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern("^(docs|examples|bench)/"));

/// Returns whether a file may be mutated. `path` is relative to its project, which has these test commands.
pub(super) fn is_source<'a>(path: &str, commands: impl IntoIterator<Item = &'a PackageTestCommand>) -> bool {
    let is_test = is_test(path, commands);
    let is_config = CONFIG_FILE.is_match(path) && !path.split('/').any(|part| part == "src");
    !is_test && !is_config && !NON_SOURCE_FOLDER.is_match(path) && !TOOL_FILE.is_match(path)
}

fn is_test<'a>(path: &str, commands: impl IntoIterator<Item = &'a PackageTestCommand>) -> bool {
    let is_test_to = |command: &PackageTestCommand| match command {
        PackageTestCommand::Vitest(_) => false,
        PackageTestCommand::Jest(_) => BARE_SPEC.is_match(path),
        PackageTestCommand::Script(_) => OTHER_TEST_FILE.is_match(path),
    };
    is_in_test_folder(path) || TEST_FILE.is_match(path) || commands.into_iter().any(is_test_to)
}

/// Returns whether a path leads through a folder of tests, such as `test` or `__tests__`.
pub(super) fn is_in_test_folder(path: &str) -> bool {
    TEST_FOLDER.is_match(path)
}

/// Returns whether a package may have tests. A workspace member with none gets no suite.
pub(super) fn has_tests(listing: &FileListing, package: &NpmPackage) -> bool {
    let files = listing.with_extension(EXTENSIONS).filter(|file| is_inside(file, &package.folder));
    let mut files = files.map(|file| relative_to(file, &package.folder));
    let has_own_rules = package.has_test_config || matches!(package.test_command, Some(PackageTestCommand::Script(_)));
    has_own_rules || files.any(|file| is_test(file, &package.test_command))
}
