//! Keeps line and column numbers from changing a verdict.
//!
//! A test can see them through `line!`, `Location::caller` or a panic's message. The mutated copy of a function stands
//! on one line, and a switch never moves the code after it, as the mutant itself may. So the tests are run once on
//! code in which every such function has moved. Where one fails there, the mutants that move what it may see go to the
//! plain engine.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::plan::{RustFilePlan, SwitchKind};
use crate::adapter::{ProbeId, SuiteFindings};
use crate::model::{Mutant, Shape, pattern};

const SEES_POSITIONS: &str = "it moves code, and a test depends on line or column numbers";

/// Matches code or expected output that may hold a position in a source file.
static POSITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(line|column)!|\bLocation::caller|\.(location|line|column)\(\)|\blocation\.line|\.rs:\d|panicked at")
});

/// Returns whether any of these files, which are relative to `root`, gives a reason to look for such tests.
pub fn may_be_observed(root: &Path, files: &[String]) -> bool {
    files.iter().any(|file| std::fs::read_to_string(root.join(file)).is_ok_and(|text| POSITION.is_match(&text)))
}

/// The sources with their functions moved, and how each mutant moves code.
pub struct MovedCode {
    /// The path and the content of each file. They behave as the originals do, but for their positions.
    pub files: Vec<(String, Vec<u8>)>,
    moves: Vec<FileMoves>,
}

/// The mutants of one file, as far as they bear on positions.
struct FileMoves {
    mutants: Vec<usize>,
    /// Those under which the code that runs is elsewhere than it would be without switches.
    misplaced: Vec<usize>,
    /// Those that add or remove lines.
    shifting: Vec<usize>,
    /// Whether the file may take a position outside the code that has probes, as in a constant.
    takes_positions: bool,
}

impl MovedCode {
    /// Moves the functions that have mutants.
    pub fn new(plans: &[&RustFilePlan], mutants: &[Mutant]) -> Self {
        let moves = |plan: &&RustFilePlan| {
            let lines = |mutant: usize| [mutants[mutant].original(), &mutants[mutant].replacement].map(line_breaks);
            let misplaced = plan.sites.iter().filter(|site| {
                lines(site.mutant) != [0, 0]
                    || site.switch == SwitchKind::BodyCopy && mutants[site.mutant].shape != Shape::Body
            });
            let all = || plan.sites.iter().map(|site| site.mutant);
            FileMoves {
                mutants: all().collect(),
                misplaced: misplaced.map(|site| site.mutant).collect(),
                shifting: all().filter(|&mutant| lines(mutant)[0] != lines(mutant)[1]).collect(),
                takes_positions: POSITION.is_match(&plan.source.text),
            }
        };
        let files = plans.iter().map(|plan| (plan.source.path.clone(), moved_text(plan).into_bytes()));
        Self { files: files.collect(), moves: plans.iter().map(moves).collect() }
    }

    /// Returns whether the mutated files themselves mention a position.
    pub fn takes_positions(&self) -> bool {
        self.moves.iter().any(|file| file.takes_positions)
    }

    /// Leaves to the plain engine what switches cannot stand for, if the tests that depend on positions hit these probes.
    pub fn mark_unswitchable(&self, findings: &mut SuiteFindings, hits: &HashSet<ProbeId>) {
        for mutant in self.unswitchable(hits) {
            findings.sites[mutant].unswitchable = Some(SEES_POSITIONS.into());
        }
    }

    fn unswitchable(&self, hits: &HashSet<ProbeId>) -> HashSet<usize> {
        let mut mutants = HashSet::new();
        for file in &self.moves {
            mutants.extend(file.misplaced.iter().filter(|mutant| hits.contains(mutant)));
            if file.takes_positions || file.mutants.iter().any(|mutant| hits.contains(mutant)) {
                mutants.extend(&file.shifting);
            }
        }
        mutants
    }
}

/// Puts the body of each function with mutants on one line, below all lines that it had.
fn moved_text(plan: &RustFilePlan) -> String {
    let has_mutants: HashSet<usize> = plan.sites.iter().filter_map(|site| site.function).collect();
    let (original, mut text, mut copied) = (&plan.source.text, String::new(), 0);
    for (index, function) in plan.functions.iter().enumerate() {
        if has_mutants.contains(&index) && function.body.start >= copied {
            text.push_str(&original[copied..function.body.start]);
            text.push_str(&"\n".repeat(line_breaks(plan.source.slice(function.body)) + 1));
            text.push_str(&plan.single_line.slice(function.body));
            copied = function.body.end;
        }
    }
    text + &original[copied..]
}

fn line_breaks(text: &str) -> usize {
    text.matches('\n').count()
}
