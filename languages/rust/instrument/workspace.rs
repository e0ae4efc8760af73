//! Instruments all files of a workspace, and builds them until the compiler accepts every switch that is left.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cargo_metadata::Artifact;
use rayon::prelude::*;

use super::compile_errors::SwitchRepair;
use super::constants::{self, ModuleConstant, NAME};
use super::plan::{RustFilePlan, RustSite, SwitchKind};
use super::positions::{self, MovedCode};
use super::render::RenderedFile;
use crate::adapter::{FunctionProbe, LineProbes, ProbeId, WorkerEnv};
use crate::model::{Mutant, Omission, Source, by_file_including, join};
use crate::rust::project::build::{CargoBuild, CargoGoal};
use crate::rust::project::cargo;
use crate::rust::project::compiled_code::{CfgMarkers, CompileTimeVariables};
use crate::rust::project::job::CargoJob;
use crate::rust::project::plan::WorkspacePlan;
use crate::rust::syntax::MacroDefinitions;
use crate::system;

/// A workspace's files with their switches and probes, which change as the compiler rejects some of them.
pub struct InstrumentedWorkspace {
    mutants: Arc<[Mutant]>,
    definitions: MacroDefinitions,
    mutant_markers: CfgMarkers,
    block_markers: Arc<CfgMarkers>,
    /// The files, sorted by path.
    files: Vec<RenderedFile>,
}

/// A successful build of an [`InstrumentedWorkspace`].
pub struct WorkspaceBuild {
    /// The jobs that were not left out, each with its last run of cargo.
    pub jobs: Vec<(Arc<CargoJob>, CargoBuild)>,
    /// For each mutant, whether its marker is compiled outside tests.
    is_compiled: Vec<bool>,
}

impl WorkspaceBuild {
    /// Returns whether an overflow in the repository's own code is an error at run time, as it is in a constant.
    pub fn checks_overflow(&self, tree: &Path) -> bool {
        self.artifacts().iter().all(|it| it.profile.overflow_checks || !it.manifest_path.starts_with(tree))
    }

    fn artifacts(&self) -> Vec<Artifact> {
        self.jobs.iter().flat_map(|(_, build)| &build.artifacts).cloned().collect()
    }
}

/// The line probes of all coverage blocks, whether or not they are compiled.
pub struct BlockProbes {
    lines: LineProbes,
    /// One marker for each block, in the order of their probes.
    markers: Arc<CfgMarkers>,
    first_probe: ProbeId,
}

impl BlockProbes {
    /// Returns the line probes of the blocks that a build has compiled.
    pub fn in_compiled_code(&self, variables: &CompileTimeVariables) -> LineProbes {
        let (is_compiled, mut files) = (self.markers.compiled(variables), self.lines.clone());
        files.values_mut().for_each(|lines| lines.retain(|(_, probe)| is_compiled[probe - self.first_probe]));
        files
    }
}

impl InstrumentedWorkspace {
    /// Plans and renders the files of the mutants, and the `measured` files.
    pub fn new(mutants: Arc<[Mutant]>, measured: &[Arc<Source>], definitions: MacroDefinitions) -> Self {
        let files = by_file_including(measured, &mutants).into_par_iter();
        let mut plans: Vec<_> =
            files.map(|(source, own)| RustFilePlan::new(source, &own, &mutants, &definitions)).collect();
        plans.retain(|plan| !plan.sites.is_empty() || !plan.blocks.is_empty());
        let mut next_probe = mutants.len();
        for plan in &mut plans {
            plan.first_block_probe = next_probe;
            next_probe += plan.blocks.len();
        }
        let blocks = plans.iter().flat_map(|plan| plan.blocks.iter().map(|block| (&*plan.source, block.first_node)));
        let block_markers = Arc::new(CfgMarkers::new(&blocks.collect::<Vec<_>>(), &definitions));
        let files = plans.into_par_iter().map(|plan| RenderedFile::new(plan, &mutants)).collect();
        Self {
            mutant_markers: CfgMarkers::for_mutants(&mutants, &definitions),
            mutants,
            definitions,
            block_markers,
            files,
        }
    }

