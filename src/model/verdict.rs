//! The verdict on a mutant, with the evidence for it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::footprint::Footprint;
use super::omission::Omission;

/// The outcome for a mutant, named as in the mutation-testing-report-schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    /// A test failed.
    Killed,
    /// The tests ran past their time limit.
    Timeout,
    /// Tests reach the mutant, and all of them passed.
    Survived,
    /// No test reaches the mutant.
    NoCoverage,
    /// The mutant does not compile. Reports call it unviable.
    CompileError,
    /// polymut could not reach a verdict.
    RuntimeError,
    /// The mutant is skipped, excluded, or not part of the program under test.
    Ignored,
    /// The mutant has not been judged.
    Pending,
}

impl Status {
    /// Returns whether the mutant counts in favour of the score.
    pub fn is_detected(self) -> bool {
        matches!(self, Self::Killed | Self::Timeout)
    }

    /// Returns whether the mutant counts against the score.
    pub fn is_survivor(self) -> bool {
        matches!(self, Self::Survived | Self::NoCoverage)
    }

    /// Returns whether the mutant was judged with a definite result.
    pub fn is_decided(self) -> bool {
        self.is_detected() || self.is_survivor() || self == Self::CompileError
    }
}

/// One of the two ways to judge a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// Build once, and run only the tests that reach each mutant
    Fast,
    /// Write each mutant into a copy, and run the project's whole test command
    Plain,
}

/// The reason why a mutant survived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Diagnosis {
    /// No test runs the mutated code.
    NotReached,
    /// Tests run the code, but only with inputs for which the mutant computes the same value.
    NeverInfected,
    /// The mutant may have changed a value, but no assertion noticed.
    Unnoticed,
    /// There is no trace to tell why, as with the plain engine.
    Unknown,
}

/// A test as reports name it. The file is relative to the root.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestName {
    pub file: Option<String>,
    pub name: String,
}

/// A mutant's status, with how and why it got that status.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub engine: Engine,
    /// Why the mutant timed out, is ignored, does not compile or could not be decided.
    pub reason: Option<String>,
    /// For an ignored mutant, why the build or the test runner leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub omission: Option<Omission>,
    pub diagnosis: Option<Diagnosis>,
    /// For a survivor, what the tests lack and what to do about it.
    pub advice: Option<String>,
    /// For an unnoticed survivor, how far its fault has got.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Arc<Evidence>>,
    /// The tests that reach the mutant. A long list is cut short.
    pub reached_by: Vec<Arc<TestName>>,
    /// The number of tests that reach the mutant.
    pub reaching_tests: usize,
    pub killed_by: Option<Arc<TestName>>,
    /// Why the fast engine left the mutant to the plain engine.
    pub fallback: Option<String>,
    /// Whether the verdict was taken from an earlier run.
    pub reused: bool,
    /// Why it was not, if the project has had an earlier run.
    #[serde(skip)]
    pub rerun_reason: Option<String>,
    /// What the verdict depends on, if a later run can tell from that whether an edit leaves it true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footprint: Option<Arc<Footprint>>,
    /// The time that the mutant's trials and their controls took.
    pub seconds: f64,
}

impl Verdict {
    /// Makes a verdict that has only its status.
    pub fn new(status: Status, engine: Engine) -> Self {
        Self {
            status,
            engine,
            reason: None,
            omission: None,
            diagnosis: None,
            advice: None,
            evidence: None,
            reached_by: Vec::new(),
            reaching_tests: 0,
            killed_by: None,
            fallback: None,
            reused: false,
            rerun_reason: None,
            footprint: None,
            seconds: 0.0,
        }
    }

    /// Makes the verdict on a mutant that is not part of the program under test.
    pub fn omitted(omission: Omission, engine: Engine) -> Self {
        Self { reason: Some(omission.to_string()), omission: Some(omission), ..Self::new(Status::Ignored, engine) }
    }

    /// Returns the verdict with this reason.
    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }
}
