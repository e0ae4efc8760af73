//! Groups packages into projects. A project is a single package or a whole workspace.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::build_steps::SuiteBuild;
use super::build_tool::NodeBuildTool;
use super::import_graph::ImportGraph;
use super::package_json::NpmPackage;
use super::test_script::PackageTestCommand;
use super::{file_names, file_roles, workspace_builds};
use crate::adapter::{DiscoveredProject, FileListing, ProjectTools, TestRunner};
use crate::model::{parent, path_and_parents};
use crate::typescript::instrument::TypeScriptInstrumenter;
use crate::typescript::runners::{JestRunner, MochaRunner, NodeSuite, NodeTestRunner, TestScriptRunner, VitestRunner};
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

    let owner_of = |folder: &str| path_and_parents(folder).find_map(|above| Some(*projects.get_key_value(above)?.0));
    let mut files: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in listing.with_extension(EXTENSIONS) {
        owner_of(parent(file)).into_iter().for_each(|owner| files.entry(owner).or_default().push(file));
    }
    let discovered = |(folder, project): (&&str, &ProjectPackages)| {
        let own = Vec::from_iter(packages.iter().filter(|package| owner_of(&package.folder) == Some(*folder)));
        describe(listing, project, &own, &files.remove(*folder).unwrap_or_default())
    };
    projects.iter().map(discovered).collect()
}

/// Describes one project. `packages` are all that lie in it, the top one first.
fn describe(
    listing: &FileListing,
    project: &ProjectPackages,
    packages: &[&NpmPackage],
    files: &[&str],
) -> DiscoveredProject {
    let (top, graph) = (project.top, ImportGraph::read(listing, files, packages));
    let (sources, other_code) = file_roles::divide(&top.folder, files, packages, &graph);
    let tested = Vec::from_iter(project.tested.iter().copied().filter(|package| package.test_command.is_some()));
    let members = Vec::from_iter(
        packages.iter().copied().filter(|package| top.has_member(package) && package.folder != top.folder),
    );
    let build = SuiteBuild {
        steps: workspace_builds::steps(listing, top, &members, &tested).into(),
        imports: graph.built_imports().into_iter().collect(),
        is_first_suite: true,
    };
    let suite = |(index, package): (usize, &&NpmPackage)| {
        suite_of(package, SuiteBuild { is_first_suite: index == 0, ..build.clone() })
    };
    let suites = tested.iter().enumerate().filter_map(suite).collect();
    let own_files = Arc::new(files.iter().map(|file| (*file).to_owned()).collect());
    let instrumenter = Arc::new(TypeScriptInstrumenter { build, own_files });
    let tools = ProjectTools::new(Arc::new(NodeBuildTool), Some(instrumenter), suites);
    DiscoveredProject { path: top.folder.clone(), sources, other_code, tools }
}

/// Returns all packages except test fixtures, with outer packages before those inside them.
fn read_packages(listing: &FileListing) -> Vec<NpmPackage> {
    let mut packages: Vec<NpmPackage> =
        listing.named("package.json").filter_map(|manifest| NpmPackage::read(listing, parent(manifest))).collect();
    packages.retain(|package| {
        let has_own_tests = package.test_command.is_some() && !package.is_invalid;
        has_own_tests || !file_names::is_in_test_folder(&format!("{}/", package.folder))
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
                if package.test_command.is_some() && file_names::has_tests(listing, package) {
                    outer.tested.push(package);
                }
            }
            Some(_) if package.test_command.is_none() && package.members.is_empty() => {}
            _ => drop(projects.insert(&package.folder, ProjectPackages { top: package, tested: vec![package] })),
        }
    }
    projects
}

fn suite_of(package: &NpmPackage, build: SuiteBuild) -> Option<Arc<dyn TestRunner>> {
    let folder = package.folder.clone();
    Some(match package.test_command.clone()? {
        PackageTestCommand::Vitest(invocation) => Arc::new(VitestRunner::new(NodeSuite { folder, invocation, build })),
        PackageTestCommand::Jest(invocation) => Arc::new(JestRunner::new(NodeSuite { folder, invocation, build })),
        PackageTestCommand::Mocha(invocation) => Arc::new(MochaRunner::new(NodeSuite { folder, invocation, build })),
        PackageTestCommand::NodeTest(invocation) => {
            Arc::new(NodeTestRunner::new(NodeSuite { folder, invocation, build }))
        }
        PackageTestCommand::Script(line) => Arc::new(TestScriptRunner { folder, line, build }),
    })
}
