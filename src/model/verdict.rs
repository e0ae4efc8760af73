//! What became of a mutant.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The statuses of the mutation-testing-report-schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    Killed,
    Timeout,
    Survived,
    NoCoverage,
    CompileError,
    /// polymut failed to decide.
    RuntimeError,
    Ignored,
    Pending,
}

impl Status {
    pub fn is_detected(self) -> bool {
        matches!(self, Self::Killed | Self::Timeout)
    }

    pub fn is_survivor(self) -> bool {
        matches!(self, Self::Survived | Self::NoCoverage)
    }

    pub fn is_decided(self) -> bool {
        self.is_detected() || self.is_survivor() || self == Self::CompileError
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// Build once, and run only the tests that reach each mutant
    Fast,
    /// Write each mutant into a copy, and run the project's whole test command
    Plain,
}

/// Which link broke between a fault and a failing test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Diagnosis {
    NotReached,
    NeverInfected,
    Unnoticed,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestName {
    pub file: Option<String>,
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub engine: Engine,
    pub reason: Option<String>,
    pub diagnosis: Option<Diagnosis>,
    /// For a survivor: what is missing, and what to do.
    pub advice: Option<String>,
    /// The first of the tests that reach it.
    pub reached_by: Vec<Arc<TestName>>,
    /// How many there are in all.
    pub reaching_tests: usize,
    pub killed_by: Option<Arc<TestName>>,
    /// Why the fast engine left it to the plain one.
    pub fallback: Option<String>,
    pub reused: bool,
    /// What its trials and their checks took.
    pub seconds: f64,
}

impl Verdict {
    pub fn new(status: Status, engine: Engine) -> Self {
        Self {
            status,
            engine,
            reason: None,
            diagnosis: None,
            advice: None,
            reached_by: Vec::new(),
            reaching_tests: 0,
            killed_by: None,
            fallback: None,
            reused: false,
            seconds: 0.0,
        }
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }
}
