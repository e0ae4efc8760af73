//! The fast engine for Maven: switches in the sources, one compilation, and JUnit in a JVM that stays warm.

mod baseline;
mod compiler;
mod constants;
mod guest;
mod host;
mod log;
mod outline;
mod passes;
mod properties;
mod recompiling;
mod render;
mod routes;
mod run;
mod runner;
mod steps;
mod survey;
mod switching;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::maven::Maven;
use crate::adapter::{Build, Runner, Switcher, WorkerEnv, tick_limit};
use crate::model::{Coverage, Mutant, Route, Source, TestId, Trace, by_file_among};
use crate::system;
use baseline::{Baseline, Unit};
use compiler::Compiler;
use guest::Installed;
use host::Module;
use outline::{Outline, Site};
use recompiling::{Recipe, Recompiler};
use routes::Router;
use run::Selector;

/// About what a new class loader costs before its first test.
const FRESH_TIME: Duration = Duration::from_millis(15);
/// Tests take several times as long in a new loader, and a kill there costs two more for its control.
const WARM_BUDGET: Duration = Duration::from_millis(40);
/// With only the whole trial's limit, one long test would let every short one loop for minutes.
/// So each has one of its own too, with this much to spare for a long loop that does end.
const SPARE_TICKS: u64 = 10_000_000;
const ORDERING: &[&str] = &["TestMethodOrder", "TestClassOrder", "FixMethodOrder", "PER_CLASS"];

impl Switcher for Maven {
    fn prepare(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        files: &[Arc<Source>],
    ) -> Result<(Trace, Box<dyn Build>)> {
        let began = Instant::now();
        let survey::Survey { log, flaky, reported_cases, time: suite_time } = survey::take(self, env)?;
        let guest = Installed::new(env, &log.java_home)?;
        let mut compiler = Compiler::start(env, &guest)?;
        let new_module = |(number, fork)| Module::new(fork, number, env, &guest, &mut compiler);
        let mut modules: Vec<Module> = log.forks.into_iter().enumerate().map(new_module).collect::<Result<_>>()?;
        let (sources, tree) = (constants::Sources::read(&log.compilations), env.sandbox.tree().to_owned());
        let recipe = Arc::new(Recipe { guest, compilations: log.compilations, sources, tree });
        let (mut outlines, probes) = outlines(&recipe, mutants, files);
        add_switches(&recipe, &mut compiler, &mut outlines, mutants)?;
        env.build_time = began.elapsed();

        let mut baseline = Baseline::new(mutants.len(), probes);
        fs::write(host::posted_hits(env), "")?;
        for (index, module) in modules.iter_mut().enumerate() {
            baseline.trace(env, index, module, |class| {
                recipe.sources.of_class(class).is_some_and(|(_, text)| is_ordered(text))
            })?;
        }
        ensure!(
            [log.tests_run, reported_cases].contains(&baseline.cases),
            "JUnit finds other tests than Maven ran\n{} in place of {}",
            baseline.cases,
            log.tests_run
        );
        for (test, unit) in baseline.tests.iter_mut().zip(&baseline.units) {
            test.flaky |= flaky.contains(&test.name);
            test.file = recipe.sources.of_class(&unit.class).and_then(|(file, _)| env.relative(file));
        }

        // Trials run a build that has no probes for coverage.
        let (coverage, began) = (take_coverage(&mut outlines, &baseline.has_run), Instant::now());
        add_switches(&recipe, &mut compiler, &mut outlines, mutants)?;
        env.build_time += began.elapsed();

        let posted = fs::read_to_string(host::posted_hits(env))?;
        let router = Router {
            mutants,
            baseline: &baseline,
            modules: &modules,
            recipe: &recipe,
            in_other_jvms: posted
                .lines()
                .filter_map(|mutant| mutant.parse().ok())
                .filter(|&it| it < mutants.len())
                .collect(),
            compiles_other_languages: log.compiles_other_languages,
        };
        let mut recompiler = Recompiler::new(&recipe, env, Some(compiler));
        let mut routes = vec![None; mutants.len()];
        let mut sites = vec![None; mutants.len()];
        for (&compilation, files) in &outlines {
            for (site, file) in files.iter().flat_map(|file| file.sites.iter().map(move |site| (site, file))) {
                let compile = |mutant: &Mutant| recompiler.compile(env, mutant, None);
                routes[site.mutant] = Some(router.route(site, &file.sites, compilation, compile)?);
                sites[site.mutant] = Some(site.clone());
            }
        }
        let or_uncompiled = |(route, mutant): (Option<Route>, _)| route.unwrap_or_else(|| self.uncompiled(env, mutant));
        let routes = routes.into_iter().zip(mutants.iter()).map(or_uncompiled).collect();

        let Baseline { tests, units, cold_time, cold_ticks, .. } = baseline;
        let flaky: HashSet<TestId> = (0..tests.len()).filter(|&test| tests[test].flaky).collect();
        let switched = Switched {
            mutants: mutants.clone(),
            by_id: units.iter().enumerate().map(|(test, unit)| ((unit.module, unit.id.clone()), test)).collect(),
            sites,
            modules,
            units,
            flaky,
            cold_time,
            cold_ticks,
        };
        let suite_time = suite_time.min(tests.iter().map(|test| test.duration).sum::<Duration>() + FRESH_TIME);
        let trace =
            Trace { tests, routes, coverage, suite_time, start_time: FRESH_TIME, warm_budget: Some(WARM_BUDGET) };
        let outputs = self.outputs(env);
        Ok((
            trace,
            Box::new(Shared { switched: Arc::new(switched), recipe, outputs, first: Mutex::new(Some(recompiler)) }),
        ))
    }
}

