//! Says what a file's name suggests that it is: a test, a helper, configuration or an example.

use std::sync::LazyLock;

use regex::Regex;

use super::test_plan::PlannedSuite;
use super::test_script::{NodeInvocation, PackageTestCommand};
use crate::adapter::FileListing;
use crate::model::{is_inside, pattern, relative_to};
use crate::typescript::syntax::EXTENSIONS;

fn any_of(forms: &[&str]) -> Regex {
    pattern(&forms.join("|"))
}

/// What a file's name suggests that it is, if not a source.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum NameHint {
    /// The runner takes such a file for a test by default, or it is named like a set-up file.
    Test,
    /// Holds the folder, or the file itself, that is named like tests or their helpers.
    TestSupport(String),
    /// Holds the kind of file, which completes "It is …".
    NotProduct(&'static str),
    Declarations,
}

static TEST_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"(^|/)(tests?|([^/]+-)?e2e|cypress|test-d|test[-_]?(utils|helpers)|__\w+__)/"]));
/// The files that vitest, Jest and Cypress take for tests by default.
static TEST_FILE: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"\.((test|spec)(-d)?|cy)\.\w+$"]));
static HELPER_FILE: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"(^|/)test(-(utils?|helpers?))?\.\w+$"]));
static SET_UP_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|/)(test-setup|setupTests|setup-jest)\.\w+$"));
/// The names that Jest takes for a test, and vitest does not.
static JEST_TEST_FILE: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"(^|/)(spec|test)\.\w+$"]));
/// More names that `node --test` and other runners take for tests.
static OTHER_TEST_FILE: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"(^|[/_-])(test|spec)\.\w+$", r"(^|/)test-[^/]*$"]));
static SPEC_FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|/)specs?/"));
static DECLARATIONS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.(d|d\.\w+)\.\w+$"));
/// The kinds of file that are left out even among sources.
static OTHER_KINDS: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        (r"\.bench(mark)?\.\w+$|(^|/)benchmarks?/|^bench/|^bench(marks?)?\.\w+$", "a benchmark"),
        (r"^(docs|examples?|samples?|demos?|playgrounds?)/", "documentation or an example"),
        (r"\.stor(y|ies)\.\w+$|(^|/)storybook-static/", "a story"),
        (r"\.min\.\w+$", "a minified bundle"),
        (r"(^|/)\.[^/]*$", CONFIGURATION),
    ]
    .map(|(form, kind)| (pattern(form), kind))
});
const CONFIGURATION: &str = "a tool's configuration";
/// Configuration and build scripts. Inside `src` such names do not count, since ordinary modules have them too.
static CONFIG_FILE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^[^/]*\.(config|conf)(\.[\w-]+)*\.\w+$",
        r"(^|/)(vite|vitest|jest|babel|eslint|rollup|webpack|tsup|tsdown|postcss|tailwind|next|playwright)\.[\w.-]+\.\w+$",
        r"(^|/)[Gg](ulp|runt)file\.\w+$",
    ])
});

/// Returns what a file's name suggests. `path` is relative to its project, which has these test commands.
pub(super) fn hint(path: &str, commands: &[&PackageTestCommand]) -> Option<NameHint> {
    let is_among_sources = path.split('/').any(|part| part == "src");
    let is_collected_by = |command: &&PackageTestCommand| match command {
        PackageTestCommand::Vitest(_) => false,
        PackageTestCommand::Jest(_) => JEST_TEST_FILE.is_match(path),
        PackageTestCommand::NodeTest(_) => OTHER_TEST_FILE.is_match(path),
        PackageTestCommand::Mocha(_) => OTHER_TEST_FILE.is_match(path) && !is_among_sources,
        // Only `node --test` is known to look for such names among sources.
        PackageTestCommand::Script(line) => {
            OTHER_TEST_FILE.is_match(path) && (!is_among_sources || line.ends_with("--test"))
        }
    };
    let is_script =
        |command: &&PackageTestCommand| !matches!(command, PackageTestCommand::Vitest(_) | PackageTestCommand::Jest(_));
    if DECLARATIONS.is_match(path) {
        Some(NameHint::Declarations)
    } else if TEST_FILE.is_match(path) || SET_UP_FILE.is_match(path) || commands.iter().any(is_collected_by) {
        Some(NameHint::Test)
    } else if let Some(found) = TEST_FOLDER.find(path).or(SPEC_FOLDER.find(path).filter(|_| !is_among_sources)) {
        Some(NameHint::TestSupport(path[..found.end() - 1].to_owned()))
    } else if HELPER_FILE.is_match(path) || OTHER_TEST_FILE.is_match(path) && commands.iter().any(is_script) {
        Some(NameHint::TestSupport(path.to_owned()))
    } else if CONFIG_FILE.is_match(path) && !is_among_sources {
        Some(NameHint::NotProduct(CONFIGURATION))
    } else {
        OTHER_KINDS.iter().find(|(form, _)| form.is_match(path)).map(|(_, kind)| NameHint::NotProduct(kind))
    }
}

/// Returns whether a path leads through a folder of tests, such as `test` or `__tests__`.
pub(super) fn is_in_test_folder(path: &str) -> bool {
    TEST_FOLDER.is_match(path)
}

/// Returns whether a suite may have tests. That of a workspace member is left out if it has none.
pub(super) fn has_tests(listing: &FileListing, suite: &PlannedSuite) -> bool {
    let files = listing.with_extension(EXTENSIONS).filter(|file| is_inside(file, &suite.package.folder));
    let mut hints = files.map(|file| hint(relative_to(file, &suite.package.folder), &[&suite.command]));
    let names_settings =
        |call: &NodeInvocation| call.argument_words().iter().any(|it| matches!(*it, "-c" | "--config"));
    let has_own_rules = match &suite.command {
        PackageTestCommand::Vitest(call) | PackageTestCommand::Jest(call) => {
            suite.package.has_test_config() || names_settings(call)
        }
        _ => true,
    };
    has_own_rules || hints.any(|hint| matches!(hint, Some(NameHint::Test | NameHint::TestSupport(_))))
}
