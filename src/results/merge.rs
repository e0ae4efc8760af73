//! `polymut merge`: joins the results of one run's shards.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};

use super::coverage;
use crate::model::{Gates, MutantResult, ProjectResult, Results, Status, Unjudged, Verdict};

/// Joins reports, each given with its file name. Fails unless they are shards of the same run. Of two reports of one
/// shard, the one with more verdicts is used.
pub fn merge_shards(reports: Vec<(String, Results)>) -> Result<Results> {
    let mut shards: BTreeMap<usize, Results> = BTreeMap::new();
    let mut first = None;
    for (name, report) in reports {
        let mark = report.run_scope.shard.clone();
        let mark = mark.with_context(|| {
            format!("{name} is not the report of a shard. Give the reports of `polymut run --shard`.")
        })?;
        let (first_name, first, gates) = first.get_or_insert((name.clone(), mark.clone(), gates_of(&report)));
        let pair = format!("{name} and {first_name}");
        ensure!(
            mark.count == first.count,
            "{pair} split the run into {} and {} shards. Give all the same N.",
            mark.count,
            first.count
        );
        ensure!(mark.code == first.code, "{pair} are of different code. Run every shard on the same commit.");
        ensure!(
            mark.settings == first.settings,
            "{pair} have different settings. Give every shard the same polymut, flags and polymut.toml."
        );
        ensure!(
            *gates == gates_of(&report),
            "{pair} have different gates or baselines. Give them to every shard alike, or only to `polymut merge`."
        );
        if shards.get(&mark.number).is_none_or(|earlier| decided(earlier) < decided(&report)) {
            shards.insert(mark.number, report);
        }
    }
    let count = first.map_or(0, |(_, mark, _)| mark.count);
    let missing = (1..=count).filter(|number| !shards.contains_key(number));
    let gaps: Vec<String> =
        missing.map(|number| format!("Shard {number} of {count} is missing. Run it, and merge again.")).collect();
    let mut whole = shards.into_values().reduce(join).context("give the reports of the shards")?;
    whole.run_scope.shard = None;
    Unjudged::normalise(&mut whole.unjudged);
    whole.run_scope.gaps.extend(gaps);
    whole.projects.iter_mut().for_each(void_flaky_kills);
    coverage::limit_to_scope(&mut whole);
    Ok(whole)
}

/// Returns what must be equal in all shards' gates. A baseline is identified by its run time.
fn gates_of(results: &Results) -> (Gates, Option<f64>) {
    (results.gates, results.baseline.map(|baseline| baseline.seconds))
}

fn decided(results: &Results) -> usize {
    results.mutants().filter(|mutant| mutant.verdict.status.is_decided()).count()
}

fn join(mut whole: Results, shard: Results) -> Results {
    let key = |project: &ProjectResult| (project.path.clone(), project.language.clone());
    let mut projects: HashMap<_, _> = shard.projects.into_iter().map(|project| (key(&project), project)).collect();
    whole
        .projects
        .retain_mut(|project| projects.remove(&key(project)).map(|part| join_project(project, part)).is_some());
    whole.run_scope.is_sample |= shard.run_scope.is_sample;
    whole.run_scope.is_cut_short |= shard.run_scope.is_cut_short;
    add_missing(&mut whole.run_scope.notes, shard.run_scope.notes);
    add_missing(&mut whole.run_scope.gaps, shard.run_scope.gaps);
    // Each shard has the baseline's score for its own mutants alone.
    whole.baseline.iter_mut().for_each(|baseline| baseline.score = None);
    whole.origin.finished_at = whole.origin.finished_at.take().max(shard.origin.finished_at);
    add_missing(&mut whole.exclusions.stale, shard.exclusions.stale);
    whole.exclusions.accepted &= shard.exclusions.accepted;
    whole.unjudged.extend(shard.unjudged);
    whole.verified += shard.verified;
    whole.disagreements.extend(shard.disagreements);
    whole.start_up_seconds = whole.start_up_seconds.max(shard.start_up_seconds);
    whole.seconds = whole.seconds.max(shard.seconds);
    whole
}

/// Joins two shards' parts of a project. A shard lists other shards' mutants as pending, and omits those of its own
/// that a trace took out of scope.
fn join_project(whole: &mut ProjectResult, part: ProjectResult) {
    let mut mutants: HashMap<String, MutantResult> = part.mutants.into_iter().map(|it| (it.id.clone(), it)).collect();
    whole.mutants.retain_mut(|mutant| {
        let Some(other) = mutants.remove(&mutant.id) else { return false };
        if mutant.verdict.status == Status::Pending {
            (mutant.verdict, mutant.change) = (other.verdict, other.change);
        }
        true
    });
    if whole.files.iter().all(|file| file.lines.is_none()) {
        coverage::set_lines(
            whole,
            part.files.into_iter().filter_map(|it| Some((it.source.path.clone(), it.lines?))).collect(),
        );
        whole.coverage_from = part.coverage_from;
    }
    whole.error = whole.error.take().or(part.error);
    whole.min_score = whole.min_score.or(part.min_score);
    whole.is_untested |= part.is_untested;
    add_missing(&mut whole.warnings, part.warnings);
    add_missing(&mut whole.flaky_tests, part.flaky_tests);
    whole.seconds = whole.seconds.max(part.seconds);
    whole.timings.checks += part.timings.checks;
    whole.timings.floor += part.timings.floor;
    for (phase, seconds) in part.timings.phases {
        *whole.timings.phases.entry(phase).or_default() += seconds;
    }
    if whole.timings.slowest_tests.is_empty() {
        whole.timings.slowest_tests = part.timings.slowest_tests;
    }
}

fn add_missing(all: &mut Vec<String>, more: Vec<String>) {
    let new: Vec<String> = more.into_iter().filter(|text| !all.contains(text)).collect();
    all.extend(new);
}

/// Takes back the kills by tests that another shard found flaky.
fn void_flaky_kills(project: &mut ProjectResult) {
    for MutantResult { verdict, change, .. } in &mut project.mutants {
        if let Some(killer) = verdict.killed_by.as_ref().filter(|killer| project.flaky_tests.contains(&killer.name)) {
            let reason = format!("{} killed it, and proved flaky in another shard", killer.name);
            (*verdict, *change) = (Verdict::new(Status::RuntimeError, verdict.engine).because(reason), None);
        }
    }
}
