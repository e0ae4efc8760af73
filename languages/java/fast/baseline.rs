//! Traces each module's tests in one loader, up to three times.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::guest::Jvm;
use super::host::{Module, NO_MUTANT};
use super::passes::Passes;
use super::run::{Ran, Request, Run, Selector};
use crate::adapter::WorkerEnv;
use crate::java::reports::test_name;
use crate::model::{Operands, Test, TestId};
use crate::system::Limits;

/// How often a test may fail before it is taken to fail always.
const TRIES: usize = 5;

#[derive(Default)]
pub struct Baseline {
    pub tests: Vec<Test>,
    /// One for each test.
    pub units: Vec<Unit>,
    /// For each mutant, the tests that reach it.
    pub reach: Vec<Vec<TestId>>,
    /// For each probe, whether it has noted a step.
    pub has_run: Vec<bool>,
    pub once_only: HashSet<usize>,
    /// For each probe that saw only one outcome: that, and the operands of a comparison.
    pub constant_outcomes: HashMap<usize, Option<(bool, Option<Operands>)>>,
    /// The simple names of the static fields that tests change, or whose state cannot be read.
    pub unsteady_fields: HashSet<String>,
    pub cases: usize,
    /// What loading and initialising add to a run in a fresh loader, at the most.
    pub cold_time: Duration,
    pub cold_ticks: u64,
}

pub struct Unit {
    pub module: usize,
    /// The class that Surefire selects.
    pub class: String,
    pub id: String,
    /// Its class shares state or has an order, so it only runs with all of that class.
    pub needs_class: bool,
    pub duration: Duration,
    pub ticks: u64,
}

impl Baseline {
    pub fn new(mutants: usize, probes: usize) -> Self {
        Self { reach: vec![Vec::new(); mutants], has_run: vec![false; probes], ..Self::default() }
    }

    /// `is_ordered` says whether a test class asks for an order, or for one instance for all its tests.
    pub fn trace(
        &mut self,
        env: &mut WorkerEnv,
        index: usize,
        module: &mut Module,
        is_ordered: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let mut jvm = module.start(env)?;
        jvm.tell("trace", [self.reach.len(), self.has_run.len()].map(|count| count.to_string()))?;
        jvm.tell("warm", [""; 0])?;
        let classes = module.fork.classes.clone();
        let mut passes: Vec<Passes> =
            classes.iter().map(|class| run_class(&mut jvm, class).map(Passes::new)).collect::<Result<_>>()?;
        reset(env)?;
        for (class, passes) in classes.iter().zip(&mut passes).filter(|(_, passes)| passes.needs_second()) {
            passes.second = Some(run_class(&mut jvm, class)?);
        }
        reset(env)?;
        for (class, passes) in classes.iter().zip(&mut passes).filter(|(_, passes)| passes.needs_third()) {
            passes.third = Some(run_class(&mut jvm, class)?);
        }
        self.note_outcomes(&mut jvm)?;
        let unsteady = self.survey(&mut jvm, module)?;
        env.sandbox.reset()?;

        let keeps_state = |test: &Ran| test.wrote.iter().any(|field| unsteady.contains(field));
        for (class, passes) in classes.iter().zip(&passes) {
            let first = &passes.first;
            let passes_again = passes.second.as_ref().is_some_and(|second| second.failure.is_none());
            let needs_class = !passes_again || first.tests.iter().any(keeps_state) || is_ordered(class);
            let flaky = if first.failure.is_some() { flaky_tests(&mut jvm, class, first)? } else { Vec::new() };
            for ran in &first.tests {
                let again = passes.again(ran).unwrap_or(ran);
                passes.reached_by(ran).into_iter().for_each(|mutant| self.reach[mutant].push(self.tests.len()));
                self.cold_time += ran.duration.saturating_sub(again.duration).min(Duration::from_secs(10));
                self.cold_ticks += if passes.varies(ran) { 0 } else { ran.ticks.saturating_sub(again.ticks) };
                let duration = if again.has_failed { ran.duration } else { again.duration };
                let ticks = if needs_class { first.ticks } else { ran.ticks };
                let (module, id) = (index, ran.id.clone());
                self.units.push(Unit { module, class: class.clone(), id, needs_class, duration, ticks });
                self.tests.push(Test {
                    name: test_name(if ran.class.is_empty() { class } else { &ran.class }, &ran.method),
                    file: None,
                    duration,
                    ticks,
                    needs_order: again.has_failed,
                    flaky: flaky.contains(&ran.id),
                });
            }
            self.cases += first.cases;
            self.cold_ticks += first.loose_ticks;
            self.once_only.extend(passes.once_only(keeps_state));
        }
        self.unsteady_fields.extend(unsteady.iter().filter_map(|field| Some(field.rsplit_once('#')?.1.to_owned())));
        Ok(())
    }

