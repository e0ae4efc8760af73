//! A Java project's instrumented classes, and what the engine and the runners can ask about them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};

use super::context::{JavacContext, ReplacedFolders};
use super::file_changes::{FileChanges, ReplacedFiles};
use super::javac::{Javac, JavacSource};
use super::mutant_compiler::{MutantBuild, MutantClasses};
use super::outline::{JavaOutline, JavaSite, SwitchForm};
use super::partial_build::{PartialBuild, has_generated_files};
use super::processors::ProcessorTrace;
use super::sources::BuildUse;
use super::switch_build::{self, OutlinesByCompilation};
use super::{call_recording, render};
use crate::adapter::{FunctionProbe, InstrumentedCode, LineProbes, Placement, SiteProbes, WorkerEnv};
use crate::model::{FallbackReason, Mutant, Route};
use crate::system;

/// The classes with switches and probes, which replace the build tool's own in the baseline's sandbox.
pub struct InstrumentedClasses {
    pub mutants: Arc<[Mutant]>,
    pub context: JavacContext,
    /// The number of probes of mutants and methods, whose hits are counted, and the number of all probes.
    pub probe_counts: (usize, usize),
    /// What the project's own annotation processors did, or why only the build tool can run them.
    pub processors: Result<ProcessorTrace, FallbackReason>,
    /// The mutants that run inside javac, or may do so.
    run_by_javac: HashSet<usize>,
    outlines: Mutex<OutlinesByCompilation>,
    /// The placements of the mutants whose files are not instrumented.
    uncompiled: HashMap<usize, Placement>,
    /// The changes that undo the instrumentation.
    to_originals: Mutex<FileChanges>,
    /// It is held while the baseline's sandbox has other files than the instrumented ones, and while those are copied.
    baseline_files: Mutex<()>,
    /// The compiler of the baseline's sandbox, until the first trial runner takes it over.
    pub(super) javac: Mutex<Option<Javac>>,
}

impl InstrumentedClasses {
    /// Compiles the outlined files over the build tool's classes, and traces any annotation processor among them.
    pub(super) fn compile(
        env: &mut WorkerEnv,
        context: JavacContext,
        mutants: &Arc<[Mutant]>,
        probe_counts: (usize, usize),
        outlines: OutlinesByCompilation,
        uncompiled: HashMap<usize, Placement>,
    ) -> Result<Self> {
        let mut code = Self {
            mutants: mutants.clone(),
            context,
            probe_counts,
            processors: Ok(ProcessorTrace::default()),
            run_by_javac: HashSet::new(),
            outlines: outlines.into(),
            uncompiled,
            to_originals: Mutex::default(),
            baseline_files: Mutex::default(),
            javac: Mutex::default(),
        };
        code.compile_outlines(env)?;
        code.trace_processors(env);
        Ok(code)
    }

    fn compile_outlines(&self, env: &mut WorkerEnv) -> Result<()> {
        let mut outlines = self.outlines.lock().unwrap();
        self.with_javac(env, |javac| switch_build::compile_all(&self.context, javac, &mut outlines, &self.mutants))?;
        *self.to_originals.lock().unwrap() = self.context.changes_to_originals(outlines.keys().copied())?;
        // A reset would undo this in a build folder that does not have the usual name.
        env.sandbox.keep_built_files()
    }

    fn trace_processors(&mut self, env: &WorkerEnv) {
        let (sites, mut compilations) = (self.sites(), BTreeSet::new());
        for (&compilation, outlines) in &*self.outlines.lock().unwrap() {
            let runs = |it: &JavaOutline| self.build_use_of_file(it) == BuildUse::InJavac;
            compilations.extend(outlines.iter().any(runs).then_some(compilation));
        }
        let unprobed = sites.iter().flatten().filter(|it| !it.has_probe() && self.build_use(it) == BuildUse::InJavac);
        let unprobed = HashSet::from_iter(unprobed.map(|site| site.mutant));
        if compilations.is_empty() && unprobed.is_empty() {
            return;
        }
        compilations.extend(self.context.sources.run_by_build().map(|file| file.compilation));
        let counts = self.probe_counts;
        let trace =
            self.with_javac(env, |javac| ProcessorTrace::record(env, &self.context, javac, &compilations, counts));
        self.run_by_javac = unprobed;
        self.run_by_javac.extend(trace.iter().flat_map(ProcessorTrace::hits));
        self.processors = trace.map_err(|error| {
            tracing::debug!("the annotation processors cannot be traced: {error:#}");
            format!("it runs inside the compiler, and {}", FallbackReason::from_error(&error)).into()
        });
    }

