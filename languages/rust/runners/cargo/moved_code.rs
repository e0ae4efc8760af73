//! Finds the tests that depend on line or column numbers, by a run on [`MovedCode`].

use std::collections::HashSet;

use anyhow::Result;

use super::groups::CargoGroup;
use super::libtest;
use super::programs::ProgramSelection;
use crate::adapter::WorkerEnv;
use crate::rust::instrument::{BuiltJob, MovedCode, RustCode};
use crate::system::{self, Limits};

/// Returns the tests that fail when the code has moved, each as its group's index and its name in libtest.
/// No name stands for a whole group.
pub fn failing_tests(
    env: &mut WorkerEnv,
    (code, moved): (&RustCode, &MovedCode),
    built: &BuiltJob,
    groups: &[CargoGroup],
) -> Result<HashSet<(usize, Option<String>)>> {
    let mut failing = HashSet::new();
    let build = code.build_unswitched(env, &built.job, &moved.files)?;
    for (index, group) in groups.iter().enumerate().filter(|(_, group)| !group.program.is_doctest()) {
        let names = Vec::from_iter(group.named_tests.iter().map(|test| test.name.as_str()));
        let selections = match group.program.is_isolated {
            true if !names.is_empty() => names.chunks(1).map(ProgramSelection::Named).collect(),
            _ => vec![group.selection],
        };
        for selection in selections {
            let command = group.program.command(env, &code.memory, Some(&build), selection);
            let process = system::run(command, env.limits(Limits::SETUP.time))?;
            let named = libtest::failed_tests(&process.output);
            failing.extend((named.is_empty() && !group.has_passed(&process)).then_some((index, None)));
            failing.extend(named.into_iter().map(|name| (index, Some(name.to_owned()))));
            built.job.clear_target_temp_dir(env);
            env.sandbox.reset()?;
            env.sandbox.clear_temp_dir()?;
        }
    }
    // The doctests have moved too, and with them their names. So if one fails, all count.
    let mut doctests = groups.iter().enumerate().filter(|(_, group)| group.program.is_doctest()).peekable();
    if doctests.peek().is_some() && moved.takes_positions() {
        if !code.doctests_pass_unswitched(env, &built.job, &moved.files)? {
            failing.extend(doctests.map(|(index, _)| (index, None)));
        }
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()?;
    }
    Ok(failing)
}