    /// Has those constants evaluated at run time that have mutants or that a `const fn` of the project computes, and that
    /// nothing needs at compile time. `files` are all that may mention them.
    pub fn move_constants(&mut self, root: &Path, files: &[String]) {
        let plans = || self.files.iter().map(|file| &file.plan);
        let functions = plans().flat_map(|plan| &plan.functions).filter(|function| function.const_keyword.is_some());
        let functions: HashSet<&String> = functions.map(|function| &function.name).collect();
        let declared = || plans().flat_map(|plan| &plan.constants.declared);
        let is_computed = |constant: &ModuleConstant| constant.callees.iter().any(|name| functions.contains(name));
        let wanted = declared().filter(|constant| is_computed(constant) || !constant.sites.is_empty());
        let wanted: HashSet<String> = wanted.map(|constant| constant.name.clone()).collect();
        if wanted.is_empty() {
            return;
        }
        let mut movable: HashSet<&str> = declared().map(|constant| constant.name.as_str()).collect();
        movable.retain(|name| NAME.find(name).is_some_and(|found| found.len() == name.len()));
        declared().filter(|it| !it.is_plain_data && !is_computed(it)).for_each(|it| _ = movable.remove(&*it.name));
        for plan in plans() {
            plan.constants.needed_names(&plan.source.text).for_each(|name| _ = movable.remove(name));
        }
        for file in files.iter().filter(|file| plans().all(|plan| plan.source.path != **file)) {
            let text = std::fs::read_to_string(root.join(file)).unwrap_or_default();
            NAME.find_iter(&text).for_each(|name| _ = movable.remove(name.as_str()));
        }
        self.set_moved_constants(&self.choose_constants(wanted, &movable));
    }

    fn choose_constants(&self, wanted: HashSet<String>, movable: &HashSet<&str>) -> HashSet<String> {
        constants::choose(&Vec::from_iter(self.files.iter().map(|file| &file.plan.constants)), wanted, movable)
    }

    /// Has the compiler evaluate these constants again, or all if none of them has been moved. Returns whether any had been.
    fn restore_some_constants(&mut self, names: &HashSet<String>) -> bool {
        let Some(moved) = self.files.first().map(|file| &file.plan.constants.moved).filter(|it| !it.is_disjoint(names))
        else {
            return self.restore_constants();
        };
        let others = moved.difference(names).map(String::as_str).collect();
        self.set_moved_constants(&self.choose_constants(moved.clone(), &others));
        true
    }

    /// Has the compiler evaluate all constants again. Returns whether any had been moved.
    pub fn restore_constants(&mut self) -> bool {
        let has_moved = self.files.iter().any(|file| !file.plan.constants.moved.is_empty());
        if has_moved {
            self.set_moved_constants(&HashSet::new());
        }
        has_moved
    }

    fn set_moved_constants(&mut self, names: &HashSet<String>) {
        self.files.par_iter_mut().for_each(|file| {
            file.plan.move_constants(names);
            file.render(&self.mutants);
        });
    }

    /// Returns the number of probes: one for each mutant, and one for each coverage block.
    pub fn probe_count(&self) -> usize {
        self.mutants.len() + self.files.iter().map(|file| file.plan.blocks.len()).sum::<usize>()
    }

    /// Returns the probes for line coverage.
    pub fn line_probes(&self) -> BlockProbes {
        let of_file = |RenderedFile { plan, .. }: &RenderedFile| {
            let lines = plan.probed_blocks().flat_map(|(block, probe)| block.lines.iter().map(move |&it| (it, probe)));
            (plan.source.path.clone(), lines.collect())
        };
        let lines = self.files.iter().map(of_file).collect();
        BlockProbes { lines, markers: self.block_markers.clone(), first_probe: self.mutants.len() }
    }

