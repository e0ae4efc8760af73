//! Finds the folders at the top of a project of which no test runs anything, such as those of scripts or of a demo.

use std::collections::HashSet;

use crate::model::{FileMetrics, MutantResult, ProjectResult, Status, relative_to};

/// Returns the top folders in which no test runs any of these files. There are none if no wanted mutant lies in a tested
/// folder, since the reader has then asked about the untested code itself.
pub(super) fn untested_folders<'a>(
    project: &ProjectResult,
    files: &[FileMetrics<'a>],
    is_wanted: impl Fn(&MutantResult) -> bool,
) -> HashSet<&'a str> {
    let tested: HashSet<&str> =
        files.iter().filter(|file| is_run(file)).map(|file| top_folder(project, file)).collect();
    let mut in_tested = files.iter().filter(|file| tested.contains(top_folder(project, file)));
    if !in_tested.any(|file| file.mutants.iter().any(&is_wanted)) {
        return HashSet::new();
    }
    let folders = files.iter().map(|file| top_folder(project, file));
    folders.filter(|folder| !folder.is_empty() && !tested.contains(folder)).collect()
}

fn is_run(file: &FileMetrics) -> bool {
    file.metrics.covered_lines > 0
        || file.mutants.iter().any(|it| it.verdict.status.is_detected() || it.verdict.status == Status::Survived)
}

/// Returns the name of the folder at the project's top that holds a file. It is empty for a file at the top itself.
pub(super) fn top_folder<'a>(project: &ProjectResult, file: &FileMetrics<'a>) -> &'a str {
    relative_to(&file.file.source.path, &project.path).split_once('/').map_or("", |(folder, _)| folder)
}
