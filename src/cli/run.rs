//! `polymut run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::config::{self, Config};
use super::gates::GateArguments;
use super::out::OutArguments;
use super::outputs::OutputArguments;
use super::progress::Progress;
use super::repository::{Repository, ScopeArguments};
use super::{Exit, own_files};
use crate::model::{Engine, Results, Status};
use crate::report::{printable, text, timings};
use crate::run::{self, Collected, Languages, Options, Request, Sample, Shard, Since};
use crate::store::Store;
use crate::system::{Digester, Folder, FolderRule, Snapshot, Yard, warden};

const MOST_JOBS: u64 = 1024;
const LONGEST_BUDGET: Duration = Duration::from_secs(365 * 24 * 60 * 60);
/// Of a budget, a twentieth is kept for ending the trials and writing the report, but no more than this.
const TIME_TO_END: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scope: ScopeArguments,
    /// Judge only what has changed since the merge base with REF, and what changed tests reach
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Judge only the last run's survivors again, and keep its other verdicts
    #[arg(long, conflicts_with_all = ["since", "sample", "shard"])]
    survivors: bool,
    /// How mutants are judged
    #[arg(long, default_value = "fast")]
    engine: Engine,
    /// How many workers run at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MOST_JOBS))]
    jobs: Option<usize>,
    /// Judge only this many mutants, or this share of them
    #[arg(long, value_name = "N|P%")]
    sample: Option<Sample>,
    /// Stop after this long, such as 45m, with a fair sample judged. The next run goes on from there
    #[arg(long, value_name = "TIME", value_parser = budget)]
    budget: Option<Duration>,
    /// Judge only the Kth of N equal shares; auto asks the scheduler
    #[arg(long, value_name = "K/N|auto", value_parser = super::shard::parse)]
    shard: Option<Shard>,
    /// Decides which mutants --sample, --budget and --verify take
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
    gates: GateArguments,
    #[command(flatten)]
    outputs: OutputArguments,
    #[command(flatten)]
    out: OutArguments,
}

fn budget(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok().filter(|time| !time.is_zero() && *time <= LONGEST_BUDGET);
    time.ok_or("give a time with its unit, such as 90s, 45m or 1h30m")
}

static SIGNAL: OnceLock<i32> = OnceLock::new();

pub fn perform(mut arguments: Arguments, languages: Languages) -> Result<Exit> {
    let began = Instant::now();
    let mut repository = Repository::open(std::mem::take(&mut arguments.scope), languages)?;
    let asked_for = repository.scope.clone();
    let last_run = arguments.survivors.then(|| arguments.out.last_run()).transpose()?;
    if let Some(last_run) = &last_run {
        repository = repository.widened_to(last_run, languages)?;
    }
    let mut since = arguments.since.as_ref().map(|reference| Since::new(&repository.root, reference)).transpose()?;
    let gatekeeper =
        arguments.gates.read(since.is_some() || last_run.as_ref().is_some_and(|it| it.extent.since.is_some()))?;

    let yard = Yard::claim(&repository.root, arguments.shard.map(|shard| shard.number))?;
    yard.reclaim_stale();
    let out = arguments.out.create()?;
    arguments.outputs.check()?;
    let mut store = Store::open(&out, |warning| eprintln!("{}", super::warning(warning)))?;
    let mut options = options(&arguments, &repository, languages, (began, yard, out))?;
    let mut collected = collect(&repository, &options, since.as_mut())?;
    let left_out = last_run.as_ref().map_or(0, |last_run| run::narrow_to_last_run(&mut collected, last_run));
    let _watch = warden::watch(|signal| _ = SIGNAL.set(signal))?;

    let request = Request {
        sample: arguments.sample,
        seed: arguments.seed,
        shard: arguments.shard,
        deadline: arguments.budget.map(|budget| began + budget - TIME_TO_END.min(budget / 20)),
        verify: arguments.verify,
        recalls: !arguments.no_cache,
        since: since.as_ref(),
        baseline: gatekeeper.baseline.as_ref(),
        survivors_of: last_run.as_ref().map(|last_run| (last_run, &*asked_for)),
    };
    let mut progress = Progress::new(options.jobs, arguments.outputs.screen());
    let mut results = run::judge(collected, &mut options, &request, &mut store, &mut progress)?;
    progress.finish();
    (results.gates.least_score, results.thresholds) = (repository.config.least_score, repository.config.thresholds);
    gatekeeper.apply(&mut results);
    mention_left_out(left_out, &mut results);
    conclude(&arguments, &results, &progress)
}

