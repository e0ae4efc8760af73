//! `polymut run`.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow};

use super::config::{self, Config};
use super::gates::GateArguments;
use super::out::PAGE_FILE;
use super::outputs::OutputArguments;
use super::progress::Progress;
use super::repository::{self, Repository, ScopeArguments};
use super::review::Review;
use super::session::{self, Purpose, SessionArguments};
use super::{Exit, ids, ledger};
use crate::model::{Engine, Results, RunOrigin, RunScope, Status};
use crate::report::{printable, text, timings};
use crate::run::{
    self, Collected, Decisions, Detail, Languages, Options, Recheck, Request, Sample, Scope, Shard, Since,
};
use crate::system::{self, watchdog};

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
    /// With --survivors, only this one; can be repeated. An id can also stand for a PATH
    #[arg(long = "id", value_name = "ID", value_delimiter = ',', requires = "survivors")]
    ids: Vec<String>,
    /// With --since, put the exclusions that the change adds into force: decisions, skip comments, globs and eased gates
    #[arg(long)]
    accept_exclusions: bool,
    /// How mutants are judged
    #[arg(long, default_value = "fast")]
    engine: Engine,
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
    /// Use the line coverage in this Cobertura, LCOV or JaCoCo file, not that of the baseline; can be repeated
    #[arg(long, value_name = "FILE")]
    coverage: Vec<PathBuf>,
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
    session: SessionArguments,
    /// For `polymut mcp`: count the mutants on stderr, and stop when stdin closes
    #[arg(long, hide = true)]
    supervised: bool,
}

fn budget(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok().filter(|time| !time.is_zero() && *time <= LONGEST_BUDGET);
    time.ok_or("give a time with its unit, such as 90s, 45m or 1h30m")
}

pub fn perform(mut arguments: Arguments, languages: Languages) -> Result<Exit> {
    let (began, root) = (Instant::now(), repository::root()?);
    arguments.outputs.check()?;
    let level = arguments.session.begin(&root)?;
    let (mut config, ledger) = (Config::load(&root, languages)?, ledger::load(&root)?);
    let mut since = arguments.since.as_ref().map(|reference| Since::new(&root, reference)).transpose()?;
    let last_run = arguments.survivors.then(|| arguments.session.out.last_run()).transpose()?;
    // The last run's change is still under review, unless its reference is gone.
    let last_change = last_run.as_ref().and_then(|it| Since::new(&root, it.extent.since.as_ref()?).ok());
    let was_accepted = last_run.as_ref().is_some_and(|it| it.exclusions.accepted);
    let mut review = Review::new(arguments.accept_exclusions || was_accepted);
    if let Some(change) = since.as_ref().or(last_change.as_ref()) {
        review.of_config(&mut config, change, languages)?;
        review.of_ledger(&ledger, change)?;
    }
    let mut scope = std::mem::take(&mut arguments.scope);
    let ids = last_run.as_ref().map_or(Ok(Vec::new()), |it| ids::of_survivors(it, &arguments.ids, &mut scope.paths))?;
    let mut repository = Repository::with_config(scope, config, languages)?;
    let asked_for = repository.scope.clone();
    if let Some(last_run) = &last_run {
        repository = repository.widened_to(last_run, languages)?;
    }
    let gatekeeper =
        arguments.gates.read(since.is_some() || last_run.as_ref().is_some_and(|it| it.extent.since.is_some()))?;
    let imported = repository.import_coverage(&arguments.coverage, languages)?;
    let origin =
        RunOrigin { repository: system::repository_name(&root), commit: system::head_commit(&root), finished_at: None };

    let (mut options, mut store, _watch) =
        arguments.session.open(&repository, languages, level, arguments.purpose(began))?;
    let mut collected = collect(&repository, &options, since.as_mut(), &mut review)?;
    if let Some(change) = &last_change {
        review.of_markers(&mut collected, change)?;
    }
    let left_out = last_run.as_ref().map_or(0, |last_run| run::narrow_to_last_run(&mut collected, last_run));
    let is_in_scope = |file: &str| repository.scope.holds_file(file);
    let decisions =
        Decisions::find(&ledger, options.snapshot.tree(), languages, is_in_scope, |it| review.holds_back(it));
    review.exclusions.stale = decisions.stale.iter().map(|key| ledger.entries[key].to_string()).collect();

    let request = Request {
        sample: arguments.sample,
        seed: arguments.seed,
        shard: arguments.shard,
        deadline: arguments.budget.map(|budget| began + budget - TIME_TO_END.min(budget / 20)),
        verify: arguments.verify,
        recalls: !arguments.no_cache,
        since: since.as_ref(),
        baseline: gatekeeper.baseline.as_ref(),
        survivors_of: last_run.as_ref().map(|last_run| Recheck { last_run, scope: &asked_for, ids: &ids }),
        decisions,
        extent: extent(&asked_for, since.is_some(), last_run.as_ref()),
        imported,
    };
    let mut progress = Progress::new(options.jobs, Some(arguments.outputs.screen()));
    if arguments.supervised {
        progress.counts_aloud = true;
        watchdog::stop_at_end_of_input();
    }
    let mut results = run::judge(collected, &mut options, &request, &mut store, &mut progress)?;
    progress.finish();
    let finished_at = Some(humantime::format_rfc3339_millis(SystemTime::now()).to_string());
    (results.origin, results.exclusions) = (RunOrigin { finished_at, ..origin }, review.exclusions);
    repository.config.set_gates(&mut results);
    gatekeeper.apply(&mut results);
    mention_left_out(left_out, &mut results);
    conclude(&arguments, &results, &progress)
}

