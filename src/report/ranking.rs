//! Orders survivors by how useful they are to a reader.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;

use super::group_kind::GroupKind;
use crate::model::{Change, Diagnosis, MutantResult, Operator, Status, TriageClass, pattern};

/// A stretch that no test reaches counts as untested code if it has this many mutants.
const LEAST_UNTESTED_MUTANTS: usize = 3;
/// If more tests than this have missed a branch, there is often no input that leads to it.
const FEW_TESTS: usize = 3;
/// A string literal with three words in a row outside braces, of which the last two are in lower case.
static PROSE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\w*#*["'`](?:[^{]|\{[^}]*\})*\pL \p{Ll}+ \p{Ll}"#));

/// The start of an object that is shown by its class and its fields.
static OBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w$.]+ ?[({]"));

/// A finding's sort key: that of its best survivor, the number of tests that miss its case, and its size.
pub(super) type FindingRank = (Rank, usize, Reverse<usize>);

/// A survivor's sort key. The most useful has the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    is_set_aside: bool,
    is_old: bool,
    gap: TestGap,
    /// How vague its operator is.
    vagueness: u8,
}

/// What is known of the missing test, from the surest sign that one is missing to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TestGap {
    /// A test's own call gets another result, so the mutant is not equivalent.
    WrongResult,
    /// No test notices that a whole function or branch is missing.
    UntestedCode,
    /// A few lines that no test runs.
    UnreachedLines,
    /// A value or an effect that no test checks. If it has evidence, that is of an object or of another's call.
    UncheckedValue,
    /// A branch that no test takes, or a boundary that none meets.
    UntestedCase,
    /// The difference is lost before it gets to the tests.
    NoEffectSeen,
    /// Tests take another branch and end alike, so the code is often only a shortcut or a second check.
    LikelyRedundant,
    /// No test checks a text for people, such as a description.
    Wording,
    /// Coverage shows as much, and the code is often no part of the product.
    UntestedFolder,
    /// The survivors are of the kinds that are often not worth a test.
    Minor,
}

/// Returns the sort key of a finding. `is_in_condition` says where its first and best survivor lies.
pub(super) fn finding_rank(survivors: &[&MutantResult], kind: GroupKind, is_in_condition: bool) -> FindingRank {
    let (best, mut rank) = (survivors[0], rank(survivors[0]));
    rank.gap = match survivors.iter().filter(|it| it.verdict.status == Status::NoCoverage).count() {
        0 => rank.gap,
        _ if best.verdict.diagnosis == Some(Diagnosis::NeverInfected) && best.verdict.reaching_tests > FEW_TESTS => {
            rank.gap
        }
        LEAST_UNTESTED_MUTANTS.. => rank.gap.min(TestGap::UntestedCode),
        _ => rank.gap.min(TestGap::UnreachedLines),
    };
    match kind {
        GroupKind::UntestedFolder => rank.gap = TestGap::UntestedFolder,
        GroupKind::Minor => rank.gap = TestGap::Minor,
        GroupKind::OneTest if is_in_condition && rank.gap == TestGap::UncheckedValue => {
            rank.gap = TestGap::UntestedCase
        }
        GroupKind::OneTest => {}
    }
    rank.vagueness = rank.vagueness.min(2);
    // The more tests have missed a case, the likelier it is that no input leads to it.
    let tests_that_miss = if rank.gap == TestGap::UntestedCase { best.verdict.reaching_tests } else { 0 };
    (rank, tests_that_miss, Reverse(survivors.len()))
}

/// Returns a survivor's sort key among those of its finding. A minor one comes late, unless it is a condition that
/// never has its other value, since that may be what keeps the tests from the others.
pub(super) fn rank_in_finding(mutant: &MutantResult, is_minor: bool) -> Rank {
    let (rank, is_guard) = (rank(mutant), mutant.verdict.diagnosis == Some(Diagnosis::NeverInfected));
    if is_minor && !is_guard { Rank { gap: TestGap::Minor, ..rank } } else { rank }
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

/// Returns whether a test's own call has been seen to get another result with a mutant.
pub(super) fn gives_wrong_result(mutant: &MutantResult) -> bool {
    test_gap(mutant) == TestGap::WrongResult
}

fn test_gap(mutant: &MutantResult) -> TestGap {
    let evidence = mutant.verdict.evidence.as_deref();
    let is_prose = mutant.operator == Operator::Literal && PROSE.is_match(mutant.original());
    if let Some((evidence, values)) = evidence.and_then(|it| Some((it, it.values_in_test()?))) {
        let [old, new] = values.each_ref().map(|it| it.strip_prefix("exception ")?.split('(').next());
        // A constructor's result is an object's fields, which may be private and never read.
        let is_constructor = evidence.function.starts_with(char::is_uppercase) && OBJECT.is_match(&values[0]);
        let is_of_fields = evidence.is_of_object || is_constructor;
        return match old.is_some() && old == new {
            true => TestGap::LikelyRedundant,
            false if !is_of_fields && evidence.call_line.is_some() => TestGap::WrongResult,
            false if is_prose => TestGap::Wording,
            false => TestGap::UncheckedValue,
        };
    }
    let is_lost = evidence.is_some_and(|it| it.lost_in.is_some());
    match (mutant.verdict.diagnosis, mutant.operator) {
        (Some(Diagnosis::NotReached | Diagnosis::NeverInfected), _) => TestGap::UntestedCase,
        (Some(Diagnosis::Unnoticed), Operator::Condition | Operator::Comparison | Operator::Negation) => {
            TestGap::LikelyRedundant
        }
        _ if is_prose => TestGap::Wording,
        _ if is_lost => TestGap::NoEffectSeen,
        (_, Operator::Body) => TestGap::UntestedCode,
        (_, Operator::Boundary | Operator::Logical | Operator::Operand) => TestGap::UntestedCase,
        _ => TestGap::UncheckedValue,
    }
}
