//! Reads all that a run is based on, generates its mutants, and adds the same information to its results.

use std::time::{Instant, SystemTime};

use anyhow::Result;

use super::options::RunOptions;
use crate::cache::RepositorySnapshot;
use crate::changes::ChangeSet;
use crate::config::Config;
use crate::discovery::{FileDetail, MutantSet, Repository, repository_root};
use crate::model::{Operator, Results, RunOrigin, RunScope, Unjudged};
use crate::report::text::counted;
use crate::results::triage::{TriageDecisions, TriageFile};
use crate::results::{
    ExclusionReview, ImportedCoverage, RequestedGates, ReviewedChange, coverage, resolve_ids, unjudged_by_verdicts,
};
use crate::select::SurvivorRecheck;
use crate::system;

const RECHECK_GAP: &str = "No gate can pass under --survivors, which keeps kills that may no longer hold and sees no new code. \
    Run without it to apply the gates.";

/// Everything that a run reads before it takes its snapshot.
pub(super) struct RunInputs {
    pub repository: Repository,
    /// Set by `--since`.
    pub changes: Option<ChangeSet>,
    /// Set by `--survivors`.
    pub recheck: Option<SurvivorRecheck>,
    pub gates: RequestedGates,
    /// The run's scope for the report, as far as it is known beforehand.
    pub run_scope: RunScope,
    /// Under `--survivors`, the change that the last run was about. Its exclusions are still under review.
    last_changes: Option<ChangeSet>,
    /// How many mutants on new lines `--survivors` leaves out.
    left_out: usize,
    /// The code in scope that is known to get no verdicts before any test runs.
    unjudged: Vec<Unjudged>,
    triage: TriageFile,
    pub review: ExclusionReview,
    coverage: ImportedCoverage,
    origin: RunOrigin,
}

impl RunInputs {
    /// Reads and validates the inputs, and finds the projects in scope.
    pub fn read(options: &RunOptions) -> Result<Self> {
        let (root, languages) = (repository_root()?, options.session.languages);
        let (mut config, triage) = (Config::load(&root, &languages.names())?, TriageFile::load(&root)?);
        let changes = options.since.as_ref().map(|reference| ChangeSet::new(&root, reference)).transpose()?;
        let last_run = options.survivors.as_ref().map(|_| options.session.out.last_run()).transpose()?;
        // The last run's reference may be gone by now.
        let last_changes = last_run.as_ref().and_then(|it| ChangeSet::new(&root, it.run_scope.since.as_ref()?).ok());

        let was_accepted = last_run.as_ref().is_some_and(|it| it.exclusions.accepted);
        let mut review = ExclusionReview::new(options.accepts_exclusions || was_accepted);
        if let Some(changes) = changes.as_ref().or(last_changes.as_ref()) {
            review.check_config(&mut config, changes, languages)?;
            review.check_triage_file(&triage, changes)?;
            options.gates.baseline.iter().for_each(|report| review.check_baseline(&root, report, changes));
        }

        let mut scope = options.scope.clone();
        let ids = last_run.as_ref().zip(options.survivors.as_ref());
        let ids = ids.map(|(last_run, ids)| resolve_ids(last_run, ids, &mut scope.paths)).transpose()?;
        let mut repository = Repository::with_config(scope, config, languages, options.session.warn)?;
        if let Some(changes) = &changes {
            review.check_headers(&mut repository, changes)?;
        }
        let mut run_scope = repository.scope.run_scope();
        run_scope.is_by_lines |= changes.is_some();
        let recheck =
            last_run.zip(ids).map(|(last_run, ids)| SurvivorRecheck { last_run, scope: repository.scope.clone(), ids });
        if let Some(SurvivorRecheck { last_run, .. }) = &recheck {
            repository = repository.with_scope_of(last_run)?;
            run_scope = RunScope { shard: None, is_cut_short: false, ..last_run.run_scope.clone() };
        }

        let gates = options.gates.read(changes.is_some() || run_scope.since.is_some())?;
        // A shard cannot know which gates `merge` will be given.
        let is_coverage_gated = options.gates.gates.max_crap.or(repository.config.gates.max_crap).is_some()
            || options.selection.shard.is_some();
        let coverage = ImportedCoverage::read(&options.coverage_files, &repository, is_coverage_gated)?;
        let [name, owner] = system::repository_name_and_owner(&root);
        let default_operators = Operator::defaults().iter().map(|operator| operator.name().to_owned()).collect();
        let origin = RunOrigin {
            repository: name,
            owner,
            commit: system::head_commit(&root),
            finished_at: None,
            default_operators,
        };
        Ok(Self {
            repository,
            changes,
            recheck,
            gates,
            run_scope,
            last_changes,
            left_out: 0,
            unjudged: Vec::new(),
            triage,
            review,
            coverage,
            origin,
        })
    }

