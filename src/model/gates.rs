//! What a run must reach, and whether it does. Pure.

use serde::{Deserialize, Serialize};

use super::{Change, FunctionMetrics, MutantResult, Results, Status, StatusCounts, crap};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Gates {
    /// The least score of all projects together.
    #[serde(rename = "break")]
    pub least_score: Option<f64>,
    pub fail_on_new_survivors: bool,
    pub max_crap: Option<f64>,
}

/// The scores from which one is shown green, and yellow.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Thresholds {
    pub high: u8,
    pub low: u8,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { high: 80, low: 60 }
    }
}

#[derive(Debug, PartialEq)]
pub enum MissedGate<'a> {
    /// Of one project, or of all.
    Score {
        project: Option<&'a str>,
        score: f64,
        least: f64,
    },
    NewSurvivors(usize),
    /// Holds the limit.
    Crap(f64),
}

impl Results {
    /// The survivors that may be new or old, since the baseline has no verdict on them.
    pub fn unknown_to_baseline(&self) -> usize {
        self.survivors().filter(|mutant| self.baseline.is_some() && mutant.change.is_none()).count()
    }

    /// The functions that could be past the limit of CRAP, and whose coverage is not known.
    pub fn unknown_to_crap_gate(&self) -> usize {
        let Some(limit) = self.gates.max_crap.filter(|_| self.extent.shard.is_none()) else { return 0 };
        let is_unknown = |part: &FunctionMetrics| {
            part.file.lines.is_none()
                && part.function.is_some_and(|function| crap(function.complexity, 0.0) > limit)
                && part.mutants.iter().any(|mutant| mutant.verdict.status != Status::Ignored)
        };
        self.parts().filter(is_unknown).count()
    }

    /// The functions past that limit, each with its CRAP, the worst first.
    pub fn too_risky(&self) -> Vec<(FunctionMetrics<'_>, f64)> {
        let past =
            |limit| self.parts().filter_map(move |part| part.crap().filter(|it| *it > limit).map(|it| (part, it)));
        let mut functions: Vec<_> = self.gates.max_crap.into_iter().flat_map(past).collect();
        functions.sort_by(|one, other| other.1.total_cmp(&one.1));
        functions
    }

    /// Whether a gate lacks what it must know.
    pub fn has_open_gate(&self) -> bool {
        self.gates.fail_on_new_survivors && self.extent.shard.is_none() && self.unknown_to_baseline() > 0
            || self.unknown_to_crap_gate() > 0
    }

    pub fn has_gates(&self) -> bool {
        self.gates != Gates::default() || self.projects.iter().any(|project| project.least_score.is_some())
    }

    /// A shard misses none, since the gates are for the whole run.
    pub fn missed_gates(&self) -> Vec<MissedGate<'_>> {
        if self.extent.shard.is_some() {
            return Vec::new();
        }
        // A change answers for its own survivors, and not for those that a better test has brought into its scope.
        let counts = |mutant: &&MutantResult| {
            self.extent.since.is_none() || !mutant.verdict.status.is_survivor() || mutant.change == Some(Change::New)
        };
        let below = |project, least: Option<f64>, mutants: &mut dyn Iterator<Item = &MutantResult>| {
            let score = mutants.filter(counts).map(|mutant| mutant.verdict.status).collect::<StatusCounts>().score()?;
            least.filter(|least| score < *least).map(|least| MissedGate::Score { project, score, least })
        };
        let of_projects = self.projects.iter().map(|it| below(Some(&*it.path), it.least_score, &mut it.mutants.iter()));
        let new = self.with_change(Change::New).count();
        let of_survivors = (self.gates.fail_on_new_survivors && new > 0).then_some(MissedGate::NewSurvivors(new));
        let of_all = below(None, self.gates.least_score, &mut self.mutants());
        let of_crap = self.gates.max_crap.filter(|_| !self.too_risky().is_empty()).map(MissedGate::Crap);
        [of_all].into_iter().chain(of_projects).chain([of_survivors, of_crap]).flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{BaselineSummary, ShardMark, sample};

