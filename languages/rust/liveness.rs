//! Lets rustc say which code is part of the product, so that polymut need not follow `mod` or evaluate `cfg`.
//!
//! For each set of `cfg` attributes around a mutant, its file gets a marker under the same attributes that reads
//! a variable. Rustc lists the variables that it read in the `.d` file of each crate.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::cargo;
use super::syntax::{self, attributes};
use crate::adapter::WorkerEnv;
use crate::model::{Mutant, Source, Span, by_file};

pub const NOT_COMPILED: &str = "this build leaves it out, or it serves only tests";

pub struct Markers {
    /// What to append to each file.
    texts: BTreeMap<String, String>,
    /// For each place, the variable that its marker reads.
    variables: Vec<String>,
}

impl Markers {
    pub fn of_mutants(mutants: &[Mutant]) -> Self {
        Self::new(&mutants.iter().map(|mutant| (&*mutant.source, mutant.span)).collect::<Vec<_>>())
    }

    pub fn new(places: &[(&Source, Span)]) -> Self {
        // It tells this run's `.d` files from those that earlier builds left.
        let run = fastrand::u32(..);
        let mut markers = Self { texts: BTreeMap::new(), variables: Vec::new() };
        for places in places.chunk_by(|one, next| one.0.path == next.0.path) {
            let source = places[0].0;
            let tree = syntax::parse(source);
            let text = markers.texts.entry(source.path.clone()).or_default();
            let mut known = BTreeMap::new();
            for (_, span) in places {
                let conditions = attributes::conditions(syntax::node_at(&tree, *span), source);
                let variable = known.entry(conditions).or_insert_with_key(|conditions| {
                    let variable = format!("POLYMUT_LIVE_{run}_{}", markers.variables.len());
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

    pub fn text_for(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    /// For each place, whether a build since these markers were written compiled it.
    pub fn live(&self, read: &Variables) -> Vec<bool> {
        self.variables.iter().map(|variable| read.0.contains(variable)).collect()
    }
}

/// What crates read at compile time: `NAME`, or `NAME=value` if it was set.
pub struct Variables(HashSet<String>);

impl Variables {
    pub fn read_by_builds(env: &WorkerEnv) -> Self {
        let mut walk = ignore::WalkBuilder::new(cargo::target_folder(env));
        walk.standard_filters(false).hidden(true).filter_entry(|entry| entry.file_name() != "incremental");
        let mut variables = HashSet::new();
        for file in walk.build().flatten().filter(|file| file.path().extension().is_some_and(|ending| ending == "d")) {
            let text = std::fs::read_to_string(file.path()).unwrap_or_default();
            variables.extend(
                text.lines().filter_map(|line| line.strip_prefix("# env-dep:")).map(|it| it.replace(r"\\", r"\")),
            );
        }
        Self(variables)
    }

    /// Whether a program has a folder of this sandbox built into it, which it would use from any other.
    pub fn name_sandbox(&self, env: &WorkerEnv) -> bool {
        let tree = env.sandbox.tree().to_string_lossy();
        let is_only_read = |variable: &str| variable.starts_with("OUT_DIR=") || variable.starts_with("CARGO_BIN_EXE_");
        self.0.iter().any(|variable| variable.contains(&*tree) && !is_only_read(variable))
    }
}

/// For the plain engine. If a build with markers fails, no mutant is ruled out.
pub fn rule_out(env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<String>>> {
    let (markers, files) = (Markers::of_mutants(mutants), by_file(mutants));
    for (source, _) in &files {
        env.sandbox.write(&source.path, [&source.text, markers.text_for(&source.path)].concat())?;
    }
    let mut live = vec![false; mutants.len()];
    // The tests' dependencies may turn on more features.
    for step in [cargo::check, cargo::build_tests] {
        if live.contains(&false) {
            let is_built = cargo::compile(env, step)?.finished.succeeded();
            live = if is_built { markers.live(&Variables::read_by_builds(env)) } else { vec![true; mutants.len()] };
        }
    }
    files.iter().try_for_each(|(source, _)| env.sandbox.restore(&source.path))?;
    Ok(live.into_iter().map(|is_live| (!is_live).then(|| NOT_COMPILED.to_owned())).collect())
}
