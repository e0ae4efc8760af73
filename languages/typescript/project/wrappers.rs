//! Reads what stands before the real command in a step: variables, and programs such as cross-env, dotenv and nyc.

use std::sync::LazyLock;

use regex::Regex;

use super::shell_line::{needs_shell, unquoted};
use crate::model::pattern;

/// A program that a coverage tool may be told to run. It shows where that tool's own options end.
static COVERED_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(^|/)(_?mocha|ts-mocha|jest|vitest|node|tsx|npm|npx|pnpm|yarn|bun|cross-env|dotenv|run-[sp])(\.m?js)?$")
});
/// `$NAME`, `${NAME}` or `${NAME:-default}`.
pub static VARIABLE_USE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\$(?:(?<bare>[A-Za-z_]\w*)|\{(?<name>\w+)(?::?-(?<default>[^${}]*))?\})"));
/// The options of dotenv-cli, dotenvx and env-cmd that take a value.
const LAUNCHER_OPTIONS: &[&str] = &["-c", "-e", "-f", "-r", "-v", "--env", "--env-file", "--environments", "--file"];

/// What the wrappers at the start of a step do for its command.
#[derive(Default)]
pub(super) struct StepWrappers {
    /// The variables that they set. A value may still name other variables, as in `$NODE_OPTIONS --no-warnings`.
    pub variables: Vec<(String, String)>,
    /// The words of the programs that load variables from files, and then start the command.
    pub launcher: Vec<String>,
    /// The modules that a coverage tool loads into Node.
    pub preloads: Vec<String>,
    /// How many of the step's words they take up.
    pub length: usize,
}

/// Reads the wrappers with which a step's words start.
pub(super) fn read(words: &[&str]) -> StepWrappers {
    let mut found = StepWrappers::default();
    while let Some(length) = found.add(&words[found.length..]) {
        found.length += length;
    }
    found
}

/// Returns the name of a program that a word gives by its path.
pub(super) fn program_name(word: &str) -> &str {
    word.trim_matches(['"', '\'']).rsplit('/').next().unwrap_or(word)
}

impl StepWrappers {
    /// Adds the wrapper with which the words start, and returns its length.
    fn add(&mut self, words: &[&str]) -> Option<usize> {
        let (first, rest) = words.split_first()?;
        if let Some(variable) = assignment(first) {
            self.variables.push(variable);
            return Some(1);
        }
        let is_flag = |word: &&&str| matches!(**word, "-y" | "--yes" | "--no" | "--no-install" | "--");
        match (program_name(first), rest) {
            ("cross-env" | "env", [next, ..]) if !next.starts_with('-') => Some(1),
            ("npx" | "pnpx" | "bunx", _) => Some(1 + rest.iter().take_while(is_flag).count()),
            ("npm" | "pnpm" | "yarn", ["exec", next, ..]) if !next.starts_with('-') => Some(2),
            ("npm" | "pnpm", ["exec", "--", ..]) => Some(3),
            ("dotenv" | "env-cmd", _) => self.add_launcher(words, 1),
            ("dotenvx", ["run", ..]) => self.add_launcher(words, 2),
            ("nyc" | "c8", _) => {
                let length = rest.iter().position(|word| COVERED_PROGRAM.is_match(word))?;
                let options = Vec::from_iter(rest[..length].iter().flat_map(|option| option.splitn(2, '=')));
                let required = options.windows(2).filter(|pair| matches!(pair[0], "-i" | "--require"));
                self.preloads.extend(required.map(|pair| unquoted(pair[1])));
                Some(1 + length)
            }
            _ => None,
        }
    }

    /// Adds a program whose options start at this index.
    fn add_launcher(&mut self, words: &[&str], mut end: usize) -> Option<usize> {
        while words.get(end)?.starts_with('-') && words[end - 1] != "--" {
            let has_value = LAUNCHER_OPTIONS.contains(&words[end]) && !words.get(end + 1)?.starts_with('-');
            end += 1 + usize::from(has_value);
        }
        (!words[..end].iter().any(|word| needs_shell(word))).then_some(())?;
        self.launcher.extend(words[..end].iter().map(|word| unquoted(word)));
        Some(end)
    }
}

/// Parses a word that sets a variable, unless only a shell can compute the value.
pub(super) fn assignment(word: &str) -> Option<(String, String)> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z_]\w*$"));
    let word = word.replace("$(pwd)", "$PWD");
    let is_literal_dollar = word.contains('$') && word.contains(['\'', '\\']);
    let is_plain = !is_literal_dollar && !needs_shell(&VARIABLE_USE.replace_all(&word, ""));
    let (name, value) = unquoted(&word).split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))?;
    (is_plain && NAME.is_match(&name)).then_some((name, value))
}
