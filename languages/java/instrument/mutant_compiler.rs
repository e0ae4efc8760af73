//! Compiles one mutant with no switch, as the plain engine would, into a folder that goes first on a class path.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::context::JavacContext;
use super::javac::{Javac, JavacSource};
use super::render;
use crate::adapter::WorkerEnv;
use crate::model::Mutant;

/// One worker's compiler of single mutants.
pub struct JavaMutantCompiler {
    context: Arc<JavacContext>,
    /// It is started when it is first needed.
    javac: Option<Javac>,
    /// The folder that holds the classes of the mutant that was compiled last.
    pub output: PathBuf,
}

impl JavaMutantCompiler {
    pub(super) fn new(env: &WorkerEnv, context: Arc<JavacContext>, javac: Option<Javac>) -> Self {
        Self { context, javac, output: output_folder(env) }
    }

    /// Compiles a mutant into [`Self::output`], with every file that uses the `constant` that it changes.
    /// Returns javac's message if the mutant does not compile.
    pub fn compile(&mut self, env: &WorkerEnv, mutant: &Mutant, constant: Option<&str>) -> Result<Option<String>> {
        let Self { context, javac, output } = self;
        Javac::reuse(javac, env, &context.guest, |javac| compile(context, javac, mutant, constant, output))
    }
}

/// Returns the folder into which single mutants are compiled in this sandbox.
pub fn output_folder(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("mutant-classes")
}

/// Does the work of [`JavaMutantCompiler::compile`] with any javac.
pub fn compile(
    context: &JavacContext,
    javac: &mut Javac,
    mutant: &Mutant,
    constant: Option<&str>,
    output: &Path,
) -> Result<Option<String>> {
    // The folder does not exist the first time.
    let _ = fs::remove_dir_all(output);
    let own = context.compilation_of(&mutant.source.path).context("the build did not compile its file")?;
    let (path, text) = (context.tree.join(&mutant.source.path), render::single_mutant(mutant));
    let text = mutant.source.encode(&text);
    let users = constant.into_iter().flat_map(|constant| context.sources.using_constant(constant));
    let users = users.filter(|file| file.compilation >= own && file.path != path);
    let mut files = vec![(own, JavacSource { path: &path, text: &text })];
    files.extend(users.map(|file| (file.compilation, JavacSource { path: &file.path, text: &file.text })));

    for group in files.chunk_by(|one, other| one.0 == other.0) {
        let (compilation, sources) = (group[0].0, Vec::from_iter(group.iter().map(|(_, source)| *source)));
        let diagnostics = javac.compile(&context.build.compilations[compilation], &sources, output)?;
        if let Some(error) = diagnostics.errors.first() {
            ensure!(compilation == own, "a file that uses its constant does not compile");
            return Ok(Some(format!("error: {}", error.message)));
        }
    }
    Ok(None)
}
