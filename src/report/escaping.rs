//! Keeps the user's text from being taken for terminal or CI commands.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

/// Matches what CI services take for the start of a command in a job's log.
static LOG_COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(^\s*:)(:)|(#)(#(?:vso|teamcity)?\[)"));

/// Makes a user's text safe to print, so that it cannot control the terminal or the CI service that reads the log.
pub fn printable(text: &str) -> String {
    let text = text.replace(|letter: char| letter.is_control() && letter != '\n' && letter != '\t', "\u{fffd}");
    LOG_COMMAND.replace_all(&text, "$1$3\u{2060}$2$4").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_in_a_source_stay_text() {
        assert_eq!(printable("a\u{1b}[2J\tb"), "a\u{fffd}[2J\tb");
    }
}
