//! Traces the suite forwards, forwards again in the same process, and reversed in a new one.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};

use super::super::bytecode;
use super::function_of;
use super::protocol::{
    Care, FileToProbe, News, Pass, Probe, Survey, SurveyedFile, TraceRequest, TraceSetup, TracedRun,
};
use crate::language::Bench;
use crate::model::{Coverage, Mutant, Obstacle, Source, Test, TestId, by_file_among};
use crate::system::{Channel, Guest, Limits};

/// How often a test must fail in a row before it is not taken for flaky.
const FORWARD_TRIES: usize = 3;
/// In another order a test may wait for ever, so those passes get a multiple of the first one's time.
const PATIENCE: u32 = 5;
const GRACE: Duration = Duration::from_secs(10);
const NO_TESTS_COLLECTED: i32 = 5;

pub struct Baseline {
    /// The files that have probes, relative to the root.
    pub files: Vec<String>,
    pub survey: Vec<SurveyedFile>,
    /// For each mutant, its file and its place among that file's sites.
    pub places: Vec<(usize, usize)>,
    pub care: Care,
    pub forward: Pass,
    /// These two are missing if they crashed or hung.
    pub again: Option<Pass>,
    pub reversed: Option<Pass>,
    /// What ran while pytest ended.
    pub last_hits: Vec<Probe>,
    pub flaky: BTreeSet<TestId>,
    pub suite_time: Duration,
}

impl Baseline {
    pub fn trace(
        command: Command,
        arguments: &[String],
        bench: &mut Bench,
        mutants: &[Mutant],
        measured: &[Arc<Source>],
    ) -> Result<Self> {
        let files = by_file_among(measured, mutants);
        let mut places = vec![(0, 0); mutants.len()];
        for (file, (_, members)) in files.iter().enumerate() {
            members.iter().enumerate().for_each(|(site, &mutant)| places[mutant] = (file, site));
        }
        let to_probe = |(source, members): &(&Arc<Source>, Vec<usize>)| FileToProbe {
            path: bench.path(&source.path),
            mutants: members.iter().map(|&mutant| (&mutants[mutant]).into()).collect(),
        };
        let setup = TraceSetup {
            arguments,
            tree: bench.sandbox.tree(),
            files: files.iter().map(to_probe).collect(),
            originals: bench.project.sources.iter().map(|file| bench.root.join(file)).collect(),
            log: bench.sandbox.scratch().join("child-hits.txt"),
        };

        let guest = Guest::start(command, bench.limits(Limits::SETUP.time))?;
        let surveyed = guest.accept(Limits::SETUP.time).and_then(|mut channel| {
            channel.send(&setup)?;
            Ok((channel.receive::<Survey>(Limits::SETUP.time)?.files, channel))
        });
        let files = files.iter().map(|(source, _)| source.path.clone()).collect();
        let traced = surveyed.map_err(Into::into).and_then(|(survey, channel)| {
            let care = Care { shortcuts: true, children: true, unprobed: Vec::new() };
            Tracing { channel, bench, files, survey, care, limit: Limits::SETUP.time }.all_passes(places)
        });
        // With its channel closed it ends the last run, and then itself.
        let _ = guest.accept(GRACE);
        let (_, output) = guest.end();
        traced.map_err(|error| match output.trim().lines().rev().take(15).collect::<Vec<_>>() {
            _ if error.is::<Obstacle>() => error,
            last if last.is_empty() => error,
            last => anyhow!("{error}\n{}", Vec::from_iter(last.into_iter().rev()).join("\n")),
        })
    }

    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        std::iter::once(&self.forward).chain(&self.again).chain(&self.reversed)
    }

    pub fn coverage(&self) -> Coverage {
        let findings = &self.forward.findings;
        let run: BTreeSet<&Probe> = findings.lines_run.iter().chain(&findings.child_hits).collect();
        let lines = |file: &SurveyedFile| file.lines.iter().map(|(line, probe)| (*line, run.contains(probe))).collect();
        let probed = self.files.iter().zip(&self.survey).filter(|(_, file)| file.refusal.is_none());
        probed.map(|(path, file)| (path.clone(), lines(file))).collect()
    }

    pub fn depends_on_order(&self, test: TestId) -> bool {
        !self.flaky.contains(&test) && self.reversed.as_ref().is_none_or(|pass| !pass.tests[test].passed)
    }

    pub fn tests(&self, bench: &Bench) -> Vec<Test> {
        let test = |id: TestId| {
            let runs = || self.passes().map(|pass| &pass.tests[id]);
            let first = &self.forward.tests[id];
            Test {
                name: first.name.clone(),
                file: bench.relative(&first.path),
                duration: Duration::from_secs_f64(
                    runs().filter(|run| run.passed).fold(first.seconds, |least, run| least.min(run.seconds)),
                ),
                ticks: runs().map(|run| run.ticks).max().unwrap_or_default(),
                needs_order: self.depends_on_order(id) || self.again.as_ref().is_none_or(|it| !it.tests[id].passed),
                flaky: self.flaky.contains(&id),
            }
        };
        (0..self.forward.tests.len()).map(test).collect()
    }

    /// Those of the imports, and those that are spent only once in a process.
    pub fn shared_ticks(&self) -> u64 {
        let total = |pass: &Pass| pass.tests.iter().map(|test| test.ticks).sum::<u64>();
        self.forward.start.ticks + total(&self.forward).saturating_sub(self.again.as_ref().map_or(0, total))
    }
}

