//! The groups of arguments that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use super::streams::warn;
use crate::config::CRAP_RANGE;
use crate::discovery::{Languages, ScopeOptions};
use crate::model::{Engine, Gates, Operator};
use crate::pipeline::SessionOptions;
use crate::results::GateOptions;
use crate::results::output::OutFolder;

const MAX_JOBS: u64 = 1024;

/// The arguments that choose a part of the repository.
#[derive(clap::Args)]
pub struct ScopeArguments {
    /// A folder, a file or FILE:10-40 [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Only projects of this language; can be repeated
    #[arg(long = "language", value_name = "L", value_delimiter = ',')]
    languages: Vec<String>,
    /// Only this operator; can be repeated
    #[arg(long = "operator", value_name = "NAME", value_delimiter = ',')]
    operators: Vec<Operator>,
    /// Include arid code: logging, sleeps, messages and the like
    #[arg(long)]
    arid: bool,
}

impl From<ScopeArguments> for ScopeOptions {
    fn from(ScopeArguments { paths, languages, operators, arid }: ScopeArguments) -> Self {
        Self { paths, languages, operators, arid }
    }
}

/// The `--out` flag.
#[derive(clap::Args)]
pub struct OutArguments {
    /// The folder for the run's reports, results and debug.log [default: .polymut at the root]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl From<OutArguments> for OutFolder {
    fn from(arguments: OutArguments) -> Self {
        Self(arguments.out)
    }
}

/// The flags of the commands that run trials.
#[derive(clap::Args)]
pub struct SessionArguments {
    /// How many workers run at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MAX_JOBS))]
    jobs: Option<usize>,
    #[command(flatten)]
    out: OutArguments,
}

impl SessionArguments {
    /// Returns the options for a whole run with the fast engine that starts now.
    pub fn into_options(self, languages: Languages) -> SessionOptions {
        SessionOptions {
            started: Instant::now(),
            languages,
            warn,
            out: self.out.into(),
            workers: self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get)),
            engine: Engine::Fast,
            shard: None,
            named_files: Vec::new(),
        }
    }
}

/// The flags that set gates.
#[derive(clap::Args)]
pub struct GateArguments {
    /// Fail if the score of all projects together is below this
    #[arg(long = "break", value_name = "SCORE", value_parser = score)]
    min_score: Option<f64>,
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
    text.parse().ok().filter(|limit| CRAP_RANGE.contains(limit)).ok_or("give a number from 1, such as 30")
}

fn score(text: &str) -> Result<f64, &'static str> {
    let score = text.strip_suffix('%').unwrap_or(text).parse().ok().filter(|score| (0.0..=100.0).contains(score));
    score.ok_or("give a score from 0 to 100")
}

impl From<GateArguments> for GateOptions {
    fn from(GateArguments { min_score, baseline, fail_on_new_survivors, max_crap }: GateArguments) -> Self {
        Self { gates: Gates { min_score, fail_on_new_survivors, max_crap }, baseline }
    }
}
