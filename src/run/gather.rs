//! Turns mutants into results: decides which need a trial, and takes in the workers' events.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::schedule::{Job, schedule};
use super::{Collected, Discovered, Observer, Options, verify};
use crate::engine::Reliability;
use crate::model::{Disagreement, Engine, Event, Judged, Mutant, ProjectResult, Results, Status, Verdict};
use crate::store::Store;
use crate::system::warden;

const CLASH_WARNING: &str = "its tests clash when two workers run them, so they ran one at a time. \
    Give each worker its own port or file through POLYMUT_WORKER, or set `serial = true` for the project.";

pub fn judge(
    collected: Collected,
    options: &Options,
    store: &mut Store,
    observer: &mut dyn Observer,
) -> Result<Results> {
    let projects: Vec<_> =
        collected.projects.into_iter().map(|(found, mutants)| (found, mutants, Arc::default())).collect();
    let results =
        Results { file_notes: collected.notes, start_up: options.began.elapsed().as_secs_f64(), ..Results::default() };
    let mut run = Run { options, store, observer, projects, results };
    let mut open = run.settle_skipped();
    if let Some(sample) = options.sample {
        open = sample.draw(&open, options.seed);
    }
    run.recall(&mut open);
    run.pass(&open, false)?;
    let doubted = run.doubted_recollections();
    if !doubted.is_empty() && !warden::is_stopping() {
        run.pass(&doubted, false)?;
    }
    let audited = verify::choose(&run.results, options.verify, options.seed);
    if !audited.is_empty() && !warden::is_stopping() {
        run.pass(&audited, true)?;
    }
    Ok(Results { seconds: options.began.elapsed().as_secs_f64(), ..run.results })
}

struct Run<'a> {
    options: &'a Options,
    store: &'a mut Store,
    observer: &'a mut dyn Observer,
    projects: Vec<(Discovered, Vec<Mutant>, Arc<Reliability>)>,
    results: Results,
}

/// Where a job's mutants stand among the results.
struct Ticket {
    project: usize,
    mutants: Vec<usize>,
    began: Option<Instant>,
    left: usize,
}

impl Ticket {
    fn stop_the_clock(&mut self) -> f64 {
        self.began.take().map_or(0.0, |began| began.elapsed().as_secs_f64())
    }
}

