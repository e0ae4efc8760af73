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
    /// A value or an effect that no test checks. If it has evidence, that is of an object or of another's call.
    UncheckedValue,
    /// A branch that no test takes, or a boundary that none meets.
    UntestedCase,
    /// The difference is lost before it gets to the tests.
    NoEffectSeen,
    /// Tests take another branch and end alike, so the code is often only a shortcut or a second check.
    LikelyRedundant,
}

/// Returns a survivor's sort key.
pub(super) fn rank(mutant: &MutantResult) -> Rank {
    let vagueness = match mutant.operator {
        Operator::Body => 0,
        Operator::Condition if mutant.verdict.diagnosis == Some(Diagnosis::NeverInfected) => 1,
        // Unreached code is best shown from its start, and the operator says nothing about its test.
        _ if mutant.verdict.diagnosis == Some(Diagnosis::NotReached) => 2,
        Operator::Boundary | Operator::Comparison | Operator::Logical => 1,
        Operator::Literal | Operator::Method => 3,
        _ => 2,
    };
    let is_set_aside =
        mutant.decision.as_ref().is_some_and(|it| it.class == TriageClass::DeadCode || it.proposed.is_some());
    Rank { is_set_aside, is_old: mutant.change != Some(Change::New), gap: test_gap(mutant), vagueness }
}

fn test_gap(mutant: &MutantResult) -> TestGap {
    let evidence = mutant.verdict.evidence.as_deref();
    if let Some((evidence, values)) = evidence.and_then(|it| Some((it, it.values_in_test()?))) {
        let [old, new] = values.each_ref().map(|it| it.strip_prefix("exception ")?.split('(').next());
        return match old.is_some() && old == new {
            true => TestGap::LikelyRedundant,
            false if evidence.is_of_object || evidence.call_line.is_none() => TestGap::UncheckedValue,
            false => TestGap::WrongResult,
        };
    }
    let is_lost = evidence.is_some_and(|it| it.lost_in.is_some());
    match (mutant.verdict.diagnosis, mutant.operator) {
        (Some(Diagnosis::NotReached | Diagnosis::NeverInfected), _) => TestGap::UntestedCase,
        (Some(Diagnosis::Unnoticed), Operator::Condition | Operator::Comparison | Operator::Negation) => {
            TestGap::LikelyRedundant
        }
        _ if is_lost => TestGap::NoEffectSeen,
        (_, Operator::Body) => TestGap::UntestedCode,
        (_, Operator::Boundary | Operator::Logical | Operator::Operand) => TestGap::UntestedCase,
        _ => TestGap::UncheckedValue,
    }
}
