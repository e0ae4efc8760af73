//! Java's [`Instrumenter`]: learns from the build tool how the project is compiled, and compiles it again with switches.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::code::InstrumentedClasses;
use super::context::JavacContext;
use super::outline::JavaOutline;
use super::sources::BuildUse;
use super::switch_build::OutlinesByCompilation;
use crate::adapter::{InstrumentedCode, Instrumenter, Placement, WorkerEnv};
use crate::java::project::{JavaBuild, JavaBuildInfo};
use crate::model::{Mutant, Source, by_file_including};

/// Instruments one Maven reactor or Gradle build.
pub struct JavaInstrumenter {
    build: Arc<dyn JavaBuild>,
}

impl JavaInstrumenter {
    /// Makes the instrumenter for this build.
    pub fn new(build: Arc<dyn JavaBuild>) -> Self {
        Self { build }
    }
}

impl Instrumenter for JavaInstrumenter {
    fn inspect_build(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        let (info, failed) = self.build.inspect(env)?;
        info.save(env)?;
        Ok(failed)
    }

    fn instrument(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        measured: &[Arc<Source>],
    ) -> Result<Arc<dyn InstrumentedCode>> {
        let context = JavacContext::new(env, JavaBuildInfo::load(env)?)?;
        let (mut outlines, mut uncompiled) = (OutlinesByCompilation::new(), HashMap::new());
        let compilation_for =
            |source: &Source| match context.build.source_sets.omission(env, source, self.build.undeclared()) {
                Some(omission) => Err(Placement::NotCompiled(omission)),
                None => {
                    compilation_to_instrument(&context, source).map_err(|reason| Placement::Unswitchable(reason.into()))
                }
            };
        for (source, indexes) in by_file_including(measured, mutants) {
            let compilation = match compilation_for(source) {
                Ok(compilation) => compilation,
                Err(placement) => {
                    uncompiled.extend(indexes.into_iter().map(|mutant| (mutant, placement.clone())));
                    continue;
                }
            };
            let outline = JavaOutline::new(source, &indexes, mutants);
            if !outline.sites.is_empty() || !outline.statements.is_empty() {
                outlines.entry(compilation).or_default().push(outline);
            }
        }
        // A mutant's probe has the mutant's index. Those of the methods follow, and then those for line coverage.
        let mut next = mutants.len();
        for outline in outlines.values_mut().flatten() {
            (outline.first_entry_probe, next) = (next, next + outline.entries.len());
        }
        let counted = next;
        for outline in outlines.values_mut().flatten() {
            (outline.first_probe, next) = (next, next + outline.statements.len());
        }
        Ok(Arc::new(InstrumentedClasses::compile(env, context, mutants, (counted, next), outlines, uncompiled)?))
    }
}

/// Returns the compilation of a file of main code, or else why only the plain engine can judge its mutants.
fn compilation_to_instrument(context: &JavacContext, source: &Source) -> Result<usize, &'static str> {
    let compilation = context.compilation_of(&source.path).ok_or("the build does not show how it is compiled")?;
    let path = context.tree.join(&source.path);
    if context.build.compilations[compilation + 1..].iter().any(|other| other.files.contains(&path)) {
        return Err("the build compiles its file more than once");
    }
    if context.sources.build_use(&path) == BuildUse::Elsewhere {
        return Err("the build itself runs its class");
    }
    let output = &context.build.compilations[compilation].output;
    if output.ancestors().any(|folder| folder.ends_with("META-INF/versions")) {
        return Err("its class can be loaded only from a multi-release jar");
    }
    Ok(compilation)
}
