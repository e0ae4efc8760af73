//! Java's [`Instrumenter`]: learns from Maven how the project is compiled, and compiles it again with switches.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::code::InstrumentedClasses;
use super::context::JavacContext;
use super::javac::Javac;
use super::outline::JavaOutline;
use super::switch_build::{self, OutlinesByCompilation};
use crate::adapter::{InstrumentedCode, Instrumenter, Placement, WorkerEnv};
use crate::java::project::{JavaBuildInfo, Maven, inspect_maven_build};
use crate::model::{Mutant, Omission, Source, by_file_including};

/// Instruments the modules of one Maven reactor.
pub struct JavaInstrumenter {
    maven: Arc<Maven>,
}

impl JavaInstrumenter {
    /// Makes the instrumenter for this reactor.
    pub fn new(maven: Arc<Maven>) -> Self {
        Self { maven }
    }
}

impl Instrumenter for JavaInstrumenter {
    fn inspect_build(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        let (info, failed) = inspect_maven_build(&self.maven, env)?;
        info.save(env)?;
        Ok(failed)
    }

    fn instrument(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        measured: &[Arc<Source>],
    ) -> Result<Arc<dyn InstrumentedCode>> {
        let context = Arc::new(JavacContext::new(env, JavaBuildInfo::load(env)?)?);
        let mut javac = Javac::start(env, &context.guest)?;
        let targets = self.maven.target_folders(env);
        let (mut outlines, mut uncompiled) = (OutlinesByCompilation::new(), HashMap::new());
        // A mutant's probe has the mutant's index. The probes for line coverage follow.
        let mut probe_count = mutants.len();
        for (source, indexes) in by_file_including(measured, mutants) {
            let Some(compilation) = context.compilation_of(&source.path) else {
                let placement = placement_of_uncompiled(env, source, &targets);
                uncompiled.extend(indexes.into_iter().map(|mutant| (mutant, placement.clone())));
                continue;
            };
            let outline = JavaOutline { first_probe: probe_count, ..JavaOutline::new(source, &indexes, mutants) };
            if !outline.sites.is_empty() || !outline.statements.is_empty() {
                probe_count += outline.statements.len();
                outlines.entry(compilation).or_default().push(outline);
            }
        }
        switch_build::compile_all(&context, &mut javac, &mut outlines, mutants)?;
        Ok(Arc::new(InstrumentedClasses {
            mutants: mutants.clone(),
            context,
            probe_count,
            outlines: outlines.into(),
            uncompiled,
            target_folders: targets,
            javac: Some(javac).into(),
        }))
    }
}

/// Returns what becomes of the mutants in a file that belongs to no known compilation.
fn placement_of_uncompiled(env: &WorkerEnv, source: &Source, targets: &[PathBuf]) -> Placement {
    let file = env.path(&source.path);
    let is_in_module_of = |target: &&PathBuf| file.starts_with(target.with_file_name(""));
    let target = targets.iter().filter(is_in_module_of).max_by_key(|target| target.as_os_str().len());
    if target.is_some_and(|target| target.exists()) {
        Placement::Unswitchable("Maven does not show how its file is compiled".into())
    } else {
        Placement::NotCompiled(Omission::NotBuilt("this build leaves its module out".to_owned()))
    }
}
