//! The parts of all of a project's code, as it is now.

use std::ops::Range;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::outliner::{self, LocatedPart, TOP_LEVEL, digest_of};
use crate::adapter::Language;
use crate::model::{CodeFile, CodePart, Mutant, NameScope, PartKind, Source, Span};
use crate::mutate::is_whole_word;

/// A file to outline.
pub struct OutlinedSource {
    pub source: Arc<Source>,
    /// Whether it is product code. Otherwise it holds tests, or code that supports them.
    pub is_source: bool,
}

/// Says whether the code of any installed package mentions a name.
pub type PackageSearch = Box<dyn Fn(&str) -> bool + Send + Sync>;

/// A project's files and their parts. Parts are numbered through all files.
#[derive(Default)]
pub struct CodeOutline {
    /// The files, sorted by path.
    pub(super) files: Vec<OutlinedFile>,
    pub(super) parts: Vec<LocatedPart>,
}

/// One file of a [`CodeOutline`].
pub(super) struct OutlinedFile {
    pub source: Arc<Source>,
    pub is_source: bool,
    pub parts: Range<usize>,
    /// The name by which other files import it.
    pub module: String,
    /// Each token, with the index of its part within the file.
    tokens: Vec<(Span, usize)>,
}

impl CodeOutline {
    /// Outlines these files of one language.
    pub fn new(language: &dyn Language, mut sources: Vec<OutlinedSource>) -> Self {
        sources.sort_by(|one, other| one.source.path.cmp(&other.source.path));
        let outline = |it: &OutlinedSource| outliner::outline(language, &it.source, it.is_source);
        let (outlines, mut code) = (sources.par_iter().map(outline).collect::<Vec<_>>(), Self::default());
        for (OutlinedSource { source, is_source }, mut outline) in sources.into_iter().zip(outlines) {
            let parts = code.parts.len()..code.parts.len() + outline.parts.len();
            outline.parts.iter_mut().for_each(|located| located.part.file = code.files.len());
            code.parts.append(&mut outline.parts);
            let module = language.module_name(&source.path).to_owned();
            code.files.push(OutlinedFile { source, is_source, parts, module, tokens: outline.tokens });
        }
        code.widen_imports_of_helpers();
        code
    }

    /// Makes an import of other test code count for all tests of its file. No probe shows what that does at load.
    fn widen_imports_of_helpers(&mut self) {
        let helpers = self.files.iter().filter(|file| !file.is_source).map(|file| &file.module);
        let Ok(helpers) = AhoCorasick::new(helpers) else { return };
        for part in self.files.iter().flat_map(|file| file.parts_mentioning(&helpers)) {
            let part = &mut self.parts[part].part;
            if part.is_test_code && matches!(part.kind, PartKind::Declaration(NameScope::File | NameScope::Importers)) {
                part.kind = PartKind::Declaration(NameScope::Runner);
            }
        }
    }

    /// Returns the index of the file with this path.
    pub fn file_index(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| file.source.path.as_str().cmp(path)).ok()
    }

    /// Returns the files and the parts in the form in which they are stored.
    pub(super) fn stored(&self) -> (Vec<CodeFile>, Vec<CodePart>) {
        let file = |it: &OutlinedFile| CodeFile { path: it.source.path.clone(), digest: it.digest() };
        (self.files.iter().map(file).collect(), self.parts.iter().map(|located| located.part.clone()).collect())
    }

    /// Returns the function of a file's product code around an offset, or with `None` the file's top level.
    pub(super) fn probed_part(&self, file: usize, offset: Option<usize>) -> Option<usize> {
        let parts = self.files[file].parts.clone();
        let Some(offset) = offset else { return Some(parts.start + TOP_LEVEL) };
        let holds = |part: &usize| {
            let LocatedPart { part, span, .. } = &self.parts[*part];
            part.kind == PartKind::Function && !part.is_test_code && span.range().contains(&offset)
        };
        parts.into_iter().find(holds)
    }

    /// Returns the part in which a mutant starts, and a digest that is the same for the same edit of the same code.
    pub(super) fn site_of(&self, mutant: &Mutant) -> Option<(usize, u64)> {
        let file = &self.files[self.file_index(&mutant.source.path)?];
        let token = file.tokens.partition_point(|(span, _)| span.end <= mutant.span.start);
        let (span, own) = *file.tokens.get(token)?;
        let LocatedPart { part, span: around, .. } = &self.parts[file.parts.start + own];
        let first = file.tokens.partition_point(|(span, _)| span.start < around.start).min(token);
        let place = file.tokens[first..token].iter().filter(|(_, part)| *part == own).count();
        let inside = mutant.span.start.saturating_sub(span.start);
        let site = format!("{} {} {place} {inside}", part.key, part.digest);
        Some((file.parts.start + own, digest_of([site.as_str()])))
    }
}

impl OutlinedFile {
    /// Returns the digest of the file's whole text.
    pub fn digest(&self) -> u64 {
        digest_of([self.source.text.as_str()])
    }

    /// Returns the parts whose code has one of these names as a whole word. A part may be listed more than once.
    pub fn parts_mentioning(&self, names: &AhoCorasick) -> Vec<usize> {
        let text = &self.source.text;
        let whole_words = names.find_overlapping_iter(text).filter(|found| is_whole_word(text, found.range()));
        let owner = |found: aho_corasick::Match| {
            let (span, part) = self.tokens.get(self.tokens.partition_point(|(span, _)| span.end <= found.start()))?;
            (span.start < found.end()).then_some(self.parts.start + part)
        };
        whole_words.filter_map(owner).collect()
    }
}
