//! What a project's build and tests were seen to read. The cache's key and the scope of `--since` both rest on it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// One thing that was read. A path in the repository is in the reports' form, and any other is absolute. It need not
/// exist, since an attempt that fails also depends on the path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Input {
    /// A path whose existence or metadata was asked for, or a symbolic link that was followed.
    Lookup(String),
    /// A file that was read or started, or a folder that was listed.
    Open(String),
    /// The name of a program that was looked for on `PATH`.
    Program(String),
    /// The name of an environment variable.
    Variable(String),
    /// Any environment variable.
    Environment,
    /// Any file of the repository, since some reads could not be observed.
    Repository,
}

/// Who has read an input. What is read once and then kept in memory counts only for its first reader, so a later test
/// of the same process may depend on it too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum InputReader {
    /// The build, a runner as it starts, or a suite whose tests are not told apart.
    Project,
    /// A group of tests, while none of them was announced. `suite` is an index into the project's suites.
    Group {
        suite: usize,
        name: String,
        file: Option<String>,
    },
    Test {
        suite: usize,
        name: String,
        file: Option<String>,
    },
}

/// The inputs of one project, by their readers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(InputReader, BTreeSet<Input>)>", into = "Vec<(InputReader, BTreeSet<Input>)>")]
pub struct ObservedInputs(BTreeMap<InputReader, BTreeSet<Input>>);

impl ObservedInputs {
    /// Adds inputs of one reader.
    pub fn add(&mut self, reader: InputReader, inputs: impl IntoIterator<Item = Input>) {
        let mut inputs = inputs.into_iter().peekable();
        if inputs.peek().is_some() {
            self.0.entry(reader).or_default().extend(inputs);
        }
    }

    /// Returns the inputs of all readers together.
    pub fn all(&self) -> BTreeSet<&Input> {
        self.0.values().flatten().collect()
    }

    /// Returns the inputs of the groups and tests, without those that only the build or a runner has.
    pub fn of_tests(&self) -> BTreeSet<&Input> {
        self.0.iter().filter(|(reader, _)| **reader != InputReader::Project).flat_map(|(_, inputs)| inputs).collect()
    }

    /// Returns the inputs that were read while one test was running.
    pub fn of_single_tests(&self) -> BTreeSet<&Input> {
        self.0.iter().filter(|(reader, _)| matches!(reader, InputReader::Test { .. })).flat_map(|(_, it)| it).collect()
    }

    /// Returns all that have read an input.
    pub fn readers_of(&self, input: &Input) -> Vec<&InputReader> {
        self.0.iter().filter(|(_, inputs)| inputs.contains(input)).map(|(reader, _)| reader).collect()
    }

    /// Returns the same readers, with each input replaced by any number of others. `replace` is asked once for each.
    pub fn mapped(&self, replace: impl Fn(&Input) -> Vec<Input>) -> Self {
        let replacements: BTreeMap<&Input, Vec<Input>> = self.all().into_iter().map(|it| (it, replace(it))).collect();
        let replaced = |inputs: &BTreeSet<Input>| inputs.iter().flat_map(|it| &replacements[it]).cloned().collect();
        Self::from(Vec::from_iter(self.0.iter().map(|(reader, inputs)| (reader.clone(), replaced(inputs)))))
    }

    /// Adds all that another baseline of the same project has read.
    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(reader, inputs)| self.add(reader, inputs));
    }

    /// Changes the names of the tests, as masking does.
    pub fn rename_tests(&mut self, rename: impl Fn(&mut String)) {
        for (mut reader, inputs) in std::mem::take(&mut self.0) {
            if let InputReader::Test { name, .. } = &mut reader {
                rename(name);
            }
            self.add(reader, inputs);
        }
    }
}

impl From<Vec<(InputReader, BTreeSet<Input>)>> for ObservedInputs {
    fn from(readers: Vec<(InputReader, BTreeSet<Input>)>) -> Self {
        let mut observed = Self::default();
        readers.into_iter().for_each(|(reader, inputs)| observed.add(reader, inputs));
        observed
    }
}

impl From<ObservedInputs> for Vec<(InputReader, BTreeSet<Input>)> {
    fn from(observed: ObservedInputs) -> Self {
        observed.0.into_iter().collect()
    }
}