    /// Returns the site of each mutant, or `None` if its file is not instrumented.
    pub fn sites(&self) -> Vec<Option<JavaSite>> {
        let mut sites = vec![None; self.mutants.len()];
        for site in self.outlines.lock().unwrap().values().flatten().flat_map(|outline| &outline.sites) {
            sites[site.mutant] = Some(site.clone());
        }
        sites
    }

    /// Returns whether a mutant runs inside javac, where it can change what is generated.
    pub fn is_run_by_javac(&self, mutant: usize) -> bool {
        self.run_by_javac.contains(&mutant)
    }

    /// Returns the class folders of the baseline's sandbox whose content a mutant can change.
    pub fn class_folders(&self, mutant: usize) -> impl Iterator<Item = &Path> {
        let generated = self.processors.iter().filter(move |_| self.is_run_by_javac(mutant));
        let own = self.context.compilation_of(&self.mutants[mutant].source.path);
        let all = own.into_iter().chain(generated.flat_map(ProcessorTrace::compilations));
        all.map(|compilation| self.context.build.compilations[compilation].output.as_path())
    }

    /// Calls `run` while a sandbox has the build tool's own files with these changes, and no instrumented ones.
    /// After an error the sandbox may have either.
    pub fn without_instrumentation<T>(
        &self,
        env: &mut WorkerEnv,
        changes: &FileChanges,
        run: impl FnOnce(&mut WorkerEnv) -> T,
    ) -> Result<T> {
        let tree = env.sandbox.tree().to_owned();
        let _held = (tree == self.context.tree).then(|| self.baseline_files.lock().unwrap());
        let (mut all, mut replaced) = (self.to_originals.lock().unwrap().clone(), ReplacedFiles::new(&tree));
        all.extend(changes.clone());
        let result = replaced.apply(&all, &self.context.tree).map(|()| run(env));
        replaced.restore()?;
        result
    }

    /// Builds a mutant with no instrumentation, and then all that it changes as part of an annotation processor.
    /// Returns javac's message if that fails.
    pub(super) fn build(
        &self,
        env: &WorkerEnv,
        javac: &mut Javac,
        site: &JavaSite,
    ) -> Result<Result<MutantBuild, String>> {
        let (context, mutant) = (&self.context, &self.mutants[site.mutant]);
        let (text, output) = (mutant.mutated_text(), env.sandbox.scratch().join("mutant-build"));
        let classes = match MutantClasses::compile(context, javac, (mutant, &text), site.constant.as_deref(), &output)?
        {
            Ok(classes) => classes,
            Err(message) => return Ok(Err(message)),
        };
        let mut generated = Ok(FileChanges::new());
        if let Ok(processors) = &self.processors
            && self.is_run_by_javac(site.mutant)
        {
            let own = context.compilation_of(&mutant.source.path).context("the build did not compile its file")?;
            let probe = site.has_probe().then_some(site.mutant);
            generated = processors.rebuild(env, context, javac, (own, probe), classes.replaced_folders(context))?;
        }
        let own_changes = classes.changes(context)?;
        Ok(generated.map(|generated| MutantBuild {
            changes_generated_files: !generated.is_empty(),
            changes: own_changes.into_iter().chain(generated).collect(),
        }))
    }

    /// Compiles the instrumented files of one compilation into `output`, so that they also record calls.
    pub(super) fn compile_recording(&self, javac: &mut Javac, index: usize, output: &Path) -> Result<()> {
        let context = &self.context;
        let file = |outline: &JavaOutline| {
            let (source, switched) = (&outline.source, render::with_switches(outline, &self.mutants).text);
            let text = call_recording::with_recording(&source.path, &switched);
            (context.tree.join(&source.path), source.encode(&text).into_owned())
        };
        let files = Vec::from_iter(self.outlines.lock().unwrap().get(&index).into_iter().flatten().map(file));
        let sources = Vec::from_iter(files.iter().map(|(path, text)| JavacSource { path, text }));
        let (replaced, takes_all_files) = (&ReplacedFolders::new(), has_generated_files(context, index));
        let errors =
            PartialBuild { context, index, replaced, takes_all_files }.compile(javac, &sources, output)?.errors;
        ensure!(errors.is_empty(), "the code that records calls does not compile: {}", errors[0].message);
        Ok(())
    }