impl Run<'_> {
    /// Gives every mutant its place in the results, and returns those that need a verdict.
    fn settle_skipped(&mut self) -> Vec<(usize, usize)> {
        let mut open = Vec::new();
        for (project, (found, mutants, _)) in self.projects.iter().enumerate() {
            let unjudged = |mutant: &Mutant| match &mutant.skip {
                Some(skip) => {
                    Judged::new(mutant, Verdict::new(Status::Ignored, self.options.engine).because(skip.to_string()))
                }
                None => Judged::new(mutant, Verdict::new(Status::Pending, self.options.engine)),
            };
            self.results.projects.push(ProjectResult {
                path: found.project.path.clone(),
                language: found.project.language.to_owned(),
                runner: found.runner().to_owned(),
                mutants: mutants.iter().map(unjudged).collect(),
                ..ProjectResult::default()
            });
            open.extend(
                (0..mutants.len()).filter(|&mutant| mutants[mutant].skip.is_none()).map(|mutant| (project, mutant)),
            );
        }
        open
    }

    /// Takes over what a stopped run found, and leaves open only the rest.
    fn recall(&mut self, open: &mut Vec<(usize, usize)>) {
        for (result, (_, _, reliability)) in self.results.projects.iter_mut().zip(&self.projects) {
            result.flaky_tests = self.store.flaky_tests(result);
            reliability.found_flaky(result.flaky_tests.clone());
        }
        let all = open.len();
        open.retain(|&(project, mutant)| {
            let judged = &mut self.results.projects[project].mutants[mutant];
            self.store.recall(&judged.id).map(|verdict| judged.verdict = Verdict { reused: true, ..verdict }).is_none()
        });
        if open.len() < all {
            self.observer.resumed(all - open.len());
        }
    }

    /// The stopped run's kills that this run's flaky or clashing tests make void.
    fn doubted_recollections(&mut self) -> Vec<(usize, usize)> {
        let mut doubted = Vec::new();
        for (project, result) in self.results.projects.iter_mut().enumerate() {
            let clashed = self.projects[project].2.is_serial();
            for (mutant, Judged { id, verdict, .. }) in result.mutants.iter_mut().enumerate() {
                let is_suspect = |flaky: &String| verdict.killed_by.as_ref().is_none_or(|killer| killer.name == *flaky);
                if verdict.reused
                    && verdict.status == Status::Killed
                    && (clashed || result.flaky_tests.iter().any(is_suspect))
                {
                    *verdict = Verdict::new(Status::Pending, self.options.engine);
                    self.store.forget([id.as_str()]);
                    doubted.push((project, mutant));
                }
            }
        }
        doubted
    }

    fn pass(&mut self, chosen: &[(usize, usize)], is_audit: bool) -> Result<()> {
        let mut by_project: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for &(project, mutant) in chosen {
            by_project.entry(project).or_default().push(mutant);
        }
        let ticket =
            |(project, mutants): (usize, Vec<usize>)| Ticket { project, left: mutants.len(), mutants, began: None };
        let mut tickets: Vec<Ticket> = by_project.into_iter().map(ticket).collect();
        // The largest first, so that no worker is left alone with it at the end.
        tickets.sort_by_key(|ticket| std::cmp::Reverse(ticket.left));
        let job = |ticket: &Ticket| {
            let (found, mutants, reliability) = &self.projects[ticket.project];
            let judged = &self.results.projects[ticket.project].mutants;
            reliability.forget_kills();
            Job::new(
                found.clone(),
                ticket.mutants.iter().map(|&mutant| mutants[mutant].clone()).collect(),
                ticket.mutants.iter().map(|&mutant| judged[mutant].verdict.status).collect(),
                reliability.clone(),
            )
        };
        let jobs: Vec<Job> = tickets.iter().map(job).collect();

        self.observer.begin(chosen.len(), is_audit);
        let engine = if is_audit { Engine::Plain } else { self.options.engine };
        let mut audits = BTreeMap::new();
        schedule(self.options, engine, &jobs, |job, event| match event {
            Event::Judged { mutant, verdict } if is_audit => {
                if audits.insert((tickets[job].project, tickets[job].mutants[mutant]), verdict).is_none() {
                    self.observer.confirmed();
                }
            }
            Event::Voided { .. } if is_audit => {}
            event => self.take(event, &mut tickets[job]),
        })?;
        for ticket in tickets.iter_mut().filter(|ticket| ticket.left > 0) {
            self.results.projects[ticket.project].seconds += ticket.stop_the_clock();
        }
        audits.into_iter().for_each(|((project, mutant), verdict)| self.audit(project, mutant, verdict));
        Ok(())
    }

    fn take(&mut self, event: Event, ticket: &mut Ticket) {
        let result = &mut self.results.projects[ticket.project];
        let mut warn = |result: &mut ProjectResult, warning: String| {
            if !result.warnings.contains(&warning) {
                self.observer.warned(result, &warning);
                result.warnings.push(warning);
            }
        };
        match event {
            Event::Warned(warning) => warn(result, warning),
            Event::Spent(phase, time) => *result.timings.phases.entry(phase).or_default() += time.as_secs_f64(),
            Event::Untested => {
                result.is_untested = true;
                warn(result, "it has no tests, so no mutant is reached".to_owned());
            }
            Event::Finished { flaky_tests, clashed, checks } => {
                result.timings.checks = checks.as_secs_f64();
                result.seconds += ticket.stop_the_clock();
                flaky_tests.iter().for_each(|test| warn(result, format!("{test} is flaky, so it kills nothing")));
                result.flaky_tests = flaky_tests;
                self.store.record_flaky_tests(result);
                if clashed {
                    warn(result, CLASH_WARNING.to_owned());
                }
            }
            Event::Preparing => {
                ticket.began = Some(Instant::now());
                self.observer.preparing(result);
            }
            Event::Ready { tests, slowest_tests, work } => {
                if tests.is_some() {
                    result.timings.slowest_tests = slowest_tests;
                }
                self.observer.ready(result, tests, ticket.mutants.len(), work);
            }
            Event::Judged { mutant, verdict } => {
                ticket.left = ticket.left.saturating_sub(1);
                let judged = &mut result.mutants[ticket.mutants[mutant]];
                judged.verdict = verdict;
                // The next run must find out for itself that there are no tests.
                if judged.verdict.status != Status::RuntimeError && !result.is_untested {
                    self.store.record(judged);
                }
                self.observer.judged(judged);
            }
            Event::Voided { mutant } => {
                ticket.left += 1;
                let judged = &mut result.mutants[ticket.mutants[mutant]];
                judged.verdict = Verdict::new(Status::Pending, self.options.engine);
                self.store.forget([judged.id.as_str()]);
                self.observer.voided();
            }
            Event::Blocked(obstacle) if result.obstacle.is_none() => {
                result.obstacle = Some(obstacle);
                self.observer.blocked(result, std::mem::take(&mut ticket.left));
            }
            Event::Blocked(_) => {}
        }
    }

    /// The plain verdict stands.
    fn audit(&mut self, project: usize, mutant: usize, plain: Verdict) {
        let judged = &mut self.results.projects[project].mutants[mutant];
        self.results.verified += 1;
        if !verify::agree(judged.verdict.status, plain.status) {
            self.results.disagreements.push(Disagreement {
                id: judged.id.clone(),
                fast: judged.verdict.status,
                plain: plain.status,
            });
            judged.verdict = plain;
        }
    }
}