    /// Returns the probes of each outermost function that is instrumented, which are those of its coverage blocks.
    pub fn function_probes(&self) -> Vec<Vec<FunctionProbe>> {
        let mut functions = Vec::new();
        for RenderedFile { plan, .. } in &self.files {
            let mut probes = vec![Vec::new(); plan.functions.len()];
            for (block, probe) in plan.probed_blocks() {
                let offset = Some(plan.functions[block.function].span.start);
                probes[block.function].push(FunctionProbe { file: plan.source.path.clone(), offset, probe });
            }
            // An inner function's probes alone would not show that the one around it has run.
            for (inner, function) in plan.functions.iter().enumerate() {
                let outer = plan.functions.iter().position(|it| it.span.contains(function.span)).unwrap_or(inner);
                let own = std::mem::take(&mut probes[inner]);
                if outer == inner || !probes[outer].is_empty() {
                    probes[outer].extend(own);
                }
            }
            functions.append(&mut probes);
        }
        functions
    }

    /// Returns, for each mutant, whether a probe compares its value with the original's.
    pub fn infection_probes(&self) -> Vec<bool> {
        let mut has_probe = vec![false; self.mutants.len()];
        for site in self.sites() {
            has_probe[site.mutant] =
                site.is_observable_condition || site.has_pure_operands && site.switch == SwitchKind::Inline;
        }
        has_probe
    }

    /// Returns the path and the instrumented text of each file.
    pub fn sources(&self) -> Vec<(String, String)> {
        let source = |file: &RenderedFile| {
            let path = &file.plan.source.path;
            (path.clone(), [&file.text, self.mutant_markers.text_for(path), self.block_markers.text_for(path)].concat())
        };
        self.files.iter().map(source).collect()
    }

    /// Returns the site of every mutant.
    pub fn sites(&self) -> impl Iterator<Item = &RustSite> {
        self.files.iter().flat_map(|file| &file.plan.sites)
    }

    /// Returns the code by which tests that depend on line or column numbers are found, if there may be any.
    pub fn moved_code(&self, env: &WorkerEnv, plan: &WorkspacePlan) -> Option<MovedCode> {
        let plans = Vec::from_iter(self.files.iter().map(|file| &file.plan));
        positions::may_be_observed(&env.root, &plan.tested_files).then(|| MovedCode::new(&plans, &self.mutants))
    }

    /// Writes the files into the sandbox, and builds the test programs and the extensions.
    pub fn build(&mut self, env: &mut WorkerEnv, plan: &WorkspacePlan) -> Result<WorkspaceBuild> {
        let build = self.build_tests(env, plan)?;
        // A test build may compile a file only as test code. `cargo check` shows whether it is product code too,
        // but it checks every dependency as well, so it runs only if it can find more.
        let looks_uncompiled = |RenderedFile { plan, .. }: &RenderedFile| {
            !plan.sites.is_empty() && plan.sites.iter().all(|site| !build.is_compiled[site.mutant])
        };
        let may_find_more =
            self.files.iter().any(looks_uncompiled) || has_target_built_only_as_test(&build.artifacts());
        if !may_find_more || !build.is_compiled.contains(&false) {
            return Ok(build);
        }
        self.build_until_accepted(env, &[plan.own().clone()], CargoGoal::Check)?;
        self.build_tests(env, plan)
    }

    /// Puts the original files back into the sandbox.
    pub fn restore_sources(&self, env: &mut WorkerEnv) -> Result<()> {
        self.files.iter().try_for_each(|file| env.sandbox.restore(&file.plan.source.path))
    }

    /// Returns, for each mutant, why this build has not compiled it.
    pub fn omissions(&self, env: &WorkerEnv, build: &WorkspaceBuild) -> Result<Vec<Option<Omission>>> {
        self.mutant_markers.omissions(env, &build.artifacts(), &self.definitions)
    }

    /// Makes the functions with these paths or names `const` again. Returns whether there were any.
    pub fn restore_const(&mut self, paths: &[String]) -> bool {
        let mut repair = SwitchRepair::new(&mut self.files, &self.mutants);
        for path in paths {
            repair.restore_const(path);
        }
        let changed = repair.changed_files();
        self.render_again(&changed);
        !changed.is_empty()
    }

