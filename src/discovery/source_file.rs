//! Turns the content of a source file into a [`Source`], by the rules of its language.

use std::path::Path;

use crate::adapter::Language;
use crate::model::{DecodeError, Source};

/// Decodes `content`, which is a present or earlier version of `file`. `tree` holds the build that may declare its encoding.
pub fn decode_source(language: &dyn Language, tree: &Path, file: &str, content: &[u8]) -> Result<Source, DecodeError> {
    let encoding = language.declared_encoding(tree, file, content);
    Source::decode(file, content, encoding.as_deref(), language.ends_lines_at_carriage_return())
}

/// Reads and decodes a source file. Returns `None` if either fails, which is reported when its mutants are generated.
pub fn read_source(language: &dyn Language, tree: &Path, file: &str) -> Option<Source> {
    decode_source(language, tree, file, &std::fs::read(tree.join(file)).ok()?).ok()
}

/// Decodes `content` to compare it with another version. If that fails, it is read as UTF-8 as far as possible.
pub fn comparable_source(language: &dyn Language, tree: &Path, file: &str, content: &[u8]) -> Source {
    decode_source(language, tree, file, content).unwrap_or_else(|_| {
        let text = String::from_utf8_lossy(content);
        Source::decode(file, text.as_bytes(), None, language.ends_lines_at_carriage_return())
            .unwrap_or_else(|_| Source::new(file, text))
    })
}
