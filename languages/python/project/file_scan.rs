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
    pattern(r"(?m)^[ \t]*(?:(?:async )?def test|class Test|(?:import|from) (?:pytest|unittest)|from \S*test)|TestCase")
});
static LAUNCHER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"subprocess|runpy|importlib|os\.system|pexpect|script_runner"));
static PATH_PART: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'/][\w-]+"#));

/// A module that a file names. Leading dots make it relative, and its last parts may be attributes.
#[derive(Debug, PartialEq, Eq)]
pub struct ModuleReference {
    pub name: String,
    /// Whether it is only a string that looks like a module's name, as a file's name can.
    pub is_guess: bool,
}

/// What the text of one Python file shows.
#[derive(Default)]
pub struct PythonFileScan {
    pub references: Vec<ModuleReference>,
    /// Whether it defines or imports tests, or uses a test framework.
    pub has_tests: bool,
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
        Self {
            references: certain.chain(guessed).collect(),
            has_tests: TEST.is_match(text),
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
