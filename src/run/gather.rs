//! Turns mutants into results: hands the workers their jobs, and takes in their events.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::inventory::Inventory;
use super::schedule::{Job, schedule};
use super::{Collected, ConfiguredProject, Observer, Options, Pass, grounds, measured, verify};
use crate::engine::Reliability;
use crate::model::{
    Disagreement, Engine, Event, FileResult, Mutant, MutantResult, ProjectResult, Results, Status, Verdict, by_file,
};
use crate::store::{CacheKey, Store};
use crate::system::watchdog;

const CLASH_WARNING: &str = "its tests clash when two workers run them, so they ran one at a time. \
    Give each worker its own port or file through POLYMUT_WORKER, or set `serial = true` for the project.";
const UNTESTED_WARNING: &str = "it has no tests, so no mutant is reached. \
    If its runner has overlooked some, name them in the project's `args` in polymut.toml, or give it a `command`.";

/// A project's index, and a mutant's in it.
pub(super) type Place = (usize, usize);

pub(super) struct Run<'a> {
    pub options: &'a Options,
    pub store: &'a mut Store,
    pub observer: &'a mut dyn Observer,
    /// In step with the results' projects, as their mutants are.
    pub projects: Vec<Subject>,
    pub results: Results,
    /// The files whose coverage counts.
    pub measured: HashSet<String>,
}

/// One project in a run.
pub(super) struct Subject {
    pub found: ConfiguredProject,
    pub mutants: Vec<Mutant>,
    pub reliability: Arc<Reliability>,
    pub basis: CacheKey,
    /// One thing that is not as in the project's last run, if no run had this basis.
    pub novelty: Option<String>,
    /// Under a budget, each mutant's turn, from 0 to 1.
    pub ranks: Option<Vec<f64>>,
    pub changed_tests: BTreeSet<String>,
    /// The mutants that stay in scope only if the trace shows that one of those tests reaches them.
    pub waiting: HashSet<usize>,
    pub dropped: HashSet<usize>,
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

impl<'a> Run<'a> {
    /// Gives every mutant its place in the results.
    pub fn new(
        mut collected: Collected,
        inventory: &Inventory,
        options: &'a Options,
        store: &'a mut Store,
        observer: &'a mut dyn Observer,
    ) -> Self {
        let unjudged = |mutant: &Mutant| match &mutant.skip {
            Some(skip) => {
                MutantResult::new(mutant, Verdict::new(Status::Ignored, options.engine).because(skip.to_string()))
            }
            None => MutantResult::new(mutant, Verdict::new(Status::Pending, options.engine)),
        };
        let measured: HashSet<String> = collected.files.keys().cloned().collect();
        let mut files_of = |found: &ConfiguredProject, mutants: &[Mutant]| {
            let bare = by_file(mutants).into_iter().map(|(source, _)| FileResult::bare(source));
            let dissected = found.project.sources.iter().filter_map(|path| collected.files.remove(path));
            let by_path = bare.chain(dissected).map(|file| (file.source.path.clone(), file));
            by_path.collect::<BTreeMap<_, _>>().into_values().collect()
        };
        let result = |(found, mutants): &(ConfiguredProject, Vec<Mutant>)| ProjectResult {
            files: files_of(found, mutants),
            path: found.project.path.clone(),
            language: found.project.language.to_string(),
            runner: found.tools.runner_name().to_string(),
            mutants: mutants.iter().map(unjudged).collect(),
            least_score: found.project.settings.least_score,
            ..ProjectResult::default()
        };
        let results: Vec<ProjectResult> = collected.projects.iter().map(result).collect();
        let subject = |(found, mutants): (ConfiguredProject, Vec<Mutant>)| {
            let has_work = mutants.iter().any(|mutant| mutant.skip.is_none());
            let rest = || store.rest_on(&found.key(), &grounds::of(&found, inventory, options));
            let (basis, novelty) = has_work.then(rest).unwrap_or_default();
            let (reliability, changed_tests, waiting, dropped) = Default::default();
            Subject { found, mutants, reliability, basis, novelty, ranks: None, changed_tests, waiting, dropped }
        };
        let projects = collected.projects.into_iter().map(subject).collect();
        let start_up = options.began.elapsed().as_secs_f64();
        let results = Results { projects: results, file_notes: collected.notes, start_up, ..Results::default() };
        Self { options, store, observer, projects, results, measured }
    }

