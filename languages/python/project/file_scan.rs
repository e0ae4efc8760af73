//! Reads from a file's text which modules it uses and whether it holds tests. Discovery reads every file, so none is parsed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)(?:^|[:;]|>>>)[ \t]*(?:lazy[ \t]+)?(?:from[ \t]+[\w.]+[ \t]+)?import[ \t(*](?:\\\r?\n|[^\n;])*")
});
/// A call or a command line that runs the module which it names.
static LOADED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:(?:import_module|run_module|importorskip|__import__)\(\s*["']|["']-m["'],\s*["']| -m )[\w.]+"#)
});
static DOTTED_STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'][A-Za-z_]\w*(?:\.\w+)+["':]"#));
static TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^[ \t]*(?:(?:async )?def test|class Test|(?:import|from) (?:pytest|unittest)|from \S*test|def load_tests)|TestCase",
    )
});
static PYTEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:import|from) pytest\b"));
static TEST_METHOD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]+(?:async\s+)?def test\w*\(self\b"));
static TEST_FUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:async )?def test\w*"));
static PLAIN_TEST_CLASS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^class Test\w*(?:\((?:object)?\))?:"));
static TEST_CASE: LazyLock<Regex> = LazyLock::new(|| pattern(r"TestCase|def load_tests"));
/// A call that loads modules whose names the text does not show.
static LOADED_BY_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let by_name = r#"(?:import_module|__import__|import_string|resolve_name|run_module|importorskip)\(\s*"#;
    let computed = r#"(?:[^"'\s]|["'][^"'\n]*["']\s*[%+.])"#;
    pattern(&format!(r"{by_name}{computed}|entry_points\(|iter_modules\(|walk_packages\("))
});
static DJANGO_MIGRATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^class Migration\([\w.]*Migration\b"));
static ALEMBIC_REVISION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^down_revision\b[^=\n]*="));
static DJANGO_RUNNER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^class \w+\([^)]*DiscoverRunner"));
static LAUNCHER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"subprocess|runpy|__import__|importlib|os\.system|pexpect|script_runner"));
static PATH_PART: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'/][\w-]+"#));

/// A module that a file names. Leading dots make it relative, and its last parts may be attributes.
#[derive(Debug, PartialEq, Eq)]
pub struct ModuleReference {
    pub name: String,
    /// Whether it is only a string that looks like a module's name, as a file's name can.
    pub is_guess: bool,
}

/// A kind of file that a framework defines, and that is not the product wherever it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameworkFile {
    /// A migration of Django's or Alembic's, or the script that runs Alembic's.
    Migration,
    /// A script that only hands its arguments to Django.
    DjangoScript,
    /// It defines or starts Django's test runner. A mutant in it could send the tests to a real database.
    DjangoTestRunner,
}

impl FrameworkFile {
    fn of(text: &str) -> Option<Self> {
        let is_django_migration =
            DJANGO_MIGRATION.is_match(text) && (text.contains("django") || text.contains("operations"));
        let is_alembic_revision = ALEMBIC_REVISION.is_match(text) && text.contains("\nrevision");
        let runs_alembic = text.contains("from alembic import context") && text.contains("context.run_migrations(");
        let is_script = text.contains("__main__");
        if is_django_migration || is_alembic_revision || runs_alembic {
            Some(Self::Migration)
        } else if DJANGO_RUNNER.is_match(text) || is_script && text.contains("get_runner(settings") {
            Some(Self::DjangoTestRunner)
        } else {
            (is_script && text.contains("execute_from_command_line(")).then_some(Self::DjangoScript)
        }
    }
}

