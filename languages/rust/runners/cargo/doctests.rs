//! Matches the programs that rustdoc built with the doctests that it reported. This depends on rustdoc's internals.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Regex, bytes};

use super::libtest::{self, LibtestLine};
use crate::model::{byte_pattern, pattern};

/// Matches the number and the name of a doctest in the source of a merged program.
static MERGED_DOCTEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"mod __doctest_(\d+) \{[^"]*new_doctest\(\s*("(?:[^"\\]|\\.)*")"#));
/// Matches the function that rustdoc puts around an example without `main`. Its name holds the file and the line.
static WRAPPER_FUNCTION: LazyLock<bytes::Regex> =
    LazyLock::new(|| byte_pattern(r"(?-u)_doctest_main_(\w+?_rs_\d+)_\d"));

/// The doctests that rustdoc ran and passed. Their names have the form `src/lib.rs - item (line 3)`.
pub struct PassedDoctests<'a>(Vec<LibtestLine<'a>>);

impl<'a> PassedDoctests<'a> {
    /// Reads the output of `cargo test`. Doctests that are only compiled have a suffix there, and are left out.
    pub fn read(output: &'a str) -> Self {
        Self(
            libtest::test_lines(output)
                .filter(|line| line.name.ends_with(')') && line.result.starts_with("ok"))
                .collect(),
        )
    }

    /// Returns the number of doctests.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Returns the doctests of the merged program with this source, each with its number in that program.
    pub fn merged_in(&self, main: &str) -> Vec<(usize, &LibtestLine<'a>)> {
        let find = |test: regex::Captures| {
            let name: String = serde_json::from_str(&test[2]).ok()?;
            Some((test[1].parse().ok()?, self.0.iter().find(|line| line.name == name)?))
        };
        MERGED_DOCTEST.captures_iter(main).filter_map(find).collect()
    }

    /// Returns the name of the single doctest in a program. An example with its own `main` leaves no trace of it.
    pub fn name_of(&self, executable: &Path) -> Option<&'a str> {
        let program = std::fs::read(executable).ok()?;
        let location = WRAPPER_FUNCTION.captures(&program)?[1].to_vec();
        let is_at_location = |name: &&str| {
            let file = file_of(name).replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            line_of(name).is_some_and(|line| format!("{file}_{line}").as_bytes() == location)
        };
        self.0.iter().map(|line| line.name).find(is_at_location)
    }
}

/// Returns the file in a doctest's name, relative to the workspace.
pub fn file_of(name: &str) -> &str {
    name.split(" - ").next().unwrap_or(name)
}

fn line_of(name: &str) -> Option<usize> {
    name.rsplit(' ').next()?.trim_end_matches(')').parse().ok()
}

/// Returns whether a doctest is marked `should_panic`, given the text of its file. Returns `None` if its name does
/// not point at a code fence, as with documentation that a macro generates.
pub fn is_marked_should_panic(name: &str, text: &str) -> Option<bool> {
    let line = text.lines().nth(line_of(name)?.checked_sub(1)?)?;
    let (_, attributes) = line.split_once("```").or_else(|| line.split_once("~~~"))?;
    Some(attributes.contains("should_panic"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn should_panic_is_read_from_the_fence_that_the_name_points_at() {
        let text = "/// ```rust,should_panic\n/// f(0);\n/// ```\n/// ~~~\n/// f(1);\n/// ~~~\n";
        let marks = [1, 4, 2, 9].map(|line| is_marked_should_panic(&format!("src/lib.rs - f (line {line})"), text));
        assert_eq!(marks, [Some(true), Some(false), None, None]);
    }
}
