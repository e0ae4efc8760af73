//! Orders survivors by how useful they are to a reader.

use crate::model::{Change, Diagnosis, MutantResult, Operator, TriageClass};

/// A survivor's sort key. The most useful has the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    is_set_aside: bool,
    is_old: bool,
    pub gap: TestGap,
    /// How vague its operator is.
    pub vagueness: u8,
}

/// What is known of the missing test, from the surest sign that one is missing to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TestGap {
    /// A test's own call gets another result, so the mutant is not equivalent.
    WrongResult,
    /// No test notices that a whole function or branch is missing.
    UntestedCode,
    /// A condition has the same value in all tests.
    UntestedCase,
    /// An object of a test is left in another state, or a call that it does not make itself gets another result.
    WrongState,
    Unknown,
    /// No difference gets to the tests, or no test reaches a small piece of code. The mutant may be equivalent.
    NoEffectSeen,
}

/// Returns a survivor's sort key.
pub(super) fn rank(mutant: &MutantResult) -> Rank {
    let vagueness = match mutant.operator {
        Operator::Body => 0,
        // Unreached code is best shown from its start, and the operator says nothing about its test.
        _ if mutant.verdict.diagnosis == Some(Diagnosis::NotReached) => 2,
        Operator::Boundary | Operator::Comparison | Operator::Logical => 1,
        Operator::Literal | Operator::Method => 3,
        _ => 2,
    };
    let evidence = mutant.verdict.evidence.as_deref();
    let gap = match (evidence.filter(|it| it.values_in_test().is_some()), mutant.verdict.diagnosis) {
        (Some(evidence), _) if evidence.is_of_object || evidence.call_line.is_none() => TestGap::WrongState,
        (Some(_), _) => TestGap::WrongResult,
        (None, Some(Diagnosis::NotReached)) => TestGap::NoEffectSeen,
        _ if is_untested_case(mutant) => TestGap::UntestedCase,
        _ if evidence.is_some_and(|it| it.lost_in.is_some()) => TestGap::NoEffectSeen,
        _ if mutant.operator == Operator::Body => TestGap::UntestedCode,
        _ => TestGap::Unknown,
    };
    let is_set_aside =
        mutant.decision.as_ref().is_some_and(|it| it.class == TriageClass::DeadCode || it.proposed.is_some());
    Rank { is_set_aside, is_old: mutant.change != Some(Change::New), gap, vagueness }
}

/// Returns whether the mutant forces a condition to the only value that it has in the tests.
pub(super) fn is_untested_case(mutant: &MutantResult) -> bool {
    mutant.operator == Operator::Condition && mutant.verdict.diagnosis == Some(Diagnosis::NeverInfected)
}
