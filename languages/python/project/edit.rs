//! A mutant as the guests get it. They read the file themselves, so it is given in the file's own bytes.

use serde::Serialize;

use crate::model::Mutant;

/// A range of a file's bytes, and what replaces it.
#[derive(Serialize)]
pub struct PythonEdit {
    start: usize,
    end: usize,
    replacement: Vec<u8>,
}

impl From<&Mutant> for PythonEdit {
    fn from(mutant: &Mutant) -> Self {
        Self {
            start: offset_in_file(mutant, mutant.span.start),
            end: offset_in_file(mutant, mutant.span.end),
            replacement: mutant.source.encode(&mutant.replacement).into_owned(),
        }
    }
}

/// Converts an offset into the decoded text of a mutant's file to one into the file's bytes.
pub fn offset_in_file(mutant: &Mutant, offset: usize) -> usize {
    mutant.source.encode(&mutant.source.text[..offset]).len()
}
