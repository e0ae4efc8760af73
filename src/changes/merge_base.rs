//! Tells whether a survivor on an unchanged line is new, from the verdict of the same mutant at the merge base.

use std::collections::HashMap;

use anyhow::Result;

use super::change_set::ChangeSet;
use crate::discovery::{ConfiguredProject, FileDetail, MutantScope, MutantSet, ScopePath, generate_mutants};
use crate::model::{Change, Mutant, Operator, Project, Results, Skip, Status};
use crate::sandbox::Snapshot;

/// What identifies a mutant on an unchanged line both before and after a change.
#[derive(PartialEq, Eq, Hash)]
struct MutantIdentity {
    file: String,
    line: usize,
    column: usize,
    operator: Operator,
    /// The first line of the replacement, since a later one may have changed.
    replacement: String,
}

fn identity(mutant: &Mutant, (file, line): (&str, usize)) -> MutantIdentity {
    let (column, replacement) = (mutant.location().start.column, mutant.replacement.lines().take(1).collect());
    MutantIdentity { file: file.to_owned(), line, column, operator: mutant.operator, replacement }
}

/// Maps the id that a mutant had at the merge base to the id that it has now.
pub struct MergeBaseIds(HashMap<String, String>);

impl MergeBaseIds {
    /// Turns `snapshot` into one of the merge base, and returns these survivors as they were there.
    pub fn rewind(
        changes: &ChangeSet,
        survivors: &[(ConfiguredProject, Vec<Mutant>)],
        snapshot: &mut Snapshot,
    ) -> Result<(MutantSet, Self)> {
        *snapshot = snapshot.without(&changes.files)?;
        let tree = snapshot.tree();
        let wanted = survivors.iter().flat_map(|(_, mutants)| mutants);
        let wanted: HashMap<MutantIdentity, &String> =
            wanted.filter_map(|mutant| Some((identity(mutant, changes.old_position(mutant)?), &mutant.id))).collect();

        let old_names: HashMap<&String, &String> = changes
            .files
            .iter()
            .filter_map(|change| Some((change.new.as_ref()?, &change.old.as_ref()?.path)))
            .collect();
        let as_it_was = |(configured, _): &(ConfiguredProject, _)| {
            let sources = configured.project.sources.iter().map(|file| old_names.get(file).copied().unwrap_or(file));
            let sources = sources.filter(|file| tree.join(file).is_file()).cloned().collect();
            let settings = changes.old_settings.get(&configured.id()).unwrap_or(&configured.project.settings).clone();
            configured.changed_to(Project { sources, settings, ..(*configured.project).clone() })
        };
        let mut files: Vec<&str> = wanted.keys().map(|identity| identity.file.as_str()).collect();
        files.sort_unstable();
        files.dedup();
        let paths = files.into_iter().map(ScopePath::whole).collect();
        let scope = MutantScope { paths, ..MutantScope::default() };
        let mut mutant_set = generate_mutants(
            tree,
            survivors.iter().map(as_it_was).collect(),
            &scope,
            &|_, _| true,
            FileDetail::MutantsOnly,
        )?;

        let mut ids = HashMap::new();
        for (_, mutants) in &mut mutant_set.projects {
            mutants.retain_mut(|mutant| {
                let now = wanted.get(&identity(mutant, (&mutant.source.path, mutant.line()))).copied();
                // The change may have taken a marker away.
                let is_wanted = now.is_some() && !matches!(mutant.skip.take(), Some(Skip::Marked { .. }));
                ids.extend(now.filter(|_| is_wanted).map(|now| (mutant.id.clone(), now.clone())));
                is_wanted
            });
        }
        Ok((mutant_set, Self(ids)))
    }

    /// Marks each unclassified survivor as new if the tests detected it in `base`, and otherwise as unchanged.
    pub fn classify_survivors(&self, results: &mut Results, base: &Results) {
        let before: HashMap<&String, Status> =
            base.mutants().map(|mutant| (&self.0[&mutant.id], mutant.verdict.status)).collect();
        let mut unknown = 0;
        for mutant in results.mutants_mut().filter(|it| it.verdict.status.is_survivor() && it.change.is_none()) {
            match before.get(&mutant.id) {
                Some(status) if status.is_detected() => mutant.change = Some(Change::New),
                Some(Status::Pending | Status::RuntimeError) => unknown += 1,
                _ => mutant.change = Some(Change::Unchanged),
            }
        }
        results.run_scope.is_cut_short |= base.run_scope.is_cut_short;
        if unknown > 0 {
            results.run_scope.gaps.push(format!(
                "The merge base could not be judged, so it is not known whether {unknown} of the survivors are new. \
                 Give a report of the target branch with --baseline."
            ));
        }
    }
}