impl Maven {
    fn uncompiled(&self, env: &WorkerEnv, mutant: &Mutant) -> Route {
        let file = env.path(&mutant.source.path);
        let is_around = |output: &PathBuf| file.starts_with(output.with_file_name(""));
        let output = self.outputs(env).into_iter().filter(is_around).max_by_key(|output| output.as_os_str().len());
        if output.is_some_and(|output| output.exists()) {
            Route::Plain("Maven's log does not show how its file is compiled".to_owned())
        } else {
            Route::Ignored("this build leaves its module out".to_owned())
        }
    }
}

/// By compilation.
type Outlines = BTreeMap<usize, Vec<Outline>>;

/// Also counts the probes: those of the mutants, and then those of the steps.
fn outlines(recipe: &Recipe, mutants: &[Mutant], files: &[Arc<Source>]) -> (Outlines, usize) {
    let (mut outlines, mut probes) = (Outlines::new(), mutants.len());
    for (source, indexes) in by_file_among(files, mutants) {
        let outline = Outline { first_probe: probes, ..Outline::new(source, &indexes, mutants) };
        let has_code = !outline.sites.is_empty() || !outline.steps.is_empty();
        if let Some(compilation) = recipe.compilation_of(&source.path).filter(|_| has_code) {
            probes += outline.steps.len();
            outlines.entry(compilation).or_default().push(outline);
        }
    }
    (outlines, probes)
}

/// Leaves the outlines without their steps.
fn take_coverage(outlines: &mut Outlines, has_run: &[bool]) -> Coverage {
    let of_file = |outline: &mut Outline| {
        let lines =
            outline.probed_steps().flat_map(|(it, probe)| it.lines.iter().map(move |&line| (line, has_run[probe])));
        let measured = (outline.source.path.clone(), lines.collect());
        outline.steps.clear();
        measured
    };
    outlines.values_mut().flatten().map(of_file).collect()
}

fn add_switches(recipe: &Recipe, compiler: &mut Compiler, outlines: &mut Outlines, mutants: &[Mutant]) -> Result<()> {
    for (&compilation, files) in outlines {
        let like = &recipe.compilations[compilation];
        // With this among its output, javac would compile a module. Most projects have none.
        let _ = fs::remove_file(like.output.join("module-info.class"));
        switching::compile(compiler, like, files, mutants)?;
        // A JVM that a test starts may have only this folder on its class path.
        for file in guest::PROBE_FILES {
            system::copy_with_times(&recipe.guest.classes().join(file), &like.output.join(file))?;
        }
    }
    Ok(())
}

fn is_ordered(test_class: &[u8]) -> bool {
    let text = String::from_utf8_lossy(test_class);
    ORDERING.iter().any(|annotation| text.contains(annotation))
}

/// What every worker's runner goes by.
pub struct Switched {
    mutants: Arc<[Mutant]>,
    sites: Vec<Option<Site>>,
    modules: Vec<Module>,
    units: Vec<Unit>,
    by_id: HashMap<(usize, String), TestId>,
    flaky: HashSet<TestId>,
    cold_time: Duration,
    cold_ticks: u64,
}

impl Switched {
    fn selector(&self, test: TestId) -> Selector<'_> {
        let unit = &self.units[test];
        let tick_limit = tick_limit(unit.ticks.saturating_add(self.cold_ticks)).saturating_add(SPARE_TICKS);
        Selector { class: &unit.class, id: if unit.needs_class { "" } else { &unit.id }, tick_limit }
    }
}

struct Shared {
    switched: Arc<Switched>,
    recipe: Arc<Recipe>,
    /// The modules' `target` folders in the sandbox that was prepared.
    outputs: Vec<PathBuf>,
    /// For that sandbox, since its javac is warm.
    first: Mutex<Option<Recompiler>>,
}

impl Build for Shared {
    fn runner(&self, env: &mut WorkerEnv) -> Result<Box<dyn Runner>> {
        if env.sandbox.tree() != self.recipe.tree {
            for output in self.outputs.iter().filter(|output| output.exists()) {
                let own = env.sandbox.tree().join(output.strip_prefix(&self.recipe.tree)?);
                system::copy_with_times(output, &own)?;
            }
        }
        let first = self.first.lock().unwrap().take();
        let recompiler = first.unwrap_or_else(|| Recompiler::new(&self.recipe, env, None));
        Ok(Box::new(runner::Jvms::new(self.switched.clone(), recompiler)))
    }
}
