//! The gates that `run` and `merge` are given on the command line.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::baseline_report::compare_with_baseline;
use super::output::read_report;
use crate::model::{Gates, Results};

/// The gates of the command line, and the report that `--baseline` names.
pub struct GateOptions {
    pub gates: Gates,
    pub baseline: Option<PathBuf>,
}

/// [`GateOptions`] that have been validated, with the baseline read.
pub struct RequestedGates {
    gates: Gates,
    pub baseline: Option<Results>,
}

impl GateOptions {
    /// Reads the baseline. `knows_new_survivors` says whether the results tell new survivors from old ones without it.
    pub fn read(&self, knows_new_survivors: bool) -> Result<RequestedGates> {
        ensure!(
            !self.gates.fail_on_new_survivors || knows_new_survivors || self.baseline.is_some(),
            "--fail-on-new-survivors must know what is new. Add `--since REF` or `--baseline REPORT`."
        );
        Ok(RequestedGates { gates: self.gates, baseline: self.baseline.as_deref().map(read_report).transpose()? })
    }
}

impl RequestedGates {
    /// Sets these gates on the results, in place of any from `polymut.toml`, and compares them with the baseline.
    pub fn apply(&self, results: &mut Results) {
        results.gates.min_score = self.gates.min_score.or(results.gates.min_score);
        results.gates.max_crap = self.gates.max_crap.or(results.gates.max_crap);
        results.gates.fail_on_new_survivors |= self.gates.fail_on_new_survivors;
        self.baseline.iter().for_each(|baseline| compare_with_baseline(results, baseline));
    }
}
