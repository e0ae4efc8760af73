//! The order of a run's steps: select, recall, judge, audit, and look back at the merge base.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use anyhow::Result;

use super::gather::{Place, Run};
use super::inventory::Inventory;
use super::{
    Collected, ConfiguredProject, Decisions, Imported, Observer, Options, Pass, Sample, Scope, Shard, Since, decisions,
    measured, merge_base, verify,
};
use crate::model::{Change, Mutant, Results, RunScope, Status};
use crate::store::Store;
use crate::system::watchdog;

/// Which of the mutants in scope are to be judged.
#[derive(Default)]
pub struct Request<'a> {
    pub sample: Option<Sample>,
    pub seed: u64,
    pub shard: Option<Shard>,
    pub deadline: Option<Instant>,
    /// How many mutants to judge again with the plain engine.
    pub verify: usize,
    /// Whether stored verdicts will do.
    pub recalls: bool,
    pub since: Option<&'a Since>,
    /// Its survivors are old ones, whatever the merge base says.
    pub baseline: Option<&'a Results>,
    pub survivors_of: Option<Recheck<'a>>,
    pub decisions: Decisions,
    /// As far as it is known before the run.
    pub extent: RunScope,
    pub imported: Imported,
}

/// The last run, and the part of it whose survivors are judged again.
#[derive(Clone, Copy)]
pub struct Recheck<'a> {
    pub last_run: &'a Results,
    pub scope: &'a Scope,
    /// With none, all in the scope.
    pub ids: &'a [String],
}

pub fn judge(
    mut collected: Collected,
    options: &mut Options,
    request: &Request,
    store: &mut Store,
    observer: &mut dyn Observer,
) -> Result<Results> {
    if request.extent.is_by_lines {
        let mutants = collected.projects.iter().flat_map(|(_, mutants)| mutants);
        let mutated: HashSet<&String> = mutants.map(|mutant| &mutant.source.path).collect();
        collected.files.retain(|path, _| mutated.contains(path));
    }
    let inventory = inventory_for(&collected, options)?;
    let mut run = Run::new(collected, &inventory, options, store, observer);
    run.results.extent = request.extent.clone();
    request.decisions.label(&mut run.results);
    let open = select(&mut run, request, &inventory);
    let _alarm = request.deadline.map(watchdog::stop_at);
    run.decide(
        &open,
        Pass::Main,
        request.recalls && request.survivors_of.is_none(),
        request.deadline.map(|_| request.seed),
    )?;
    run.pass(&verify::choose(&run.results, request.verify, request.seed), Pass::Audit)?;
    run.doubt_edited_projects(&inventory);
    decisions::exclude(&mut run.results);

    let suspects = request.since.map(|since| mark_new_survivors(&mut run, since, request.baseline)).unwrap_or_default();
    let mut results = run.finish();
    drop(inventory);
    if let Some(since) = request.since {
        results.extent.since = Some(since.reference.clone());
        if !suspects.is_empty() && !results.extent.is_cut_short {
            let (collected, ids) = merge_base::rewind(since, &suspects, options)?;
            let inventory = inventory_for(&collected, options)?;
            let mut run = Run::new(collected, &inventory, options, store, observer);
            run.decide(&run.unskipped(), Pass::MergeBase, request.recalls, None)?;
            mark_by_merge_base(&mut results, &run.finish(), &ids);
        }
        results.projects.retain(|project| !project.mutants.is_empty() || project.obstacle.is_some());
    }
    for mutant in results.mutants_mut().filter(|mutant| mutant.change.is_some() && !mutant.verdict.status.is_survivor())
    {
        mutant.change = None;
    }
    request.imported.apply(&mut results);
    measured::cut_to_scope(&mut results);
    Ok(Results { seconds: options.began.elapsed().as_secs_f64(), ..results })
}

pub(super) fn inventory_for<'a>(collected: &Collected, options: &'a Options) -> Result<Inventory<'a>> {
    let projects = collected.projects.iter().filter(|(_, mutants)| !mutants.is_empty());
    Inventory::new(options, &projects.map(|(found, _)| found.project.path.as_str()).collect::<Vec<_>>())
}

fn select(run: &mut Run, request: &Request, inventory: &Inventory) -> Vec<Place> {
    let mut open = run.unskipped();
    if let Some(recheck) = request.survivors_of {
        run.keep_last_verdicts(&mut open, recheck);
        measured::keep_from(&mut run.results, recheck.last_run);
    }
    if let Some(sample) = request.sample {
        request.since.inspect(|since| run.narrow_by_traces(&mut open, since, inventory, false));
        let drawn = sample.draw(&open, request.seed);
        run.results.extent.is_sample = drawn.len() < open.len();
        open = drawn;
    }
    // Each machine may have other traces, so they have a say only after the split.
    request.shard.inspect(|shard| run.take_shard(&mut open, *shard, inventory));
    request
        .since
        .filter(|_| request.sample.is_none())
        .inspect(|since| run.narrow_by_traces(&mut open, since, inventory, true));
    open
}

/// Those on changed lines are new. Gives the others, which a changed test has brought in, if the baseline
/// does not have them as survivors.
fn mark_new_survivors(
    run: &mut Run,
    since: &Since,
    baseline: Option<&Results>,
) -> Vec<(ConfiguredProject, Vec<Mutant>)> {
    let known: HashSet<&String> = baseline.into_iter().flat_map(Results::survivors).map(|mutant| &mutant.id).collect();
    let mut suspects = Vec::new();
    for (project, result) in run.projects.iter().zip(&mut run.results.projects) {
        let survivors =
            project.mutants.iter().zip(&mut result.mutants).filter(|(_, it)| it.verdict.status.is_survivor());
        let (touched, others): (Vec<_>, Vec<_>) = survivors.partition(|(mutant, _)| since.touches(mutant));
        touched.into_iter().for_each(|(_, judged)| judged.change = Some(Change::New));
        let others: Vec<Mutant> =
            others.into_iter().map(|(mutant, _)| mutant).filter(|it| !known.contains(&it.id)).cloned().collect();
        suspects.extend((!others.is_empty()).then(|| (project.found.clone(), others)));
    }
    suspects
}

/// `ids` gives each mutant's present id by its id in `base`.
fn mark_by_merge_base(results: &mut Results, base: &Results, ids: &HashMap<String, String>) {
    let before: HashMap<&String, Status> =
        base.mutants().map(|mutant| (&ids[&mutant.id], mutant.verdict.status)).collect();
    let mut unknown = 0;
    for mutant in results.mutants_mut().filter(|mutant| mutant.verdict.status.is_survivor() && mutant.change.is_none())
    {
        match before.get(&mutant.id) {
            Some(status) if status.is_detected() => mutant.change = Some(Change::New),
            Some(Status::Pending | Status::RuntimeError) => unknown += 1,
            _ => mutant.change = Some(Change::Unchanged),
        }
    }
    results.extent.is_cut_short |= base.extent.is_cut_short;
    if unknown > 0 {
        let gap = format!(
            "The merge base could not be judged, so it is not known whether {unknown} of the survivors are new."
        );
        results.extent.gaps.push(gap);
    }
}
