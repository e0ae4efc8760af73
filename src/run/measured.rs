//! Which code a run's coverage is about. Pure.

use std::collections::{HashMap, HashSet};

use crate::model::{Coverage, FileResult, MutantResult, ProjectResult, Results};

pub(super) fn take(project: &mut ProjectResult, mut coverage: Coverage) {
    for file in &mut project.files {
        file.lines = coverage.remove(&file.source.path).or(file.lines.take());
    }
}

/// The last run's own figures, for the files that are as they were.
pub(super) fn keep_from(results: &mut Results, last_run: &Results) {
    let measured = last_run.projects.iter().filter(|project| project.coverage_from.is_empty());
    let last: HashMap<&String, &FileResult> =
        measured.flat_map(|it| &it.files).map(|it| (&it.source.path, it)).collect();
    for file in results.projects.iter_mut().flat_map(|project| &mut project.files) {
        let same = last.get(&file.source.path).filter(|last| last.source.text == file.source.text);
        file.lines = same.and_then(|last| last.lines.clone());
    }
}

/// Coverage must be of the code that the score is of. So a run of some lines keeps the functions that hold its mutants.
pub(super) fn cut_to_scope(results: &mut Results) {
    for ProjectResult { files, mutants, .. } in &mut results.projects {
        let mutants = MutantResult::by_file(mutants);
        files.retain_mut(|file| match mutants.get(file.source.path.as_str()) {
            Some(own) if results.extent.is_by_lines => {
                cut_to(file, own);
                true
            }
            Some(_) => true,
            None => !results.extent.is_by_lines && (file.lines.is_some() || results.extent.shard.is_some()),
        });
    }
}

fn cut_to(file: &mut FileResult, mutants: &[MutantResult]) {
    let held: HashSet<usize> = mutants.iter().filter_map(|mutant| file.function_at(mutant.span)).collect();
    let owners = file.owners_of_lines();
    let outside: HashSet<usize> = mutants.iter().map(MutantResult::line).collect();
    if let Some(lines) = &mut file.lines {
        lines.retain(|line| owners.get(&line).map_or(outside.contains(&line), |owner| held.contains(owner)));
    }
    let mut indexes = 0..;
    file.functions.retain(|_| indexes.next().is_some_and(|index| held.contains(&index)));
}
