//! Runs `cargo test` under the recorder, which compiles the doctests and shows how each test program is started.

use std::fs;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::compile_errors::{NON_CONST_CALL, non_const_callee};
use super::shared_memory::SharedMemory;
use crate::adapter::WorkerEnv;
use crate::model::pattern;
use crate::rust::project::job::CargoJob;
use crate::rust::project::recorder::{self, ProgramRecord};
use crate::rust::project::{lints, shim};
use crate::system::{self, Limits, ProcessOutput};

/// Matches the file and the line of a `compile_fail` doctest in rustdoc's output.
static MUST_NOT_COMPILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^test (.+?) - .*\(line (\d+)\) - compile fail "));

/// One run of `cargo test` in which only the doctests were executed.
pub struct TestRecording {
    /// Cargo's result, whose output names the doctests.
    pub process: ProcessOutput,
    /// Every test program, in the order in which cargo started them.
    pub programs: Vec<ProgramRecord>,
}

impl TestRecording {
    /// Records the sandbox's test programs. The doctests write their hits to `memory`.
    pub fn run(env: &WorkerEnv, job: &CargoJob, memory: &SharedMemory) -> Result<Self> {
        let records = job.folder_in(env, &env.sandbox.scratch()).join("programs");
        system::remove_all(&records)?;
        fs::create_dir_all(&records)?;
        let config = shim::recorder_config(env, &records, SharedMemory::VARIABLE, memory.path())?;
        let mut words = vec!["test", "--no-fail-fast", "--config", &config];
        words.extend((job.nextest.applies(env) && !job.nextest.scripts.adds_doctests).then_some("--tests"));
        let mut command = job.test(env, &words);
        command.env(lints::OWN_BUILD_VARIABLE, "1");
        let process = system::run(command, Limits::SETUP)?;
        Ok(Self { process, programs: recorder::read_records(&records)? })
    }

    /// Returns the paths or names of the functions that doctests may call in constants.
    ///
    /// A `compile_fail` doctest hides the error for a function that is no longer `const`, so all of its words count.
    pub fn callees_in_constants(&self, env: &WorkerEnv, job: &CargoJob) -> Vec<String> {
        let errors = self.process.output.lines().filter(|line| line.contains(NON_CONST_CALL));
        let words_of = |doctest: regex::Captures| {
            let text = fs::read_to_string(env.path(&job.workspace).join(&doctest[1])).ok()?;
            let lines =
                text.lines().skip(doctest[2].parse().ok()?).take_while(|it| !it.contains("```") && !it.contains("~~~"));
            let words = lines.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
            let words = Vec::from_iter(words.map(str::to_owned));
            words.iter().any(|word| word == "const" || word == "static").then_some(words)
        };
        let unchecked = MUST_NOT_COMPILE.captures_iter(&self.process.output).filter_map(words_of).flatten();
        errors.filter_map(non_const_callee).map(str::to_owned).chain(unchecked).collect()
    }
}
