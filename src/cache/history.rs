//! Collects a project's present code, and what the database holds on its mutants under other keys.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::database::{CacheKey, ResultsDatabase};
use super::file_index::{CacheInputs, FileIndex};
use super::inputs::changed_inputs;
use super::record::{InputRecord, RecordContext};
use super::relevance::{ChangeEffect, ChangeJudge, is_compared_as_code};
use crate::discovery::{ConfiguredProject, comparable_source};
use crate::model::word_pattern;
use crate::reuse::{CodeOutline, EarlierRun, LastVerdict, OutlinedSource, PackageSearch, ReuseHistory};

/// The size beyond which a file of code that is no source is compared whole. It is likely to be a bundle.
const MAX_OUTLINED_BYTES: u64 = 512 << 10;

/// Loads the last verdicts on the mutants with these ids from the keys other than `own`.
/// Also returns the files that the trials behind the reusable ones may have read.
pub(super) fn load(
    database: &mut ResultsDatabase,
    context: RecordContext,
    own: CacheKey,
    ids: &[&str],
) -> (ReuseHistory, BTreeSet<String>) {
    let RecordContext { configured, known, index } = context;
    let mut history = ReuseHistory {
        code: outline(configured, &known.digests, index),
        is_named_by_packages: package_search(configured, known.package_folders.clone()),
        runs: Vec::new(),
        verdicts: HashMap::new(),
    };
    let (mut read_files, mut flaky_tests) = (BTreeSet::new(), Vec::new());
    for (key, before) in database.keys(&configured.id()).into_iter().filter(|(key, _)| *key != own) {
        flaky_tests.extend(database.flaky_tests(key));
        let verdicts = database.verdicts_on(key, ids.iter().copied().filter(|id| !history.verdicts.contains_key(*id)));
        if verdicts.is_empty() {
            continue;
        }
        let record = database.input_record(key);
        let unread_files = unread_files(record.as_ref(), &before, context, &history.code);
        if let (Some(record), Ok(_)) = (&record, &unread_files) {
            read_files.extend(before.keys().filter(|path| !record.unread.contains(*path)).cloned());
        }
        let mut runs: HashMap<String, Result<usize, String>> = HashMap::new();
        let mut load_run = |id: Option<&String>| {
            let unread_files = unread_files.clone()?;
            let record = database.baseline_record(key, id).ok_or("it is not known what its verdict depends on")?;
            let is_known = |path: &String| record.files.binary_search_by(|file| file.path.cmp(path)).is_ok();
            let is_newly_outlined = |path: &&String| history.code.file_index(path).is_some() && !is_known(path);
            if let Some(path) = before.keys().find(is_newly_outlined) {
                return Err(format!("{path} has changed"));
            }
            history.runs.push(EarlierRun { record, unread_files, flaky_tests: flaky_tests.clone() });
            Ok(history.runs.len() - 1)
        };
        let mut last = Vec::new();
        for (mutant, verdict) in verdicts {
            let baseline = verdict.footprint.as_ref().map(|footprint| &footprint.baseline);
            let run = runs.entry(baseline.cloned().unwrap_or_default()).or_insert_with(|| load_run(baseline)).clone();
            last.push((mutant, LastVerdict { verdict, run }));
        }
        history.verdicts.extend(last);
    }
    (history, read_files)
}

/// Returns the changed files whose readers a new baseline must show, or else names a change after which no verdict of a key can be reused.
fn unread_files(
    record: Option<&InputRecord>,
    before: &CacheInputs,
    context: RecordContext,
    code: &CodeOutline,
) -> Result<Vec<String>, String> {
    let (now, mut unread) = (&context.known.digests, Vec::new());
    let mut changed = changed_inputs(now, before);
    let reason = |name: &String| format!("{name} has changed");
    // A file's name says more than "the toolchain" does.
    changed.sort_by_key(|name| name.contains(' '));
    let Some(record) = record else {
        return Err(changed.first().map_or("its inputs are not known".to_owned(), reason));
    };
    let judge = ChangeJudge::new(context.configured, context.index, &record.observed, &record.unread);
    for name in &changed {
        match judge.effect(name, before, now) {
            ChangeEffect::Code if code.file_index(name).is_some() || !now.contains_key(name) => {}
            ChangeEffect::None => {}
            ChangeEffect::Unread => unread.push(name.clone()),
            ChangeEffect::Code | ChangeEffect::All => return Err(reason(name)),
        }
    }
    let outside = changed_inputs(&record.present_states(context), &record.states);
    outside.iter().min_by_key(|name| name.contains(' ')).map_or(Ok(unread), |name| Err(reason(name)))
}

fn outline(configured: &ConfiguredProject, known: &CacheInputs, index: &FileIndex) -> CodeOutline {
    let (tree, language) = (index.snapshot.tree(), configured.language);
    let sources: HashSet<&str> = configured.project.sources.iter().map(String::as_str).collect();
    let read = |path: &&String| {
        let (file, is_source) = (tree.join(path), sources.contains(path.as_str()));
        file.metadata().ok().filter(|it| is_source || it.len() <= MAX_OUTLINED_BYTES)?;
        let source = comparable_source(language, tree, path, &std::fs::read(file).ok()?).into();
        Some(OutlinedSource { source, is_source })
    };
    let paths = known.keys().filter(|path| is_compared_as_code(configured, &sources, path) && !index.is_link(path));
    CodeOutline::new(language, Vec::from_iter(paths).par_iter().filter_map(read).collect())
}

/// Returns a search through the code of the project's language in these folders of installed packages.
pub(super) fn package_search(configured: &ConfiguredProject, folders: Vec<PathBuf>) -> PackageSearch {
    let language = configured.language;
    Box::new(move |name| {
        let word = word_pattern(name);
        let walk = |folder: &PathBuf| ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
        let mut files = folders.iter().flat_map(walk).filter(|it| language.is_code(&it.file_name().to_string_lossy()));
        files.any(|file| std::fs::read(file.path()).is_ok_and(|content| word.is_match(&content)))
    })
}
