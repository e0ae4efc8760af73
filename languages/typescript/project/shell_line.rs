//! Splits the shell line of a script into steps and words.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'[^']*'|"(\\"|[^"$`])*""#));

/// Splits a shell line at each `&&` that is outside quotes and parentheses.
pub(super) fn steps(line: &str) -> Vec<&str> {
    split_at(line, |rest| rest.starts_with("&&").then_some(2))
}

/// Splits a step into words, which keep their quotes.
pub(super) fn words(step: &str) -> Vec<&str> {
    split_at(step, |rest| rest.starts_with([' ', '\t']).then_some(1))
}

/// Returns the text that a program gets for a word, if the shell does nothing to it but remove its quotes.
pub(super) fn unquoted(word: &str) -> String {
    shlex::split(word).and_then(|mut words| words.pop()).unwrap_or_else(|| word.to_owned())
}

/// Returns whether only a shell can interpret a word, since it is an operator or has an expansion other than a glob.
pub(super) fn needs_shell(word: &str) -> bool {
    word.starts_with(['~', '#'])
        || QUOTED.replace_all(word, "").contains(['$', '`', '|', ';', '&', '<', '>', '(', '\n'])
}

/// Returns whether the shell would replace a word with the files that match it.
pub(super) fn is_glob(word: &str) -> bool {
    QUOTED.replace_all(word, "").contains('*')
}

/// Splits outside quotes and parentheses. `separator` gives the length of the one with which a text starts.
fn split_at(line: &str, separator: impl Fn(&str) -> Option<usize>) -> Vec<&str> {
    let (mut parts, mut start, mut quote, mut depth) = (Vec::new(), 0, None, 0);
    let mut characters = line.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => drop(characters.next()),
            (None, '"' | '\'') => quote = Some(character),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            (None, _)
                if depth == 0
                    && at >= start
                    && let Some(length) = separator(&line[at..]) =>
            {
                parts.push(line[start..at].trim());
                start = at + length;
            }
            _ => {}
        }
    }
    parts.push(line[start..].trim());
    parts.retain(|part| !part.is_empty());
    parts
}
