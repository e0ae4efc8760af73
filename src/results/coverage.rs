//! Attaches line coverage to a run's files, and limits it to the code that the score is about.

use std::collections::{HashMap, HashSet};

use crate::model::{Coverage, FileResult, MutantResult, ProjectResult, Results};

/// Sets the line coverage of the project's files. A file that `coverage` lacks keeps what it has.
pub fn set_lines(project: &mut ProjectResult, mut coverage: Coverage) {
    for file in &mut project.files {
        file.lines = coverage.remove(&file.source.path).or(file.lines.take());
    }
}

/// Copies the coverage that the last run measured, for the files that have not changed since.
pub fn keep_from_last_run(results: &mut Results, last_run: &Results) {
    let measured = last_run.projects.iter().filter(|project| project.coverage_from.is_empty());
    let last: HashMap<&String, &FileResult> =
        measured.flat_map(|it| &it.files).map(|it| (&it.source.path, it)).collect();
    for file in results.projects.iter_mut().flat_map(|project| &mut project.files) {
        let same = last.get(&file.source.path).filter(|last| last.source.text == file.source.text);
        file.lines = same.and_then(|last| last.lines.clone());
    }
}

/// Removes the coverage of code that the score does not cover. A run of some lines keeps the functions that hold its
/// mutants.
pub fn limit_to_scope(results: &mut Results) {
    for ProjectResult { files, mutants, .. } in &mut results.projects {
        let mutants = MutantResult::by_file(mutants);
        files.retain_mut(|file| match mutants.get(file.source.path.as_str()) {
            Some(own) if results.run_scope.is_by_lines => {
                limit_to_functions_of(file, own);
                true
            }
            Some(_) => true,
            None => !results.run_scope.is_by_lines && (file.lines.is_some() || results.run_scope.shard.is_some()),
        });
    }
}

fn limit_to_functions_of(file: &mut FileResult, mutants: &[MutantResult]) {
    let mutated: HashSet<usize> = mutants.iter().filter_map(|mutant| file.function_at(mutant.span)).collect();
    let owners = file.functions_by_line();
    let outside: HashSet<usize> = mutants.iter().map(MutantResult::line).collect();
    if let Some(lines) = &mut file.lines {
        lines.retain(|line| owners.get(&line).map_or(outside.contains(&line), |owner| mutated.contains(owner)));
    }
    let mut indexes = 0..;
    file.functions.retain(|_| indexes.next().is_some_and(|index| mutated.contains(&index)));
}
