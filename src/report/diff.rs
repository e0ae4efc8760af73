//! Shows a mutant as a diff.

use crate::model::{MutantResult, Span};

/// Returns the lines that a mutant removes and those that it adds, without their common indentation.
pub(super) fn changed_lines(mutant: &MutantResult) -> (Vec<String>, Vec<String>) {
    let (source, span) = (&mutant.source, mutant.span);
    let last_line = source.line_of(span.end.saturating_sub(1).max(span.start));
    let whole = Span::new(source.line_span(mutant.line()).start, source.line_span(last_line).end);
    let mutated =
        [&source.text[whole.start..span.start], &mutant.replacement, &source.text[span.end..whole.end]].concat();
    let lines = |text: &str| {
        text.trim_start_matches('\u{feff}')
            .lines()
            .map(|line| line.trim_end().replace('\t', "    "))
            .collect::<Vec<_>>()
    };
    let (mut old, mut new) = (lines(source.slice(whole)), lines(&mutated));
    while !old.is_empty() && old.last() == new.last() {
        (_, _) = (old.pop(), new.pop());
    }
    let same = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let (mut old, mut new) = (old.split_off(same), new.split_off(same));
    new.retain(|line| !line.is_empty());

    let indents = old
        .iter()
        .chain(&new)
        .filter(|line| !line.is_empty())
        .map(|line| line.len() - line.trim_start_matches(' ').len());
    let indent = indents.min().unwrap_or(0);
    old.iter_mut().chain(&mut new).for_each(|line| drop(line.drain(..indent.min(line.len()))));
    (old, new)
}

/// Returns the mutant as a patch that `git apply` accepts at the root.
pub fn patch(mutant: &MutantResult) -> Vec<u8> {
    let original = mutant.source.edited_file(Span::new(0, 0), "");
    let mutated = mutant.source.edited_file(mutant.span, &mutant.replacement);
    let mut options = diffy::DiffOptions::new();
    options
        .set_original_filename(format!("a/{}", mutant.source.path))
        .set_modified_filename(format!("b/{}", mutant.source.path));
    options.create_patch_bytes(&original, &mutated).to_bytes()
}
