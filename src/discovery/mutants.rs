//! Reads the source files in scope and generates their mutants.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::generated::foreign_origin;
use super::project::ConfiguredProject;
use super::scope::MutantScope;
use super::source_file::decode_source;
use crate::adapter::Language;
use crate::model::{DecodeError, FileNote, FileResult, Mutant, Skip, Source, Span, Unjudged, UnjudgedKind};
use crate::mutate::{self, MAX_NESTING_DEPTH, Syntax};

/// The size in bytes of the largest source file that is mutated.
pub const LARGEST_SOURCE: u64 = 4 << 20;
/// Enough stack for the recursion over a syntax tree of the deepest allowed nesting.
const STACK_BYTES: usize = 64 << 20;

/// The mutants in scope, before any is judged.
#[derive(Default)]
pub struct MutantSet {
    /// Each project with its mutants in scope, by file and then in source order.
    pub projects: Vec<(ConfiguredProject, Vec<Mutant>)>,
    /// The files whose line coverage is measured, by path.
    pub files: HashMap<String, FileResult>,
    /// The files, or parts of files, that could not be read or parsed.
    pub notes: Vec<FileNote>,
    /// An entry for each file that is not judged, in whole or in part.
    pub unjudged: Vec<Unjudged>,
}

impl MutantSet {
    /// Stops measuring the coverage of files that have no mutant in scope.
    pub fn keep_only_mutated_files(&mut self) {
        let mutants = self.projects.iter().flat_map(|(_, mutants)| mutants);
        let mutated: HashSet<&String> = mutants.map(|mutant| &mutant.source.path).collect();
        self.files.retain(|path, _| mutated.contains(path));
    }

    /// Iterates over the mutants of all projects.
    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.projects.iter().flat_map(|(_, mutants)| mutants)
    }
}

/// How much is extracted from each source file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileDetail {
    MutantsOnly,
    /// The file's functions and error paths too, which reports need.
    WithFunctions,
}

#[derive(Default)]
struct MutatedFile {
    mutants: Vec<Mutant>,
    file: Option<FileResult>,
    notes: Vec<FileNote>,
    unjudged: Vec<Unjudged>,
}

/// Says whether a project's source file needs to be read.
pub type SourceFilter<'a> = &'a dyn Fn(&ConfiguredProject, &str) -> bool;

/// Generates the mutants of these projects from the files under `root`, in parallel.
pub fn generate_mutants(
    root: &Path,
    projects: Vec<ConfiguredProject>,
    scope: &MutantScope,
    is_wanted: SourceFilter,
    detail: FileDetail,
) -> anyhow::Result<MutantSet> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?;
    let mut mutant_set = MutantSet::default();
    for configured in projects {
        let mut files: Vec<&String> = configured
            .project
            .sources
            .iter()
            .filter(|file| is_wanted(&configured, file) && scope.contains_file(file))
            .collect();
        files.sort();
        let language = configured.language;
        let of_file = |file: &&String| {
            mutate_file(root, file, language, scope, detail).unwrap_or_else(|unusable| unusable.into_outcome(file))
        };
        let mut all = Vec::new();
        for outcome in pool.install(|| files.par_iter().map(of_file).collect::<Vec<_>>()) {
            all.extend(outcome.mutants);
            mutant_set.files.extend(outcome.file.map(|file| (file.source.path.clone(), file)));
            mutant_set.notes.extend(outcome.notes.into_iter().filter(|note| !scope.excludes(&note.file)));
            let unjudged = outcome.unjudged.into_iter().filter(|entry| !scope.excludes(&entry.path));
            mutant_set.unjudged.extend(unjudged.map(|entry| entry.in_project(configured.path(), language.name().0)));
        }
        mutant_set.projects.push((configured, all));
    }
    Ok(mutant_set)
}

/// Why a whole file cannot be mutated.
struct UnusableFile {
    line: Option<usize>,
    /// Completes "It is left out, since …".
    reason: String,
    remedy: String,
}

impl UnusableFile {
    fn new(line: Option<usize>, reason: String, remedy: impl Into<String>) -> Self {
        Self { line, reason, remedy: remedy.into() }
    }

    fn unreadable(error: std::io::Error) -> Self {
        Self::new(None, format!("it cannot be read: {error}"), "Make it readable, or exclude it.")
    }

    fn undecodable(error: DecodeError) -> Self {
        let (line, reason, encoding) = match error {
            DecodeError::UnknownEncoding(name) => {
                (None, format!("polymut does not know its encoding, `{name}`"), "UTF-8")
            }
            DecodeError::InvalidBytes { encoding, line } => (Some(line), format!("it is not {encoding}"), encoding),
            DecodeError::NotReversible { encoding } => {
                (None, format!("polymut cannot write it back in {encoding}"), "UTF-8")
            }
        };
        Self::new(line, reason, format!("Save it as {encoding}, or exclude it."))
    }

