//! Turns mutants into results: decides which need a trial, and takes in the workers' events.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::schedule::{Job, schedule};
use super::{Collected, Discovered, Options, verify};
use crate::engine::Reliability;
use crate::model::{Disagreement, Engine, Event, Judged, Mutant, ProjectResult, Results, Status, Verdict};
use crate::system::warden;

const CLASH_WARNING: &str = "its tests clash when two workers run them, so they ran one at a time. \
    Give each worker its own port or file through POLYMUT_WORKER, or set `serial = true` for the project.";

/// Follows a run as it goes.
pub trait Observer {
    /// The verdict of an earlier run, if it still holds.
    fn recall(&mut self, mutant: &Mutant) -> Option<Verdict>;
    /// This many trials lie ahead, in the run proper or in its audit.
    fn begin(&mut self, trials: usize, is_audit: bool);
    fn preparing(&mut self, project: &ProjectResult);
    fn ready(&mut self, project: &ProjectResult, tests: Option<usize>, mutants: usize, work: Duration);
    fn judged(&mut self, mutant: &Judged);
    fn voided(&mut self, mutant: &Judged);
    /// One mutant was judged again, and its verdict stands.
    fn confirmed(&mut self);
    fn warned(&mut self, project: &ProjectResult, warning: &str);
    /// The project cannot be judged, and this many of its trials will not happen.
    fn blocked(&mut self, project: &ProjectResult, dropped: usize);
}

pub fn judge(collected: Collected, options: &Options, observer: &mut dyn Observer) -> Result<Results> {
    let began = Instant::now();
    let projects: Vec<_> =
        collected.projects.into_iter().map(|(found, mutants)| (found, mutants, Arc::default())).collect();
    let results = Results { file_notes: collected.notes, ..Results::default() };
    let mut run = Run { options, observer, projects, results };
    let mut open = run.settle_skipped();
    if let Some(sample) = options.sample {
        open = sample.draw(&open, options.seed);
    }
    open.retain(|&(project, mutant)| {
        let recalled = run.observer.recall(&run.projects[project].1[mutant]);
        recalled.map(|verdict| run.results.projects[project].mutants[mutant].verdict = verdict).is_none()
    });
    run.pass(&open, false)?;
    let audited = verify::choose(&run.results, options.verify, options.seed);
    if !audited.is_empty() && !warden::is_stopping() {
        run.pass(&audited, true)?;
    }
    Ok(Results { seconds: began.elapsed().as_secs_f64(), ..run.results })
}

struct Run<'a> {
    options: &'a Options,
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
            reliability.forget_kills();
            Job::new(
                found.clone(),
                ticket.mutants.iter().map(|&mutant| mutants[mutant].clone()).collect(),
                reliability.clone(),
            )
        };
        let jobs: Vec<Job> = tickets.iter().map(job).collect();

        self.observer.begin(chosen.len(), is_audit);
        let engine = if is_audit { Engine::Plain } else { self.options.engine };
        let mut audits = BTreeMap::new();
        schedule(self.options, engine, &jobs, |event| match event {
            Event::Judged { project, mutant, verdict } if is_audit => {
                if audits.insert((tickets[project].project, tickets[project].mutants[mutant]), verdict).is_none() {
                    self.observer.confirmed();
                }
            }
            Event::Voided { .. } if is_audit => {}
            event => self.take(event, &mut tickets),
        })?;
        audits.into_iter().for_each(|((project, mutant), verdict)| self.audit(project, mutant, verdict));
        Ok(())
    }

    fn take(&mut self, event: Event, tickets: &mut [Ticket]) {
        let ticket = &mut tickets[event.project()];
        let result = &mut self.results.projects[ticket.project];
        let mut warn = |result: &mut ProjectResult, warning: String| {
            if !result.warnings.contains(&warning) {
                self.observer.warned(result, &warning);
                result.warnings.push(warning);
            }
        };
        match event {
            Event::Warned { warning, .. } => warn(result, warning),
            Event::Untested { .. } => {
                result.is_untested = true;
                warn(result, "it has no tests, so no mutant is reached".to_owned());
            }
            Event::Finished { flaky_tests, clashed, .. } => {
                result.seconds += ticket.began.map_or(0.0, |began| began.elapsed().as_secs_f64());
                flaky_tests.iter().for_each(|test| warn(result, format!("{test} is flaky, so it kills nothing")));
                result.flaky_tests = flaky_tests;
                if clashed {
                    warn(result, CLASH_WARNING.to_owned());
                }
            }
            Event::Preparing { .. } => {
                ticket.began = Some(Instant::now());
                self.observer.preparing(result);
            }
            Event::Ready { tests, work, .. } => self.observer.ready(result, tests, ticket.mutants.len(), work),
            Event::Judged { mutant, verdict, .. } => {
                ticket.left = ticket.left.saturating_sub(1);
                result.mutants[ticket.mutants[mutant]].verdict = verdict;
                self.observer.judged(&result.mutants[ticket.mutants[mutant]]);
            }
            Event::Voided { mutant, .. } => {
                ticket.left += 1;
                result.mutants[ticket.mutants[mutant]].verdict = Verdict::new(Status::Pending, self.options.engine);
                self.observer.voided(&result.mutants[ticket.mutants[mutant]]);
            }
            Event::Blocked { obstacle, .. } if result.obstacle.is_none() => {
                result.obstacle = Some(obstacle);
                self.observer.blocked(result, std::mem::take(&mut ticket.left));
            }
            Event::Blocked { .. } => {}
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
