//! Reads the source files in scope and makes their mutants.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use regex::Regex;

use super::{ConfiguredProject, Scope};
use crate::model::{FileNote, FileResult, Mutant, Skip, Source, pattern};
use crate::mutate::{self, DEEPEST_NESTING, Syntax};

const LARGEST_FILE: u64 = 4 << 20;
/// Room for the recursion that a tree of the deepest nesting can cause.
const STACK_BYTES: usize = 64 << 20;
const HEADER_LINES: usize = 8;

static GENERATED_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let notice = r"@generated|generated\b.*\bdo not (edit|modify)|do not (edit|modify)\b.*generated|(file|code) (is|was|has been) (auto-?|automatically )generated";
    pattern(&format!(r#"(?i)^\W*(//|#|/\*|\*|""").*({notice})"#))
});

pub struct Collected {
    /// Each project with its mutants in scope, by file and then in source order.
    pub projects: Vec<(ConfiguredProject, Vec<Mutant>)>,
    /// By path, those whose coverage counts.
    pub files: HashMap<String, FileResult>,
    pub notes: Vec<FileNote>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Mutants,
    /// Each file's functions and error paths too.
    Anatomy,
}

#[derive(Default)]
struct Harvest {
    mutants: Vec<Mutant>,
    file: Option<FileResult>,
    notes: Vec<FileNote>,
}

/// Says whether a project's source file is worth reading.
pub type FileFilter<'a> = &'a dyn Fn(&ConfiguredProject, &str) -> bool;

pub fn collect(
    root: &Path,
    projects: Vec<ConfiguredProject>,
    scope: &Scope,
    is_wanted: FileFilter,
    detail: Detail,
) -> anyhow::Result<Collected> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?;
    let mut collected = Collected { projects: Vec::new(), files: HashMap::new(), notes: Vec::new() };
    for found in projects {
        let mut files: Vec<&String> =
            found.project.sources.iter().filter(|file| is_wanted(&found, file) && scope.holds_file(file)).collect();
        files.sort();
        let syntax = found.language.syntax();
        let refused = |note| Harvest { notes: vec![note], ..Harvest::default() };
        let of_file = |file: &&String| harvest(root, file, syntax, scope, detail).unwrap_or_else(refused);
        let mut all = Vec::new();
        for Harvest { mutants, file, notes } in pool.install(|| files.par_iter().map(of_file).collect::<Vec<_>>()) {
            all.extend(mutants);
            collected.files.extend(file.map(|file| (file.source.path.clone(), file)));
            collected.notes.extend(notes.into_iter().filter(|note| !scope.excludes(&note.file)));
        }
        collected.projects.push((found, all));
    }
    Ok(collected)
}

fn harvest(root: &Path, file: &str, syntax: &dyn Syntax, scope: &Scope, detail: Detail) -> Result<Harvest, FileNote> {
    let note = |line, message: String| FileNote { file: file.to_owned(), line, message };
    let unreadable = |error: std::io::Error| note(None, format!("left out, since it cannot be read: {error}"));
    let path = root.join(file);
    if path.metadata().map_err(unreadable)?.len() > LARGEST_FILE {
        return Err(note(
            None,
            format!("left out, since it is larger than {} MiB. Split it, or exclude it.", LARGEST_FILE >> 20),
        ));
    }
    let text = String::from_utf8(std::fs::read(&path).map_err(unreadable)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        note(
            Some(valid.split(|&byte| byte == b'\n').count()),
            "left out, since it is not UTF-8. Save it as UTF-8.".to_owned(),
        )
    })?;
    if !scope.names(file) && text.lines().take(HEADER_LINES).any(|line| GENERATED_HEADER.is_match(line)) {
        return Ok(Default::default());
    }

    let source = Arc::new(Source::new(file, text));
    let mutation = mutate::mutate(syntax, &source).map_err(|deep| {
        note(Some(deep.line), format!("left out, since its syntax nests deeper than {DEEPEST_NESTING} levels. Split the expression, or exclude the file."))
    })?;
    let is_excluded = scope.excludes(file);
    let anatomy = (detail == Detail::Anatomy && !is_excluded).then(|| mutation.anatomy(syntax, &source));
    let mut mutants = mutation.mutants;
    mutants.retain(|mutant| scope.holds_mutant(mutant));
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
    Ok(Harvest { mutants, file: anatomy, notes: notes.collect() })
}