    /// Generates the mutants in scope from the snapshot.
    pub fn generate_mutants(&mut self, snapshot: &RepositorySnapshot) -> Result<MutantSet> {
        let changes = self.changes.as_ref();
        let mut mutant_set = self.repository.mutants_in(
            snapshot.tree(),
            &|configured, file| changes.is_none_or(|changes| changes.may_affect(configured, file)),
            FileDetail::WithFunctions,
        )?;
        if let Some(changes) = changes.or(self.last_changes.as_ref()) {
            self.review.check_markers(&mut mutant_set, changes, snapshot.tree())?;
        }
        self.unjudged = std::mem::take(&mut mutant_set.unjudged);
        if let Some(changes) = changes {
            changes.narrow(&mut mutant_set);
            self.run_scope.on_changed_lines =
                mutant_set.mutants().filter(|it| changes.touches(it)).map(|it| it.id.clone()).collect();
            let change = ReviewedChange::new(changes, &self.repository, snapshot);
            self.unjudged = change.touched(std::mem::take(&mut self.unjudged))?;
            self.review.check_projects(&change, &mut self.unjudged)?;
        }
        if let Some(recheck) = &self.recheck {
            self.left_out = recheck.remove_new_mutants(&mut mutant_set);
        }
        if self.run_scope.is_by_lines {
            mutant_set.keep_only_mutated_files();
        }
        Ok(mutant_set)
    }

    /// Matches the triage decisions in scope with the snapshot's mutants, and notes the stale ones for the report.
    pub fn find_triage_decisions(&mut self, snapshot: &RepositorySnapshot) -> TriageDecisions {
        let (is_in_scope, awaits_review) =
            (|file: &str| self.repository.scope.contains_file(file), |key: &str| self.review.holds_back(key));
        let decisions =
            TriageDecisions::find(&self.triage, snapshot.tree(), snapshot.languages, is_in_scope, awaits_review);
        self.review.exclusions.stale = decisions.stale.iter().map(|key| self.triage.entries[key].to_string()).collect();
        decisions
    }

    /// Adds imported coverage, the run's origin and time, its unjudged code, its exclusions and its gates to the results.
    pub fn complete(mut self, results: &mut Results, started: Instant) {
        results.unjudged = self.account_for_unjudged(results);
        self.coverage.apply(results);
        coverage::limit_to_scope(results);
        results.seconds = started.elapsed().as_secs_f64();
        let finished_at = Some(humantime::format_rfc3339_millis(SystemTime::now()).to_string());
        (results.origin, results.exclusions) = (RunOrigin { finished_at, ..self.origin }, self.review.exclusions);
        self.repository.config.set_gates(results);
        self.gates.apply(results);
        if self.left_out > 0 {
            let mutants = counted(self.left_out, "mutant");
            results
                .run_scope
                .notes
                .push(format!("--survivors leaves out {mutants} on lines that are new since the last run."));
        }
        results.run_scope.gaps.retain(|gap| gap != RECHECK_GAP);
        if self.recheck.is_some() && results.has_gates() {
            results.run_scope.gaps.push(RECHECK_GAP.to_owned());
        }
    }

    /// Returns all unjudged code in the run's scope.
    fn account_for_unjudged(&mut self, results: &Results) -> Vec<Unjudged> {
        let is_in_scope = |id: &String| self.changes.is_none() || self.run_scope.on_changed_lines.contains(id);
        let mut entries = unjudged_by_verdicts(results, |mutant| is_in_scope(&mutant.id));
        match &self.recheck {
            // Such a run reads only the files that the last one judged.
            Some(recheck) => entries.extend(recheck.last_run.unjudged.iter().cloned()),
            None => entries.append(&mut self.unjudged),
        }
        self.repository.collapse(entries)
    }
}