    pub fn unskipped(&self) -> Vec<Place> {
        let places = |(index, project): (usize, &Subject)| {
            let mutants = project.mutants.iter().enumerate().filter(|(_, mutant)| mutant.skip.is_none());
            mutants.map(|(mutant, _)| (index, mutant)).collect::<Vec<_>>()
        };
        self.projects.iter().enumerate().flat_map(places).collect()
    }

    pub fn finish(mut self) -> Results {
        for (project, result) in self.projects.iter().zip(&mut self.results.projects) {
            let mut places = 0..;
            result.mutants.retain(|_| places.next().is_some_and(|place| !project.dropped.contains(&place)));
        }
        self.results
    }

    pub fn pass(&mut self, chosen: &[Place], pass: Pass) -> Result<()> {
        if chosen.is_empty() || watchdog::is_stopping() {
            self.results.extent.is_cut_short |= !chosen.is_empty();
            return Ok(());
        }
        let mut by_project: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for &(project, mutant) in chosen {
            by_project.entry(project).or_default().push(mutant);
        }
        let ticket =
            |(project, mutants): (usize, Vec<usize>)| Ticket { project, left: mutants.len(), mutants, began: None };
        let mut tickets: Vec<Ticket> = by_project.into_iter().map(ticket).collect();
        // The largest first, so that no worker is left alone with it at the end.
        tickets.sort_by_key(|ticket| std::cmp::Reverse(ticket.left));
        let jobs: Vec<Job> = tickets.iter().map(|ticket| self.job(ticket, pass)).collect();

        self.observer.begin(chosen.len(), pass);
        let is_audit = pass == Pass::Audit;
        let engine = if is_audit { Engine::Plain } else { self.options.engine };
        let mut audits = BTreeMap::new();
        schedule(self.options, engine, &jobs, |events| {
            for (job, event) in events {
                if is_audit {
                    self.take_in_audit(event, &mut tickets[job], &mut audits);
                } else {
                    self.take(event, &mut tickets[job]);
                }
            }
            self.store.flush();
        })?;
        for ticket in tickets.iter_mut().filter(|ticket| ticket.left > 0) {
            self.results.projects[ticket.project].seconds += ticket.stop_the_clock();
            self.results.extent.is_cut_short |= watchdog::is_stopping();
        }
        audits.into_iter().for_each(|(place, verdict)| self.audit(place, verdict));
        self.store.flush();
        Ok(())
    }

    fn job(&self, ticket: &Ticket, pass: Pass) -> Job {
        let (project, judged) = (&self.projects[ticket.project], &self.results.projects[ticket.project].mutants);
        let own = || ticket.mutants.iter().copied();
        project.reliability.forget_kills();
        let mut job = Job::new(
            project.found.clone(),
            own().map(|mutant| project.mutants[mutant].clone()).collect(),
            own()
                .map(|mutant| if pass == Pass::Audit { judged[mutant].verdict.status } else { Status::Pending })
                .collect(),
            project.reliability.clone(),
        );
        let files = self.results.projects[ticket.project].files.iter().map(|file| &file.source);
        job.files = files.filter(|source| self.measured.contains(&source.path)).cloned().collect();
        job.ranks = project.ranks.as_ref().map(|ranks| own().map(|mutant| ranks[mutant]).collect());
        job.changed_tests = project.changed_tests.clone();
        job.waiting = (0..ticket.mutants.len()).filter(|&at| project.waiting.contains(&ticket.mutants[at])).collect();
        job
    }