    /// Joins what this module's probes saw with what those of the others did.
    fn note_outcomes(&mut self, jvm: &mut Jvm) -> Result<()> {
        Ok(jvm.ask("outcomes", [""; 0], Limits::SETUP.time, |word, fields| {
            let Some(probe) = fields.first().and_then(|probe| probe.parse::<usize>().ok()) else { return };
            if word == "step" {
                self.has_run[probe] = true;
                return;
            }
            let numbers: Vec<f64> = fields.iter().skip(2).filter_map(|number| number.parse().ok()).collect();
            let operands = <[f64; 4]>::try_from(numbers).ok().map(Operands::from);
            let seen = (word == "always").then(|| (fields[1] == "true", operands));
            let known = self.constant_outcomes.entry(probe).or_insert(seen);
            let agreeing = known.zip(seen).filter(|(old, new)| old.0 == new.0);
            *known = agreeing.map(|(old, new)| (old.0, old.1.zip(new.1).map(|(old, new)| old.joined(new))));
        })?)
    }

    /// Gives the unsteady static fields, and leaves the steady ones with the module.
    fn survey(&mut self, jvm: &mut Jvm, module: &mut Module) -> Result<HashSet<String>> {
        let (mut initialisers, mut unsteady) = (Run::default(), HashSet::new());
        jvm.ask("survey", [""; 0], Limits::SETUP.time, |word, fields| match (word, fields) {
            ("field", [field, digest]) if digest.is_empty() => _ = unsteady.insert(field.clone()),
            ("field", [field, digest]) => _ = module.steady_fields.insert(field.clone(), digest.clone()),
            _ => initialisers.hear(word, fields),
        })?;
        self.once_only.extend(initialisers.loose_hits.into_keys());
        Ok(unsteady)
    }
}

fn reset(env: &mut WorkerEnv) -> Result<()> {
    env.sandbox.reset()?;
    env.sandbox.clear_temp_dir()
}

fn run_class(jvm: &mut Jvm, class: &str) -> Result<Run> {
    let selection = [Selector { class, id: "", tick_limit: u64::MAX }];
    let request =
        Request { mutant: NO_MUTANT, tick_limit: u64::MAX, time_limit: Limits::SETUP.time, selection: &selection };
    let (run, ending) = Run::of(jvm, &request);
    ensure!(ending.is_ok(), "its tests end the JVM outside Maven\n{class}");
    Ok(run)
}

/// Maven has passed these tests, so they are flaky if they pass in a fresh loader too.
fn flaky_tests(jvm: &mut Jvm, class: &str, failed: &Run) -> Result<Vec<String>> {
    let ids =
        |run: &Run| -> Vec<String> { run.tests.iter().filter(|it| it.has_failed).map(|it| it.id.clone()).collect() };
    let (mut flaky, mut always) = (ids(failed), ids(failed));
    for _ in 0..TRIES {
        jvm.tell("fresh", [""; 0])?;
        let again = run_class(jvm, class)?;
        always.retain(|id| ids(&again).contains(id));
        flaky.extend(ids(&again));
        if always.is_empty() && (again.failure.is_none() || !ids(&again).is_empty()) {
            return Ok(flaky);
        }
    }
    bail!("its tests fail outside Maven\n{class}: {}", always.join(", "))
}
