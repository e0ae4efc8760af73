//! Tells a repository's sources from its test code and its auxiliary files, by their names and by what imports them.
//!
//! This is an estimate. A source from which pytest collects tests is found to be test code when the baseline runs.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::conventions::{MANAGE_FILE, PythonConventions, TEST_MODULE};
use super::file_scan::{FrameworkFile, ModuleReference};
use super::import_graph::PythonImportGraph;
use crate::model::{Omission, is_inside, join, name_of, pattern, relative_to};

/// A module's name in a manifest. With a colon after it, it is an entry point.
static MODULE_IN_MANIFEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_][\w.]*:[A-Za-z_]|\w+(?:\.\w+)+"));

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
    /// It runs the tests, whatever names it.
    TestRunner,
    /// It is not the product for this reason, unless a source imports it.
    Auxiliary(&'static str),
}

impl ApparentUse {
    /// The use of a file that only builds or documents its project.
    pub const SCRIPT: Self =
        Self::Auxiliary("it is an example, a benchmark, documentation or a build script, and no source imports it");
    /// The use of a file in a package that only shows or measures another.
    pub const EXAMPLE_PACKAGE: Self =
        Self::Auxiliary("its package is an example or a benchmark, and no source imports it");

    /// Judges a file that a framework defines. A script of another name than Django's may do more than start that.
    pub fn of_framework_file(file: &str, kind: FrameworkFile) -> Option<Self> {
        match (kind, name_of(file)) {
            (FrameworkFile::Migration, _) => Some(Self::Auxiliary("it is a database migration")),
            (FrameworkFile::DjangoTestRunner, _) | (_, "runtests.py" | "run_tests.py") => Some(Self::TestRunner),
            (_, name) => (name == MANAGE_FILE).then_some(Self::Auxiliary("it only starts Django's commands")),
        }
    }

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
        // Settings for pytest can make a project of the folder of tests itself.
        let whole = (name_of(folder) == "tests").then(|| folder.to_owned());
        let is_test_module = name_of(file) == TEST_MODULE && graph.scan(file).has_test_cases;
        match PythonConventions::test_folder_of(relative_to(file, folder)).map(|tests| join(folder, tests)).or(whole) {
            Some(tests) if name_of(&tests) == "tests" || holds_tests(&tests) => Some(Self::AmongTests),
            _ if name_of(file) == "conftest.py" || conventions.is_test(file) && has_tests(file) => Some(Self::Tests),
            _ if is_test_module && graph.scan(file).has_test_methods => Some(Self::Tests),
            Some(_) => Some(Self::NamedLikeTests),
            None => (conventions.is_test(file) || is_test_module).then_some(Self::NamedLikeTests),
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
    let tests = || having(&[ApparentUse::Tests, ApparentUse::AmongTests, ApparentUse::TestRunner]);
    let used_by_tests = graph.reachable(tests().chain(named_as(false)), |_, _| true);
    let test_names: HashSet<&str> = tests().map(name_of).collect();
    let is_product =
        |file: &&str| !used_by_tests.contains(file) || test_names.contains(&*format!("test_{}", name_of(file)));

    let start = having(&[ApparentUse::Product]).chain(having(&[ApparentUse::NamedLikeTests]).filter(is_product));
    let entries =
        named_as(true).filter(|file| ![ApparentUse::AmongTests, ApparentUse::EXAMPLE_PACKAGE].contains(&uses[file]));
    let sources = graph.reachable(start.chain(entries), |importer, file| {
        let only_runs_tests = uses[file] == ApparentUse::AmongTests && is_script(importer);
        name_of(file) != "conftest.py" && uses[file] != ApparentUse::TestRunner && !only_runs_tests
    });
    let omission = |kind: ApparentUse| match kind {
        ApparentUse::Auxiliary(reason) => Omission::NotProduct(reason.to_owned()),
        _ => Omission::TestCode,
    };
    uses.iter().filter(|(file, _)| !sources.contains(*file)).map(|(file, kind)| (*file, omission(*kind))).collect()
}
