//! Lists a workspace's tests, in one group for each test program and each doctest.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, TargetKind};

use super::doctests::{self, PassedDoctests};
use super::programs::{ProgramSelection, TestProgram};
use super::{libtest, nextest};
use crate::adapter::WorkerEnv;
use crate::model::{join, parent};
use crate::rust::instrument::{BuiltJob, RustCode};
use crate::rust::project::job::CargoJob;
use crate::rust::project::recorder::{ProgramKind, ProgramRecord};
use crate::system::{self, Limits, ProcessOutput};

/// The tests that `cargo test` runs in one process.
pub struct CargoGroup {
    /// The name of the group as one test: a doctest's name, or `all of FILE`.
    pub name: String,
    /// The target's main file or the doctest's file, relative to the root.
    pub file: Option<String>,
    pub program: Arc<TestProgram>,
    /// The selection that runs the whole group.
    pub selection: ProgramSelection<'static>,
    /// The tests that libtest can run by name, ignored ones included. If there are none, the group is one test.
    pub named_tests: Vec<NamedRustTest>,
    /// Whether the group is a doctest that passes by exiting with an error. It is empty at first for a doctest whose
    /// attributes cannot be found.
    should_panic: OnceLock<bool>,
}

/// A test in a libtest program.
pub struct NamedRustTest {
    pub name: String,
    /// The file of the test's module, relative to the root.
    pub file: String,
}

impl CargoGroup {
    /// Returns whether several tests run in one process under the project's own command.
    pub fn shares_a_process(&self) -> bool {
        self.named_tests.len() > 1 && !self.program.is_isolated
    }

    /// Returns whether a process of this group ended as it does when its tests pass.
    pub fn has_passed(&self, process: &ProcessOutput) -> bool {
        // Rustdoc has just passed every doctest, so the first exit shows what one with unknown attributes expects.
        process.succeeded() != *self.should_panic.get_or_init(|| !process.succeeded())
    }
}

/// Returns the groups of all recorded programs, in the order in which cargo runs them.
pub fn list(env: &WorkerEnv, code: &RustCode, built: &BuiltJob) -> Result<Vec<CargoGroup>> {
    let (job, recording) = (&built.job, built.recording.as_ref().context("its test programs were not recorded")?);
    let records = &recording.programs;
    let has_tests = built.artifacts.iter().any(|artifact| artifact.profile.test);
    ensure!(!has_tests || !records.is_empty(), "cargo's configuration gives its tests a `runner`");

    let passed = PassedDoctests::read(&recording.process.output);
    let selected = job.nextest.applies(env).then(|| nextest::selected_tests(env, job)).transpose()?;
    let (mut groups, mut doctest_count) = (Vec::new(), 0);
    for record in records {
        match &record.kind {
            ProgramKind::Target => {
                let selected = selected.as_ref().map(|all| all.get(&record.executable).cloned().unwrap_or_default());
                groups.extend(target_group(env, code, built, record, selected.as_ref())?);
            }
            ProgramKind::Doctest => {
                doctest_count += 1;
                let name = passed.name_of(&record.executable);
                // Rustdoc's output says `should panic` only for merged doctests.
                let should_panic = name.and_then(|name| {
                    let text = std::fs::read_to_string(env.path(&doctest_file(job, name))).ok()?;
                    doctests::is_marked_should_panic(name, &text)
                });
                groups.push(CargoGroup {
                    name: name
                        .map_or_else(|| format!("doctest {doctest_count}, which has its own main"), str::to_owned),
                    file: name.map(|name| doctest_file(job, name)),
                    program: Arc::new(TestProgram::new(env, job, record, None)?),
                    selection: ProgramSelection::All,
                    named_tests: Vec::new(),
                    should_panic: should_panic.map(OnceLock::from).unwrap_or_default(),
                });
            }
            ProgramKind::MergedDoctests { main } => {
                let program = Arc::new(TestProgram::new(env, job, record, None)?);
                for (number, doctest) in passed.merged_in(main) {
                    doctest_count += 1;
                    groups.push(CargoGroup {
                        name: doctest.name.to_owned(),
                        file: Some(doctest_file(job, doctest.name)),
                        program: program.clone(),
                        selection: ProgramSelection::MergedDoctest(number),
                        named_tests: Vec::new(),
                        should_panic: doctest.should_panic.into(),
                    });
                }
            }
        }
    }
    ensure!(doctest_count >= passed.count(), "polymut cannot run the doctests of this version of rustdoc one by one");
    Ok(groups)
}

