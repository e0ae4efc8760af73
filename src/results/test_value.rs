//! Works out the value of each test from a project's kill matrix and from the test's own code.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;

use crate::adapter::test_style::WrittenTests;
use crate::changes::{ChangeSet, LineMap};
use crate::discovery::{ConfiguredProject, read_source};
use crate::model::{ProjectResult, Source, TestName, TestValue};

/// The tests in one file, and if it has changed, those at the merge base.
struct ParsedTestFile {
    tests: WrittenTests,
    before: Option<(WrittenTests, LineMap)>,
}

/// Returns the value of each of the project's tests, or with `changes` of each new one. `tree` holds the test files.
pub fn test_values_of(
    configured: &ConfiguredProject,
    result: &mut ProjectResult,
    tree: &Path,
    changes: Option<&ChangeSet>,
) -> Result<Vec<TestValue>> {
    let matrix = &mut result.matrix;
    let read = |path: &str, text: &str| {
        WrittenTests::read(configured.language.test_style(), configured.language.syntax(), &Source::new(path, text))
    };
    let mut files = HashMap::new();
    for path in matrix.tests.iter().filter_map(|test| test.file.clone()).collect::<BTreeSet<_>>() {
        let text = read_source(configured.language, tree, &path).map_or(String::new(), |source| source.text);
        let old = changes.map(|changes| changes.old_source(configured.language, tree, &path)).transpose()?;
        let old = old.flatten().map(|source| source.text);
        let file = ParsedTestFile {
            tests: read(&path, &text),
            before: old.map(|old| (read(&path, &old), LineMap::new(&old, &text))),
        };
        files.insert(path, file);
    }
    let file_of = |test: &TestName| files.get(test.file.as_ref()?);
    let tests = || matrix.tests.iter().enumerate();
    let new = tests()
        .filter(|(_, test)| file_of(test).is_some_and(|file| file.has_added(&test.name)))
        .map(|(id, _)| id)
        .collect();
    let flaky: Vec<_> = tests().filter(|(_, test)| result.flaky_tests.contains(&test.name)).map(|(id, _)| id).collect();
    matrix.flaky_ids.extend(flaky);
    let mut test_values = matrix.test_values(&new);
    for (value, test) in test_values.iter_mut().zip(&matrix.tests) {
        let written = file_of(test).and_then(|file| file.tests.find(&test.name));
        (value.line, value.smell) = (written.map(|it| it.line), written.and_then(|it| it.smell));
    }
    test_values.retain(|value| changes.is_none() || value.check.is_some());
    Ok(test_values)
}

impl ParsedTestFile {
    /// Returns whether the change has added the test with this name.
    fn has_added(&self, name: &str) -> bool {
        let Some((before, lines)) = &self.before else { return false };
        // A doctest is named after its line.
        let line = || name.strip_suffix(')')?.rsplit_once("(line ")?.1.parse().ok().filter(|line| *line > 0);
        match self.tests.find(name) {
            Some(test) => !before.holds(test),
            None => line().map_or(lines.is_all_new(), |line| lines.old_line(line).is_none()),
        }
    }
}
