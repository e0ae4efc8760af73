//! Checks a run's results against its gates.

use super::gates::Gates;
use super::metrics::{FunctionMetrics, crap};
use super::mutant_result::{Change, MutantResult};
use super::results::Results;
use super::status_counts::StatusCounts;
use super::triage::AlteredCommand;
use super::unjudged::Unjudged;
use super::verdict::Status;

/// With fewer unviable mutants than these, a small project may have no other by chance.
const SUSPECT_UNVIABLE: usize = 3;

/// A gate that a run has failed.
#[derive(Debug, PartialEq)]
pub enum MissedGate<'a> {
    /// The score is too low, in one project or, with no `project`, in all together.
    Score { project: Option<&'a str>, score: f64, minimum: f64 },
    /// This many survivors are new.
    NewSurvivors(usize),
    /// Some function's CRAP score is above this limit.
    Crap(f64),
}

impl Results {
    /// Counts the survivors that may be new or old, since the baseline has no verdict on them.
    pub fn survivors_unknown_to_baseline(&self) -> usize {
        self.survivors().filter(|mutant| self.baseline.is_some() && mutant.change.is_none()).count()
    }

    /// Counts the functions whose coverage is unknown, and which could be above the CRAP limit.
    pub fn functions_with_unknown_crap(&self) -> usize {
        let Some(limit) = self.gates.max_crap.filter(|_| self.run_scope.shard.is_none()) else { return 0 };
        let is_unknown = |scored: &FunctionMetrics| {
            scored.file.lines.is_none()
                && scored.function.is_some_and(|function| crap(function.complexity, 0.0) > limit)
                && scored.mutants.iter().any(|mutant| mutant.verdict.status != Status::Ignored)
        };
        self.function_metrics().filter(is_unknown).count()
    }

    /// Returns the functions above the CRAP limit, each with its CRAP score, the worst first.
    pub fn functions_above_crap_limit(&self) -> Vec<(FunctionMetrics<'_>, f64)> {
        let above_limit = |limit| {
            self.function_metrics()
                .filter_map(move |scored| scored.crap().filter(|it| *it > limit).map(|it| (scored, it)))
        };
        let mut functions: Vec<_> = self.gates.max_crap.into_iter().flat_map(above_limit).collect();
        functions.sort_by(|one, other| other.1.total_cmp(&one.1));
        functions
    }

    /// Returns the unjudged code in the scope of a gate, on which that gate cannot pass.
    pub fn unjudged_under_gates(&self) -> impl Iterator<Item = &Unjudged> {
        self.unjudged.iter().filter(|entry| entry.kind.blocks_gates() && self.applies_gate(entry.has_project_gate))
    }

    /// Returns the unaccepted changes to commands on which verdicts in the scope of a gate rest.
    pub fn unreviewed_commands(&self) -> impl Iterator<Item = &AlteredCommand> {
        self.exclusions.commands.iter().filter(|command| {
            let own = self.projects.iter().filter(|it| command.project.as_ref().is_none_or(|path| *path == it.path));
            let mut judged = own.filter(|project| !project.mutants.iter().all(MutantResult::is_excluded));
            !self.exclusions.accepted && judged.any(|project| self.applies_gate(project.min_score.is_some()))
        })
    }

    /// Returns whether a project under a score gate has mutants, and none that compiles. Its build then rejects any edit.
    /// In a part of a project, that can be chance.
    pub fn has_unviable_project_under_gate(&self) -> bool {
        let scope = &self.run_scope;
        let is_whole = scope.shard.is_none() && scope.only.is_empty() && !scope.is_by_lines && !scope.is_sample;
        let gated = self.projects.iter().filter(|it| it.min_score.or(self.gates.min_score).is_some());
        let is_unviable = |counts: StatusCounts| {
            counts.of(Status::CompileError) >= SUSPECT_UNVIABLE
                && counts.score().is_none()
                && counts.of(Status::Pending) == 0
        };
        is_whole && gated.map(|project| project.counts()).any(is_unviable)
    }

    fn applies_gate(&self, has_project_gate: bool) -> bool {
        self.run_scope.shard.is_none() && (has_project_gate || self.gates != Gates::default())
    }

