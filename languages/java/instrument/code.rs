//! A Java project's instrumented classes, and what the engine and the runners can ask about them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::context::JavacContext;
use super::javac::Javac;
use super::mutant_compiler::{self, JavaMutantCompiler};
use super::outline::{JavaOutline, JavaSite, SwitchForm};
use super::switch_build::{self, OutlinesByCompilation};
use crate::adapter::{InstrumentedCode, LineProbes, Placement, SiteProbes, WorkerEnv};
use crate::model::Mutant;
use crate::system;

/// The classes with switches and probes, which replace the build tool's own in the baseline's sandbox.
pub struct InstrumentedClasses {
    pub mutants: Arc<[Mutant]>,
    pub context: Arc<JavacContext>,
    /// The number of probes. Each mutant's has its index, and those for line coverage follow.
    pub probe_count: usize,
    pub(super) outlines: Mutex<OutlinesByCompilation>,
    /// The placements of the mutants whose files are not instrumented.
    pub(super) uncompiled: HashMap<usize, Placement>,
    /// The compiler of the baseline's sandbox, until the first trial runner takes it over.
    pub(super) javac: Mutex<Option<Javac>>,
}

impl InstrumentedClasses {
    /// Returns the site of each mutant, or `None` if its file is not instrumented.
    pub fn sites(&self) -> Vec<Option<JavaSite>> {
        let mut sites = vec![None; self.mutants.len()];
        for site in self.outlines.lock().unwrap().values().flatten().flat_map(|outline| &outline.sites) {
            sites[site.mutant] = Some(site.clone());
        }
        sites
    }

    /// Returns the folder that holds a mutant's class in the baseline's sandbox.
    pub fn class_folder(&self, mutant: &Mutant) -> Option<&Path> {
        Some(&self.context.build.compilations[self.context.compilation_of(&mutant.source.path)?].output)
    }

    /// Lends out the warm compiler of the baseline's sandbox.
    pub fn with_javac<T>(&self, env: &WorkerEnv, compile: impl FnOnce(&mut Javac) -> Result<T>) -> Result<T> {
        Javac::reuse(&mut self.javac.lock().unwrap(), env, &self.context.guest, compile)
    }

    /// Returns a compiler of single mutants for a worker's sandbox.
    /// The first call must come from the baseline's sandbox, since it takes over the javac that is warm there.
    pub fn mutant_compiler(&self, env: &WorkerEnv) -> JavaMutantCompiler {
        JavaMutantCompiler::new(env, self.context.clone(), self.javac.lock().unwrap().take())
    }

    fn placement(&self, site: &JavaSite, outline: &JavaOutline) -> Placement {
        if site.form == SwitchForm::Impossible {
            return Placement::Unswitchable("its method does not compile when it is instrumented".into());
        }
        if site.constant.is_some() && self.context.build.compiles_other_languages {
            return Placement::Unswitchable("its constant may be compiled into another language's classes".into());
        }
        if site.constant.as_ref().is_some_and(|constant| self.context.sources.is_constant_used_by_build(constant)) {
            return Placement::Unswitchable("its constant is used by a class that the build itself runs".into());
        }
        let probes = SiteProbes { needs_reload: site.is_recompiled(), ..SiteProbes::single(site.mutant) };
        if site.has_probe() {
            return Placement::Switched(probes);
        }
        // The tests that reach any other mutant of the file are the likeliest to notice this one.
        let in_file = outline.sites.iter().map(|other| other.mutant).collect();
        Placement::Switched(SiteProbes { probes: in_file, has_untraced_effects: true, ..probes })
    }
}

impl InstrumentedCode for InstrumentedClasses {
    fn placements(&self) -> Vec<Placement> {
        let mut placements = Vec::from_iter(self.uncompiled.clone());
        for outline in self.outlines.lock().unwrap().values().flatten() {
            placements.extend(outline.sites.iter().map(|site| (site.mutant, self.placement(site, outline))));
        }
        placements.sort_by_key(|(mutant, _)| *mutant);
        placements.into_iter().map(|(_, placement)| placement).collect()
    }

    fn line_probes(&self) -> LineProbes {
        let of_file = |outline: &JavaOutline| {
            let statements = outline.probed_statements();
            let lines =
                statements.flat_map(|(statement, probe)| statement.lines.iter().map(move |&line| (line, probe)));
            (outline.source.path.clone(), lines.collect())
        };
        self.outlines.lock().unwrap().values().flatten().map(of_file).collect()
    }

    /// Compiles the classes again without the probes for line coverage, which would slow every trial down.
    fn finish_baseline(&self, env: &mut WorkerEnv) -> Result<()> {
        let mut outlines = self.outlines.lock().unwrap();
        outlines.values_mut().flatten().for_each(|outline| outline.statements.clear());
        self.with_javac(env, |javac| switch_build::compile_all(&self.context, javac, &mut outlines, &self.mutants))?;
        env.sandbox.keep_built_files()
    }

    fn compile_error(&self, env: &mut WorkerEnv, mutant: usize) -> Result<Option<String>> {
        let outlines = self.outlines.lock().unwrap();
        let mut sites = outlines.values().flatten().flat_map(|outline| &outline.sites);
        if !sites.find(|site| site.mutant == mutant).is_some_and(JavaSite::may_not_compile) {
            return Ok(None);
        }
        let output = mutant_compiler::output_folder(env);
        self.with_javac(env, |javac| {
            mutant_compiler::compile(&self.context, javac, &self.mutants[mutant], None, &output)
        })
    }

    fn install(&self, env: &mut WorkerEnv) -> Result<()> {
        if env.sandbox.tree() != self.context.tree {
            for target in self.context.build.build_folders.iter().filter(|target| target.exists()) {
                system::copy_with_times(target, &env.sandbox.tree().join(target.strip_prefix(&self.context.tree)?))?;
            }
            env.sandbox.keep_built_files()?;
        }
        Ok(())
    }
}
