//! Suggests what a misspelt word should have been.

/// The share of letters that must need no edit.
const LEAST_LIKENESS: f64 = 0.5;

/// A sentence that names the nearest of the right words, or none if none is near.
pub fn suggestion<'a>(wrong: &str, right: impl IntoIterator<Item = &'a str>) -> String {
    let likeness = |word: &&str| strsim::normalized_damerau_levenshtein(&wrong.to_lowercase(), word);
    let near = right.into_iter().filter(|word| likeness(word) >= LEAST_LIKENESS);
    let nearest = near.max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
    nearest.map(|word| format!(" Did you mean `{word}`?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_near_word_is_suggested() {
        let suggested = |wrong| super::suggestion(wrong, ["java", "rust", "typescript"]);
        assert_eq!(suggested("JavaScript"), " Did you mean `typescript`?");
        assert_eq!(suggested("rsut"), " Did you mean `rust`?");
        assert_eq!(suggested("src/fares.py"), "");
    }
}
