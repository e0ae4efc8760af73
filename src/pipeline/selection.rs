//! Chooses the mutants that a run judges: by the last run, the change, the sample and the shard.

use std::collections::HashSet;

use anyhow::Result;

use super::inputs::RunInputs;
use super::observer::RunPass;
use super::options::{RunOptions, SelectionOptions};
use super::state::MutationRun;
use super::verdicts;
use crate::cache::{FileIndex, settings_digest};
use crate::changes::{ChangeSet, ChangedTestReach};
use crate::model::{Engine, Results, ShardIdentity, name_of};
use crate::results::coverage;
use crate::select::{self, MutantPosition, ProjectLoad, SampleSize, Shard, by_project};
use crate::system::{self, digest};

/// The mutants that a run judges.
pub(super) struct MutantSelection {
    chosen: Vec<MutantPosition>,
    /// The mutants that a sample of a fixed size has passed over.
    reserve: Vec<MutantPosition>,
}

impl MutantSelection {
    /// Gives each chosen mutant a verdict, and then those that replace the mutants of a project that has failed.
    pub fn judge(mut self, run: &mut MutationRun, options: &RunOptions) -> Result<()> {
        let mut next = self.chosen.clone();
        loop {
            verdicts::reuse_or_run(run, &next, RunPass::Main, options.reuses_verdicts())?;
            next = self.replace_failed(&run.results, options.selection.seed);
            if next.is_empty() || run.results.run_scope.is_cut_short {
                return Ok(());
            }
        }
    }

    /// Gives the sample's share of the projects that could not be judged to the others, and returns the new mutants.
    fn replace_failed(&mut self, results: &Results, seed: u64) -> Vec<MutantPosition> {
        let can_be_judged = |at: &MutantPosition| results.projects[at.project].error.is_none();
        let wanted = self.chosen.len();
        self.chosen.retain(can_be_judged);
        self.reserve.retain(can_be_judged);
        let drawn = SampleSize::Count(wanted - self.chosen.len()).draw(&self.reserve, seed);
        self.reserve.retain(|at| drawn.binary_search(at).is_err());
        self.chosen.extend(&drawn);
        drawn
    }
}

/// Chooses the mutants to judge. Under a budget, it also sets the order in which they are judged.
pub(super) fn select_mutants(
    run: &mut MutationRun,
    options: &SelectionOptions,
    inputs: &RunInputs,
    index: &FileIndex,
) -> MutantSelection {
    let (mut selected, mut reserve) = (run.unskipped(), Vec::new());
    if let Some(recheck) = &inputs.recheck {
        recheck.keep_last_verdicts(&mut selected, &mut run.results, |at| &run.projects[at.project].mutants[at.mutant]);
        coverage::keep_from_last_run(&mut run.results, &recheck.last_run);
    }
    if let Some(sample) = options.sample {
        if let Some(changes) = &inputs.changes {
            narrow_by_traces(run, &mut selected, changes, index, false);
        }
        let drawn = sample.draw(&selected, options.seed);
        run.results.run_scope.is_sample = drawn.len() < selected.len();
        // Shards could not agree on replacements, and a share of each project needs none.
        if matches!(sample, SampleSize::Count(_)) && options.shard.is_none() {
            reserve = selected.into_iter().filter(|at| drawn.binary_search(at).is_err()).collect();
        }
        selected = drawn;
    }
    if let Some(shard) = options.shard {
        run.results.run_scope.shard = Some(shard_mark(run, &selected, shard, index));
        selected = share_of(run, &selected, shard);
    }
    // Each machine may have different stored traces, so these are used only after the split into shards.
    if let Some(changes) = inputs.changes.as_ref().filter(|_| options.sample.is_none()) {
        narrow_by_traces(run, &mut selected, changes, index, true);
    }
    for project in &mut run.projects {
        project.ranks = options.budget.map(|_| select::ranks(&project.mutants, options.seed));
    }
    tracing::debug!(mutants = selected.len(), "selected the mutants to judge");
    MutantSelection { chosen: selected, reserve }
}

/// Drops the mutants on unchanged lines that no changed test reaches. With `may_use_new_trace`, those for which only
/// this run's baseline can tell stay in until then.
fn narrow_by_traces(
    run: &mut MutationRun,
    selected: &mut Vec<MutantPosition>,
    changes: &ChangeSet,
    index: &FileIndex,
    may_use_new_trace: bool,
) {
    let mut selected_by_project = by_project(selected);
    for (number, project) in run.projects.iter_mut().enumerate() {
        let evidence = changes.changed_test_evidence(&project.configured, project.cache.key, run.database, index);
        let Some(evidence) = evidence else { continue };
        let mut is_widened = false;
        for mutant in selected_by_project.remove(&number).unwrap_or_default() {
            match evidence.reach_of(&project.mutants[mutant].id) {
                _ if changes.touches(&project.mutants[mutant]) => {}
                ChangedTestReach::Reached => {}
                ChangedTestReach::Unknown => is_widened = true,
                ChangedTestReach::NeedsNewTrace if may_use_new_trace => _ = project.needing_changed_test.insert(mutant),
                ChangedTestReach::NeedsNewTrace | ChangedTestReach::NotReached => _ = project.dropped.insert(mutant),
            }
        }
        project.changed_tests = evidence.tests;
        if is_widened {
            let note = format!(
                "The scope is widened in `{}`, since no stored run of the merge base shows which code {} used to test.",
                project.configured.path(),
                evidence.summary
            );
            run.observer.noted(&note);
            run.results.run_scope.notes.push(note);
        }
    }
    selected.retain(|at| !run.projects[at.project].dropped.contains(&at.mutant));
}

/// Returns the digests by which `merge` checks that all shards had the same code and settings.
fn shard_mark(run: &MutationRun, selected: &[MutantPosition], shard: Shard, index: &FileIndex) -> ShardIdentity {
    let (snapshot, projects) = (index.snapshot, || run.projects.iter().map(|project| &project.configured));
    let tracked: HashSet<String> = system::tracked(&snapshot.root).into_iter().collect();
    let is_code =
        |path: &str| projects().any(|it| it.language.is_code(path) || it.language.manifest() == name_of(path));
    // Other files in a checkout, such as logs and installed packages, may differ from machine to machine.
    let code = index.get_all(index.paths().filter(|path| tracked.contains(*path) || is_code(path)));
    let code = digest(format!("{:?}", Vec::from_iter(code.iter().map(|(path, file)| (path, &file.digest)))));
    let settings = Vec::from_iter(projects().map(|it| settings_digest(it, run.session.settings, &snapshot.digester)));
    let ids = Vec::from_iter(selected.iter().map(|at| &run.projects[at.project].mutants[at.mutant].id));
    let settings = digest(format!("{settings:?} {ids:?} {}", run.results.mutants().count()));
    ShardIdentity { number: shard.number, count: shard.count, code, settings }
}

/// Returns the part of `selected` that this shard judges.
fn share_of(run: &MutationRun, selected: &[MutantPosition], shard: Shard) -> Vec<MutantPosition> {
    let projects = by_project(selected);
    let load = |(&project, mutants): (&usize, &Vec<usize>)| ProjectLoad {
        mutants: mutants.len(),
        is_plain: run.session.settings.engine == Engine::Plain
            || run.projects[project].configured.tools.fast_support().is_err(),
    };
    let shares = shard.share(&Vec::from_iter(projects.iter().map(load)));
    let positions = projects.iter().zip(shares).flat_map(|((&project, mutants), share)| {
        MutantPosition::in_project(project, share.into_iter().map(|index| mutants[index]))
    });
    positions.collect()
}
