//! The flags that set gates, which `run` and `merge` share.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::config::CRAPS;
use super::out::read_report;
use crate::model::{Gates, Results};
use crate::run;

#[derive(clap::Args)]
pub struct GateArguments {
    /// Fail if the score of all projects together is below this
    #[arg(long = "break", value_name = "SCORE", value_parser = score)]
    least_score: Option<f64>,
    /// Show which survivors are new, fixed and unchanged since this report
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
    /// Fail on a survivor that is new against --baseline, or else in the change that --since finds
    #[arg(long)]
    fail_on_new_survivors: bool,
    /// Fail if a function in scope has a higher CRAP: complexity² × (1 − coverage)³ + complexity. 30 is usual
    #[arg(long, value_name = "N", value_parser = crap)]
    max_crap: Option<f64>,
}

fn crap(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|limit| CRAPS.contains(limit)).ok_or("give a number from 1, such as 30")
}

fn score(text: &str) -> Result<f64, &'static str> {
    let score = text.strip_suffix('%').unwrap_or(text).parse().ok().filter(|score| (0.0..=100.0).contains(score));
    score.ok_or("give a score from 0 to 100")
}

/// The gates of the command line, with their baseline read.
pub struct Gatekeeper {
    gates: Gates,
    pub baseline: Option<Results>,
}

impl GateArguments {
    pub fn baseline_file(&self) -> Option<&Path> {
        self.baseline.as_deref()
    }

    /// `knows_new` says whether the results will tell new survivors from old ones without a baseline.
    pub fn read(&self, knows_new: bool) -> Result<Gatekeeper> {
        ensure!(
            !self.fail_on_new_survivors || knows_new || self.baseline.is_some(),
            "--fail-on-new-survivors must know what is new. Add `--since REF` or `--baseline REPORT`."
        );
        let Self { least_score, fail_on_new_survivors, max_crap, .. } = *self;
        let gates = Gates { least_score, fail_on_new_survivors, max_crap };
        Ok(Gatekeeper { gates, baseline: self.baseline.as_deref().map(read_report).transpose()? })
    }
}

impl Gatekeeper {
    /// The flags go before the gates that the results have.
    pub fn apply(&self, results: &mut Results) {
        results.gates.least_score = self.gates.least_score.or(results.gates.least_score);
        results.gates.max_crap = self.gates.max_crap.or(results.gates.max_crap);
        results.gates.fail_on_new_survivors |= self.gates.fail_on_new_survivors;
        self.baseline.iter().for_each(|baseline| run::compare(results, baseline));
    }
}
