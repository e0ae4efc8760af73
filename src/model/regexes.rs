//! Compiles the regular expressions that are written in polymut's own code.

use regex::{Regex, bytes};

/// Compiles a regular expression for text. Panics if it is invalid, so it must not come from the user.
pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Compiles a regular expression for bytes. Panics if it is invalid, so it must not come from the user.
pub fn byte_pattern(text: &str) -> bytes::Regex {
    bytes::Regex::new(text).expect("a valid pattern")
}

/// Compiles a pattern that finds a name as a whole word in a file's bytes.
pub fn word_pattern(name: &str) -> bytes::Regex {
    byte_pattern(&format!(r"(?-u:\b){}(?-u:\b)", regex::escape(name)))
}