    /// The verdicts are set aside, since a later one may take an earlier one's place.
    fn take_in_audit(&mut self, event: Event, ticket: &mut Ticket, audits: &mut BTreeMap<Place, Verdict>) {
        match event {
            Event::Judged { mutant, verdict } => {
                if audits.insert((ticket.project, ticket.mutants[mutant]), verdict).is_none() {
                    self.observer.confirmed();
                }
            }
            Event::Voided { .. } => {}
            event => self.take(event, ticket),
        }
    }

    fn take(&mut self, event: Event, ticket: &mut Ticket) {
        let (project, result) = (&mut self.projects[ticket.project], &mut self.results.projects[ticket.project]);
        let mut warn = |result: &mut ProjectResult, warning: String| {
            if !result.warnings.contains(&warning) {
                self.observer.warned(result, &warning);
                result.warnings.push(warning);
            }
        };
        match event {
            Event::Warned(warning) => warn(result, warning),
            Event::Spent(phase, time) => *result.timings.phases.entry(phase).or_default() += time.as_secs_f64(),
            Event::Traced(reaches) => self.store.record_trace(project.basis, &reaches),
            Event::Covered(mut coverage) => {
                coverage.retain(|path, _| self.measured.contains(path));
                self.store.record_coverage(project.basis, &coverage);
                measured::take(result, coverage);
            }
            Event::Listed(matrix) => result.matrix = matrix,
            Event::Tallied { mutant, kills } => {
                result.matrix.rows.insert(result.mutants[ticket.mutants[mutant]].id.clone(), kills);
            }
            Event::Dropped { mutant } => {
                ticket.left -= 1;
                project.dropped.insert(ticket.mutants[mutant]);
                self.observer.dropped(1);
            }
            Event::Untested => {
                result.is_untested = true;
                warn(result, UNTESTED_WARNING.to_owned());
            }
            Event::Finished { flaky_tests, clashed, checks } => {
                result.timings.checks = checks.as_secs_f64();
                result.seconds += ticket.stop_the_clock();
                flaky_tests.iter().for_each(|test| warn(result, format!("{test} is flaky, so it kills nothing")));
                result.flaky_tests = flaky_tests;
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
                self.observer.ready(result, tests, ticket.left, work);
            }
            Event::Judged { mutant, verdict } => {
                ticket.left = ticket.left.saturating_sub(1);
                let judged = &mut result.mutants[ticket.mutants[mutant]];
                judged.verdict = verdict;
                // The next run must find out for itself that there are no tests.
                if judged.verdict.status != Status::RuntimeError && !result.is_untested {
                    self.store.record(project.basis, judged);
                }
                self.observer.judged(judged);
            }
            Event::Voided { mutant } => {
                ticket.left += 1;
                let judged = &mut result.mutants[ticket.mutants[mutant]];
                judged.verdict = Verdict::new(Status::Pending, self.options.engine);
                self.store.forget(project.basis, &judged.id);
                self.observer.voided();
            }
            Event::Blocked(obstacle) if result.obstacle.is_none() => {
                result.obstacle = Some(obstacle);
                self.observer.dropped(std::mem::take(&mut ticket.left));
                self.observer.blocked(result);
            }
            Event::Blocked(_) => {}
        }
    }

    /// The plain verdict stands.
    fn audit(&mut self, (project, mutant): Place, plain: Verdict) {
        let judged = &mut self.results.projects[project].mutants[mutant];
        self.results.verified += 1;
        if !verify::agree(judged.verdict.status, plain.status) {
            self.results.disagreements.push(Disagreement {
                id: judged.id.clone(),
                fast: judged.verdict.status,
                plain: plain.status,
            });
            judged.verdict = plain;
            match judged.verdict.status {
                Status::RuntimeError => self.store.forget(self.projects[project].basis, &judged.id),
                _ => self.store.record(self.projects[project].basis, judged),
            }
        }
    }
}