struct Tracing<'a> {
    channel: Channel,
    bench: &'a mut Bench,
    files: Vec<String>,
    survey: Vec<SurveyedFile>,
    care: Care,
    /// For a pass that is not the first of the suite's own order.
    limit: Duration,
}

/// What one process reported.
#[derive(Default)]
struct Run {
    first: Option<Pass>,
    second: Option<Pass>,
    ending: Option<(i32, Vec<Probe>)>,
}

impl Run {
    /// Those of the first pass, or `None` if the run broke in another way.
    fn failures(&self) -> Option<BTreeSet<TestId>> {
        let has_ended_well = self.ending.as_ref().is_none_or(|(code, _)| [0, NO_TESTS_COLLECTED].contains(code));
        self.first.as_ref().filter(|_| has_ended_well).map(failures)
    }
}

fn failures(pass: &Pass) -> BTreeSet<TestId> {
    (0..pass.tests.len()).filter(|&test| !pass.tests[test].passed).collect()
}

impl Tracing<'_> {
    fn all_passes(mut self, places: Vec<(usize, usize)>) -> Result<Baseline> {
        let (run, mut flaky) = self.passing_run()?;
        let (Some(forward), again) = (run.first, run.second) else { bail!("the traced baseline has no pass") };
        if let Some(stray) = forward.findings.strays.first() {
            let problem = format!("Its tests import {} itself, and not its copy in the sandbox.", stray.display());
            let remedy =
                "Take out what puts that folder first on `sys.path`, or install the project with `pip install -e .`.";
            return Err(Obstacle::new(problem, remedy).into());
        }
        let reversed = self.run(true, 1)?.first;
        let is_aligned = |pass: &Pass| {
            pass.tests
                .iter()
                .map(|test| function_of(&test.name))
                .eq(forward.tests.iter().map(|test| function_of(&test.name)))
        };
        ensure!(reversed.as_ref().is_none_or(is_aligned), "pytest collects other tests in each run");

        // A failure that comes from the order repeats itself.
        let mut compare = |earlier: BTreeSet<TestId>, later: Option<Pass>| {
            flaky.extend(later.filter(is_aligned).iter().flat_map(|later| &earlier ^ &failures(later)));
        };
        if let Some(failed) = reversed.as_ref().map(failures).filter(|failed| !failed.is_empty()) {
            compare(failed, self.run(true, 1)?.first);
        }
        if let Some(failed) = again.as_ref().map(failures).filter(|failed| !failed.is_empty()) {
            let repeated = self.run(false, 2)?;
            compare(BTreeSet::new(), repeated.first);
            compare(failed, repeated.second);
        }
        Ok(Baseline {
            suite_time: Duration::from_secs_f64(forward.tests.iter().map(|test| test.seconds).sum()),
            last_hits: run.ending.map(|(_, hits)| hits).unwrap_or_default(),
            files: self.files,
            survey: self.survey,
            care: self.care,
            places,
            forward,
            again,
            reversed,
            flaky,
        })
    }

    /// A run in the suite's own order in which only flaky tests fail, and those tests.
    fn passing_run(&mut self) -> Result<(Run, BTreeSet<TestId>)> {
        let mut seen: Vec<BTreeSet<TestId>> = Vec::new();
        let mut run = self.run(false, 2)?;
        while let Some(failed) = run.failures() {
            seen.push(failed);
            if seen[0].iter().all(|test| seen.iter().any(|failed| !failed.contains(test))) {
                return Ok((run, seen.into_iter().flatten().collect()));
            }
            if seen.len() == FORWARD_TRIES {
                break;
            }
            run = self.run(false, 2)?;
        }

        (self.care.shortcuts, self.care.children) = (false, false);
        run = self.run(false, 2)?;
        if let Some(pass) = run.first.as_ref().filter(|pass| !failures(pass).is_empty()) {
            let hits = pass.tests.iter().filter(|test| !test.passed).flat_map(|test| &test.hits);
            let file_of = |hit: &Probe| self.survey.partition_point(|file| file.use_probe <= *hit) - 1;
            let suspects: BTreeSet<usize> = hits.map(file_of).collect();
            if (1..self.files.len()).contains(&suspects.len()) {
                for file in suspects {
                    self.survey[file].refusal = Some("its file's tests fail when it is traced".to_owned());
                    self.care.unprobed.push(self.bench.path(&self.files[file]));
                }
                run = self.run(false, 2)?;
            }
        }
        ensure!(run.failures().is_some_and(|failed| failed.is_empty()), "its tests fail when they are traced");
        Ok((run, BTreeSet::new()))
    }

    fn run(&mut self, reversed: bool, passes: usize) -> Result<Run> {
        let mut run = Run::default();
        let began = Instant::now();
        let mut start = Some(TracedRun { reversed, passes, care: &self.care });
        loop {
            let is_first = start.is_some() && !reversed;
            let limit = if is_first { Limits::SETUP.time } else { self.limit };
            self.channel.send(&TraceRequest { start: start.take(), seconds: limit.as_secs_f64() })?;
            let news = self.channel.receive(limit + GRACE)?;
            if is_first {
                self.limit = began.elapsed() * PATIENCE + GRACE;
            }
            match news {
                News::Pass(pass) if run.first.is_none() => run.first = Some(*pass),
                News::Pass(pass) => run.second = Some(*pass),
                News::End { exit_code, hits } => break run.ending = Some((exit_code, hits)),
                News::Silence => break,
            }
        }
        self.bench.sandbox.tidy()?;
        self.bench.sandbox.empty_temporary()?;
        self.files.iter().for_each(|file| bytecode::forget(self.bench, file));
        Ok(run)
    }
}