    /// Returns whether some gate can be neither passed nor failed, for lack of verdicts, of coverage or of a review.
    pub fn has_undecided_gate(&self) -> bool {
        self.gates.fail_on_new_survivors && self.run_scope.shard.is_none() && self.survivors_unknown_to_baseline() > 0
            || self.functions_with_unknown_crap() > 0
            || self.has_unviable_project_under_gate()
            || self.unjudged_under_gates().next().is_some()
            || self.unreviewed_commands().next().is_some()
    }

    /// Returns whether any gate is set, for the run or for a project.
    pub fn has_gates(&self) -> bool {
        self.gates != Gates::default() || self.projects.iter().any(|project| project.min_score.is_some())
    }

    /// Returns the gates that the run has failed. A shard fails none, since gates apply to the whole run.
    pub fn missed_gates(&self) -> Vec<MissedGate<'_>> {
        if self.run_scope.shard.is_some() {
            return Vec::new();
        }
        // Only a change's own survivors count against it, not those that an edited test has brought into scope.
        let counts = |mutant: &&MutantResult| {
            self.run_scope.since.is_none() || !mutant.verdict.status.is_survivor() || mutant.change == Some(Change::New)
        };
        let below = |project, minimum: Option<f64>, mutants: &mut dyn Iterator<Item = &MutantResult>| {
            let mut mutants = Vec::from_iter(mutants.filter(counts));
            let score_of =
                |all: &[&MutantResult]| all.iter().map(|it| it.verdict.status).collect::<StatusCounts>().score();
            let of_scope = score_of(&mutants)?;
            // The old kills that an edited test brings into scope must not make up for untested new code.
            mutants.retain(|mutant| self.run_scope.on_changed_lines.contains(&mutant.id));
            let score = score_of(&mutants).map_or(of_scope, |of_changed_lines| of_changed_lines.min(of_scope));
            minimum.filter(|minimum| score < *minimum).map(|minimum| MissedGate::Score { project, score, minimum })
        };
        let of_projects = self.projects.iter().map(|it| below(Some(&*it.path), it.min_score, &mut it.mutants.iter()));
        let new = self.with_change(Change::New).count();
        let of_survivors = (self.gates.fail_on_new_survivors && new > 0).then_some(MissedGate::NewSurvivors(new));
        let of_all = below(None, self.gates.min_score, &mut self.mutants());
        let of_crap =
            self.gates.max_crap.filter(|_| !self.functions_above_crap_limit().is_empty()).map(MissedGate::Crap);
        [of_all].into_iter().chain(of_projects).chain([of_survivors, of_crap]).flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{BaselineSummary, ShardIdentity, UnjudgedKind, example_results};

    fn gated(gates: Gates) -> Results {
        Results { gates, ..example_results::results() }
    }

    #[test]
    fn a_score_gate_is_missed_only_below_its_score() {
        let mut results = gated(Gates::default());
        assert!(!results.has_gates() && results.missed_gates().is_empty());
        results.projects[1].min_score = Some(25.0);
        assert!(results.has_gates() && results.missed_gates().is_empty());
        results.projects[1].min_score = Some(26.0);
        results.gates.min_score = Some(34.0);
        let of_all = MissedGate::Score { project: None, score: 100.0 * 5.0 / 15.0, minimum: 34.0 };
        assert_eq!(
            results.missed_gates(),
            [of_all, MissedGate::Score { project: Some("till"), score: 25.0, minimum: 26.0 }]
        );
    }

    #[test]
    fn unjudged_product_code_leaves_open_the_gates_whose_scope_it_is_in() {
        let is_open = |gates, kind, has_project_gate| {
            let unjudged = vec![Unjudged { has_project_gate, ..Unjudged::new("a", kind, "") }];
            Results { unjudged, ..gated(gates) }.has_undecided_gate()
        };
        let of_all = Gates { min_score: Some(0.0), ..Gates::default() };
        use UnjudgedKind::*;
        assert!([Unreadable, Unparsed, NotBuilt, TakenOut].into_iter().all(|kind| is_open(of_all, kind, false)));
        assert!(
            ![OtherPlatform, UnsupportedLanguage, Generated, Excluded].into_iter().any(|it| is_open(of_all, it, true))
        );
        assert_eq!([false, true].map(|has_own| is_open(Gates::default(), NotBuilt, has_own)), [false, true]);
    }

