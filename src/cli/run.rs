//! `polymut run`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Result, anyhow};

use super::Exit;
use super::out::OutArguments;
use super::progress::Progress;
use super::repository::{Repository, ScopeArguments};
use crate::model::{Engine, Status};
use crate::report::{printable, text, timings};
use crate::run::{self, Languages, Options, Sample};
use crate::store::Store;
use crate::system::{Folder, Snapshot, Yard, warden};

const MOST_JOBS: u64 = 1024;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scope: ScopeArguments,
    /// How mutants are judged
    #[arg(long, default_value = "fast")]
    engine: Engine,
    /// How many workers run at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MOST_JOBS))]
    jobs: Option<usize>,
    /// Judge only this many mutants, or this share of them
    #[arg(long, value_name = "N|P%")]
    sample: Option<Sample>,
    /// Decides which mutants --sample and --verify take
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Judge this many mutants again with the plain engine, and compare
    #[arg(long, value_name = "N", default_value_t = 0)]
    verify: usize,
    /// Take no verdict from an earlier run
    #[arg(long)]
    no_cache: bool,
    /// Show where the run's time went
    #[arg(long)]
    timings: bool,
    #[command(flatten)]
    out: OutArguments,
}

pub fn perform(arguments: Arguments, languages: Languages) -> Result<Exit> {
    static SIGNAL: OnceLock<i32> = OnceLock::new();
    let began = Instant::now();
    let repository = Repository::open(arguments.scope, languages)?;
    let yard = Yard::claim(&repository.root)?;
    yard.reclaim_stale();
    let out = arguments.out.create()?;
    let mut store = Store::open(&out, |warning| eprintln!("{}", super::warning(warning)))?;
    let rule = move |path: &Path| if path == out { Some(Folder::Scratch) } else { languages.folder(path) };
    let snapshot = Snapshot::take(&repository.root, &yard.home("snapshot"), Box::leak(Box::new(rule)))?;
    let collected = repository.collect_from(snapshot.tree())?;
    match store.rest_on(&basis(&snapshot, arguments.engine)) {
        _ if arguments.no_cache => store.forget_all(),
        Some(change) => eprintln!("The run that was stopped starts over, since {} has changed", printable(&change)),
        None => {}
    }
    let _watch = warden::watch(|signal| _ = SIGNAL.set(signal))?;

    let options = Options {
        began,
        root: repository.root.clone(),
        yard,
        snapshot,
        engine: arguments.engine,
        jobs: arguments.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get)),
        timeouts: repository.config.timeouts,
        memory: repository.config.memory,
        sample: arguments.sample,
        seed: arguments.seed,
        verify: arguments.verify,
    };
    let mut progress = Progress::new(options.jobs);
    let results = run::judge(collected, &options, &mut store, &mut progress)?;
    progress.finish();

    let saved = arguments.out.save(&results);
    let tally = results.tally();
    if tally.total() > 0 {
        let rest = format!("polymut report --format text{}", arguments.out.as_flag());
        super::print(text::ending(&results, &progress.shortlist, &rest))?;
    }
    if arguments.timings {
        super::print(timings(&results))?;
    }
    let saved =
        saved.map_err(|error| anyhow!("{error:#}. Once that is mended, the same command goes on from here."))?;
    if SIGNAL.get().is_some() {
        eprintln!("Stopped. The same command goes on from here.");
    } else {
        let judged = results.mutants().filter(|mutant| mutant.verdict.status != Status::Pending);
        store.forget(judged.map(|mutant| mutant.id.as_str()));
    }
    eprintln!("The report is in {}", saved.strip_prefix(std::env::current_dir()?).unwrap_or(&saved).display());
    if tally.total() == tally.of(Status::Ignored) {
        eprintln!("There is no mutant to judge here. `polymut doctor` shows the projects that were found.");
    }
    Ok(SIGNAL.get().map_or_else(|| Exit::of_run(&results), |signal| Exit::Signal(*signal)))
}

/// All that a stored verdict rests on, by a name that the user knows it by.
fn basis(snapshot: &Snapshot, engine: Engine) -> BTreeMap<String, String> {
    let mut basis = snapshot.digests();
    basis.insert("polymut's version".to_owned(), env!("CARGO_PKG_VERSION").to_owned());
    basis.insert("the engine".to_owned(), format!("{engine:?}"));
    let tools = std::env::var_os("PATH").unwrap_or_default();
    basis.insert("the PATH variable".to_owned(), blake3::hash(tools.as_encoded_bytes()).to_string());
    basis
}