    fn gated(gates: Gates) -> Results {
        Results { gates, ..sample::results() }
    }

    #[test]
    fn a_score_gate_is_missed_only_below_its_score() {
        let mut results = gated(Gates::default());
        assert!(!results.has_gates() && results.missed_gates().is_empty());
        results.projects[1].least_score = Some(25.0);
        assert!(results.has_gates() && results.missed_gates().is_empty());
        results.projects[1].least_score = Some(26.0);
        results.gates.least_score = Some(34.0);
        let of_all = MissedGate::Score { project: None, score: 100.0 * 5.0 / 15.0, least: 34.0 };
        assert_eq!(
            results.missed_gates(),
            [of_all, MissedGate::Score { project: Some("till"), score: 25.0, least: 26.0 }]
        );
    }

    #[test]
    fn a_change_answers_only_for_its_new_survivors() {
        let mut results = gated(Gates { least_score: Some(100.0), fail_on_new_survivors: true, max_crap: None });
        results.extent.since = Some("main".to_owned());
        assert!(results.has_gates() && results.missed_gates().is_empty());
        results.mutant_mut("door3").change = Some(Change::New);
        let score = MissedGate::Score { project: None, score: 100.0 * 5.0 / 6.0, least: 100.0 };
        assert_eq!(results.missed_gates(), [score, MissedGate::NewSurvivors(1)]);
        results.gates = Gates::default();
        assert_eq!(results.missed_gates(), []);
    }

    #[test]
    fn the_limit_of_crap_names_the_worst_first_and_is_open_without_coverage() {
        let mut results = gated(Gates { max_crap: Some(2.0), ..Gates::default() });
        let names = Vec::from_iter(results.too_risky().iter().map(|(part, _)| part.function.unwrap().name.clone()));
        assert_eq!(
            (names, results.missed_gates()),
            (vec!["refund".into(), "parse".into()], vec![MissedGate::Crap(2.0)])
        );
        assert!(!results.has_open_gate());
        results.projects[1].files[0].lines = None;
        assert_eq!((results.unknown_to_crap_gate(), results.has_open_gate()), (3, true));
        assert_eq!(results.missed_gates(), []);
        results.projects[1].mutants.iter_mut().for_each(|mutant| mutant.verdict.status = Status::Ignored);
        assert_eq!(results.unknown_to_crap_gate(), 0);
    }

    #[test]
    fn one_unknown_function_or_survivor_leaves_a_gate_open_except_in_a_shard() {
        let mut results = gated(Gates { max_crap: Some(5.99), ..Gates::default() });
        results.projects.truncate(1);
        results.projects[0].files[0].lines = None;
        assert!(results.has_open_gate());
        results.extent.shard = Some(ShardMark { number: 1, count: 2, code: String::new(), settings: String::new() });
        assert!(!results.has_open_gate());
        (results.extent.shard, results.gates) = (None, Gates { fail_on_new_survivors: true, ..Gates::default() });
        results.baseline = Some(BaselineSummary { score: None, seconds: 1.0, gone: 0, exclusions: None });
        assert!(results.has_open_gate());
    }

    #[test]
    fn survivors_that_the_baseline_lacks_leave_their_gate_open_and_a_shard_applies_none() {
        let mut results = gated(Gates { least_score: Some(90.0), fail_on_new_survivors: true, max_crap: None });
        assert!(!results.has_open_gate());
        results.baseline = Some(BaselineSummary { score: None, seconds: 1.0, gone: 0, exclusions: None });
        results.mutant_mut("door3").change = Some(Change::Unchanged);
        assert_eq!((results.unknown_to_baseline(), results.has_open_gate()), (9, true));
        results.extent.shard = Some(ShardMark { number: 1, count: 2, code: String::new(), settings: String::new() });
        assert!(!results.has_open_gate() && results.missed_gates().is_empty());
    }
}
