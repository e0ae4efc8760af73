//! Collects the build steps of all packages in a project, with each package after those that it depends on.

use std::collections::HashSet;

use super::build_steps::PackageBuild;
use super::package_json::NpmPackage;
use super::test_script::{self, PackageTestCommand};
use crate::adapter::FileListing;
use crate::model::{join, pattern};

/// Returns the steps that come before a project's tests. `members` are all packages below `top`, and `tested` those
/// that have a suite.
pub(super) fn steps(
    listing: &FileListing,
    top: &NpmPackage,
    members: &[&NpmPackage],
    tested: &[&NpmPackage],
) -> Vec<PackageBuild> {
    let in_package = |package: &NpmPackage, line| PackageBuild { folder: package.folder.clone(), line };
    // A script that is run whole takes its own steps, but too late for any other suite.
    let own_steps = |package: &NpmPackage| {
        let is_run_whole = matches!(package.test_command, Some(PackageTestCommand::Script(_)));
        let is_only_suite = matches!(tested, [only] if only.folder == package.folder);
        package.build.clone().filter(|_| !(is_run_whole && is_only_suite)).map(|line| in_package(package, line))
    };
    let tasks = prerequisite_tasks(listing, top);
    let mut steps = Vec::from_iter(own_steps(top));
    for member in in_dependency_order(members) {
        let is_dependency = members.iter().chain([&top]).any(|other| other.depends_on(member));
        let is_tested = tested.iter().any(|other| other.folder == member.folder);
        let names = tasks.iter().filter_map(|task| match task.strip_prefix('^') {
            Some(name) => is_dependency.then_some(name),
            None => (is_tested || is_dependency).then_some(task.as_str()),
        });
        let lines = names.filter_map(|name| test_script::build_line(&member.scripts, name));
        // Where the top package runs its members' scripts, even one that has no tests takes its steps.
        let own = own_steps(member).filter(|_| is_tested || !top.delegated_tasks.is_empty());
        for step in lines.map(|line| in_package(member, line)).chain(own) {
            if !steps.contains(&step) {
                steps.push(step);
            }
        }
    }
    steps
}

/// Returns the tasks that Turborepo or Nx runs before the tests, the earliest first. One that starts with `^` runs
/// only in a package's dependencies. polymut runs their scripts itself, so that no cache can supply stale files.
fn prerequisite_tasks(listing: &FileListing, top: &NpmPackage) -> Vec<String> {
    let files = ["turbo.json", "turbo.jsonc", "nx.json"];
    let config = files.iter().find_map(|file| listing.read(&join(&top.folder, file))).unwrap_or_default();
    let mut tasks = top.delegated_tasks.clone();
    for next in 0.. {
        let Some(name) = tasks.get(next).map(|task| regex::escape(task.trim_start_matches('^'))) else { break };
        let entry = pattern(&format!(r#""{name}"\s*:\s*\{{[^{{}}]*"dependsOn"\s*:\s*\[([^\]]*)\]"#));
        let list = entry.captures(&config).map(|found| found[1].to_owned()).unwrap_or_default();
        let reach = if tasks[next].starts_with('^') { "^" } else { "" };
        for needed in list.split('"').skip(1).step_by(2) {
            let needed = if needed.starts_with('^') { needed.to_owned() } else { format!("{reach}{needed}") };
            if !tasks.contains(&needed) {
                tasks.push(needed);
            }
        }
    }
    tasks.retain(|task| test_script::is_build_task(task.trim_start_matches('^')));
    tasks.reverse();
    tasks
}

fn in_dependency_order<'a>(members: &[&'a NpmPackage]) -> Vec<&'a NpmPackage> {
    fn visit<'a>(member: &'a NpmPackage, all: &[&'a NpmPackage], seen: &mut HashSet<&'a str>) -> Vec<&'a NpmPackage> {
        if !seen.insert(&member.folder) {
            return Vec::new();
        }
        let dependencies = all.iter().filter(|other| member.depends_on(other));
        dependencies.flat_map(|other| visit(other, all, seen)).chain([member]).collect()
    }
    let mut seen = HashSet::new();
    members.iter().flat_map(|member| visit(member, members, &mut seen)).collect()
}
