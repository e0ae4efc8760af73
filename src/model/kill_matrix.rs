//! Which test kills which mutant, and what each test is worth by that. Pure.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::{TestId, TestName};

#[derive(Debug, Default)]
pub struct KillMatrix {
    /// In the suite's order.
    pub tests: Vec<Arc<TestName>>,
    /// Those that have both passed and failed with no mutant.
    pub unsteady: BTreeSet<TestId>,
    /// Those that were run five more times to see.
    pub repeated: BTreeSet<TestId>,
    /// By the mutants' ids.
    pub rows: HashMap<String, Kills>,
}

/// Of one mutant.
#[derive(Debug, Default)]
pub struct Kills {
    pub reaching: BTreeSet<TestId>,
    pub killing: BTreeSet<TestId>,
    /// Other tests than these may kill it too.
    pub is_incomplete: bool,
}

/// What a test's own assertions suggest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestSmell {
    AssertsNothing,
    AssertsOnlyExistence,
    /// It asserts only on spies, call counts or snapshots.
    ChangeDetector,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestValue {
    pub name: String,
    /// Empty if the runner does not say.
    pub file: String,
    pub line: Option<usize>,
    pub reaches: usize,
    pub kills: usize,
    pub sole_kills: usize,
    /// A test that kills all that this one does.
    pub repeated_by: Option<String>,
    pub smell: Option<TestSmell>,
    pub flaky: bool,
    /// Only for a test that a change has added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub funnel: Option<NewTestCheck>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NewTestCheck {
    pub passes: bool,
    /// `None` if it could not be repeated.
    pub stable: Option<bool>,
    /// The mutants that no older test reaches, and those that none kills.
    pub new_reaches: usize,
    pub new_kills: usize,
}

impl KillMatrix {
    /// One for each test. The `new` ones get a funnel.
    pub fn test_values(&self, new: &BTreeSet<TestId>) -> Vec<TestValue> {
        let blank = |(test, name): (TestId, &Arc<TestName>)| {
            let flaky = self.unsteady.contains(&test);
            let stable = (flaky || self.repeated.contains(&test)).then_some(!flaky);
            let funnel = new.contains(&test).then(|| NewTestCheck { passes: true, stable, ..NewTestCheck::default() });
            TestValue {
                name: name.name.clone(),
                file: name.file.clone().unwrap_or_default(),
                flaky,
                funnel,
                ..TestValue::default()
            }
        };
        let mut test_values: Vec<TestValue> = self.tests.iter().enumerate().map(blank).collect();
        let mut rivals: Vec<Option<BTreeSet<TestId>>> = vec![None; test_values.len()];
        for Kills { reaching, killing, is_incomplete } in self.rows.values() {
            let (is_new_ground, is_new_kill) = (reaching.is_subset(new), killing.is_subset(new) && !is_incomplete);
            for &test in reaching.union(killing) {
                let (worth, kills) = (&mut test_values[test], killing.contains(&test));
                worth.reaches += 1;
                worth.kills += usize::from(kills);
                worth.sole_kills += usize::from(kills && killing.len() == 1 && !is_incomplete);
                if let Some(funnel) = &mut worth.funnel {
                    funnel.new_reaches += usize::from(is_new_ground && reaching.contains(&test));
                    funnel.new_kills += usize::from(kills && is_new_kill);
                }
                if kills {
                    rivals[test]
                        .get_or_insert_with(|| killing.clone())
                        .retain(|it| *it != test && killing.contains(it));
                }
            }
        }
        for (test, rivals) in rivals.into_iter().enumerate() {
            let strongest = rivals.into_iter().flatten().rev().max_by_key(|&rival| test_values[rival].kills);
            test_values[test].repeated_by = strongest.map(|rival| self.tests[rival].name.clone());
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
            tests: ["old", "twin", "new"].map(|name| Arc::new(TestName { file: None, name: name.to_owned() })).to_vec(),
            rows: (0..).map(|id: u8| id.to_string()).zip(rows).collect(),
            ..KillMatrix::default()
        };
        let test_values = matrix.test_values(&BTreeSet::from([2]));
        let counts: Vec<_> =
            test_values.iter().map(|it| (it.reaches, it.kills, it.sole_kills, it.repeated_by.as_deref())).collect();
        assert_eq!(counts, [(3, 2, 0, None), (1, 1, 0, Some("old")), (3, 1, 1, None)]);
        let funnel = test_values[2].funnel.as_ref().unwrap();
        assert_eq!((funnel.new_reaches, funnel.new_kills, funnel.stable), (1, 1, None));
    }
}