    fn build_tests(&mut self, env: &mut WorkerEnv, plan: &WorkspacePlan) -> Result<WorkspaceBuild> {
        let jobs = self.build_until_accepted(env, &plan.jobs, CargoGoal::Tests)?;
        let is_compiled = self.mutant_markers.compiled(&CompileTimeVariables::read(&cargo::target_folder(env)));
        Ok(WorkspaceBuild { jobs, is_compiled })
    }

    /// Builds, and repairs the switches that cause errors. The loop ends because no repair is ever undone.
    fn build_until_accepted(
        &mut self,
        env: &mut WorkerEnv,
        jobs: &[Arc<CargoJob>],
        goal: CargoGoal,
    ) -> Result<Vec<(Arc<CargoJob>, CargoBuild)>> {
        let mut builds_originals = vec![false; jobs.len()];
        'round: loop {
            self.sources().iter().try_for_each(|(path, text)| env.sandbox.write(path, text))?;
            let mut builds = Vec::new();
            for (job, is_checked) in jobs.iter().zip(&mut builds_originals) {
                if matches!(goal, CargoGoal::Tests) && !job.is_active() {
                    continue;
                }
                let build = CargoBuild::run(env, job, goal)?;
                if build.succeeded() {
                    builds.push((job.clone(), build));
                    continue;
                }
                if matches!(goal, CargoGoal::Tests) && !job.is_active() {
                    continue;
                }
                if job.left_out.is_none() || std::mem::replace(is_checked, true) || self.builds_originals(env, job)? {
                    self.repair(env, job, &build)?;
                }
                continue 'round;
            }
            return Ok(builds);
        }
    }

    /// Returns whether another project's job builds without switches, and leaves it out if not.
    fn builds_originals(&self, env: &mut WorkerEnv, job: &CargoJob) -> Result<bool> {
        self.restore_sources(env)?;
        let build = CargoBuild::run(env, job, CargoGoal::Tests)?;
        if !build.succeeded() {
            job.leave_out(build.reason_to_leave_out());
        }
        Ok(build.succeeded())
    }

    fn repair(&mut self, env: &WorkerEnv, job: &CargoJob, build: &CargoBuild) -> Result<()> {
        let paths: Vec<String> = self.files.iter().map(|file| file.plan.source.path.clone()).collect();
        let file_of = |name: &str| {
            // The compiler names a file relative to the workspace, if the file is inside it.
            let in_workspace = || join(&job.workspace, &system::with_slashes(name.as_ref()));
            paths.binary_search(&env.relative(Path::new(name)).unwrap_or_else(in_workspace)).ok()
        };
        let repair = SwitchRepair::new(&mut self.files, &self.mutants);
        let blamed = Vec::from_iter(build.errors.iter().filter_map(|error| repair.blamed_constants(error, &file_of)));
        if !blamed.is_empty() && self.restore_some_constants(&blamed.into_iter().flatten().collect()) {
            return Ok(());
        }
        let mut repair = SwitchRepair::new(&mut self.files, &self.mutants);
        repair.handle_errors(&build.errors, file_of);
        let changed = repair.changed_files();
        let has_changed = !changed.is_empty() || self.restore_constants();
        ensure!(has_changed, "its instrumented code does not build\n{}", build.failure_message());
        self.render_again(&changed);
        Ok(())
    }

    fn render_again(&mut self, files: &HashSet<usize>) {
        files.iter().for_each(|&file| self.files[file].render(&self.mutants));
    }
}

/// Returns whether some library or program was compiled only with `cfg(test)`.
fn has_target_built_only_as_test(artifacts: &[Artifact]) -> bool {
    let is_product = |it: &&Artifact| !(it.target.is_test() || it.target.is_bench() || it.target.is_example());
    let has_normal_build =
        |it: &Artifact| artifacts.iter().any(|other| !other.profile.test && other.target == it.target);
    !artifacts.iter().filter(is_product).all(has_normal_build)
}
