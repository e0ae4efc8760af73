//! Attributes what a sandbox has observed during a baseline to the project's groups and tests.

use std::collections::HashMap;
use std::path::Path;

use crate::adapter::TestGroup;
use crate::model::{Input, InputReader, ObservedInputs, Test, join};
use crate::sandbox::{Access, Accessor, BUILD_STAGE, Sandbox};
use crate::system::with_slashes;

/// The stage in which a runner starts or ends, outside any group of tests.
const RUNNER_STAGE: usize = BUILD_STAGE + 1;

/// The readers of one baseline, by the stages and test keys under which the sandbox logs their accesses.
#[derive(Default)]
pub struct ReaderNames {
    /// The stage of each group, by the indexes of its suite and of itself.
    stages: HashMap<(usize, usize), usize>,
    readers: HashMap<(usize, Option<String>), InputReader>,
}

impl ReaderNames {
    /// Attributes later accesses to a runner.
    pub fn enter_runner(&self, sandbox: &Sandbox) {
        sandbox.set_stage(RUNNER_STAGE);
    }

    /// Attributes later accesses to the group with this `index` in its suite.
    pub fn enter_group(&mut self, sandbox: &Sandbox, suite: usize, index: usize, group: &TestGroup) {
        let next = RUNNER_STAGE + 1 + self.stages.len();
        let stage = *self.stages.entry((suite, index)).or_insert(next);
        let (name, file) = (group.name.clone(), group.file.clone());
        self.readers.insert((stage, None), InputReader::Group { suite, name, file });
        sandbox.set_stage(stage);
    }

    /// Names a test of a group that has been entered.
    pub fn add_test(&mut self, suite: usize, test: &Test) {
        if let (Some(&stage), Some(_)) = (self.stages.get(&(suite, test.group)), &test.key) {
            let (name, file) = (test.name.clone(), test.file.clone());
            self.readers.insert((stage, test.key.clone()), InputReader::Test { suite, name, file });
        }
    }

    /// Ends the sandbox's observation, and returns what each reader has read.
    pub fn take_inputs(&self, sandbox: &mut Sandbox) -> ObservedInputs {
        let (log, mut observed) = (sandbox.take_access_log(), ObservedInputs::default());
        for (Accessor { stage, test }, accesses) in log.accesses {
            let reader = self.readers.get(&(stage, test)).or_else(|| self.readers.get(&(stage, None)));
            observed.add(reader.cloned().unwrap_or(InputReader::Project), accesses.into_iter().map(input_of));
        }
        if let Some(reason) = log.gap {
            tracing::debug!(reason, "not all reads were observed, so every file and variable counts");
            observed.add(InputReader::Project, [Input::Repository, Input::Environment]);
        }
        observed
    }
}

fn input_of(access: Access) -> Input {
    let name = |path: &Path| if path.is_relative() { join(".", &with_slashes(path)) } else { with_slashes(path) };
    match access {
        Access::Lookup(path) => Input::Lookup(name(&path)),
        Access::Open(path) => Input::Open(name(&path)),
        Access::Variable(name) => Input::Variable(name),
        Access::Environment => Input::Environment,
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::engine::fake::FakeRepository;
    use crate::model::Source;
    use crate::system::{self, Limits};

    /// Runs a shell line as a runner with one test, and returns the variables and the repository's files by reader.
    fn observe(line: &str) -> Vec<(InputReader, Vec<Input>)> {
        let repository = FakeRepository::new(&["shared", "own", "late"].map(|path| Source::new(path, ""))).unwrap();
        let (mut env, mut readers) = (repository.open_env().unwrap(), ReaderNames::default());
        let group =
            TestGroup { name: "all".to_owned(), file: None, traced_process: 0, shared_process: None, modes: &[] };
        let line = format!("mark() {{ ! test -e /dev/null/polymut/$1; }}; {line}");
        env.sandbox.start_observing();
        readers.enter_group(&env.sandbox, 0, 0, &group);
        assert!(system::run(env.shell(&line, &[]), Limits::SETUP).unwrap().succeeded());
        env.sandbox.stop_observing();
        assert!(system::run(env.shell(": <late", &[]), Limits::SETUP).unwrap().succeeded());
        readers.add_test(0, &Test { name: "fees".to_owned(), key: Some("a/1".to_owned()), ..Test::default() });
        let is_kept = |input: &Input| match input {
            Input::Open(path) => !path.starts_with('/'),
            other => !matches!(other, Input::Lookup(_)),
        };
        let observed = readers.take_inputs(&mut env.sandbox);
        let kept = Vec::from(observed.mapped(|input| Vec::from_iter(is_kept(input).then(|| input.clone()))));
        kept.into_iter().map(|(reader, inputs)| (reader, Vec::from_iter(inputs))).collect()
    }

    #[test]
    fn markers_give_files_and_variables_to_the_test_that_reads_them() {
        let group = InputReader::Group { suite: 0, name: "all".to_owned(), file: None };
        let test = InputReader::Test { suite: 0, name: "fees".to_owned(), file: None };
        let line =
            "mark variables; mark test/a%2F1; (: <own); mark variable/TAX; : >made; : <made; mark test/; : <shared";
        let of_test = vec![Input::Open("own".into()), Input::Variable("TAX".into())];
        assert_eq!(observe(line), [(group, vec![Input::Open("shared".into())]), (test, of_test)]);
    }

    #[test]
    fn all_variables_count_for_a_runner_or_a_child_of_a_test_that_does_not_report_them() {
        let reads_all = |line: &str| observe(line).iter().any(|(_, inputs)| inputs.contains(&Input::Environment));
        let lines = ["true", "mark variables; mark test/a; cat own; true", "mark variables; cat own; true"];
        assert_eq!(lines.map(reads_all), [true, true, false]);
    }
}
