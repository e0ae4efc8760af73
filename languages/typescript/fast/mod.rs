//! The fast engine for vitest. Every mutant is written into the sources behind a switch, and a worker that
//! stays alive runs each test file that reaches it, whole and on a fresh module graph.

mod baseline;
mod driver;
mod outward;
mod protocol;
mod routes;
mod runner;
mod session;
mod steps;
mod switches;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};

use super::project::{Suite, Suites};
use crate::adapter::{Build, Switcher, WorkerEnv};
use crate::model::{Mutant, Route, Source, Trace};
use baseline::Baseline;
use driver::Driver;
use protocol::TestFile;
use runner::VitestBuild;
use session::Session;

/// Each search for a file that breaks a test costs several starts of vitest.
const MOST_UNSWITCHABLE_FILES: usize = 8;

/// By path, the text of each source that has switches or probes.
type Instrumented = BTreeMap<String, String>;
/// By path, each line that has a probe, with that probe's number. The numbers follow the mutants'.
type LineProbes = BTreeMap<String, Vec<(usize, usize)>>;

impl Switcher for Suites {
    fn prepare(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        measured: &[Arc<Source>],
    ) -> Result<(Trace, Box<dyn Build>)> {
        let (mut texts, mut settled, mut lines) = instrument(env, mutants, measured);
        texts.iter().try_for_each(|(path, text)| env.sandbox.write(path, text))?;

        let mut session = Session::traced(env, &self.0)?;
        let (files, test_code) = session.list(env)?;
        for (index, mutant) in mutants.iter().enumerate() {
            settled.extend(as_test_code(mutant, &test_code).map(|reason| (index, Route::Ignored(reason))));
        }
        for (path, _) in texts.extract_if(.., |path, text| is_test_code(path, text, &test_code)) {
            lines.remove(&path);
            env.sandbox.restore(path)?;
        }

        let mut baseline = Baseline::default();
        let mut given_up = 0;
        for file in &files {
            while let Some(failure) = baseline.trace(env, &mut session, file)? {
                given_up += 1;
                let culprit = match given_up > MOST_UNSWITCHABLE_FILES {
                    true => None,
                    false => find_culprit(env, &mut session, file, &texts)?,
                };
                let Some(culprit) = culprit else { bail!("a test fails in the fast engine\n{}: {failure}", file.path) };
                let message = failure.lines().next().unwrap_or_default();
                let reason = format!("with switches in {culprit}, {} fails: {message}", file.path);
                for (index, _) in mutants.iter().enumerate().filter(|(_, mutant)| mutant.source.path == culprit) {
                    settled.insert(index, Route::Plain(reason.clone()));
                }
                env.sandbox.restore(&culprit)?;
                texts.remove(&culprit);
                lines.remove(&culprit);
            }
        }
        baseline.refuse_built_copies(env, mutants)?;
        let elsewhere = session.reached_elsewhere();
        for &index in elsewhere.iter().filter(|&&probe| probe < mutants.len()) {
            settled.entry(index).or_insert_with(|| Route::Plain("it runs outside vitest's worker".to_owned()));
        }

        let run: HashSet<usize> = baseline.steps_run().chain(elsewhere).collect();
        let measure = |lines: Vec<_>| lines.into_iter().map(|(line, probe)| (line, run.contains(&probe))).collect();
        let coverage = lines.into_iter().map(|(path, lines)| (path, measure(lines))).collect();
        let (trace, plan) = routes::draw(baseline, mutants.len(), settled);
        let build =
            VitestBuild { suites: self.0.clone(), texts, plan: Arc::new(plan), session: Mutex::new(Some(session)) };
        Ok((Trace { coverage, ..trace }, Box::new(build)))
    }
}

/// Also gives the routes of the mutants that no switch can stand for.
fn instrument(
    env: &WorkerEnv,
    mutants: &[Mutant],
    measured: &[Arc<Source>],
) -> (Instrumented, HashMap<usize, Route>, LineProbes) {
    let measured: HashMap<&String, &Arc<Source>> = measured.iter().map(|source| (&source.path, source)).collect();
    let (mut lines, mut probes) = (LineProbes::new(), mutants.len());
    let mut by_file: HashMap<&str, Vec<(usize, &Mutant)>> = HashMap::new();
    for (index, mutant) in mutants.iter().enumerate() {
        by_file.entry(&mutant.source.path).or_default().push((index, mutant));
    }
    let (mut texts, mut settled) = (Instrumented::new(), HashMap::new());
    for path in &env.project.sources {
        let mutants = by_file.remove(path.as_str()).unwrap_or_default();
        // A file with no mutant to judge may still need the probes of `outward`.
        let read = || std::fs::read_to_string(env.path(path)).ok().filter(|text| outward::is_possible(text));
        let source = mutants.first().map(|(_, mutant)| &mutant.source).or(measured.get(path).copied()).cloned();
        let Some(source) = source.or_else(|| Some(Arc::new(Source::new(path, read()?)))) else { continue };
        let (first_probe, is_package) = (measured.contains_key(path).then_some(probes), |module: &str| {
            outward::is_installed(&env.root, path, module)
        });
        let switched = switches::instrument(&source, &mutants, first_probe, &is_package);
        probes += switched.lines.len();
        lines.extend(first_probe.map(|_| (path.clone(), switched.lines)));
        settled.extend(switched.refused.into_iter().map(|(index, reason)| (index, Route::Plain(reason.to_owned()))));
        if switched.text != source.text {
            texts.insert(path.clone(), switched.text);
        }
    }
    (texts, settled, lines)
}

/// The source whose switches make a test file fail, by bisection. `None` if it fails with no switches too.
fn find_culprit(
    env: &mut WorkerEnv,
    session: &mut Session,
    file: &TestFile,
    texts: &Instrumented,
) -> Result<Option<String>> {
    let mut passes_with_the_first = |count: usize| -> Result<bool> {
        session.stop();
        texts.iter().take(count).try_for_each(|(path, text)| env.sandbox.write(path, text))?;
        texts.keys().skip(count).try_for_each(|path| env.sandbox.restore(path))?;
        baseline::passes(env, session, file)
    };
    if !passes_with_the_first(0)? {
        return Ok(None);
    }
    let (mut good, mut bad) = (0, texts.len());
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *(if passes_with_the_first(middle)? { &mut good } else { &mut bad }) = middle;
    }
    session.stop();
    texts.iter().try_for_each(|(path, text)| env.sandbox.write(path, text))?;
    Ok(texts.keys().nth(good).cloned())
}

/// The tests and the set-up files of a vitest suite, relative to the root.
pub fn test_code_of(env: &WorkerEnv, suite: &Suite) -> Result<Vec<String>> {
    Ok(Driver::start(env, suite, None)?.listing.test_code(env))
}

/// Why a mutant is ruled out, if it lies in one of these files.
pub fn as_test_code(mutant: &Mutant, test_code: &HashSet<String>) -> Option<String> {
    let is_test_code = is_test_code(&mutant.source.path, &mutant.source.text, test_code);
    is_test_code.then(|| "the runner loads this file as a test or to set tests up".to_owned())
}

/// A source that holds its own tests is listed as a test file too.
fn is_test_code(path: &str, text: &str, test_code: &HashSet<String>) -> bool {
    test_code.contains(path) && !text.contains("import.meta.vitest")
}

#[cfg(test)]
mod tests;