impl Arguments {
    fn purpose(&self, began: Instant) -> Purpose<'_> {
        let named =
            self.outputs.files().chain(self.gates.baseline_file()).chain(self.coverage.iter().map(PathBuf::as_path));
        Purpose {
            began,
            engine: self.engine,
            shard: self.shard.map(|shard| shard.number),
            named_files: named.collect(),
        }
    }
}

fn extent(scope: &Scope, is_of_a_change: bool, last_run: Option<&Results>) -> RunScope {
    match last_run {
        Some(last_run) => RunScope { shard: None, is_cut_short: false, ..last_run.extent.clone() },
        None => RunScope { is_by_lines: is_of_a_change || scope.extent().is_by_lines, ..scope.extent() },
    }
}

fn collect(
    repository: &Repository,
    options: &Options,
    since: Option<&mut Since>,
    review: &mut Review,
) -> Result<Collected> {
    let tree = options.snapshot.tree();
    let Some(since) = since else { return repository.collect_from(tree, &|_, _| true, Detail::Anatomy) };
    since.study(&repository.projects, options)?;
    let rules_in = |text: &str| Config::parse(text, options.languages).ok().map(|config| config.rules);
    since.study_settings(&repository.projects, config::FILE_NAME, rules_in)?;
    let mut collected = repository.collect_from(tree, &|found, file| since.may_affect(found, file), Detail::Anatomy)?;
    review.of_markers(&mut collected, since)?;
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
    let (saved, screen, counts) = (arguments.session.out.save(results), arguments.outputs.screen(), results.counts());
    let mut ending = if counts.total() > 0 {
        let rest = format!("polymut report --format text{}", arguments.session.out.as_flag());
        text::ending(results, &progress.shortlist, &rest)
    } else {
        text::of_exclusions(results)
    };
    if arguments.timings {
        ending += &timings(results);
    }
    // The files are written even if the screen is full.
    let shown = screen.show(ending);
    let saved = saved.and_then(|saved| arguments.outputs.write(results).map(|()| saved));
    let saved =
        saved.map_err(|error| anyhow!("{error:#}. Once that is mended, the same command goes on from here."))?;
    shown?;
    if session::signal().is_some() {
        errln!("Stopped. The same command goes on from here.");
    } else if results.extent.is_cut_short && watchdog::is_stopping() {
        let advice = if counts.score().is_none() {
            "No verdict came in time, so give more"
        } else {
            "The same command goes on from here"
        };
        errln!("The budget is spent. {advice}.");
    }
    let saved = saved.strip_prefix(std::env::current_dir()?).unwrap_or(&saved);
    errln!("The report is in {}, and for a browser in {}", saved.display(), saved.with_file_name(PAGE_FILE).display());
    let remarks = [&results.extent.notes[..], &results.extent.gaps].concat();
    match &results.extent.since {
        _ if counts.total() > counts.of(Status::Ignored) => {}
        _ if counts.total() == 0 && !remarks.is_empty() => errln!("{}", super::warning(&remarks.join(" "))),
        Some(reference) => errln!("No mutant is affected by the changes since {}.", printable(reference)),
        None => errln!(
            "There is no mutant to judge here. A PATH names the code to mutate, not its tests. \
             `polymut doctor` shows the projects that were found."
        ),
    }
    Ok(session::signal().map_or_else(|| Exit::of_run(results), Exit::Signal))
}