    /// Lends out the warm compiler of the baseline's sandbox.
    pub fn with_javac<T>(&self, env: &WorkerEnv, compile: impl FnOnce(&mut Javac) -> Result<T>) -> Result<T> {
        Javac::reuse(&mut self.javac.lock().unwrap(), env, &self.context.guest, compile)
    }

    /// Returns whether the baseline sees a file's code wherever it runs.
    fn is_traced(&self, outline: &JavaOutline) -> bool {
        self.processors.is_ok() || self.build_use_of_file(outline) == BuildUse::None
    }

    fn build_use_of_file(&self, outline: &JavaOutline) -> BuildUse {
        self.context.sources.build_use(&self.context.tree.join(&outline.source.path))
    }

    /// Returns how the build runs the classes that a mutant changes.
    fn build_use(&self, site: &JavaSite) -> BuildUse {
        let (sources, file) = (&self.context.sources, &self.mutants[site.mutant].source.path);
        let of_constant = site.constant.as_ref().map(|constant| sources.build_use_of_constant(constant));
        sources.build_use(&self.context.tree.join(file)).max(of_constant.unwrap_or_default())
    }

    fn placement(&self, site: &JavaSite, outline: &JavaOutline) -> Placement {
        if site.form == SwitchForm::Impossible {
            return Placement::Unswitchable("its method does not compile when it is instrumented".into());
        }
        if site.constant.is_some() && self.context.build.compiles_other_languages {
            return Placement::Unswitchable("its constant may be compiled into another language's classes".into());
        }
        match (self.build_use(site), &self.processors) {
            (BuildUse::Elsewhere, _) => {
                return Placement::Unswitchable("its constant is used by a class that the build itself runs".into());
            }
            (BuildUse::InJavac, Err(reason)) => return Placement::Unswitchable(reason.clone()),
            (BuildUse::InJavac | BuildUse::None, _) => {}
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
        self.outlines.lock().unwrap().values().flatten().filter(|it| self.is_traced(it)).map(of_file).collect()
    }

    fn function_probes(&self) -> Vec<FunctionProbe> {
        let mut probes = Vec::new();
        for outline in self.outlines.lock().unwrap().values().flatten().filter(|it| self.is_traced(it)) {
            for (member, _, probe) in outline.probed_entries() {
                probes.push(FunctionProbe {
                    file: outline.source.path.clone(),
                    offset: Some(member.span.start),
                    probe,
                });
            }
        }
        probes
    }

    /// Compiles the classes again without the probes for line coverage, which would slow every trial down.
    fn finish_baseline(&self, env: &mut WorkerEnv) -> Result<()> {
        self.outlines.lock().unwrap().values_mut().flatten().for_each(|outline| outline.statements.clear());
        self.compile_outlines(env)
    }

    fn route_if_unreached(&self, env: &mut WorkerEnv, mutant: usize) -> Result<Option<Route>> {
        let outlines = self.outlines.lock().unwrap();
        let site = outlines.values().flatten().flat_map(|outline| &outline.sites).find(|site| site.mutant == mutant);
        match site.filter(|site| site.may_not_compile() || self.is_run_by_javac(mutant)) {
            Some(site) => {
                Ok(self.with_javac(env, |javac| self.build(env, javac, site))?.err().map(Route::CompileError))
            }
            None => Ok(None),
        }
    }

    fn checks_types_of_each_mutant(&self) -> bool {
        true
    }

    fn install(&self, env: &mut WorkerEnv) -> Result<()> {
        if env.sandbox.tree() != self.context.tree {
            let _held = self.baseline_files.lock().unwrap();
            for target in self.context.build.build_folders.iter().filter(|target| target.exists()) {
                system::copy_with_times(target, &env.sandbox.tree().join(target.strip_prefix(&self.context.tree)?))?;
            }
            env.sandbox.keep_built_files()?;
        }
        Ok(())
    }
}
