//! Regular expressions that are written in the code.

use regex::{Regex, bytes};

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub fn byte_pattern(text: &str) -> bytes::Regex {
    bytes::Regex::new(text).expect("a valid pattern")
}
