//! Tells a repository's sources from its test code and its auxiliary files, by their names and by what imports them.
//!
//! This is an estimate. A source from which pytest collects tests is found to be test code when the baseline runs.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::conventions::PythonConventions;
use super::file_scan::ModuleReference;
use super::import_graph::PythonImportGraph;
use crate::model::{Omission, is_inside, join, name_of, pattern, relative_to};

/// A module's name in a manifest. With a colon after it, it is an entry point.
static MODULE_IN_MANIFEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_][\w.]*:[A-Za-z_]|\w+(?:\.\w+)+"));
const AUXILIARY_REASON: &str =
    "it is an example, a benchmark, documentation or a build script, and no source imports it";

/// What a file's name, place and text suggest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ApparentUse {
    Product,
    /// It holds tests or their set-up, and lies among other code.
    Tests,
    /// It lies in a folder of tests.
    AmongTests,
    /// It or its folder is named like tests, and holds none.
    NamedLikeTests,
    Auxiliary,
}

impl ApparentUse {
    /// Judges one of the `files` of the project in `folder`, if it or its folder has a name that is usual for tests.
    pub fn of_test_name(
        file: &str,
        folder: &str,
        files: &[&str],
        conventions: &PythonConventions,
        graph: &PythonImportGraph,
    ) -> Option<Self> {
        let has_tests =
            |file: &str| graph.scan(file).has_tests || conventions.names_other_tests && conventions.is_test(file);
        // The files are sorted, so those of one folder are adjacent.
        let holds_tests = |tests: &str| {
            let first = files.partition_point(|other| **other < *format!("{tests}/"));
            files[first..].iter().take_while(|other| is_inside(other, tests)).any(|other| has_tests(other))
        };
        match PythonConventions::test_folder_of(relative_to(file, folder)).map(|tests| join(folder, tests)) {
            Some(tests) if name_of(&tests) == "tests" || holds_tests(&tests) => Some(Self::AmongTests),
            _ if name_of(file) == "conftest.py" || conventions.is_test(file) && has_tests(file) => Some(Self::Tests),
            Some(_) => Some(Self::NamedLikeTests),
            None => conventions.is_test(file).then_some(Self::NamedLikeTests),
        }
    }
}

/// Returns the modules that a manifest names, each with whether it is an entry point of the product.
pub fn modules_in_manifest(text: &str) -> impl Iterator<Item = (ModuleReference, bool)> {
    MODULE_IN_MANIFEST.find_iter(text).map(|found| {
        let (name, is_entry) = found.as_str().split_once(':').map_or((found.as_str(), false), |(name, _)| (name, true));
        (ModuleReference { name: name.to_owned(), is_guess: !is_entry }, is_entry)
    })
}

/// Returns the files that are no sources, each with the reason.
///
/// `named` holds the files that manifests name, each with whether it is an entry point. `is_script` says whether a file
/// lies outside any package: such a script may import tests only to run them.
pub fn omissions<'a>(
    uses: &BTreeMap<&'a str, ApparentUse>,
    named: &[(&'a str, bool)],
    graph: &PythonImportGraph<'a>,
    is_script: impl Fn(&str) -> bool,
) -> BTreeMap<&'a str, Omission> {
    let having =
        |kinds: &'static [ApparentUse]| uses.iter().filter(|(_, it)| kinds.contains(it)).map(|(file, _)| *file);
    let named_as = |is_entry: bool| named.iter().filter(move |it| it.1 == is_entry).map(|it| it.0);
    let tests = || having(&[ApparentUse::Tests, ApparentUse::AmongTests]);
    let used_by_tests = graph.reachable(tests().chain(named_as(false)), |_, _| true);
    let test_names: HashSet<&str> = tests().map(name_of).collect();
    let is_product =
        |file: &&str| !used_by_tests.contains(file) || test_names.contains(&*format!("test_{}", name_of(file)));

    let start = having(&[ApparentUse::Product]).chain(having(&[ApparentUse::NamedLikeTests]).filter(is_product));
    let entries = named_as(true).filter(|file| uses[file] != ApparentUse::AmongTests);
    let sources = graph.reachable(start.chain(entries), |importer, file| {
        let only_runs_tests = uses[file] == ApparentUse::AmongTests && is_script(importer);
        name_of(file) != "conftest.py" && !only_runs_tests
    });
    let omission = |kind: ApparentUse| match kind {
        ApparentUse::Auxiliary => Omission::NotProduct(AUXILIARY_REASON.to_owned()),
        _ => Omission::TestCode,
    };
    uses.iter().filter(|(file, _)| !sources.contains(*file)).map(|(file, kind)| (*file, omission(*kind))).collect()
}
