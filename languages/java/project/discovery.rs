//! Finds the Maven and Gradle projects of a repository, and their source files, without starting either tool.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::gradle::Gradle;
use super::maven::Maven;
use super::pom::Poms;
use crate::adapter::FileListing;
use crate::model::{is_inside, join, parent};

/// The names of Gradle's scripts: first the two of a settings script, then the two of a build script.
pub const GRADLE_SCRIPTS: &[&str] = &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];

/// A Maven reactor or a Gradle build.
pub struct JavaProject<Tool> {
    /// The project's folder, relative to the root.
    pub path: String,
    /// The main source files of all its modules, relative to the root.
    pub sources: Vec<String>,
    pub build_tool: Arc<Tool>,
}

/// Finds the Maven projects. A reactor is one project, since a module's tests may be in a sibling module.
pub fn discover_maven(listing: &FileListing) -> Vec<JavaProject<Maven>> {
    let poms = Poms::read(listing);
    let mut unclaimed: BTreeSet<&str> = listing.with_extension(&["java"]).collect();
    let mut projects = Vec::new();
    // The deepest comes first, so that it keeps its files if it lies in another project's source folder.
    for top in poms.top_level().into_iter().rev().filter(|top| !is_in_source_folder(listing, top, &["pom.xml"])) {
        let reactor = poms.reactor(top);
        let mut sources = Vec::new();
        for module in &reactor {
            let (main, test) = poms.source_folders(module);
            let is_main = |file: &&str| {
                let is_inside =
                    |folder: &String| is_inside(file, folder) && (!is_inside(file, &test) || is_inside(folder, &test));
                main.iter().any(is_inside)
            };
            sources.extend(unclaimed.extract_if(.., is_main).map(str::to_owned));
        }
        sources.sort();
        let modules = reactor.iter().map(|pom| parent(pom).to_owned()).collect();
        projects.push(JavaProject { path: parent(top).to_owned(), sources, build_tool: Arc::new(Maven { modules }) });
    }
    projects
}

/// Finds the Gradle builds. A file belongs to the nearest settings script above it, or else to the nearest build
/// script. A project that also has a pom is left to Maven, since only Maven has a fast engine.
pub fn discover_gradle(listing: &FileListing, maven: &[JavaProject<Maven>]) -> Vec<JavaProject<Gradle>> {
    let folders_with = |names: &'static [&str]| {
        let scripts = names.iter().flat_map(|name| listing.named(name));
        scripts.filter(|script| !is_in_source_folder(listing, script, GRADLE_SCRIPTS)).map(parent).collect::<Vec<_>>()
    };
    let (settings, builds) = (folders_with(&GRADLE_SCRIPTS[..2]), folders_with(&GRADLE_SCRIPTS[2..]));
    let claimed: BTreeSet<&str> = maven.iter().flat_map(|project| &project.sources).map(String::as_str).collect();
    let mut projects: BTreeMap<&str, (Vec<String>, BTreeSet<String>)> = BTreeMap::new();
    for file in listing.with_extension(&["java"]).filter(|file| !claimed.contains(file)) {
        let rooted = format!("./{file}");
        let Some((module, below)) = rooted.split_once("/src/") else { continue };
        let is_above = |folder: &&&str| is_inside(file, folder);
        let top = [&settings, &builds]
            .iter()
            .find_map(|all| all.iter().filter(is_above).max_by_key(|it| (**it != ".", it.len())));
        let Some(top) = top.filter(|_| !module.split('/').any(|part| part == "buildSrc")) else { continue };
        let (sources, modules) = projects.entry(top).or_default();
        modules.extend([join(module, "."), (*top).to_owned()]);
        if below.starts_with("main/java/") {
            sources.push(file.to_owned());
        }
    }
    projects.retain(|path, _| maven.iter().all(|project| project.path != *path));
    let project = |(path, (sources, modules)): (&str, _)| JavaProject {
        path: path.to_owned(),
        sources,
        build_tool: Arc::new(Gradle { modules }),
    };
    projects.into_iter().map(project).collect()
}

/// Returns whether a manifest lies below the `src` of another project, which makes it test data or a template.
fn is_in_source_folder(listing: &FileListing, manifest: &str, manifest_names: &[&str]) -> bool {
    let before_src = manifest.match_indices("src/").map(|(at, _)| &manifest[..at]);
    let mut owners = before_src.filter(|owner| owner.is_empty() || owner.ends_with('/'));
    owners.any(|owner| manifest_names.iter().any(|name| listing.files.binary_search(&format!("{owner}{name}")).is_ok()))
}