/// Returns the group of a Cargo target's test program, or `None` if it has no tests to run.
/// Under nextest, `selected` holds their names.
fn target_group(
    env: &WorkerEnv,
    code: &RustCode,
    built: &BuiltJob,
    record: &ProgramRecord,
    selected: Option<&HashSet<String>>,
) -> Result<Option<CargoGroup>> {
    if selected.is_some_and(HashSet::is_empty) {
        return Ok(None);
    }
    let is_recorded = |artifact: &&Artifact| artifact.executable.as_ref().is_some_and(|it| *it == record.executable);
    let artifact =
        built.artifacts.iter().find(is_recorded).context("cargo ran a test program that it had not built")?;
    let target = &artifact.target;
    let file = env.relative(target.src_path.as_std_path()).unwrap_or_else(|| target.name.clone());
    let program = Arc::new(TestProgram::new(env, &built.job, record, Some(target.clone()))?);

    let mut named_tests = Vec::new();
    if harness_setting(artifact).unwrap_or(true) {
        let mut command = program.command(env, &code.memory, None, ProgramSelection::All);
        command.args(["--list", "--format=terse"]);
        let listing = system::run(command, Limits::SETUP)?;
        // A program that cannot list its tests still runs as a whole.
        if listing.succeeded() {
            let test = |name: &str| NamedRustTest { name: name.to_owned(), file: module_file(env, &file, name) };
            let is_selected = |name: &&str| selected.is_none_or(|names| names.contains(*name));
            named_tests.extend(libtest::listed_tests(&listing.output).filter(is_selected).map(test));
            if named_tests.is_empty() {
                return Ok(None);
            }
        }
    }
    let (name, selection) = (format!("all of {file}"), ProgramSelection::All);
    Ok(Some(CargoGroup { name, file: Some(file), program, selection, named_tests, should_panic: false.into() }))
}

/// Returns a target's `harness` setting from its manifest, since cargo's messages do not have it.
fn harness_setting(artifact: &Artifact) -> Option<bool> {
    let manifest: toml::Value = toml::from_str(&std::fs::read_to_string(&artifact.manifest_path).ok()?).ok()?;
    let table = match artifact.target.kind.first()? {
        kind @ (TargetKind::Test | TargetKind::Bench | TargetKind::Example | TargetKind::Bin) => {
            let has_name =
                |table: &&toml::Value| table.get("name").and_then(toml::Value::as_str) == Some(&artifact.target.name);
            manifest.get(kind.to_string())?.as_array()?.iter().find(has_name)?
        }
        _ => manifest.get("lib")?,
    };
    table.get("harness")?.as_bool()
}

/// Returns the file of a test's module, by following the test's path from the target's `main` file as far as the
/// conventional files exist.
fn module_file(env: &WorkerEnv, main: &str, test: &str) -> String {
    let (mut file, mut folder) = (main.to_owned(), parent(main).to_owned());
    for module in test.rsplit_once("::").into_iter().flat_map(|(modules, _)| modules.split("::")) {
        folder = join(&folder, module.trim_start_matches("r#"));
        let candidates = [format!("{folder}.rs"), format!("{folder}/mod.rs")];
        file = candidates.into_iter().find(|file| env.path(file).is_file()).unwrap_or(file);
    }
    file
}

/// Returns the file of the doctest with this name, relative to the root.
fn doctest_file(job: &CargoJob, name: &str) -> String {
    join(&job.workspace, &system::with_slashes(doctests::file_of(name).as_ref()))
}
