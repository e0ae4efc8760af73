//! Shows a run as it goes: survivors on stdout, and all else on stderr.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::outputs::Screen;
use crate::model::{MutantResult, ProjectResult};
use crate::report::text::{Shortlist, counted, duration};
use crate::report::{finding, printable};
use crate::run::{Observer, Pass};

/// Starts a line that holds the number of mutants that are judged, and of all.
pub const COUNT_MARK: &str = "polymut-count ";
/// How often a log that is no terminal gets a line.
const LOG_INTERVAL: Duration = Duration::from_secs(15);
/// A shorter run needs no forecast.
const LONG_RUN: Duration = Duration::from_secs(10);
const FIRST_ESTIMATE: Duration = Duration::from_secs(2);
const FEW_MUTANTS: usize = 25;

pub struct Progress {
    /// Hidden when stderr is no terminal, but it still keeps the count.
    bar: ProgressBar,
    jobs: usize,
    /// With none, no survivor is shown.
    screen: Option<Screen>,
    /// Whether each count is a line on stderr, for a program to read.
    pub counts_aloud: bool,
    pass: Pass,
    /// When the first project was ready, since builds say nothing about the pace of trials.
    trials_began: Option<Instant>,
    last_logged: Instant,
    survivors: usize,
    pub shortlist: Shortlist,
}

impl Progress {
    pub fn new(jobs: usize, screen: Option<Screen>) -> Self {
        Self {
            bar: ProgressBar::hidden(),
            jobs,
            screen,
            counts_aloud: false,
            pass: Pass::Main,
            trials_began: None,
            last_logged: Instant::now(),
            survivors: 0,
            shortlist: Shortlist::default(),
        }
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    fn say(&self, line: &str) {
        self.bar.suspend(|| errln!("{line}"));
    }

    fn show(&mut self, mutant: &MutantResult) {
        if self.pass != Pass::Main || mutant.is_triaged_out() {
            return;
        }
        self.survivors += usize::from(mutant.verdict.status.is_survivor());
        if let Some(screen) = self.screen.filter(|_| self.shortlist.admit(mutant)) {
            // The report is still written when nobody reads this.
            let _ = self.bar.suspend(|| screen.show(finding(mutant) + "\n"));
        }
    }

    fn advance(&mut self) {
        self.bar.inc(1);
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
        let spent = self.trials_began.map_or(Duration::ZERO, |began| began.elapsed());
        let mut state = counted(self.survivors, "survivor");
        if spent > FIRST_ESTIMATE && done < all {
            // It goes by the recent pace, since the plain engine's slow mutants come last.
            state += &format!(", about {} left", duration(self.bar.eta().as_secs_f64()));
        }
        self.bar.set_message(format!(", {state}"));
        if self.counts_aloud {
            self.say(&format!("{COUNT_MARK}{done} {all}"));
        } else if self.bar.is_hidden() && self.last_logged.elapsed() > LOG_INTERVAL {
            self.last_logged = Instant::now();
            self.say(&format!("{done} of {all} mutants judged, {state}"));
        }
    }
}

fn label(project: &ProjectResult) -> String {
    printable(&format!("{} ({})", project.path, project.runner))
}

impl Observer for Progress {
    fn noted(&mut self, note: &str) {
        self.say(&printable(note));
    }

    fn selected(&mut self, mutants: usize, pass: Pass) {
        self.pass = pass;
        self.shortlist.shows_all = mutants <= FEW_MUTANTS;
        if pass == Pass::MergeBase {
            self.say(&format!("Judging {} at the merge base, to see which are new", counted(mutants, "survivor")));
        }
    }

    fn recalled(&mut self, mutant: &MutantResult) {
        self.show(mutant);
    }

    fn reused(&mut self, project: &ProjectResult, verdicts: usize, novelty: Option<&str>) {
        if verdicts > 0 {
            self.say(&format!("{}: reusing {} from an earlier run", label(project), counted(verdicts, "verdict")));
        } else if let Some(change) = novelty.filter(|_| self.pass == Pass::Main) {
            self.say(&format!("{}: reusing no verdict, since {} has changed", label(project), printable(change)));
        }
    }

    fn begin(&mut self, trials: usize, pass: Pass) {
        self.finish();
        self.trials_began = None;
        if pass == Pass::Audit {
            self.say(&format!("Judging {} again with the plain engine", counted(trials, "mutant")));
        }
        let style =
            ProgressStyle::with_template("{bar:30.cyan/dim} {pos}/{len} mutants{msg}").expect("a valid template");
        self.bar = ProgressBar::new(trials as u64).with_style(style.progress_chars("━╸─"));
    }

    fn preparing(&mut self, project: &ProjectResult) {
        self.say(&format!("{}: building and running the baseline", label(project)));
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
        self.say(&format!("{}: judging {} with {tests}{forecast}", label(project), counted(mutants, "mutant")));
    }

    fn judged(&mut self, mutant: &MutantResult) {
        self.show(mutant);
        self.advance();
    }

    fn voided(&mut self) {
        self.bar.dec(1);
    }

    fn confirmed(&mut self) {
        self.advance();
    }

    fn warned(&mut self, project: &ProjectResult, warning: &str) {
        self.say(&super::warning(&format!("{}: {warning}", label(project))));
    }

    fn dropped(&mut self, trials: usize) {
        self.bar.dec_length(trials as u64);
    }

    fn blocked(&mut self, project: &ProjectResult) {
        let (Some(obstacle), label) = (&project.obstacle, label(project)) else { return };
        // The remedy is of no use for a commit of the past.
        self.say(&match self.pass {
            Pass::MergeBase => {
                super::warning(&format!("{label} cannot be judged at the merge base. {}", obstacle.problem))
            }
            _ => super::error(&format!("{label} cannot be judged. {obstacle}")),
        });
    }
}
