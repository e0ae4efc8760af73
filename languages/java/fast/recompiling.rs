//! Compiles one mutant as the plain engine would have it, into a folder that a fresh loader reads first.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::compiler::{Compiler, Text};
use super::constants::Sources;
use super::guest::Installed;
use super::log::Compilation;
use super::render;
use crate::adapter::WorkerEnv;
use crate::model::Mutant;

/// All paths lie in the sandbox that was prepared.
pub struct Recipe {
    pub guest: Installed,
    pub compilations: Vec<Compilation>,
    pub sources: Sources,
    pub tree: PathBuf,
}

pub struct Recompiler {
    recipe: Arc<Recipe>,
    /// Started when it is first needed.
    compiler: Option<Compiler>,
    pub overlay: PathBuf,
}

impl Recipe {
    pub fn compilation_of(&self, path: &str) -> Option<usize> {
        let file = self.tree.join(path);
        self.compilations.iter().position(|compilation| compilation.roots.iter().any(|root| file.starts_with(root)))
    }
}

impl Recompiler {
    pub fn new(recipe: &Arc<Recipe>, env: &WorkerEnv, compiler: Option<Compiler>) -> Self {
        Self { recipe: recipe.clone(), compiler, overlay: env.sandbox.scratch().join("overlay") }
    }

    /// Gives javac's message if the mutant is unviable. `constant` is the one that it changes.
    pub fn compile(&mut self, env: &WorkerEnv, mutant: &Mutant, constant: Option<&str>) -> Result<Option<String>> {
        let recipe = &self.recipe;
        let mut compiler = self.compiler.take().map_or_else(|| Compiler::start(env, &recipe.guest), Ok)?;
        // There is none at first.
        let _ = fs::remove_dir_all(&self.overlay);
        let own = recipe.compilation_of(&mutant.source.path).context("Maven did not compile its file")?;
        let (file, text) = (recipe.tree.join(&mutant.source.path), render::alone(mutant));
        let others = constant.into_iter().flat_map(|constant| recipe.sources.resting_on(constant));
        let mut files: Vec<(usize, &Path, &[u8])> = vec![(own, &file, text.as_bytes())];
        files.extend(others.filter(|(compilation, other, _)| *compilation >= own && **other != file));

        let mut refusal = None;
        for group in files.chunk_by(|one, other| one.0 == other.0) {
            let sources: Vec<Text> =
                group.iter().map(|(_, path, text)| (path.to_str().unwrap_or_default(), *text)).collect();
            let complaints = compiler.compile(&recipe.compilations[group[0].0], &sources, &self.overlay)?;
            if let Some(error) = complaints.errors.first() {
                anyhow::ensure!(group[0].0 == own, "a file that uses its constant does not compile");
                refusal = Some(format!("error: {}", error.message));
                break;
            }
        }
        self.compiler = Some(compiler);
        Ok(refusal)
    }
}
