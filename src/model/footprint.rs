//! What a verdict depends on, in the form in which it is stored for runs after an edit.

use serde::{Deserialize, Serialize};

/// The code and the tests that one mutant's own run has used. Indexes refer to its [`BaselineRecord`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Footprint {
    /// The [`BaselineRecord::id`] of the run.
    pub baseline: String,
    /// A digest of the mutant's place in the code around it.
    pub site: u64,
    /// The parts of the sources that have run, or `None` if that was not recorded.
    pub parts: Option<IndexSet>,
    /// Those of them that a test may have run although it does not without the mutant. It is `None` if that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub off_baseline: Option<IndexSet>,
    /// The tests that have run, and those that may have prepared state for them.
    pub tests: IndexSet,
    /// What has failed, for a kill on the fast engine.
    pub failure: Option<FailurePlace>,
}

impl Footprint {
    /// Returns the footprint of a verdict that also rests on the trials of another, of the same baseline.
    pub fn joined(self, other: &Self) -> Self {
        let union = |one: &IndexSet, other: &IndexSet| one.iter().chain(other.iter()).collect();
        let [parts, off_baseline] = [(&self.parts, &other.parts), (&self.off_baseline, &other.off_baseline)]
            .map(|(one, other)| Some(union(one.as_ref()?, other.as_ref()?)));
        Self { parts, off_baseline, tests: union(&self.tests, &other.tests), ..self }
    }
}

/// Where the failure of a kill lay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailurePlace {
    /// In this test, whatever ran before it.
    Test(usize),
    /// In this test, which depends on those before it in its process.
    TestInOrder(usize),
    /// In this test's file or class, but in none of its tests.
    GroupOf(usize),
}

/// The code and the tests as one baseline has found them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct BaselineRecord {
    pub id: String,
    pub files: Vec<CodeFile>,
    /// The parts of all files, file by file.
    pub parts: Vec<CodePart>,
    /// The parts for which trials record whether they run.
    pub probed: IndexSet,
    /// Those of them that run before the first test or after the last.
    pub at_load: IndexSet,
    pub tests: Vec<RecordedTest>,
}

/// A file of a project's own language.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CodeFile {
    pub path: String,
    /// A digest of its whole text.
    pub digest: u64,
}

/// A piece of a file that is compared on its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CodePart {
    /// An index into the files.
    pub file: usize,
    /// A digest of where it is and what it is called, by which it is found in another version.
    pub key: u64,
    /// A digest of its tokens, without those of the parts inside it. It is 0 if it has none.
    pub digest: u64,
    pub kind: PartKind,
    pub is_test_code: bool,
    /// The names that it defines.
    pub names: Vec<String>,
}

impl CodePart {
    /// Returns whether the part is an import statement, without the names that it binds.
    pub fn is_import(&self) -> bool {
        matches!(self.kind, PartKind::Declaration(_)) && self.names.is_empty()
    }
}

/// The kinds of [`CodePart`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PartKind {
    /// All of a file that no other part holds. It may do anything when the file is loaded.
    TopLevel,
    /// The body of a function that lies in no other. In test code it may be a whole test.
    Function,
    /// A declaration that runs no code, and matters only where its names are used.
    Declaration(NameScope),
    /// A file's documentation, which may hold doctests.
    Documentation,
}

/// The code that can use the names of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NameScope {
    /// The code in its own file that mentions one.
    File,
    /// That, and the code in the files that also mention the name of its module.
    Importers,
    /// That, and all tests of its file, as with an imported fixture, or a helper that sets hooks when it is loaded.
    Runner,
    /// Any code of the project that mentions one.
    Project,
    /// That, and the installed packages, as with a fixture that overrides a plugin's.
    Packages,
    /// Any code that mentions one, and all functions of its own file, which may use it without its name.
    Implicit,
}

/// One test of a baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedTest {
    /// A digest of its file and name, by which it is found in another baseline.
    pub key: u64,
    /// The same without what may differ from run to run, such as parameters.
    pub family: u64,
    /// An index into the files, if it is in one of them.
    pub file: Option<usize>,
    pub is_flaky: bool,
    /// A digest of the keys of the parts that it runs with no mutant.
    #[serde(default)]
    pub parts_run: u64,
}

/// A set of indexes, held as the start and the end of each run of consecutive ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexSet(Vec<[u32; 2]>);

impl IndexSet {
    /// Returns whether the set holds an index.
    pub fn contains(&self, index: usize) -> bool {
        let run = self.0.partition_point(|&[_, end]| end as usize <= index);
        self.0.get(run).is_some_and(|&[start, _]| start as usize <= index)
    }

    /// Iterates over the indexes in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|&[start, end]| start as usize..end as usize)
    }
}

impl FromIterator<usize> for IndexSet {
    fn from_iter<T: IntoIterator<Item = usize>>(indexes: T) -> Self {
        let mut sorted = Vec::from_iter(indexes.into_iter().map(|index| index as u32));
        sorted.sort_unstable();
        Self(sorted.chunk_by(|one, next| next - one <= 1).map(|run| [run[0], run[run.len() - 1] + 1]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_set_holds_each_index_once_as_runs() {
        let set = IndexSet::from_iter([7, 1, 2, 2, 3, 9]);
        assert_eq!(serde_json::to_string(&set).unwrap(), "[[1,4],[7,8],[9,10]]");
        assert_eq!(Vec::from_iter(set.iter()), [1, 2, 3, 7, 9]);
        assert_eq!(Vec::from_iter((0..12).filter(|&index| set.contains(index))), [1, 2, 3, 7, 9]);
    }
}
