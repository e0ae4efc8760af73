//! Gets a verdict for each open mutant: from the store where it can, and else from trials.

use std::collections::HashSet;

use anyhow::Result;

use super::gather::{Place, Run};
use super::inventory::Inventory;
use super::{Pass, grounds, measured};
use crate::model::{MutantResult, Status, Verdict};

impl Run<'_> {
    /// With a `seed`, the run may be cut short, and takes its mutants in an order that is drawn from that.
    pub(super) fn decide(&mut self, open: &[Place], pass: Pass, recalls: bool, seed: Option<u64>) -> Result<()> {
        for project in &mut self.projects {
            project.ranks = seed.map(|seed| project.mutants.iter().map(|mutant| rank(&mutant.id, seed)).collect());
        }
        self.observer.selected(open.len(), pass);
        let left: Vec<Place> =
            open.chunk_by(|one, next| one.0 == next.0).flat_map(|it| self.recall(it, recalls)).collect();
        let known_as_flaky: Vec<Vec<String>> = self.results.projects.iter().map(|it| it.flaky_tests.clone()).collect();
        self.pass(&left, pass)?;
        self.projects.iter_mut().for_each(|project| project.waiting.clear());
        let doubted = self.doubt_recalled_kills(open, &known_as_flaky);
        self.pass(&doubted, pass)?;
        self.results.extent.is_sample |= seed.is_some() && self.results.extent.is_cut_short;
        open.chunk_by(|one, next| one.0 == next.0).for_each(|places| self.cut_at_the_first_gap(places));
        Ok(())
    }

    /// Takes one project's places, and gives those that are still open.
    fn recall(&mut self, places: &[Place], recalls: bool) -> Vec<Place> {
        let (project, result) = (&self.projects[places[0].0], &mut self.results.projects[places[0].0]);
        for caveat in project.found.tools.caveats() {
            self.observer.warned(result, &caveat);
            result.warnings.push(caveat);
        }
        if !recalls {
            return places.to_vec();
        }
        let mut coverage = self.store.coverage(project.basis);
        coverage.retain(|path, _| self.measured.contains(path));
        measured::take(result, coverage);
        result.flaky_tests = self.store.flaky_tests(project.basis);
        project.reliability.found_flaky(result.flaky_tests.clone());
        let mut stored = self.store.verdicts(project.basis);
        let mut left = Vec::new();
        for &(index, mutant) in places {
            let judged = &mut result.mutants[mutant];
            match stored.remove(&judged.id).filter(|_| !project.waiting.contains(&mutant)) {
                Some(verdict) => {
                    judged.verdict = Verdict { reused: true, ..verdict };
                    self.observer.recalled(judged);
                }
                None => left.push((index, mutant)),
            }
        }
        self.observer.reused(result, places.len() - left.len(), project.novelty.as_deref());
        left
    }

    /// The recalled kills that this run's flaky or clashing tests make void.
    fn doubt_recalled_kills(&mut self, open: &[Place], known_as_flaky: &[Vec<String>]) -> Vec<Place> {
        let mut doubted = Vec::new();
        for places in open.chunk_by(|one, next| one.0 == next.0) {
            let index = places[0].0;
            let (project, result) = (&self.projects[index], &mut self.results.projects[index]);
            let mut flaky: HashSet<String> =
                project.reliability.flaky_tests().iter().map(|test| self.options.secrets.mask(test).into()).collect();
            flaky.retain(|test| !known_as_flaky[index].contains(test));
            self.store.record_flaky_tests(project.basis, &Vec::from_iter(flaky.iter().cloned()));
            for &(_, mutant) in places {
                let MutantResult { id, verdict, .. } = &mut result.mutants[mutant];
                let is_suspect = verdict.killed_by.as_ref().map_or(!flaky.is_empty(), |it| flaky.contains(&it.name));
                if verdict.reused && verdict.status == Status::Killed && (is_suspect || project.reliability.is_serial())
                {
                    *verdict = Verdict::new(Status::Pending, self.options.engine);
                    self.store.forget(project.basis, id);
                    doubted.push((index, mutant));
                }
            }
        }
        doubted
    }

    /// Keeps from the store the verdicts whose trials may have read a file while the user changed it.
    pub(super) fn doubt_edited_projects(&mut self, inventory: &Inventory) {
        let is_new = |mutant: &&MutantResult| mutant.verdict.status.is_decided() && !mutant.verdict.reused;
        if !self.results.mutants().any(|mutant| is_new(&mutant)) {
            return;
        }
        let edited = self.options.snapshot.edits_that_show();
        for (project, result) in self.projects.iter().zip(&self.results.projects).filter(|_| !edited.is_empty()) {
            let files = grounds::files_of(&project.found, inventory, self.options);
            let file = edited.iter().find(|edited| files.iter().any(|(path, _)| path == edited));
            if let Some(file) = file.filter(|_| result.mutants.iter().any(|mutant| is_new(&mutant))) {
                result.mutants.iter().filter(is_new).for_each(|mutant| self.store.forget(project.basis, &mutant.id));
                self.results.extent.gaps.push(format!(
                    "{file} changed during the run, and was among the files too large to copy at its start. \
                     The verdicts of {} may rest on either version, so run it again.",
                    result.path
                ));
            }
        }
    }

    /// Some verdicts come at once and others late. Only those before the first that is missing are a fair sample,
    /// so the others wait in the store for the next run.
    fn cut_at_the_first_gap(&mut self, places: &[Place]) {
        let (project, result) = (&self.projects[places[0].0], &mut self.results.projects[places[0].0]);
        let Some(ranks) = project.ranks.as_ref().filter(|_| self.results.extent.is_cut_short) else { return };
        let mutants = || places.iter().map(|&(_, mutant)| mutant).filter(|mutant| !project.dropped.contains(mutant));
        let missing = mutants().filter(|&mutant| result.mutants[mutant].verdict.status == Status::Pending);
        let gap = missing.map(|mutant| ranks[mutant]).fold(f64::INFINITY, f64::min);
        for mutant in mutants().filter(|&mutant| ranks[mutant] > gap) {
            result.mutants[mutant].verdict = Verdict::new(Status::Pending, self.options.engine);
        }
    }
}

/// From 0 to 1. It goes by the id, so that the next run takes the same order.
fn rank(id: &str, seed: u64) -> f64 {
    let id = u64::from_str_radix(id, 16).unwrap_or_default();
    fastrand::Rng::with_seed(id ^ fastrand::Rng::with_seed(seed).u64(..)).f64()
}