/// What the text of one Python file shows.
#[derive(Default)]
pub struct PythonFileScan {
    pub references: Vec<ModuleReference>,
    /// Whether it defines or imports tests, or uses a test framework.
    pub has_tests: bool,
    pub imports_pytest: bool,
    /// Whether it has tests outside any class, which only pytest runs.
    pub has_test_functions: bool,
    /// Whether it has a class of tests with no base class, which is one for pytest or else a mixin.
    pub has_plain_test_classes: bool,
    /// Whether it has tests for unittest.
    pub has_test_cases: bool,
    /// Whether a class has a method that is named like a test, as a mere base class has not.
    pub has_test_methods: bool,
    /// Whether it loads modules by names that it computes or looks up.
    pub loads_by_name: bool,
    pub framework_file: Option<FrameworkFile>,
    /// If it starts programs or loads files, the words that begin its strings and the parts of its paths.
    pub launch_words: BTreeSet<String>,
}

impl PythonFileScan {
    /// Scans a file's text.
    pub fn of(text: &str) -> Self {
        let text = &if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
        let imported = IMPORT.find_iter(text).flat_map(|found| imported_by(&text[found.start()..], found.len()));
        let loaded = LOADED.find_iter(text).filter_map(|found| found.as_str().rsplit(['"', '\'', ' ']).next());
        let certain = imported.chain(loaded.map(str::to_owned)).map(|name| ModuleReference { name, is_guess: false });
        let strings = DOTTED_STRING.find_iter(text).map(|found| &found.as_str()[1..found.len() - 1]);
        let guessed = strings.map(|name| ModuleReference { name: name.to_owned(), is_guess: true });
        let launched = if LAUNCHER.is_match(text) { text.as_str() } else { "" };
        let has_tests = TEST.is_match(text);
        Self {
            references: certain.chain(guessed).collect(),
            has_tests,
            imports_pytest: has_tests && PYTEST.is_match(text),
            has_test_functions: has_tests && TEST_FUNCTION.find_iter(text).any(|it| it.as_str() != "def test_suite"),
            has_plain_test_classes: has_tests && PLAIN_TEST_CLASS.is_match(text),
            has_test_cases: has_tests && TEST_CASE.is_match(text),
            has_test_methods: has_tests && TEST_METHOD.is_match(text),
            loads_by_name: LOADED_BY_NAME.is_match(text),
            framework_file: FrameworkFile::of(text),
            launch_words: PATH_PART.find_iter(launched).map(|found| found.as_str()[1..].to_owned()).collect(),
        }
    }
}

/// Returns the full names that the import statement at the start of `rest` binds. Its first line has this length.
fn imported_by(rest: &str, line_length: usize) -> Vec<String> {
    let is_in_parentheses = rest[..line_length].split('#').next().is_some_and(|code| code.contains('('));
    let length = rest.find(')').filter(|_| is_in_parentheses).unwrap_or(line_length);
    let code = rest[..length].lines().filter_map(|line| line.split('#').next());
    let is_separator = |letter: char| !letter.is_alphanumeric() && !"_.*".contains(letter);
    let mut words = code.flat_map(|line| line.split(is_separator)).filter(|word| !word.is_empty());
    let before: Vec<&str> = words.by_ref().take_while(|word| *word != "import").collect();
    let package = match before[..] {
        [.., "from", package] if package.ends_with('.') => package.to_owned(),
        [.., "from", package] => format!("{package}."),
        _ => String::new(),
    };
    let mut names = Vec::new();
    while let Some(word) = words.next() {
        match word {
            "as" => drop(words.next()),
            name => names.push(format!("{package}{name}")),
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_import_names_its_modules() {
        let text = "import a.b as c, d  # e\rlazy from f import (\n    g,  # h\n    i as j,\n)\ntry: from .. import k\n\
            from .l import *\nimport_module('m'); run(['python', '-m', 'n.o'])\nimportant = 'p.q:r'\n";
        let references = PythonFileScan::of(text).references;
        let shown = |it: &ModuleReference| format!("{}{}", it.name, if it.is_guess { "?" } else { "" });
        assert_eq!(Vec::from_iter(references.iter().map(shown)).join(" "), "a.b d f.g f.i ..k .l.* m n.o n.o? p.q?");
    }
}
