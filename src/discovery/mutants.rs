//! Reads the source files in scope and generates their mutants.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use regex::Regex;

use super::project::ConfiguredProject;
use super::scope::MutantScope;
use super::source_file::decode_source;
use crate::adapter::Language;
use crate::model::{DecodeError, FileNote, FileResult, Mutant, Skip, pattern};
use crate::mutate::{self, MAX_NESTING_DEPTH};

const LARGEST_FILE: u64 = 4 << 20;
/// Enough stack for the recursion over a syntax tree of the deepest allowed nesting.
const STACK_BYTES: usize = 64 << 20;
/// How many lines at the top of a file are searched for a notice that it is generated.
const HEADER_LINES: usize = 8;

static GENERATED_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let notice = r"@generated|generated\b.*\bdo not (edit|modify)|do not (edit|modify)\b.*generated|(file|code) (is|was|has been) (auto-?|automatically )generated";
    pattern(&format!(r#"(?i)^\W*(//|#|/\*|\*|""").*({notice})"#))
});

/// The mutants in scope, before any is judged.
pub struct MutantSet {
    /// Each project with its mutants in scope, by file and then in source order.
    pub projects: Vec<(ConfiguredProject, Vec<Mutant>)>,
    /// The files whose line coverage is measured, by path.
    pub files: HashMap<String, FileResult>,
    /// The files, or parts of files, that could not be read or parsed.
    pub notes: Vec<FileNote>,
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
    let mut mutant_set = MutantSet { projects: Vec::new(), files: HashMap::new(), notes: Vec::new() };
    for configured in projects {
        let mut files: Vec<&String> = configured
            .project
            .sources
            .iter()
            .filter(|file| is_wanted(&configured, file) && scope.contains_file(file))
            .collect();
        files.sort();
        let language = configured.language;
        let left_out = |note| MutatedFile { notes: vec![note], ..MutatedFile::default() };
        let of_file = |file: &&String| mutate_file(root, file, language, scope, detail).unwrap_or_else(left_out);
        let mut all = Vec::new();
        for MutatedFile { mutants, file, notes } in pool.install(|| files.par_iter().map(of_file).collect::<Vec<_>>()) {
            all.extend(mutants);
            mutant_set.files.extend(file.map(|file| (file.source.path.clone(), file)));
            mutant_set.notes.extend(notes.into_iter().filter(|note| !scope.excludes(&note.file)));
        }
        mutant_set.projects.push((configured, all));
    }
    Ok(mutant_set)
}

/// Generates one file's mutants. The error says why the whole file is left out.
fn mutate_file(
    root: &Path,
    file: &str,
    language: &dyn Language,
    scope: &MutantScope,
    detail: FileDetail,
) -> Result<MutatedFile, FileNote> {
    let note = |line, message: String| FileNote { file: file.to_owned(), line, message };
    let unreadable = |error: std::io::Error| note(None, format!("left out, since it cannot be read: {error}"));
    let path = root.join(file);
    if path.metadata().map_err(unreadable)?.len() > LARGEST_FILE {
        return Err(note(
            None,
            format!("left out, since it is larger than {} MiB. Split it, or exclude it.", LARGEST_FILE >> 20),
        ));
    }
    let content = std::fs::read(&path).map_err(unreadable)?;
    let source = decode_source(language, root, file, &content).map_err(|error| match error {
        DecodeError::UnknownEncoding(name) => {
            note(None, format!("left out, since polymut does not know its encoding, `{name}`. Save it as UTF-8."))
        }
        DecodeError::InvalidBytes { encoding, line } => {
            note(Some(line), format!("left out, since it is not {encoding}. Save it as {encoding}."))
        }
        DecodeError::NotReversible { encoding } => {
            note(None, format!("left out, since polymut cannot write it back in {encoding}. Save it as UTF-8."))
        }
    })?;
    let mut header = source.text.lines().take(HEADER_LINES);
    if !scope.names_explicitly(file) && header.any(|line| GENERATED_HEADER.is_match(line)) {
        return Ok(Default::default());
    }

    let (source, syntax) = (Arc::new(source), language.syntax());
    let mutation = mutate::mutate(syntax, &source).map_err(|deep| {
        note(Some(deep.line), format!("left out, since its syntax nests deeper than {MAX_NESTING_DEPTH} levels. Split the expression, or exclude the file."))
    })?;
    let is_excluded = scope.excludes(file);
    let functions =
        (detail == FileDetail::WithFunctions && !is_excluded).then(|| mutation.file_result(syntax, &source));
    let mut mutants = mutation.mutants;
    mutants.retain(|mutant| scope.contains_mutant(mutant));
    for mutant in &mut mutants {
        mutant.skip.take_if(|skip| scope.arid && matches!(skip, Skip::Arid(_)));
        if is_excluded {
            mutant.skip = Some(Skip::Marked { reason: "excluded in polymut.toml".to_owned(), at: None });
        }
    }
    let mut lines: Vec<(usize, usize)> =
        mutation.unparsed.iter().map(|part| (source.line_of(part.start), source.line_of(part.end))).collect();
    lines.dedup();
    let notes = lines.into_iter().map(|(first, last)| {
        let part =
            if first == last { "part of this line".to_owned() } else { format!("the code from here to line {last}") };
        note(Some(first), format!("polymut cannot parse {part}, so it has no mutants. The rest of the file is judged."))
    });
    Ok(MutatedFile { mutants, file: functions, notes: notes.collect() })
}
