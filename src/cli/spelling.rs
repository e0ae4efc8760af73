//! Suggests what a misspelt word should have been.

/// A sentence that names the nearest of the right words, or none if there are none.
pub fn suggestion<'a>(wrong: &str, right: impl IntoIterator<Item = &'a str>) -> String {
    let likeness = |word: &&str| strsim::jaro_winkler(&wrong.to_lowercase(), word);
    let nearest = right.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
    nearest.map(|word| format!(" Did you mean `{word}`?")).unwrap_or_default()
}
