//! Asks rustc which code is compiled outside tests.
//!
//! For each set of `cfg` attributes around a mutant, a marker with the same attributes is appended to its file.
//! The marker reads an environment variable at compile time, and rustc lists such reads in each crate's `.d` file.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::Result;
use cargo_metadata::Artifact;

use super::build::{CargoBuild, CargoGoal};
use super::cargo;
use super::omissions::BuildConfiguration;
use super::plan::WorkspacePlan;
use crate::adapter::WorkerEnv;
use crate::model::{Mutant, Omission, Source, Span, by_file};
use crate::rust::syntax::MacroDefinitions;
use crate::rust::syntax::conditions::OpenedFile;

/// The markers for a list of places in the sources.
pub struct CfgMarkers {
    /// The text to append to each file.
    texts: BTreeMap<String, String>,
    markers: Vec<CfgMarker>,
    /// For each place, the index of its marker.
    places: Vec<usize>,
}

/// The marker for the places in one file that have the same conditions.
struct CfgMarker {
    file: String,
    conditions: Vec<String>,
    /// The variables that it reads in a build of the product, and in a build of tests.
    variables: [String; 2],
}

impl CfgMarkers {
    /// Makes the markers for the places of these mutants.
    pub fn for_mutants(mutants: &[Mutant], definitions: &MacroDefinitions) -> Self {
        Self::new(&mutants.iter().map(|mutant| (&*mutant.source, mutant.span)).collect::<Vec<_>>(), definitions)
    }

    /// Makes the markers for these places. A file is parsed once for each run of places in it.
    pub fn new(places: &[(&Source, Span)], definitions: &MacroDefinitions) -> Self {
        // The `.d` files of earlier builds may still exist, and must not match these markers.
        let nonce = fastrand::u32(..);
        let mut all = Self { texts: BTreeMap::new(), markers: Vec::new(), places: Vec::new() };
        for places in places.chunk_by(|one, next| one.0.path == next.0.path) {
            let (source, spans) = (places[0].0, Vec::from_iter(places.iter().map(|(_, span)| *span)));
            let (file, mut marker_by_conditions) = (OpenedFile::around(source, &spans), BTreeMap::new());
            let text = all.texts.entry(source.path.clone()).or_default();
            for span in spans {
                let entry = marker_by_conditions.entry(file.conditions(span, definitions));
                all.places.push(*entry.or_insert_with_key(|conditions| {
                    let index = all.markers.len();
                    let variables =
                        ["", "_FOR_TESTS"].map(|ending| format!("POLYMUT_COMPILED_{nonce}_{index}{ending}"));
                    let guards: String = conditions.iter().map(|cfg| format!("#[{cfg}] ")).collect();
                    for (build, variable) in ["not(test)", "test"].iter().zip(&variables) {
                        *text +=
                            &format!("\n#[cfg({build})] {guards}const _: () = {{ option_env!({variable:?}); }};\n");
                    }
                    all.markers.push(CfgMarker {
                        file: source.path.clone(),
                        conditions: conditions.clone(),
                        variables,
                    });
                    index
                }));
            }
        }
        all
    }

    /// Returns the text to append to a file.
    pub fn text_for(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    /// Returns, for each place, whether any build has compiled its marker outside tests.
    pub fn compiled(&self, variables: &CompileTimeVariables) -> Vec<bool> {
        self.places.iter().map(|&marker| variables.0.contains(&self.markers[marker].variables[0])).collect()
    }

    /// Returns, for each place, why no build in this sandbox has compiled it. `artifacts` are those of the tests' build.
    pub fn omissions(
        &self,
        env: &WorkerEnv,
        artifacts: &[Artifact],
        definitions: &MacroDefinitions,
    ) -> Result<Vec<Option<Omission>>> {
        let variables = CompileTimeVariables::read(&cargo::target_folder(env));
        let is_needed = self.compiled(&variables).contains(&false);
        let configuration = is_needed.then(|| BuildConfiguration::ask(env, artifacts, definitions)).transpose()?;
        let explain = |marker: &CfgMarker| {
            let [in_product, in_tests] = marker.variables.each_ref().map(|variable| variables.0.contains(variable));
            configuration.as_ref().filter(|_| !in_product)?.explain(&marker.file, &marker.conditions, in_tests)
        };
        let by_marker = Vec::from_iter(self.markers.iter().map(explain));
        Ok(self.places.iter().map(|&marker| by_marker[marker].clone()).collect())
    }
}

/// Reads the macro definitions in a sandbox's sources, which must not be instrumented yet.
pub fn macro_definitions(env: &WorkerEnv) -> MacroDefinitions {
    let read = |file: &String| Some(Source::new(file, std::fs::read_to_string(env.path(file)).ok()?));
    MacroDefinitions::of(env.project.sources.iter().filter_map(read))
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
pub fn uncompiled_mutants(
    env: &mut WorkerEnv,
    plan: &WorkspacePlan,
    mutants: &[Mutant],
) -> Result<Vec<Option<Omission>>> {
    let definitions = macro_definitions(env);
    let (markers, files) = (CfgMarkers::for_mutants(mutants, &definitions), by_file(mutants));
    for (source, _) in &files {
        env.sandbox.write(&source.path, [&source.text, markers.text_for(&source.path)].concat())?;
    }
    let artifacts = build_markers(env, plan, &markers);
    files.iter().try_for_each(|(source, _)| env.sandbox.restore(&source.path))?;
    match artifacts? {
        Some(artifacts) => markers.omissions(env, &artifacts, &definitions),
        None => Ok(vec![None; mutants.len()]),
    }
}

/// Builds until all markers are compiled or nothing is left to try. Returns the tests' artifacts, or `None` on a failure.
fn build_markers(env: &mut WorkerEnv, plan: &WorkspacePlan, markers: &CfgMarkers) -> Result<Option<Vec<Artifact>>> {
    let is_complete =
        |env: &WorkerEnv| !markers.compiled(&CompileTimeVariables::read(&cargo::target_folder(env))).contains(&false);
    let (mut artifacts, has_other_jobs) = (Vec::new(), plan.jobs.len() > 1);
    if !has_other_jobs && !CargoBuild::run(env, plan.own(), CargoGoal::Check)?.succeeded() {
        return Ok(None);
    }
    // The tests' dependencies may turn on more features, and so may the other jobs.
    if has_other_jobs || !is_complete(env) {
        for job in plan.active_jobs() {
            let build = CargoBuild::run(env, job, CargoGoal::Tests)?;
            match build.succeeded() {
                true => artifacts.extend(build.artifacts),
                false if !job.is_active() => {}
                false if job.left_out.is_some() => job.leave_out(build.reason_to_leave_out()),
                false => return Ok(None),
            }
        }
    }
    if has_other_jobs && !is_complete(env) {
        CargoBuild::run(env, plan.own(), CargoGoal::Check)?;
    }
    Ok(Some(artifacts))
}
