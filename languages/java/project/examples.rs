//! Finds the Maven modules and Gradle subprojects that are examples or benchmarks, and so no part of the product.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::gradle_builds::GRADLE_SCRIPTS;
use super::maven::MavenModule;
use crate::adapter::{ExampleKind, FileListing};
use crate::model::{join, name_of, parent, parent_folders, pattern};

/// Matches a dependency of main code on a subproject, and captures the last part of that one's path.
static GRADLE_DEPENDENCY: LazyLock<Regex> = LazyLock::new(|| {
    let configuration = r"\b(?:api|implementation|compileOnly|compileOnlyApi|runtimeOnly|annotationProcessor)";
    pattern(&format!(r#"{configuration}\W+(?:project\([^)]*:|projects\.(?:\w+\.)*)([\w.-]+)"#))
});
static IMPORTS_JMH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^import\s+org\.openjdk\.jmh\."));

/// Returns those of a repository's sources that belong to an example or a benchmark, each with the reason.
/// A member is none if the product depends on it, or if the repository has no other Java code.
pub fn find<'a>(
    listing: &FileListing,
    sources: impl Iterator<Item = &'a String>,
    modules: &[&MavenModule],
) -> BTreeMap<String, &'static str> {
    let mut members: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    sources.for_each(|file| members.entry(member_of(listing, file)).or_default().push(file));
    let mut reasons = BTreeMap::new();
    for (&member, files) in &members {
        let has_tests = has_file_below(listing, &join(member, "src/test"));
        let by_name = ExampleKind::by_name(name_of(member)).filter(|_| !has_tests);
        let imports_jmh = |file: &&String| listing.read(file).is_some_and(|text| IMPORTS_JMH.is_match(&text));
        let names_jmh = || manifests(member).filter_map(|it| listing.read(&it)).any(|text| text.contains("jmh"));
        if ExampleKind::by_place(member).or(by_name).is_some() {
            reasons.insert(member, "it is part of an example or a benchmark, which the product does not use");
        } else if !has_tests && names_jmh() && files.iter().any(imports_jmh) {
            reasons.insert(member, "it is part of a JMH benchmark, which the product does not use");
        }
    }
    if reasons.len() == members.len() {
        return BTreeMap::new();
    }
    // What a member that turns out to be product depends on is product too.
    loop {
        let used = used_in_gradle_scripts(listing, &reasons);
        let is_used = |member: &&str| {
            let mut users = modules.iter().filter(|it| it.folder == *member).flat_map(|it| &it.users);
            used.contains(&comparable(name_of(member)))
                || users.any(|user| members.contains_key(user.as_str()) && !reasons.contains_key(user.as_str()))
        };
        let Some(member) = reasons.keys().copied().find(is_used) else { break };
        reasons.remove(member);
    }
    let files_of = |(member, reason)| members[member].iter().map(move |file| ((*file).clone(), reason));
    reasons.into_iter().flat_map(files_of).collect()
}

/// Returns whether the repository has a file below this folder.
pub fn has_file_below(listing: &FileListing, folder: &str) -> bool {
    let start = format!("{folder}/");
    listing.files.get(listing.files.partition_point(|file| *file < start)).is_some_and(|it| it.starts_with(&start))
}

/// Returns the folder of a file's module or subproject. A subproject needs no script of its own.
fn member_of<'a>(listing: &FileListing, file: &'a str) -> &'a str {
    let is_member = |folder: &&str| {
        file.starts_with(&join(folder, "src/main"))
            || manifests(folder).any(|it| listing.files.binary_search(&it).is_ok())
    };
    parent_folders(file).find(is_member).unwrap_or(".")
}

fn manifests(folder: &str) -> impl Iterator<Item = String> {
    GRADLE_SCRIPTS.iter().chain(&["pom.xml"]).map(move |name| join(folder, name))
}

/// Returns the [`comparable`] names of the subprojects on which a script outside these members makes main code depend.
fn used_in_gradle_scripts(listing: &FileListing, examples: &BTreeMap<&str, &str>) -> BTreeSet<String> {
    let scripts = GRADLE_SCRIPTS[2..].iter().flat_map(|name| listing.named(name));
    let scripts = scripts.filter(|it| !examples.is_empty() && !examples.contains_key(parent(it)));
    let used = |text: String| Vec::from_iter(GRADLE_DEPENDENCY.captures_iter(&text).map(|it| comparable(&it[1])));
    scripts.filter_map(|script| listing.read(script)).flat_map(used).collect()
}

/// Returns the same text for a subproject's name and its accessor, such as `sample-store` and `sampleStore`.
fn comparable(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}
