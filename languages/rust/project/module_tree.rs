//! Follows `mod` declarations from each Cargo target, to tell which targets include a file and under which `cfg`.
//!
//! A declaration that a macro generates is not seen. The compiler has the last word on what is built.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rayon::prelude::*;

use crate::model::{Omission, Source, join, parent};
use crate::rust::syntax::MacroDefinitions;
use crate::rust::syntax::conditions::CfgPredicate;
use crate::rust::syntax::modules::{self, FileReference};

/// How many inclusions of one file with the same role are followed. It ends a cycle of `path` attributes.
const MAX_INCLUSIONS: usize = 16;

/// What a Cargo target is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetRole {
    /// A library or a program.
    Product,
    Test,
    Benchmark,
    Example,
    BuildScript,
    /// A program for the repository's own chores, by the `xtask` convention.
    Xtask,
    Fuzzer,
}

impl TargetRole {
    /// Returns why code with this role is not judged, or `None` for the product.
    pub fn omission(self) -> Option<Omission> {
        let kind = match self {
            Self::Product => return None,
            Self::Test => return Some(Omission::TestCode),
            Self::Benchmark => "a benchmark",
            Self::Example => "an example",
            Self::BuildScript => "a build script",
            Self::Xtask => "an xtask",
            Self::Fuzzer => "a fuzz target",
        };
        Some(Omission::NotProduct(format!("it is part of {kind}")))
    }
}

/// The main file of a Cargo target. Paths are relative to the root.
pub struct TargetRoot {
    pub file: String,
    /// The folder of the target's package.
    pub package: String,
    pub role: TargetRole,
    /// The target's `required-features`, each as a `cfg(…)`.
    pub conditions: Vec<String>,
}

/// One way in which a target includes a file.
#[derive(Clone, PartialEq, Eq)]
pub struct ModuleInclusion {
    /// The folder of the target's package.
    pub package: String,
    /// The role of the target, or that of a test if only `cfg(test)` includes the file.
    pub role: TargetRole,
    /// The `cfg(…)` attributes on the way from the target's main file.
    pub conditions: Vec<String>,
    /// Whether a declaration on that way is marked `#[mutants::skip]`.
    pub is_skipped: bool,
    /// Whether `include!` pastes the file.
    pub is_pasted: bool,
    owns_its_folder: bool,
}

/// Returns each file below `root` that these targets include, with its inclusions.
pub fn inclusions(
    root: &Path,
    targets: Vec<TargetRoot>,
    definitions: &MacroDefinitions,
) -> BTreeMap<String, Vec<ModuleInclusion>> {
    let start = |TargetRoot { file, package, role, conditions }| {
        (
            file,
            ModuleInclusion { package, role, conditions, is_skipped: false, is_pasted: false, owns_its_folder: true },
        )
    };
    let read = |file: &String| {
        let bytes = std::fs::read(root.join(file)).ok().filter(|_| !file.starts_with(".."))?;
        Some(modules::references(&Source::new(file, String::from_utf8_lossy(&bytes)), definitions))
    };
    let mut found: BTreeMap<String, Vec<ModuleInclusion>> = BTreeMap::new();
    let mut references: HashMap<String, Option<Vec<FileReference>>> = HashMap::new();
    let mut unvisited = Vec::from_iter(targets.into_iter().map(start));
    while !unvisited.is_empty() {
        let mut unread =
            Vec::from_iter(unvisited.iter().map(|(file, _)| file).filter(|it| !references.contains_key(*it)));
        unread.sort();
        unread.dedup();
        references.par_extend(unread.into_par_iter().map(|file| (file.clone(), read(file))));
        for (file, inclusion) in std::mem::take(&mut unvisited) {
            let Some(references) = &references[&file] else { continue };
            let known = found.entry(file.clone()).or_default();
            let alike = known.iter().filter(|other| other.role == inclusion.role);
            if !known.contains(&inclusion) && alike.count() < MAX_INCLUSIONS {
                unvisited.extend(references.iter().map(|reference| inclusion.follow(&file, reference)));
                known.push(inclusion);
            }
        }
    }
    found
}

impl ModuleInclusion {
    /// Returns the file that a reference in `file` leads to, and how that is included.
    fn follow(&self, file: &str, reference: &FileReference) -> (String, Self) {
        let has_own_folder = reference.is_in_module_folder && !self.owns_its_folder;
        let folder = if has_own_folder { file.trim_end_matches(".rs") } else { parent(file) };
        let conditions = [&self.conditions[..], &reference.conditions].concat();
        let inclusion = Self {
            package: self.package.clone(),
            role: if CfgPredicate::parse(&conditions).is_only_for_tests() { TargetRole::Test } else { self.role },
            conditions,
            is_skipped: self.is_skipped || reference.is_skipped,
            is_pasted: reference.is_pasted,
            owns_its_folder: reference.owns_its_folder,
        };
        (join(folder, &reference.path), inclusion)
    }
}
