//! Compares two versions of a file line by line.

use diffy::{DiffOptions, Line};

use crate::model::Mutant;

/// Maps each line of a file's new text to its number in the old text, or to `None` if it is new. Lines count from 1.
pub struct LineMap(Vec<Option<usize>>);

/// Splits a text into lines, so that line endings and a byte-order mark make no difference.
pub(super) fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines()
}

impl LineMap {
    /// Computes the map from a diff of the two texts.
    pub fn new(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| lines_of(text).flat_map(|line| [line, "\n"]).collect::<String>());
        let patch = DiffOptions::new().set_context_len(old.len() + new.len()).create_patch(&old, &new);
        let Some(whole) = patch.hunks().first() else { return Self((1..=new.lines().count()).map(Some).collect()) };
        let mut old_numbers = 1..;
        let number = |line: &Line<str>| match line {
            Line::Context(_) => Some(old_numbers.next()),
            Line::Insert(_) => Some(None),
            Line::Delete(_) => old_numbers.next().and(None),
        };
        Self(whole.lines().iter().filter_map(number).collect())
    }

    /// Makes every line count as new.
    pub(super) fn forget_old_lines(&mut self) {
        self.0.fill(None);
    }

    /// Returns the old number of a line, or `None` if the line is new or changed.
    pub fn old_line(&self, line: usize) -> Option<usize> {
        *self.0.get(line - 1)?
    }

    /// Returns whether no line of the old text is left.
    pub fn is_all_new(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    /// Returns whether the mutant starts on a new line, or the first byte that it changes is on one.
    pub fn touches(&self, mutant: &Mutant) -> bool {
        let same = mutant.original().bytes().zip(mutant.replacement.bytes()).take_while(|(old, new)| old == new);
        let first_change = mutant.span.start + same.count();
        [mutant.line(), mutant.source.line_of(first_change)].into_iter().any(|line| self.old_line(line).is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_old_numbers_through_edits_and_other_line_endings() {
        let map = LineMap::new("a\nb\nc\nd\ne", "\u{feff}new\r\na\r\nc\r\nD\r\ne\r\n");
        assert_eq!(map.0, [None, Some(1), Some(3), None, Some(5)]);
        assert_eq!(LineMap::new("a\nb\n", "a\r\nb").0, [Some(1), Some(2)]);
        assert_eq!(LineMap::new("", "a\n").0, [None]);
    }
}
