//! Which mutants a command is about.

use std::ops::RangeInclusive;

use globset::GlobSet;

use crate::model::{Extent, Mutant, Operator, is_below, upwards};

/// A PATH of the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// A file or a folder, relative to the root.
    pub path: String,
    pub lines: Option<RangeInclusive<usize>>,
}

/// An empty list or set leaves nothing out.
#[derive(Default)]
pub struct Scope {
    pub targets: Vec<Target>,
    pub languages: Vec<String>,
    pub operators: Vec<Operator>,
    pub include: GlobSet,
    pub exclude: GlobSet,
    /// Whether arid code is judged too.
    pub arid: bool,
}

impl Scope {
    pub fn holds_file(&self, file: &str) -> bool {
        self.targets.iter().any(|target| is_below(file, &target.path))
            && (self.include.is_empty() || matches(&self.include, file))
    }

    pub fn holds_language(&self, language: &str) -> bool {
        self.languages.is_empty() || self.languages.iter().any(|chosen| chosen == language)
    }

    pub fn holds_mutant(&self, mutant: &Mutant) -> bool {
        let holds = |target: &Target| {
            is_below(&mutant.source.path, &target.path)
                && target.lines.as_ref().is_none_or(|lines| lines.contains(&mutant.line()))
        };
        (self.operators.is_empty() || self.operators.contains(&mutant.operator)) && self.targets.iter().any(holds)
    }

    /// What a reader must know to see that a run of it is a part of the repository's.
    pub fn extent(&self) -> Extent {
        let path = |Target { path, lines }: &Target| match lines {
            Some(lines) => format!("{path}:{}-{}", lines.start(), lines.end()),
            None => path.clone(),
        };
        let paths = self.targets.iter().map(path).filter(|path| path != ".");
        let only =
            paths.chain(self.operators.iter().map(|operator| format!("--operator {}", operator.name()))).collect();
        Extent { only, is_by_lines: self.targets.iter().any(|target| target.lines.is_some()), ..Extent::default() }
    }

    pub fn excludes(&self, file: &str) -> bool {
        matches(&self.exclude, file)
    }

    /// Whether a PATH names this file or folder, or something in it.
    pub fn names(&self, path: &str) -> bool {
        self.targets.iter().any(|target| is_below(&target.path, path))
    }
}

/// A glob that matches a folder matches all that is in it.
fn matches(globs: &GlobSet, file: &str) -> bool {
    !globs.is_empty() && upwards(file).take_while(|path| *path != ".").any(|path| globs.is_match(path))
}
