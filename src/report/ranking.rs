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
    /// A test gets another result, so the mutant is not equivalent.
    WrongResult,
    /// No test notices that a whole function or branch is missing.
    UntestedCode,
    /// An object of a test is left in another state.
    WrongState,
    Unknown,
    /// No difference gets to the tests, or no test reaches a small piece of code. The mutant may be equivalent.
    NoEffectSeen,
}

/// Returns a survivor's sort key.
pub(super) fn rank(mutant: &MutantResult) -> Rank {
    let vagueness = match mutant.operator {
        Operator::Body => 0,
        Operator::Boundary | Operator::Comparison | Operator::Logical => 1,
        Operator::Literal | Operator::Method => 3,
        _ => 2,
    };
    let evidence = mutant.verdict.evidence.as_deref();
    let gap = match (evidence.filter(|it| it.values_in_test().is_some()), mutant.verdict.diagnosis) {
        (Some(evidence), _) if evidence.is_of_object => TestGap::WrongState,
        (Some(_), _) => TestGap::WrongResult,
        (None, Some(Diagnosis::NotReached)) => TestGap::NoEffectSeen,
        _ if evidence.is_some_and(|it| it.lost_in.is_some()) => TestGap::NoEffectSeen,
        _ if mutant.operator == Operator::Body => TestGap::UntestedCode,
        _ => TestGap::Unknown,
    };
    let is_set_aside =
        mutant.decision.as_ref().is_some_and(|it| it.class == TriageClass::DeadCode || it.proposed.is_some());
    Rank { is_set_aside, is_old: mutant.change != Some(Change::New), gap, vagueness }
}