    #[test]
    fn an_altered_command_leaves_its_project_s_gate_open_until_it_is_accepted() {
        let mut results = gated(Gates::default());
        results.exclusions.commands.push(AlteredCommand { project: Some("till".into()), description: String::new() });
        results.projects[0].min_score = Some(0.0);
        assert!(!results.has_undecided_gate());
        results.projects[1].min_score = Some(0.0);
        assert!(results.has_undecided_gate());
        results.exclusions.accepted = true;
        assert!(!results.has_undecided_gate());
    }

    #[test]
    fn a_project_in_which_no_mutant_compiles_leaves_a_score_gate_open_in_a_whole_run() {
        let mut results = gated(Gates::default());
        results.projects[1].mutants.iter_mut().for_each(|mutant| mutant.verdict.status = Status::CompileError);
        assert!(!results.has_undecided_gate());
        results.gates.min_score = Some(0.0);
        assert!(results.has_undecided_gate());
        results.run_scope.is_by_lines = true;
        assert!(!results.has_undecided_gate());
    }

    #[test]
    fn a_change_answers_only_for_its_new_survivors() {
        let mut results = gated(Gates { min_score: Some(100.0), fail_on_new_survivors: true, max_crap: None });
        results.run_scope.since = Some("main".to_owned());
        assert!(results.has_gates() && results.missed_gates().is_empty());
        results.mutant_mut("door3").change = Some(Change::New);
        let score = MissedGate::Score { project: None, score: 100.0 * 5.0 / 6.0, minimum: 100.0 };
        assert_eq!(results.missed_gates(), [score, MissedGate::NewSurvivors(1)]);
        results.run_scope.on_changed_lines = ["door1", "door3"].map(String::from).into();
        assert_eq!(results.missed_gates()[0], MissedGate::Score { project: None, score: 50.0, minimum: 100.0 });
        results.gates = Gates::default();
        assert_eq!(results.missed_gates(), []);
    }

    #[test]
    fn the_limit_of_crap_names_the_worst_first_and_is_open_without_coverage() {
        let mut results = gated(Gates { max_crap: Some(2.0), ..Gates::default() });
        let names = Vec::from_iter(
            results.functions_above_crap_limit().iter().map(|(scored, _)| scored.function.unwrap().name.clone()),
        );
        assert_eq!(
            (names, results.missed_gates()),
            (vec!["refund".into(), "parse".into()], vec![MissedGate::Crap(2.0)])
        );
        assert!(!results.has_undecided_gate());
        results.projects[1].files[0].lines = None;
        assert_eq!((results.functions_with_unknown_crap(), results.has_undecided_gate()), (3, true));
        assert_eq!(results.missed_gates(), []);
        results.projects[1].mutants.iter_mut().for_each(|mutant| mutant.verdict.status = Status::Ignored);
        assert_eq!(results.functions_with_unknown_crap(), 0);
    }

    #[test]
    fn one_unknown_function_or_survivor_leaves_a_gate_open_except_in_a_shard() {
        let mut results = gated(Gates { max_crap: Some(5.99), ..Gates::default() });
        results.projects.truncate(1);
        results.projects[0].files[0].lines = None;
        assert!(results.has_undecided_gate());
        results.run_scope.shard =
            Some(ShardIdentity { number: 1, count: 2, code: String::new(), settings: String::new() });
        assert!(!results.has_undecided_gate());
        (results.run_scope.shard, results.gates) = (None, Gates { fail_on_new_survivors: true, ..Gates::default() });
        results.baseline = Some(BaselineSummary { score: None, seconds: 1.0, gone: 0, exclusions: None });
        assert!(results.has_undecided_gate());
    }

    #[test]
    fn survivors_that_the_baseline_lacks_leave_their_gate_open_and_a_shard_applies_none() {
        let mut results = gated(Gates { min_score: Some(90.0), fail_on_new_survivors: true, max_crap: None });
        assert!(!results.has_undecided_gate());
        results.baseline = Some(BaselineSummary { score: None, seconds: 1.0, gone: 0, exclusions: None });
        results.mutant_mut("door3").change = Some(Change::Unchanged);
        assert_eq!((results.survivors_unknown_to_baseline(), results.has_undecided_gate()), (9, true));
        results.run_scope.shard =
            Some(ShardIdentity { number: 1, count: 2, code: String::new(), settings: String::new() });
        assert!(!results.has_undecided_gate() && results.missed_gates().is_empty());
    }
}
