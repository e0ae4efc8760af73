//! What the traced runs of the suite have shown.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::protocol::{Care, FileToProbe, Pass, Probe, SurveyedFile, TraceSetup};
use super::tracer::Tracer;
use super::tracing::Tracing;
use crate::adapter::WorkerEnv;
use crate::model::{Coverage, Mutant, Source, Test, TestId, by_file_among};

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
    pub has_fork: bool,
}

impl Baseline {
    pub fn trace(
        python: &Path,
        arguments: &[String],
        env: &mut WorkerEnv,
        mutants: &[Mutant],
        measured: &[Arc<Source>],
    ) -> Result<Self> {
        let files = by_file_among(measured, mutants);
        let mut places = vec![(0, 0); mutants.len()];
        for (file, (_, members)) in files.iter().enumerate() {
            members.iter().enumerate().for_each(|(site, &mutant)| places[mutant] = (file, site));
        }
        let to_probe = |(source, members): &(&Arc<Source>, Vec<usize>)| FileToProbe {
            path: env.path(&source.path),
            mutants: members.iter().map(|&mutant| (&mutants[mutant]).into()).collect(),
        };
        let setup = TraceSetup {
            arguments,
            tree: env.sandbox.tree(),
            files: files.iter().map(to_probe).collect(),
            originals: env.project.sources.iter().map(|file| env.root.join(file)).collect(),
            log: env.sandbox.scratch().join("child-hits.txt"),
        };

        let (mut tracer, survey) = Tracer::start(python.to_owned(), &setup, env)?;
        let files = files.iter().map(|(source, _)| source.path.clone()).collect();
        let traced = Tracing::new(&mut tracer, env, files, survey.files).all_passes(places);
        tracer.end(traced)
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

    pub fn tests(&self, env: &WorkerEnv) -> Vec<Test> {
        let test = |id: TestId| {
            let runs = || self.passes().map(|pass| &pass.tests[id]);
            let first = &self.forward.tests[id];
            Test {
                name: first.name.clone(),
                file: env.relative(&first.path),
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
