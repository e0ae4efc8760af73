//! Works out from the kill matrix what each test contributes to its suite.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::kill_matrix::{KillMatrix, Kills};
use super::trace::TestId;
use super::verdict::TestName;

/// A weakness that a test's assertions suggest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestSmell {
    /// The test has no assertion.
    AssertsNothing,
    /// The test asserts only that values exist, not what they are.
    AssertsOnlyExistence,
    /// The test asserts only on spies, call counts or snapshots.
    ChangeDetector,
}

/// What one test contributes to its suite. `polymut tests --json` prints it.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestValue {
    pub name: String,
    /// The test's file, or an empty string if the runner does not report it.
    pub file: String,
    pub line: Option<usize>,
    /// The number of mutants that the test reaches.
    pub reaches: usize,
    /// The number of mutants that the test kills.
    pub kills: usize,
    /// The number of mutants that no other test kills.
    pub sole_kills: usize,
    /// The name of another test that kills every mutant that this one does.
    pub repeated_by: Option<String>,
    pub smell: Option<TestSmell>,
    pub flaky: bool,
    /// The checks on a new test. It is `None` unless the change under `--since` added the test.
    #[serde(rename = "funnel", skip_serializing_if = "Option::is_none")]
    pub check: Option<NewTestCheck>,
}

/// Whether a newly added test passes, is stable, and adds anything to the older tests.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NewTestCheck {
    pub passes: bool,
    /// Whether the test passed in every repeat, or `None` if it could not be repeated.
    pub stable: Option<bool>,
    /// The number of mutants that the test reaches and no older test does.
    pub new_reaches: usize,
    /// The number of mutants that the test kills and no older test does.
    pub new_kills: usize,
}

impl KillMatrix {
    /// Returns the value of each test, in the suite's order. The tests in `new` also get a [`NewTestCheck`].
    pub fn test_values(&self, new: &BTreeSet<TestId>) -> Vec<TestValue> {
        let without_counts = |(test, name): (TestId, &Arc<TestName>)| {
            let flaky = self.flaky_ids.contains(&test);
            let stable = (flaky || self.repeated.contains(&test)).then_some(!flaky);
            let check = new.contains(&test).then(|| NewTestCheck { passes: true, stable, ..NewTestCheck::default() });
            TestValue {
                name: name.name.clone(),
                file: name.file.clone().unwrap_or_default(),
                flaky,
                check,
                ..TestValue::default()
            }
        };
        let mut test_values: Vec<TestValue> = self.tests.iter().enumerate().map(without_counts).collect();
        let mut subsuming: Vec<Option<BTreeSet<TestId>>> = vec![None; test_values.len()];
        for Kills { reaching, killing, is_incomplete } in self.rows.values() {
            let (is_new_reach, is_new_kill) = (reaching.is_subset(new), killing.is_subset(new) && !is_incomplete);
            for &test in reaching.union(killing) {
                let (value, kills) = (&mut test_values[test], killing.contains(&test));
                value.reaches += 1;
                value.kills += usize::from(kills);
                value.sole_kills += usize::from(kills && killing.len() == 1 && !is_incomplete);
                if let Some(check) = &mut value.check {
                    check.new_reaches += usize::from(is_new_reach && reaching.contains(&test));
                    check.new_kills += usize::from(kills && is_new_kill);
                }
                if kills {
                    subsuming[test]
                        .get_or_insert_with(|| killing.clone())
                        .retain(|it| *it != test && killing.contains(it));
                }
            }
        }
        for (test, subsuming) in subsuming.into_iter().enumerate() {
            let strongest = subsuming.into_iter().flatten().rev().max_by_key(|&other| test_values[other].kills);
            test_values[test].repeated_by = strongest.map(|other| self.tests[other].name.clone());
        }
        test_values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_is_credited_with_what_it_alone_does() {
        let row = |reaching: &[TestId], killing: &[TestId], is_incomplete| Kills {
            reaching: reaching.iter().copied().collect(),
            killing: killing.iter().copied().collect(),
            is_incomplete,
        };
        let rows =
            [row(&[0, 1, 2], &[0, 1], false), row(&[0, 2], &[2], false), row(&[2], &[], false), row(&[], &[0], true)];
        let matrix = KillMatrix {
            tests: ["old", "duplicate", "new"]
                .map(|name| Arc::new(TestName { file: None, name: name.to_owned() }))
                .to_vec(),
            rows: (0..).map(|id: u8| id.to_string()).zip(rows).collect(),
            ..KillMatrix::default()
        };
        let test_values = matrix.test_values(&BTreeSet::from([2]));
        let counts: Vec<_> =
            test_values.iter().map(|it| (it.reaches, it.kills, it.sole_kills, it.repeated_by.as_deref())).collect();
        assert_eq!(counts, [(3, 2, 0, None), (1, 1, 0, Some("old")), (3, 1, 1, None)]);
        let check = test_values[2].check.as_ref().unwrap();
        assert_eq!((check.new_reaches, check.new_kills, check.stable), (1, 1, None));
    }
}