    fn into_outcome(self, file: &str) -> MutatedFile {
        let Self { line, reason, remedy } = self;
        let note = FileNote { file: file.to_owned(), line, message: format!("left out, since {reason}. {remedy}") };
        let entry = Unjudged::new(file, UnjudgedKind::Unreadable, reason).with_remedy(remedy);
        MutatedFile { notes: vec![note], unjudged: vec![entry], ..MutatedFile::default() }
    }
}

/// Generates one file's mutants.
fn mutate_file(
    root: &Path,
    file: &str,
    language: &dyn Language,
    scope: &MutantScope,
    detail: FileDetail,
) -> Result<MutatedFile, UnusableFile> {
    let mut content = Vec::new();
    let read = File::open(root.join(file)).and_then(|open| open.take(LARGEST_SOURCE + 1).read_to_end(&mut content));
    let size = read.map_err(UnusableFile::unreadable)?;
    if let Some((kind, reason)) = foreign_origin(file, &content)
        && !scope.names_explicitly(file)
        && !scope.unaccepted_headers.contains(file)
    {
        let entry = Unjudged::new(file, kind, reason);
        return Ok(MutatedFile { unjudged: vec![entry], ..MutatedFile::default() });
    }
    if size as u64 > LARGEST_SOURCE {
        let reason = format!("it is larger than {} MiB", LARGEST_SOURCE >> 20);
        return Err(UnusableFile::new(None, reason, "Split it, or exclude it."));
    }
    let source = Arc::new(decode_source(language, root, file, &content).map_err(UnusableFile::undecodable)?);
    let syntax = language.syntax();
    let mutation = mutate::mutate(syntax, &source).map_err(|deep| {
        let reason = format!("its syntax nests deeper than {MAX_NESTING_DEPTH} levels");
        UnusableFile::new(Some(deep.line), reason, "Split the expression, or exclude the file.")
    })?;

    let is_excluded = scope.excludes(file);
    let functions =
        (detail == FileDetail::WithFunctions && !is_excluded).then(|| mutation.file_result(syntax, &source));
    let mut outcome = MutatedFile { file: functions, ..unparsed_parts(&mutation.unparsed, &source, syntax, scope) };
    outcome.mutants = mutation.mutants;
    let is_marked = |mutant: &Mutant| matches!(mutant.skip, Some(Skip::Marked { .. }));
    if outcome.mutants.iter().any(is_marked) && outcome.mutants.iter().all(|mutant| mutant.skip.is_some()) {
        outcome.unjudged.push(Unjudged::new(file, UnjudgedKind::Excluded, "its mutants are marked to be skipped"));
    }
    outcome.mutants.retain(|mutant| scope.contains_mutant(mutant));
    for mutant in &mut outcome.mutants {
        mutant.skip.take_if(|skip| scope.arid && matches!(skip, Skip::Arid(_)));
        if is_excluded {
            mutant.skip = Some(Skip::Marked { reason: "excluded in polymut.toml".to_owned(), at: None });
        }
    }
    Ok(outcome)
}

/// Describes the parts of a file that did not parse, as far as they are in scope and outside its tests.
fn unparsed_parts(parts: &[Span], source: &Source, syntax: &dyn Syntax, scope: &MutantScope) -> MutatedFile {
    if parts.is_empty() {
        return MutatedFile::default();
    }
    let (file, tests) = (&source.path, syntax.tests(&mutate::parse(syntax, source), source));
    let outside_tests = parts.iter().filter(|part| !tests.iter().any(|test| test.contains(**part)));
    let line_of = |offset| source.line_of(offset).min(source.line_count());
    let mut lines = Vec::from_iter(outside_tests.map(|part| [line_of(part.start), line_of(part.end)]));
    lines.retain(|&[first, last]| (first..=last).any(|line| scope.contains_line(file, line)));
    lines.dedup();
    let note = |&[first, last]: &[usize; 2]| {
        let part =
            if first == last { "part of this line".to_owned() } else { format!("the code from here to line {last}") };
        let message = format!("polymut cannot parse {part}, so it has no mutants. The rest of the file is judged.");
        FileNote { file: file.clone(), line: Some(first), message }
    };
    let notes = lines.iter().map(note).collect();
    let entry = Unjudged::new(file, UnjudgedKind::Unparsed, "polymut cannot parse this code")
        .with_remedy("Write it in another way, or exclude the file.");
    let unjudged = Vec::from_iter((!lines.is_empty()).then_some(Unjudged { lines, ..entry }));
    MutatedFile { notes, unjudged, ..MutatedFile::default() }
}
