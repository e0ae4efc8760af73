//! What the host tells `guest/instrumented_project.py` about each file, and what it gets back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::adapter::ProbeId;
use crate::model::{Mutant, Operator, Shape};
use crate::python::project::{PythonEdit, offset_in_file};

/// A file that the guest is to instrument.
#[derive(Serialize)]
pub struct PythonFileRequest {
    pub path: PathBuf,
    pub mutants: Vec<PythonSiteRequest>,
}

/// A mutant for which the guest is to insert probes. All positions are offsets into the file's bytes.
#[derive(Serialize)]
pub struct PythonSiteRequest {
    #[serde(flatten)]
    edit: PythonEdit,
    kind: PythonSiteKind,
    /// The start of the operator, if the mutant changes a comparison.
    operator: Option<usize>,
}

/// The kinds of mutant that need different probes.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum PythonSiteKind {
    Body,
    Arm,
    Condition,
    Returned,
    Boundary,
    Operation,
    Other,
}

impl From<&Mutant> for PythonSiteRequest {
    fn from(mutant: &Mutant) -> Self {
        let kind = match (mutant.shape, mutant.operator) {
            (Shape::Body, _) => PythonSiteKind::Body,
            (Shape::Arm, _) => PythonSiteKind::Arm,
            (Shape::Condition, _) => PythonSiteKind::Condition,
            (Shape::Returned, _) => PythonSiteKind::Returned,
            (_, Operator::Boundary) => PythonSiteKind::Boundary,
            (_, Operator::Arithmetic | Operator::Bitwise) => PythonSiteKind::Operation,
            _ => PythonSiteKind::Other,
        };
        let operator = mutant.comparison.map(|comparison| offset_in_file(mutant, comparison.operator.start));
        Self { edit: mutant.into(), kind, operator }
    }
}

/// The probes that the guest has put into one file.
#[derive(Deserialize)]
pub struct PythonFileProbes {
    /// The probe for any use of the file that its other probes cannot see, such as reading its text.
    pub use_probe: ProbeId,
    /// One site for each of the file's mutants, or none if there is a `fallback_reason`.
    pub sites: Vec<PythonSite>,
    /// Each executable line, with the probe that shows whether it ran.
    pub lines: Vec<(usize, ProbeId)>,
    /// The entry probe of the module, and then that of each outermost function with the line of its `def`.
    pub entries: Vec<(Option<usize>, ProbeId)>,
    /// The file's function bodies and leading imports. Only the guest reads it, to compile mutants for trials.
    pub outline: Option<serde_json::Value>,
    /// Why the guest could not instrument the file.
    pub fallback_reason: Option<String>,
}

/// The probes of one mutant.
#[derive(Deserialize)]
pub struct PythonSite {
    /// The probe that is hit when the mutated code runs.
    pub probe: ProbeId,
    /// The probe that is hit when the mutant would give a different value.
    pub infection: Option<ProbeId>,
    /// The outermost function whose body holds the mutant.
    pub function: Option<EnclosingFunction>,
    /// Whether the mutant has an effect even if it never runs, as deleting a function's only `yield` has.
    pub is_structural: bool,
    /// The probes of the functions and tests that probably use what this code computes at import.
    pub readers: Vec<ProbeId>,
}

impl PythonSite {
    /// Returns the probe at the entry of the enclosing function.
    pub fn function_entry(&self) -> Option<ProbeId> {
        self.function.as_ref().map(|function| function.entry)
    }
}

/// The function around a mutant. The private fields only go back to the guest, which recompiles the function by them.
#[derive(Clone, Deserialize, Serialize)]
pub struct EnclosingFunction {
    entry: ProbeId,
    name: String,
    line: usize,
    start: usize,
    end: usize,
    classes: Vec<String>,
}
