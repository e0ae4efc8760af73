//! `polymut brief`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::out::OutArguments;
use super::{Exit, ids, ledger, repository};
use crate::model::{MutantResult, ProjectResult, Results, join, seen_from};
use crate::report::brief::{self, Brief};
use crate::run::{Languages, Target};

pub const USUAL_LIMIT: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a file, FILE:10-40 or a survivor's id [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// How many causes to show [default: 10, and all with --json]
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    limit: Option<usize>,
    /// Print one array of JSON objects
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    out: OutArguments,
}

pub fn perform(Arguments { paths, limit, json, out }: Arguments, languages: Languages) -> Result<Exit> {
    let root = repository::root()?;
    let results = ledger::last_run(&root, &out, languages)?;
    let choice = Choice::new(&root, &results, paths, &[])?;
    choice.outdated(&root, &results).iter().for_each(|warning| errln!("{}", super::warning(warning)));
    let (briefs, all) =
        choice.briefs(&results, limit.unwrap_or(if json { usize::MAX } else { USUAL_LIMIT }), languages);
    let again = format!("polymut run --survivors{}", out.as_flag());
    super::print(if json { serde_json::to_string(&briefs)? + "\n" } else { brief::render(&briefs, all, &again) })?;
    Ok(Exit::Complete)
}

/// The part of the last run that was asked for.
pub struct Choice {
    targets: Vec<Target>,
    ids: Vec<String>,
}

impl Choice {
    pub fn new(root: &Path, results: &Results, mut paths: Vec<String>, ids: &[String]) -> Result<Self> {
        let ids = ids::of_survivors(results, ids, &mut paths)?;
        paths.extend((paths.is_empty() && ids.is_empty()).then(|| ".".to_owned()));
        Ok(Self { targets: paths.iter().map(|path| repository::target(root, path)).collect::<Result<_>>()?, ids })
    }

    pub fn holds(&self, mutant: &MutantResult) -> bool {
        self.ids.contains(&mutant.id)
            || self.targets.iter().any(|target| target.holds(&mutant.source.path, mutant.line()))
    }

    /// The first so many, and how many there are.
    pub fn briefs<'a>(&self, results: &'a Results, limit: usize, languages: Languages) -> (Vec<Brief<'a>>, usize) {
        let usual_file = |project: &ProjectResult, source: &str| {
            let inside = seen_from(source, &project.path);
            let language = languages.0.iter().find(|language| language.name().0 == project.language);
            language.map_or(String::new(), |it| join(&project.path, &(it.test_style().usual_file)(inside)))
        };
        let causes = brief::causes(results, |mutant| self.holds(mutant));
        (causes.iter().take(limit).map(|cause| Brief::new(cause, usual_file)).collect(), causes.len())
    }

    /// Why the last run may not answer for this part.
    pub fn outdated(&self, root: &Path, results: &Results) -> Option<String> {
        if !results.mutants().any(|mutant| self.holds(mutant) && mutant.verdict.status.is_decided()) {
            return Some("the last run has judged nothing here. `polymut run PATH` does.".to_owned());
        }
        let chosen: BTreeSet<&String> =
            results.survivors().filter(|it| self.holds(it)).map(|it| &it.source.path).collect();
        let mut sources = results.projects.iter().flat_map(|project| &project.files).map(|file| &file.source);
        let changed = sources.find(|it| {
            chosen.contains(&it.path) && !std::fs::read(root.join(&it.path)).is_ok_and(|now| now == it.text.as_bytes())
        });
        changed.map(|source| format!("{} has changed since the last run, whose code is shown.", source.path))
    }
}
