//! Estimates which files are sources, before any runner has said which files it collects.
//!
//! A name only raises a suspicion. Whatever the product imports or offers to its users is a source.

use std::collections::HashSet;

use super::file_names::{self, NameHint};
use super::import_graph::ImportGraph;
use super::package_json::NpmPackage;
use super::test_plan::PlannedSuite;
use super::test_script::PackageTestCommand;
use crate::model::{Omission, is_inside, join, name_of, relative_to};

/// Returns the sources among a project's `files`, and each other file with the reason why it is none.
pub(super) fn divide<'a>(
    folder: &str,
    files: &[&'a str],
    packages: &[&NpmPackage],
    suites: &[PlannedSuite],
    graph: &ImportGraph<'a>,
) -> (Vec<String>, Vec<(String, Omission)>) {
    let commands = Vec::from_iter(suites.iter().map(|suite| &suite.command));
    let set_up =
        packages.iter().flat_map(|package| package.set_up_files()).chain(suites.iter().flat_map(started_files));
    let set_up: HashSet<&str> = set_up.filter_map(|path| graph.file_at(&path)).collect();
    let is_in_example =
        |file: &str| packages.iter().rfind(|it| is_inside(file, &it.folder)).is_some_and(|it| it.is_example);
    let hint_of = |file: &str| match set_up.contains(file) {
        true => Some(NameHint::Test),
        false => file_names::hint(relative_to(file, folder), &commands),
    };
    let hinted = Vec::from_iter(files.iter().map(|&file| (file, hint_of(file))));
    let is_test =
        |(file, hint): &&(&str, Option<NameHint>)| *hint == Some(NameHint::Test) || graph.modules[file].defines_tests;
    let tests = Vec::from_iter(hinted.iter().filter(is_test).map(|(file, _)| *file));
    let used_by_tests = graph.reach(tests.iter().copied());
    let under_test: HashSet<&str> = tests.iter().flat_map(|test| subjects_of(test, graph)).collect();
    let is_helper = |file: &str| graph.modules[file].imports_test_framework && used_by_tests.contains(file);

    let is_product = |(file, hint): &&(&str, Option<NameHint>)| {
        let is_among_sources = relative_to(file, folder).split('/').any(|name| name == "src");
        match hint {
            _ if graph.modules[file].defines_tests || is_in_example(file) => false,
            None => !is_helper(file) || under_test.contains(file),
            Some(NameHint::Test | NameHint::Declarations) => false,
            Some(NameHint::NotProduct(_)) => under_test.contains(file),
            Some(NameHint::TestSupport(_)) if !is_among_sources => false,
            Some(NameHint::TestSupport(_)) if under_test.contains(file) => true,
            // A package of end-to-end tests has a `src` of its own.
            Some(NameHint::TestSupport(place)) if place.ends_with("e2e") && !place.split('/').any(|it| it == "src") => {
                false
            }
            // A framework may load it by its path, as with a page at `/test`.
            Some(NameHint::TestSupport(place)) => {
                let is_apart_from_tests = !tests.iter().any(|test| is_inside(relative_to(test, folder), place));
                let is_unused = !used_by_tests.contains(file) && !graph.modules[file].imports_test_framework;
                is_unused && is_apart_from_tests && !place.ends_with("__")
            }
        }
    };
    let is_for_tests =
        |package: &&&NpmPackage| file_names::is_in_test_folder(&format!("{}/", relative_to(&package.folder, folder)));
    let offered = packages
        .iter()
        .filter(|it| !is_for_tests(it) && !it.is_example)
        .flat_map(|package| graph.entry_points(package));
    let product = graph.reach(hinted.iter().filter(is_product).map(|(file, _)| *file).chain(offered));

    let (mut sources, mut others) = (Vec::new(), Vec::new());
    for (file, hint) in &hinted {
        let omission = match hint {
            Some(NameHint::Declarations) => Some(Omission::NotProduct("it only declares types".to_owned())),
            _ if graph.modules[file].is_migration && !under_test.contains(file) => {
                Some(Omission::NotProduct("it is a database migration".to_owned()))
            }
            _ if product.contains(file) => None,
            Some(NameHint::NotProduct(kind)) => {
                Some(Omission::NotProduct(format!("it is {kind}, and no source imports it")))
            }
            Some(NameHint::Test | NameHint::TestSupport(_)) => Some(Omission::TestCode),
            None if is_in_example(file) => {
                Some(Omission::NotProduct("its package is an example, a sample or a benchmark".to_owned()))
            }
            None => is_helper(file).then_some(Omission::TestCode),
        };
        match omission {
            Some(omission) => others.push(((*file).to_owned(), omission)),
            None => sources.push((*file).to_owned()),
        }
    }
    (sources, others)
}

/// Returns the scripts that a step which is no known runner may start, unless they lie among the sources.
fn started_files(suite: &PlannedSuite) -> Vec<String> {
    let PackageTestCommand::Script(line) = &suite.command else { return Vec::new() };
    let is_script =
        |word: &&str| word.contains('.') && !word.split('/').any(|name| matches!(name, "src" | "lib" | "bin"));
    let started = Vec::from_iter(line.split_whitespace());
    let started = started.windows(2).filter(|pair| matches!(pair[0], "node" | "tsx" | "ts-node")).map(|pair| pair[1]);
    started.filter(is_script).map(|path| join(&suite.folder, path)).collect()
}

/// Returns the files that a test imports and is named after, as `runner.test.ts` is after `runner.ts`.
fn subjects_of<'a>(test: &str, graph: &ImportGraph<'a>) -> Vec<&'a str> {
    let stem = |file| name_of(file).rsplit_once('.').map_or("", |(stem, _)| stem);
    let subject = stem(test).strip_suffix(".test").or(stem(test).strip_suffix(".spec"));
    graph.modules[test].imports.iter().copied().filter(|file| Some(stem(file)) == subject).collect()
}
