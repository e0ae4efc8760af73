//! Picks the survivors of the last run that `brief` and the MCP tools are asked about.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::ids::resolve_ids;
use crate::discovery::{Languages, ScopePath, read_source};
use crate::model::{MutantResult, ProjectResult, Results, join, relative_to};
use crate::report::brief::{self, Brief};

/// The paths and ids that choose a part of the last run.
pub struct SurvivorFilter {
    paths: Vec<ScopePath>,
    ids: Vec<String>,
}

impl SurvivorFilter {
    /// Resolves the paths and ids. With neither, the filter is the current folder.
    pub fn new(root: &Path, results: &Results, mut paths: Vec<String>, ids: &[String]) -> Result<Self> {
        let ids = resolve_ids(results, ids, &mut paths)?;
        paths.extend((paths.is_empty() && ids.is_empty()).then(|| ".".to_owned()));
        Ok(Self { paths: paths.iter().map(|path| ScopePath::parse(root, path)).collect::<Result<_>>()?, ids })
    }

    /// Returns whether a mutant has one of the ids, or lies in one of the paths.
    pub fn contains(&self, mutant: &MutantResult) -> bool {
        self.ids.contains(&mutant.id)
            || self.paths.iter().any(|it| it.contains_line(&mutant.source.path, mutant.line()))
    }

    /// Returns the briefs for the first `limit` causes of survivors, and the number of all causes.
    pub fn briefs<'a>(&self, results: &'a Results, limit: usize, languages: Languages) -> (Vec<Brief<'a>>, usize) {
        let usual_file = |project: &ProjectResult, source: &str| {
            let inside = relative_to(source, &project.path);
            let language = languages.iter().find(|language| language.name().0 == project.language);
            language.map_or(String::new(), |it| join(&project.path, &(it.test_style().usual_file)(inside)))
        };
        let causes = brief::causes(results, |mutant| self.contains(mutant));
        (causes.iter().take(limit).map(|cause| Brief::new(cause, usual_file)).collect(), causes.len())
    }

    /// Returns a warning if the last run has not judged this part, or if its code has changed since.
    pub fn warning(&self, root: &Path, results: &Results, languages: Languages) -> Option<String> {
        if !results.mutants().any(|mutant| self.contains(mutant) && mutant.verdict.status.is_decided()) {
            return Some("the last run has judged nothing here. Run `polymut run PATH` first.".to_owned());
        }
        let chosen: BTreeSet<&String> =
            results.survivors().filter(|it| self.contains(it)).map(|it| &it.source.path).collect();
        let mut sources = results.projects.iter().flat_map(|project| &project.files).map(|file| &file.source);
        let changed = sources.find(|it| {
            let now = || read_source(languages.of_file(&it.path)?, root, &it.path);
            chosen.contains(&it.path) && now().is_none_or(|now| now.text != it.text)
        });
        changed.map(|source| format!("{} has changed since the last run, whose code is shown.", source.path))
    }
}
