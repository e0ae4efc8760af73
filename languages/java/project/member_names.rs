//! The names that builds give to their members that are examples or benchmarks.

/// The words that mark such a member wherever they stand in its name.
const CLEAR_WORDS: &[&str] =
    &["example", "examples", "samples", "demos", "benchmarks", "benches", "jmh", "microbench", "microbenchmarks"];
/// The words that mark one as a whole name. A product's own members have them beside other words.
const UNCLEAR_WORDS: &[&str] = &["sample", "demo", "benchmark", "bench"];

/// Returns whether a folder with this name holds examples or benchmarks.
pub fn is_named_as_example(name: &str) -> bool {
    UNCLEAR_WORDS.iter().any(|word| word.eq_ignore_ascii_case(name)) || has_word(name, CLEAR_WORDS)
}

/// Returns whether a folder with this name may hold examples or benchmarks, as `sample-app` may.
pub fn may_be_named_as_example(name: &str) -> bool {
    has_word(name, UNCLEAR_WORDS)
}

/// A dot separates no words, since a folder may be named as a package is: `com.example.shop`.
fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(['-', '_', ' ']).any(|part| words.iter().any(|word| word.eq_ignore_ascii_case(part)))
}