fn options(
    arguments: &Arguments,
    repository: &Repository,
    languages: Languages,
    (began, yard, out): (Instant, Yard, PathBuf),
) -> Result<Options> {
    let root = &repository.root;
    let rule = move |path: &Path| if path == out { Some(Folder::Scratch) } else { languages.folder(path) };
    let rule: FolderRule = Box::leak(Box::new(rule));
    let named = arguments.outputs.files().chain(arguments.gates.baseline_file()).collect();
    let is_bookkeeping = move |file: &Path| languages.0.iter().any(|language| language.is_bookkeeping(file));
    Ok(Options {
        began,
        root: root.clone(),
        languages,
        snapshot: Snapshot::take(root, &yard.home("snapshot"), rule)?,
        digester: Digester::new(root, rule, is_bookkeeping, yard.home("digests"))?,
        is_own_file: Box::new(own_files::test(root, named)),
        yard,
        engine: arguments.engine,
        jobs: arguments.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get)),
        timeouts: repository.config.timeouts,
        memory: repository.config.memory,
    })
}

fn collect(repository: &Repository, options: &Options, since: Option<&mut Since>) -> Result<Collected> {
    let tree = options.snapshot.tree();
    let Some(since) = since else { return repository.collect_from(tree, &|_, _| true) };
    since.study(&repository.projects, options)?;
    let rules_in = |text: &str| Config::parse(text, options.languages).ok().map(|config| config.rules);
    since.study_settings(&repository.projects, config::FILE_NAME, rules_in)?;
    let mut collected = repository.collect_from(tree, &|found, file| since.may_affect(found, file))?;
    since.narrow(&mut collected);
    Ok(collected)
}

/// No gate is met by leaving new code out.
fn mention_left_out(mutants: usize, results: &mut Results) {
    if mutants > 0 {
        let mutants = text::counted(mutants, "mutant");
        let remarks = if results.has_gates() { &mut results.extent.gaps } else { &mut results.extent.notes };
        remarks.push(format!("--survivors leaves out {mutants} on lines that are new since the last run."));
    }
}

fn conclude(arguments: &Arguments, results: &Results, progress: &Progress) -> Result<Exit> {
    let (saved, screen, tally) = (arguments.out.save(results), arguments.outputs.screen(), results.tally());
    if tally.total() > 0 {
        let rest = format!("polymut report --format text{}", arguments.out.as_flag());
        screen.show(text::ending(results, &progress.shortlist, &rest))?;
    }
    if arguments.timings {
        screen.show(timings(results))?;
    }
    let saved = saved.and_then(|saved| arguments.outputs.write(results).map(|()| saved));
    let saved =
        saved.map_err(|error| anyhow!("{error:#}. Once that is mended, the same command goes on from here."))?;
    if SIGNAL.get().is_some() {
        eprintln!("Stopped. The same command goes on from here.");
    } else if results.extent.is_cut_short && warden::is_stopping() {
        let advice = if tally.score().is_none() {
            "No verdict came in time, so give more"
        } else {
            "The same command goes on from here"
        };
        eprintln!("The budget is spent. {advice}.");
    }
    eprintln!("The report is in {}", saved.strip_prefix(std::env::current_dir()?).unwrap_or(&saved).display());
    let remarks = [&results.extent.notes[..], &results.extent.gaps].concat();
    match &results.extent.since {
        _ if tally.total() > tally.of(Status::Ignored) => {}
        _ if tally.total() == 0 && !remarks.is_empty() => eprintln!("{}", super::warning(&remarks.join(" "))),
        Some(reference) => eprintln!("No mutant is affected by the changes since {}.", printable(reference)),
        None => eprintln!("There is no mutant to judge here. `polymut doctor` shows the projects that were found."),
    }
    Ok(SIGNAL.get().map_or_else(|| Exit::of_run(results), |signal| Exit::Signal(*signal)))
}
