//! Line coverage: which lines the tests ran.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The line coverage of each file, by path. A file that is absent was not measured.
pub type Coverage = BTreeMap<String, LineCoverage>;

/// The executable lines of one file, each with whether it ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "CoverageLists", into = "CoverageLists")]
pub struct LineCoverage(BTreeMap<usize, bool>);

/// The stored form of a [`LineCoverage`].
#[derive(Serialize, Deserialize)]
struct CoverageLists {
    covered: Vec<usize>,
    missed: Vec<usize>,
}

impl LineCoverage {
    /// Returns each executable line in order, with whether it ran.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, bool)> {
        self.0.iter().map(|(&line, &has_run)| (line, has_run))
    }

    /// Returns whether a line is executable, whether or not it ran.
    pub fn contains(&self, line: usize) -> bool {
        self.0.contains_key(&line)
    }

    /// Returns whether any of these lines ran.
    pub fn has_run_any(&self, lines: Range<usize>) -> bool {
        !lines.is_empty() && self.0.range(lines).any(|(_, &has_run)| has_run)
    }

    /// Removes the lines that `keeps` rejects.
    pub fn retain(&mut self, mut keeps: impl FnMut(usize) -> bool) {
        self.0.retain(|&line, _| keeps(line));
    }
}

/// A line that is given twice counts as covered if either entry says so.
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

impl From<CoverageLists> for LineCoverage {
    fn from(CoverageLists { covered, missed }: CoverageLists) -> Self {
        covered.into_iter().map(|line| (line, true)).chain(missed.into_iter().map(|line| (line, false))).collect()
    }
}

impl From<LineCoverage> for CoverageLists {
    fn from(lines: LineCoverage) -> Self {
        let lines_with = |state| lines.iter().filter(|(_, has_run)| *has_run == state).map(|(line, _)| line).collect();
        Self { covered: lines_with(true), missed: lines_with(false) }
    }
}
