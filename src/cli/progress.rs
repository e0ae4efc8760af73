//! Shows a run's progress: survivors on stdout, and everything else on stderr.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::outputs::FindingsStream;
use super::streams::{error_line, warning_line};
use crate::debug::log;
use crate::model::{MutantResult, ProjectResult};
use crate::pipeline::{RunObserver, RunPass};
use crate::report::text::{SurvivorShortlist, counted, duration};
use crate::report::{finding, printable};

/// Starts a line for `polymut mcp` that holds the number of judged mutants and the total.
pub const COUNT_PREFIX: &str = "polymut-count ";
/// How often a progress line is printed where there is no progress bar.
const LOG_INTERVAL: Duration = Duration::from_secs(15);
/// The shortest run for which a time estimate is printed.
const LONG_RUN: Duration = Duration::from_secs(10);
/// How long trials must have run before the time left is estimated.
const FIRST_ESTIMATE: Duration = Duration::from_secs(2);
/// In a run with at most this many mutants, every survivor is shown.
const FEW_MUTANTS: usize = 25;

/// Prints a run's progress for a person, or for `polymut mcp`.
pub struct Progress {
    /// Hidden when stderr is no terminal, but it still keeps the count.
    bar: ProgressBar,
    jobs: usize,
    /// Where survivors are shown as they are found, if anywhere.
    findings: Option<FindingsStream>,
    /// Whether each count is printed as a line on stderr, for a program to read.
    pub prints_counts: bool,
    pass: RunPass,
    /// When the first project was ready, since builds say nothing about the pace of trials.
    trials_began: Option<Instant>,
    last_logged: Instant,
    survivors: usize,
    /// The survivors that have been shown.
    pub shortlist: SurvivorShortlist,
}

impl Progress {
    /// Makes the display for a run with this many workers.
    pub fn new(jobs: usize, findings: Option<FindingsStream>) -> Self {
        Self {
            bar: ProgressBar::hidden(),
            jobs,
            findings,
            prints_counts: false,
            pass: RunPass::Main,
            trials_began: None,
            last_logged: Instant::now(),
            survivors: 0,
            shortlist: SurvivorShortlist::default(),
        }
    }

    fn print_line(&self, line: &str) {
        self.bar.suspend(|| errln!("{line}"));
    }

    fn show(&mut self, mutant: &MutantResult) {
        if self.pass != RunPass::Main || mutant.is_triaged_out() {
            return;
        }
        self.survivors += usize::from(mutant.verdict.status.is_survivor());
        if let Some(findings) = self.findings.filter(|_| self.shortlist.admit(mutant)) {
            // The report is still written when nobody reads this.
            let _ = self.bar.suspend(|| findings.show(finding(mutant) + "\n"));
        }
    }

    fn advance(&mut self) {
        self.bar.inc(1);
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
        let spent = self.trials_began.map_or(Duration::ZERO, |began| began.elapsed());
        let mut state = counted(self.survivors, "survivor");
        if spent > FIRST_ESTIMATE && done < all {
            // The estimate uses the recent pace, since the plain engine's slow mutants come last.
            state += &format!(", about {} left", duration(self.bar.eta().as_secs_f64()));
        }
        self.bar.set_message(format!(", {state}"));
        if self.prints_counts {
            self.print_line(&format!("{COUNT_PREFIX}{done} {all}"));
        } else if self.bar.is_hidden() && self.last_logged.elapsed() > LOG_INTERVAL {
            self.last_logged = Instant::now();
            self.print_line(&format!("{done} of {all} mutants judged, {state}"));
        }
    }
}

fn label(project: &ProjectResult) -> String {
    printable(&format!("{} ({})", project.path, project.runner))
}

impl RunObserver for Progress {
    fn noted(&mut self, note: &str) {
        self.print_line(&printable(note));
    }

    fn selected(&mut self, mutants: usize, pass: RunPass) {
        self.pass = pass;
        self.shortlist.shows_all = mutants <= FEW_MUTANTS;
        if pass == RunPass::MergeBase {
            self.print_line(&format!(
                "Judging {} at the merge base, to see which are new",
                counted(mutants, "survivor")
            ));
        }
    }

    fn verdict_reused(&mut self, mutant: &MutantResult) {
        self.show(mutant);
    }

    fn cache_consulted(&mut self, project: &ProjectResult, verdicts: usize, refusal: Option<&str>) {
        if verdicts > 0 {
            self.print_line(&format!(
                "{}: reusing {} from an earlier run",
                label(project),
                counted(verdicts, "verdict")
            ));
        } else if let Some(reason) = refusal.filter(|_| self.pass == RunPass::Main) {
            self.print_line(&format!("{}: reusing no verdict, since {}", label(project), printable(reason)));
        }
    }

    fn trials_started(&mut self, trials: usize, pass: RunPass) {
        self.bar.finish_and_clear();
        self.trials_began = None;
        if pass == RunPass::Verification {
            self.print_line(&format!("Judging {} again with the plain engine", counted(trials, "mutant")));
        }
        let style =
            ProgressStyle::with_template("{bar:30.cyan/dim} {pos}/{len} mutants{msg}").expect("a valid template");
        // The lines of the debug log would tear a bar apart.
        let target = if log::is_verbose() { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        self.bar = ProgressBar::with_draw_target(Some(trials as u64), target).with_style(style.progress_chars("━╸─"));
    }

    fn preparing(&mut self, project: &ProjectResult) {
        self.print_line(&format!("{}: building and running the baseline", label(project)));
    }

    fn observing(&mut self, project: &ProjectResult) {
        self.print_line(&format!("{}: running its tests to see whether they read a changed file", label(project)));
    }

    fn ready(&mut self, project: &ProjectResult, tests: Option<usize>, mutants: usize, work: Duration) {
        self.last_logged = Instant::now();
        if self.trials_began.is_none() {
            self.trials_began = Some(self.last_logged);
            self.bar.reset_eta();
        }
        let tests = tests.map_or("the whole suite".to_owned(), |tests| counted(tests, "test"));
        let time = work / self.jobs as u32;
        let forecast = if time < LONG_RUN {
            String::new()
        } else {
            format!(". That should take about {}", duration(time.as_secs_f64()))
        };
        self.print_line(&format!("{}: judging {} with {tests}{forecast}", label(project), counted(mutants, "mutant")));
    }

    fn judged(&mut self, mutant: &MutantResult) {
        self.show(mutant);
        self.advance();
    }

    fn voided(&mut self) {
        self.bar.dec(1);
    }

    fn verified(&mut self) {
        self.advance();
    }

    fn warned(&mut self, project: &ProjectResult, warning: &str) {
        self.print_line(&warning_line(&format!("{}: {warning}", label(project))));
    }

    fn dropped(&mut self, trials: usize) {
        self.bar.dec_length(trials as u64);
    }

    fn finished(&mut self) {
        self.bar.finish_and_clear();
    }

    fn left_out(&mut self, project: &str, reason: &str) {
        self.print_line(&error_line(&format!("{project} is left out: {reason}.")));
    }

    fn blocked(&mut self, project: &ProjectResult) {
        let (Some(error), label) = (&project.error, label(project)) else { return };
        // The user cannot fix a past commit, so the advice is left out.
        self.print_line(&match self.pass {
            RunPass::MergeBase => {
                warning_line(&format!("{label} cannot be judged at the merge base. {}", error.problem))
            }
            _ => error_line(&format!("{label} cannot be judged. {error}")),
        });
    }
}
