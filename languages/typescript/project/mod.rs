//! Finds the projects: a package that has tests, or a whole workspace.

mod harness;
mod installed;
mod manifest;
mod results;
mod script;
mod sources;
mod suite;

use std::collections::BTreeMap;

use crate::adapter::{DiscoveredProject, FileListing};
use crate::model::{parent, seen_from, upwards};
use manifest::Package;

pub use harness::Suites;
pub use installed::installed;
pub use script::Runner;
pub use suite::Suite;

pub fn discover(listing: &FileListing) -> Vec<DiscoveredProject> {
    let mut packages: Vec<Package> =
        listing.named("package.json").filter_map(|manifest| Package::read(listing, parent(manifest))).collect();
    packages.retain(|package| {
        !sources::is_in_test_folder(&format!("{}/", package.folder)) || package.runner.is_some() && !package.is_broken
    });
    packages.sort_by_key(|package| (package.folder != ".", package.folder.len()));

    // Each project by its folder, with the package at its top and its suites.
    let mut projects: BTreeMap<&str, (&Package, Vec<Suite>)> = BTreeMap::new();
    for package in &packages {
        let own_suite = package.runner.clone().map(|runner| Suite { folder: package.folder.clone(), runner });
        let outer = nearest(&package.folder, |folder| projects.contains_key(folder));
        match outer.and_then(|folder| projects.get_mut(folder)) {
            Some((top, _)) if top.runs_the_tests_of(package) => {}
            Some((top, suites)) if top.has_member(package) => {
                suites.extend(own_suite.filter(|_| sources::has_tests(listing, package)));
            }
            Some(_) if own_suite.is_none() && package.members.is_empty() => {}
            _ => drop(projects.insert(&package.folder, (package, Vec::from_iter(own_suite)))),
        }
    }

    let mut sources: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for file in listing.with_extension(super::EXTENSIONS) {
        let Some(owner) = nearest(parent(file), |folder| projects.contains_key(folder)) else { continue };
        if sources::is_source(seen_from(file, owner), &projects[owner].1) {
            sources.entry(owner).or_default().push(file.to_owned());
        }
    }
    let found = |(folder, (_, suites)): (&str, (&Package, Vec<Suite>))| DiscoveredProject {
        path: folder.to_owned(),
        sources: sources.remove(folder).unwrap_or_default(),
        harness: Box::new(Suites(suites)),
    };
    projects.into_iter().map(found).collect()
}

fn nearest(folder: &str, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
    upwards(folder).find(|folder| is_wanted(folder))
}

#[cfg(test)]
mod tests;
