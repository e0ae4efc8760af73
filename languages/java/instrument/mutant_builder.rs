//! One worker's builds of single mutants, for the trials that a switch cannot serve.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::code::InstrumentedClasses;
use super::file_changes::FileChanges;
use super::javac::Javac;
use super::mutant_compiler::{MutantBuild, MutantClasses};
use super::outline::JavaSite;
use super::render;
use crate::adapter::WorkerEnv;
use crate::java::project::set_aside_archives;

/// Compiles single mutants in one sandbox. The result for the last mutant stays on disk, and is used again.
pub struct MutantBuilder {
    code: Arc<InstrumentedClasses>,
    /// It is started when it is first needed.
    javac: Option<Javac>,
    with_counters: Option<(usize, Vec<String>)>,
    built: Option<(usize, MutantBuild)>,
    /// By compilation, the folder of its classes that record calls, or why there is none.
    recording: HashMap<usize, Result<String, String>>,
}

impl MutantBuilder {
    /// The first call must come from the baseline's sandbox, since it takes over the javac that is warm there.
    pub fn new(code: Arc<InstrumentedClasses>) -> Self {
        // Its reads may still be observed, which would slow whole compilations down.
        let runs_processors = code.processors.iter().any(|trace| trace.compilations().next().is_some());
        let javac = code.javac.lock().unwrap().take().filter(|_| !runs_processors);
        Self { code, javac, with_counters: None, built: None, recording: HashMap::new() }
    }

    /// Compiles a mutant with the counters that end a loop.
    /// Returns the folders that must come first on a class path, or else javac's message.
    pub fn with_counters(&mut self, env: &WorkerEnv, site: &JavaSite) -> Result<Result<Vec<String>, String>> {
        if let Some((_, folders)) = self.with_counters.as_ref().filter(|(mutant, _)| *mutant == site.mutant) {
            return Ok(Ok(folders.clone()));
        }
        self.with_counters = None;
        let (context, mutant) = (&self.code.context, &self.code.mutants[site.mutant]);
        let (text, output) = (render::single_mutant(mutant), env.sandbox.scratch().join("mutant-classes"));
        let classes = Javac::reuse(&mut self.javac, env, &context.guest, |javac| {
            MutantClasses::compile(context, javac, (mutant, &text), site.constant.as_deref(), &output)
        })?;
        Ok(classes.map(|classes| self.with_counters.insert((site.mutant, classes.folders())).1.clone()))
    }

    /// Returns the folder of the classes that record calls, for the compilation that holds a file.
    pub fn recording_classes(&mut self, env: &WorkerEnv, file: &str) -> Result<String, String> {
        let (code, javac) = (&self.code, &mut self.javac);
        let index = code.context.compilation_of(file).ok_or("the build did not compile its file")?;
        let compile =
            || {
                let output = env.sandbox.scratch().join(format!("recording-classes-{index}"));
                let compiled = Javac::reuse(javac, env, &code.context.guest, |javac| {
                    Ok(code.compile_recording(javac, index, &output))
                });
                compiled.flatten().map(|()| output.display().to_string()).map_err(|error| error.to_string())
            };
        self.recording.entry(index).or_insert_with(compile).clone()
    }

    /// Builds a mutant as the build tool would. Returns javac's message if that fails.
    pub fn build(&mut self, env: &WorkerEnv, site: &JavaSite) -> Result<Result<MutantBuild, String>> {
        if let Some(build) = self.last_build(site.mutant) {
            return Ok(Ok(build.clone()));
        }
        self.built = None;
        let code = &self.code;
        let build = Javac::reuse(&mut self.javac, env, &code.context.guest, |javac| code.build(env, javac, site))?;
        Ok(build.inspect(|build| self.built = Some((site.mutant, build.clone()))))
    }

    /// Returns the build of this mutant, if it is the one that was built last.
    pub fn last_build(&self, mutant: usize) -> Option<&MutantBuild> {
        self.built.as_ref().filter(|(built, _)| *built == mutant).map(|(_, build)| build)
    }

    /// Returns the changes that put the build's archives back, with these changes to the class files made in them.
    pub fn archives_with(&mut self, env: &WorkerEnv, changes: &FileChanges) -> Result<FileChanges> {
        let context = &self.code.context;
        let mut entries = Vec::new();
        for (path, new) in changes {
            let mut folders = context.build.compilations.iter().enumerate();
            let Some((index, inside)) = folders.find_map(|(at, it)| Some((at, path.strip_prefix(&it.output).ok()?)))
            else {
                continue;
            };
            entries.push((inside, context.original_classes(index).join(inside), new.as_deref()));
        }
        let (mut archives, folder) = (set_aside_archives(&context.build), env.sandbox.scratch().join("archives"));
        if !entries.is_empty() {
            let patch = |javac: &mut Javac| javac.patch_archives(&archives, &entries, &folder);
            archives = Javac::reuse(&mut self.javac, env, &context.guest, patch)?;
        }
        Ok(archives.into_iter().map(|(path, file)| (path, Some(file))).collect())
    }
}
