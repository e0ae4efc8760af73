//! Builds the workspace with its switches, in as many rounds as the compiler needs to accept them.

use std::collections::HashSet;
use std::iter::repeat;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::blame::{File, NEEDS_CONST, Round};
use super::outline::{Outline, Site};
use super::page::{self, Page};
use super::render::render;
use crate::adapter::{WorkerEnv, embedded};
use crate::model::{Coverage, Mutant, Source, by_file_among, join};
use crate::rust::cargo::{self, Artifact, Step};
use crate::rust::liveness::{Markers, Variables};
use crate::rust::shim::{RUNTIME_CRATE, RUNTIME_VARIABLE};
use crate::system;

const RUNTIME_FILES: &[(&str, &str)] = embedded!["../guest": "runtime.rs", "unix.rs", "windows.rs"];

pub struct Workspace<'a> {
    mutants: &'a [Mutant],
    markers: Markers,
    step_markers: Markers,
    files: Vec<File>,
}

/// Builds the runtime for this bench, and gives the page that a process finds when it is told of none.
pub fn install_runtime(env: &mut WorkerEnv, probes: usize) -> Result<Page> {
    let folder = env.install("runtime", RUNTIME_FILES)?;
    let page = Page::create(home_page(env), probes)?;
    let (source, library) = (folder.join("runtime.rs"), folder.join(format!("lib{RUNTIME_CRATE}.rlib")));
    let mut rustc = env.command(env.variable("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2021", "-O", "--crate-type=rlib", "--cap-lints=allow", "--crate-name", RUNTIME_CRATE]);
    rustc.arg(source).arg("-o").arg(&library).env(page::VARIABLE, page.path());
    system::stdout_of(rustc)?;
    use_runtime(env, &library);
    Ok(page)
}

pub fn home_page(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("page")
}

pub fn use_runtime(env: &mut WorkerEnv, library: &Path) {
    env.set_variable(RUNTIME_VARIABLE, library);
    // A round that fails keeps nothing, and the next run's switches have other numbers.
    env.set_variable("CARGO_INCREMENTAL", "0");
}

impl<'a> Workspace<'a> {
    pub fn new(mutants: &'a [Mutant], files: &[Arc<Source>]) -> Self {
        let files = by_file_among(files, mutants).into_par_iter();
        let mut outlines: Vec<Outline> = files.map(|(source, own)| Outline::new(source, &own, mutants)).collect();
        outlines.retain(|outline| !outline.sites.is_empty() || !outline.steps.is_empty());
        outlines.iter_mut().fold(mutants.len(), |first, outline| {
            outline.first_probe = first;
            first + outline.steps.len()
        });
        let steps = outlines.iter().flat_map(|it| it.steps.iter().map(|step| (&*it.source, step.start)));
        let step_markers = Markers::new(&steps.collect::<Vec<_>>());
        let files = outlines.into_par_iter().map(|outline| File { rendered: render(&outline, mutants), outline });
        Self { mutants, markers: Markers::of_mutants(mutants), step_markers, files: files.collect() }
    }

    /// Those of the mutants, and then those of the steps.
    pub fn probe_count(&self) -> usize {
        self.mutants.len() + self.files.iter().map(|file| file.outline.steps.len()).sum::<usize>()
    }

    /// Of the code that is compiled. `has_run` is asked with a probe's number.
    pub fn coverage(&self, read: &Variables, has_run: impl Fn(usize) -> bool) -> Coverage {
        let live = self.step_markers.live(read);
        let of_file = |File { outline, .. }: &File| {
            let steps = outline.probed_steps().filter(|(_, probe)| live[probe - self.mutants.len()]);
            let lines = steps.flat_map(|(step, probe)| step.lines.iter().copied().zip(repeat(has_run(probe))));
            (outline.source.path.clone(), lines.collect())
        };
        self.files.iter().map(of_file).collect()
    }

    /// Each file's path and text.
    pub fn sources(&self) -> Vec<(String, String)> {
        let source = |File { outline, rendered }: &File| {
            let path = &outline.source.path;
            (path.clone(), [&rendered.text, self.markers.text_for(path), self.step_markers.text_for(path)].concat())
        };
        self.files.iter().map(source).collect()
    }

    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        self.files.iter().flat_map(|file| &file.outline.sites)
    }

    /// Builds the tests, and says for each mutant whether it is part of the product.
    pub fn build(&mut self, env: &mut WorkerEnv) -> Result<(Vec<Artifact>, Vec<bool>)> {
        let mut artifacts = self.converge(env, cargo::build_tests)?;
        let mut live = self.markers.live(&Variables::read_by_builds(env));
        // Checking means checking every dependency too, so it is done only if it can show more.
        let is_unseen = |File { outline, .. }: &File| {
            !outline.sites.is_empty() && outline.sites.iter().all(|site| !live[site.mutant])
        };
        if live.contains(&false) && (self.files.iter().any(is_unseen) || is_built_only_as_test(&artifacts)) {
            self.converge(env, cargo::check)?;
            artifacts = self.converge(env, cargo::build_tests)?;
            live = self.markers.live(&Variables::read_by_builds(env));
        }
        Ok((artifacts, live))
    }

    /// Gives `const` back to the functions that doctests need in constants, and says whether there were any.
    pub fn restore_const_for(&mut self, doctest_output: &str) -> bool {
        let mut round = Round::new(&mut self.files, self.mutants);
        for message in doctest_output.lines().filter(|line| line.contains(NEEDS_CONST)) {
            round.restore_const(message);
        }
        let changed = round.finish();
        self.render_again(&changed);
        !changed.is_empty()
    }

    /// It ends, since each round takes something back for good.
    fn converge(&mut self, env: &mut WorkerEnv, step: Step) -> Result<Vec<Artifact>> {
        loop {
            self.sources().iter().try_for_each(|(path, text)| env.sandbox.write(path, text))?;
            let built = cargo::compile(env, step)?;
            if built.finished.succeeded() {
                return Ok(built.artifacts);
            }
            let paths: Vec<String> = self.files.iter().map(|file| file.outline.source.path.clone()).collect();
            let mut round = Round::new(&mut self.files, self.mutants);
            round.give_way(&built.errors, |name| {
                let path = env
                    .relative(Path::new(name))
                    .unwrap_or_else(|| join(&env.project.path, &system::with_slashes(name.as_ref())));
                paths.binary_search(&path).ok()
            });
            let changed = round.finish();
            ensure!(!changed.is_empty(), "it does not build with switches\n{}", built.complaint());
            self.render_again(&changed);
        }
    }

    fn render_again(&mut self, files: &HashSet<usize>) {
        for &file in files {
            self.files[file].rendered = render(&self.files[file].outline, self.mutants);
        }
    }
}

fn is_built_only_as_test(artifacts: &[Artifact]) -> bool {
    let is_product = |it: &&Artifact| !matches!(it.target.kind[0].as_str(), "test" | "bench" | "example");
    let is_built = |it: &Artifact| artifacts.iter().any(|other| !other.profile.test && other.target == it.target);
    !artifacts.iter().filter(is_product).all(is_built)
}
