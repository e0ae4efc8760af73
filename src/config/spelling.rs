//! Suggests what a misspelt word should have been.

/// The share of letters that must need no edit.
const LEAST_SIMILARITY: f64 = 0.5;

/// Returns a sentence that suggests the most similar of the `right` words, or an empty string if none is similar.
pub fn suggestion<'a>(wrong: &str, right: impl IntoIterator<Item = &'a str>) -> String {
    let similarity = |word: &&str| strsim::normalized_damerau_levenshtein(&wrong.to_lowercase(), word);
    let near = right.into_iter().filter(|word| similarity(word) >= LEAST_SIMILARITY);
    let nearest = near.max_by(|one, other| similarity(one).total_cmp(&similarity(other)));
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
