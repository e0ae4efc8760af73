//! Which lines the tests ran.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// By path. A file that is absent was not measured.
pub type Coverage = BTreeMap<String, LineCoverage>;

/// The executable lines of one file, each with whether it ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Lists", into = "Lists")]
pub struct LineCoverage(BTreeMap<usize, bool>);

#[derive(Serialize, Deserialize)]
struct Lists {
    covered: Vec<usize>,
    missed: Vec<usize>,
}

impl LineCoverage {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, bool)> {
        self.0.iter().map(|(&line, &has_run)| (line, has_run))
    }

    pub fn holds(&self, line: usize) -> bool {
        self.0.contains_key(&line)
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(usize) -> bool) {
        self.0.retain(|&line, _| keeps(line));
    }
}

/// A line that is given twice has run if either says so.
impl Extend<(usize, bool)> for LineCoverage {
    fn extend<I: IntoIterator<Item = (usize, bool)>>(&mut self, lines: I) {
        lines.into_iter().for_each(|(line, has_run)| *self.0.entry(line).or_default() |= has_run);
    }
}

impl FromIterator<(usize, bool)> for LineCoverage {
    fn from_iter<I: IntoIterator<Item = (usize, bool)>>(lines: I) -> Self {
        let mut all = Self::default();
        all.extend(lines);
        all
    }
}

impl From<Lists> for LineCoverage {
    fn from(Lists { covered, missed }: Lists) -> Self {
        covered.into_iter().map(|line| (line, true)).chain(missed.into_iter().map(|line| (line, false))).collect()
    }
}

impl From<LineCoverage> for Lists {
    fn from(lines: LineCoverage) -> Self {
        let those = |state| lines.iter().filter(|(_, has_run)| *has_run == state).map(|(line, _)| line).collect();
        Self { covered: those(true), missed: those(false) }
    }
}
