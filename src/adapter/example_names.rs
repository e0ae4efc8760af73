//! The names that repositories give to the members of a workspace that are examples or benchmarks.
//!
//! A name never decides alone. Each language keeps a member that the product depends on.

use crate::model::name_of;

/// What a member that is no product is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExampleKind {
    Example,
    Benchmark,
}

/// Each word in the singular and in the plural.
const WORDS: [(&str, &str, ExampleKind); 8] = [
    ("example", "examples", ExampleKind::Example),
    ("sample", "samples", ExampleKind::Example),
    ("demo", "demos", ExampleKind::Example),
    ("playground", "playgrounds", ExampleKind::Example),
    ("tutorial", "tutorials", ExampleKind::Example),
    ("bench", "benches", ExampleKind::Benchmark),
    ("benchmark", "benchmarks", ExampleKind::Benchmark),
    ("microbenchmark", "microbenchmarks", ExampleKind::Benchmark),
];

impl ExampleKind {
    /// Returns the kind of a member that is a folder such as `examples`, or lies in one.
    pub fn by_place(member: &str) -> Option<Self> {
        let own = name_of(member);
        let plural = WORDS.iter().find(|(_, plural, _)| own.eq_ignore_ascii_case(plural));
        plural.map(|(.., kind)| *kind).or_else(|| member.rsplit('/').skip(1).find_map(Self::by_word))
    }

    /// Returns the kind that a name such as `demo` or `core-bench` suggests. Products have such names too, so this
    /// counts only for a member that is not published or has no tests.
    pub fn by_name(name: &str) -> Option<Self> {
        let words = Vec::from_iter(name.split(['-', '_', ' ']));
        // A sample is often a thing of the product's own, as in `sample-rate`.
        let is_clear = |word: &&str| !word.eq_ignore_ascii_case("sample") || words.get(1) == Some(&"app");
        [words[0], words[words.len() - 1]].into_iter().filter(is_clear).find_map(Self::by_word)
    }

    fn by_word(word: &str) -> Option<Self> {
        let matches = |forms: [&str; 2]| forms.iter().any(|form| form.eq_ignore_ascii_case(word));
        WORDS.iter().find(|(singular, plural, _)| matches([singular, plural])).map(|(.., kind)| *kind)
    }
}

#[cfg(test)]
mod tests {
    use super::ExampleKind::{self, Benchmark, Example};

    #[test]
    fn a_place_counts_by_whole_folder_names_and_a_name_by_its_first_or_last_word() {
        let places = ["apps/Examples/chat", "sample/dogs", "benches", "demo", "lab-samples/intake", "."];
        assert_eq!(
            places.map(ExampleKind::by_place),
            [Some(Example), Some(Example), Some(Benchmark), None, None, None]
        );
        let names = ["demo", "core_bench", "sample-app", "sample-rate", "com.example.shop", "workbench", ""];
        assert_eq!(
            names.map(ExampleKind::by_name),
            [Some(Example), Some(Benchmark), Some(Example), None, None, None, None]
        );
    }
}
