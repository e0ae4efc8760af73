//! Finds the folders at the top of a project of which no test runs anything, such as those of scripts or of a demo.

use std::collections::HashSet;

use crate::model::{FileMetrics, MutantResult, ProjectResult, Status, relative_to};

/// The top folders of one project that tests run, if their survivors are to be told from those of the others.
pub(super) struct TestedFolders<'a> {
    project: &'a ProjectResult,
    /// It is `None` if no wanted mutant lies in one, so that the reader has asked about the untested code itself.
    folders: Option<HashSet<&'a str>>,
}

impl<'a> TestedFolders<'a> {
    /// Reads which folders the tests run. `is_wanted` says which mutants the reader has asked about.
    pub(super) fn of(
        project: &'a ProjectResult,
        files: &[FileMetrics<'a>],
        is_wanted: impl Fn(&MutantResult) -> bool,
    ) -> Self {
        let is_run = |file: &&FileMetrics| {
            file.metrics.covered_lines > 0
                || file
                    .mutants
                    .iter()
                    .any(|it| it.verdict.status.is_detected() || it.verdict.status == Status::Survived)
        };
        let folders = HashSet::from_iter(files.iter().filter(is_run).map(|file| top_folder(project, file)));
        let mut in_tested = files.iter().filter(|file| folders.contains(top_folder(project, file)));
        let is_asked_about = in_tested.any(|file| file.mutants.iter().any(&is_wanted));
        Self { project, folders: is_asked_about.then_some(folders) }
    }

    /// Returns the top folder of a file, if no test runs anything in it.
    pub(super) fn untested_folder(&self, file: &FileMetrics<'a>) -> Option<&'a str> {
        let (tested, folder) = (self.folders.as_ref()?, top_folder(self.project, file));
        (!folder.is_empty() && !tested.contains(folder)).then_some(folder)
    }
}

/// Returns the name of the folder at the project's top that holds a file. It is empty for a file at the top itself.
fn top_folder<'a>(project: &ProjectResult, file: &FileMetrics<'a>) -> &'a str {
    relative_to(&file.file.source.path, &project.path).split_once('/').map_or("", |(folder, _)| folder)
}
