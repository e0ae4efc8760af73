//! Finds out which survivors a changed test has let go, by judging them again as the merge base had them.

use std::collections::HashMap;

use anyhow::Result;

use super::{Collected, ConfiguredProject, Detail, Options, Scope, Since, Target, collect};
use crate::model::{Mutant, Operator, Project, Skip};

/// What makes a mutant on an unchanged line the same one before and after.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    file: String,
    line: usize,
    column: usize,
    operator: Operator,
    /// Only its first line, since a later one may have changed.
    replacement: String,
}

fn likeness(mutant: &Mutant, (file, line): (&str, usize)) -> Likeness {
    let (column, replacement) = (mutant.location().start.column, mutant.replacement.lines().take(1).collect());
    Likeness { file: file.to_owned(), line, column, operator: mutant.operator, replacement }
}

/// Turns the run's snapshot into the merge base's. Gives these survivors as they were there, and by their ids
/// there the ids that they have now.
pub(super) fn rewind(
    since: &Since,
    survivors: &[(ConfiguredProject, Vec<Mutant>)],
    options: &mut Options,
) -> Result<(Collected, HashMap<String, String>)> {
    options.snapshot = options.snapshot.without(&since.changes)?;
    let tree = options.snapshot.tree();
    let wanted = survivors.iter().flat_map(|(_, mutants)| mutants);
    let wanted: HashMap<Likeness, &String> =
        wanted.filter_map(|mutant| Some((likeness(mutant, since.old_place(mutant)?), &mutant.id))).collect();

    let old_names: HashMap<&String, &String> =
        since.changes.iter().filter_map(|change| Some((change.new.as_ref()?, &change.old.as_ref()?.path))).collect();
    let as_it_was = |(found, _): &(ConfiguredProject, _)| {
        let sources = found.project.sources.iter().map(|file| old_names.get(file).copied().unwrap_or(file));
        let sources = sources.filter(|file| tree.join(file).is_file()).cloned().collect();
        let settings = since.old_settings.get(&found.key()).unwrap_or(&found.project.settings).clone();
        found.changed_to(Project { sources, settings, ..(*found.project).clone() })
    };
    let mut files: Vec<&str> = wanted.keys().map(|likeness| likeness.file.as_str()).collect();
    files.sort_unstable();
    files.dedup();
    let targets = files.into_iter().map(|path| Target { path: path.to_owned(), lines: None }).collect();
    let scope = Scope { targets, ..Scope::default() };
    let mut collected =
        collect(tree, survivors.iter().map(as_it_was).collect(), &scope, &|_, _| true, Detail::Mutants)?;

    let mut ids = HashMap::new();
    for (_, mutants) in &mut collected.projects {
        mutants.retain_mut(|mutant| {
            let now = wanted.get(&likeness(mutant, (&mutant.source.path, mutant.line()))).copied();
            // The change may have taken a marker away.
            let is_wanted = now.is_some() && !matches!(mutant.skip.take(), Some(Skip::Marked { .. }));
            ids.extend(now.filter(|_| is_wanted).map(|now| (mutant.id.clone(), now.clone())));
            is_wanted
        });
    }
    Ok((collected, ids))
}
