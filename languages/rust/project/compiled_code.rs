//! Asks rustc which code is compiled outside tests, so that polymut need not follow `mod` or evaluate `cfg`.
//!
//! For each set of `cfg` attributes around a mutant, a marker with the same attributes is appended to its file.
//! The marker reads an environment variable at compile time, and rustc lists such reads in each crate's `.d` file.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::build::{CargoBuild, CargoGoal};
use super::cargo;
use crate::adapter::WorkerEnv;
use crate::model::{Mutant, Omission, Source, Span, by_file};
use crate::rust::syntax::{self, attributes};

/// The reason for ignoring a mutant whose marker was not compiled.
pub const NOT_COMPILED: &str = "this build does not compile it, or compiles it only for tests";

/// The markers for a list of places in the sources.
pub struct CfgMarkers {
    /// The text to append to each file.
    texts: BTreeMap<String, String>,
    /// For each place, the variable that its marker reads.
    variables: Vec<String>,
}

impl CfgMarkers {
    /// Makes the markers for the places of these mutants.
    pub fn for_mutants(mutants: &[Mutant]) -> Self {
        Self::new(&mutants.iter().map(|mutant| (&*mutant.source, mutant.span)).collect::<Vec<_>>())
    }

    /// Makes the markers for these places. A file is parsed once for each run of places in it.
    pub fn new(places: &[(&Source, Span)]) -> Self {
        // The `.d` files of earlier builds may still exist, and must not match these markers.
        let nonce = fastrand::u32(..);
        let mut markers = Self { texts: BTreeMap::new(), variables: Vec::new() };
        for places in places.chunk_by(|one, next| one.0.path == next.0.path) {
            let source = places[0].0;
            let tree = syntax::parse(source);
            let text = markers.texts.entry(source.path.clone()).or_default();
            let mut variable_by_conditions = BTreeMap::new();
            for (_, span) in places {
                let conditions = attributes::cfg_conditions(syntax::node_at(&tree, *span), source);
                let variable = variable_by_conditions.entry(conditions).or_insert_with_key(|conditions| {
                    let variable = format!("POLYMUT_COMPILED_{nonce}_{}", markers.variables.len());
                    // The outermost comes first, since it may guard a `cfg` that only some compilers know.
                    let guards: String = conditions.iter().rev().map(|cfg| format!("#[{cfg}] ")).collect();
                    *text += &format!("\n#[cfg(not(test))] {guards}const _: () = {{ option_env!({variable:?}); }};\n");
                    variable
                });
                markers.variables.push(variable.clone());
            }
        }
        markers
    }

    /// Returns the text to append to a file.
    pub fn text_for(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    /// Returns, for each place, whether any build has compiled its marker.
    pub fn compiled(&self, variables: &CompileTimeVariables) -> Vec<bool> {
        self.variables.iter().map(|variable| variables.0.contains(variable)).collect()
    }
}

/// The environment variables that crates have read at compile time, each as `NAME`, or `NAME=value` if it was set.
pub struct CompileTimeVariables(HashSet<String>);

impl CompileTimeVariables {
    /// Collects the variables from all `.d` files in a target folder.
    pub fn read(target_folder: &Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(target_folder);
        walk.standard_filters(false).hidden(true).filter_entry(|entry| entry.file_name() != "incremental");
        let mut variables = HashSet::new();
        for file in walk.build().flatten().filter(|file| file.path().extension().is_some_and(|it| it == "d")) {
            let text = std::fs::read_to_string(file.path()).unwrap_or_default();
            variables.extend(
                text.lines().filter_map(|line| line.strip_prefix("# env-dep:")).map(|it| it.replace(r"\\", r"\")),
            );
        }
        Self(variables)
    }

    /// Returns whether a program has a path below `tree` compiled into it, to which its tests might write.
    pub fn embed_path_below(&self, tree: &Path) -> bool {
        let tree = tree.to_string_lossy();
        let is_only_read = |variable: &str| variable.starts_with("OUT_DIR=") || variable.starts_with("CARGO_BIN_EXE_");
        self.0.iter().any(|variable| variable.contains(&*tree) && !is_only_read(variable))
    }
}

/// Builds the project with markers alone, and returns the reason for each mutant that is not compiled.
/// If that build fails, every mutant counts as compiled.
pub fn uncompiled_mutants(env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
    let (markers, files) = (CfgMarkers::for_mutants(mutants), by_file(mutants));
    for (source, _) in &files {
        env.sandbox.write(&source.path, [&source.text, markers.text_for(&source.path)].concat())?;
    }
    let mut compiled = vec![false; mutants.len()];
    // The tests' dependencies may turn on more features.
    for goal in [CargoGoal::Check, CargoGoal::Tests] {
        if compiled.contains(&false) {
            compiled = match CargoBuild::run(env, goal)?.succeeded() {
                true => markers.compiled(&CompileTimeVariables::read(&cargo::target_folder(env))),
                false => vec![true; mutants.len()],
            };
        }
    }
    files.iter().try_for_each(|(source, _)| env.sandbox.restore(&source.path))?;
    Ok(compiled
        .into_iter()
        .map(|is_compiled| (!is_compiled).then(|| Omission::NotBuilt(NOT_COMPILED.to_owned())))
        .collect())
}
