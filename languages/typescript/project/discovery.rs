//! Groups packages into projects. A project is a single package or a whole workspace.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::build_tool::NodeBuildTool;
use super::package_json::NpmPackage;
use super::sources;
use super::test_script::PackageTestCommand;
use crate::adapter::{DiscoveredProject, FileListing, ProjectTools, TestRunner};
use crate::model::{parent, path_and_parents, relative_to};
use crate::typescript::instrument::TypeScriptInstrumenter;
use crate::typescript::runners::{JestRunner, NodeSuite, TestScriptRunner, VitestRunner};
use crate::typescript::syntax::EXTENSIONS;

/// The packages that make up one project.
struct ProjectPackages<'a> {
    /// The package in the project's own folder.
    top: &'a NpmPackage,
    /// The packages that may each add a suite: the top one, and the members that are tested separately.
    tested: Vec<&'a NpmPackage>,
}

/// Returns the projects in a repository, each with its sources and suites.
pub fn discover(listing: &FileListing) -> Vec<DiscoveredProject> {
    let packages = read_packages(listing);
    let projects = group_into_projects(listing, &packages);

    let mut sources: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for file in listing.with_extension(EXTENSIONS) {
        let Some(owner) = path_and_parents(parent(file)).find(|folder| projects.contains_key(folder)) else { continue };
        let commands = projects[owner].tested.iter().flat_map(|package| &package.test_command);
        if sources::is_source(relative_to(file, owner), commands) {
            sources.entry(owner).or_default().push(file.to_owned());
        }
    }
    let discovered = |(folder, packages): (&str, ProjectPackages)| {
        let suites = packages.tested.into_iter().filter_map(suite_of).collect();
        DiscoveredProject {
            path: folder.to_owned(),
            sources: sources.remove(folder).unwrap_or_default(),
            other_code: Vec::new(),
            tools: ProjectTools::new(Arc::new(NodeBuildTool), Some(Arc::new(TypeScriptInstrumenter)), suites),
        }
    };
    projects.into_iter().map(discovered).collect()
}

/// Returns all packages except test fixtures, with outer packages before those inside them.
fn read_packages(listing: &FileListing) -> Vec<NpmPackage> {
    let mut packages: Vec<NpmPackage> =
        listing.named("package.json").filter_map(|manifest| NpmPackage::read(listing, parent(manifest))).collect();
    packages.retain(|package| {
        let has_own_tests = package.test_command.is_some() && !package.is_invalid;
        has_own_tests || !sources::is_in_test_folder(&format!("{}/", package.folder))
    });
    packages.sort_by_key(|package| (package.folder != ".", package.folder.len()));
    packages
}

/// Returns each project's packages, by the project's folder.
fn group_into_projects<'a>(
    listing: &FileListing,
    packages: &'a [NpmPackage],
) -> BTreeMap<&'a str, ProjectPackages<'a>> {
    let mut projects: BTreeMap<&str, ProjectPackages> = BTreeMap::new();
    for package in packages {
        let outer = path_and_parents(&package.folder).find(|folder| projects.contains_key(folder));
        match outer.and_then(|folder| projects.get_mut(folder)) {
            Some(outer) if outer.top.runs_the_tests_of(package) => {}
            Some(outer) if outer.top.has_member(package) => {
                if package.test_command.is_some() && sources::has_tests(listing, package) {
                    outer.tested.push(package);
                }
            }
            Some(_) if package.test_command.is_none() && package.members.is_empty() => {}
            _ => drop(projects.insert(&package.folder, ProjectPackages { top: package, tested: vec![package] })),
        }
    }
    projects
}

fn suite_of(package: &NpmPackage) -> Option<Arc<dyn TestRunner>> {
    let folder = package.folder.clone();
    Some(match package.test_command.clone()? {
        PackageTestCommand::Vitest(invocation) => Arc::new(VitestRunner::new(NodeSuite { folder, invocation })),
        PackageTestCommand::Jest(invocation) => Arc::new(JestRunner::new(NodeSuite { folder, invocation })),
        PackageTestCommand::Script(line) => Arc::new(TestScriptRunner { folder, line }),
    })
}
