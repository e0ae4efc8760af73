//! Finds the packages that are no part of the product: fuzzers, test data, examples and benchmarks.

use std::collections::{BTreeMap, BTreeSet};

use super::manifests::CargoManifests;
use super::module_tree::{TargetRole, TargetRoot};
use crate::model::name_of;

/// The words that name a package's purpose, each without its plural ending.
const PURPOSES: [(&str, TargetRole); 5] = [
    ("example", TargetRole::Example),
    ("sample", TargetRole::Example),
    ("demo", TargetRole::Example),
    ("bench", TargetRole::Benchmark),
    ("benchmark", TargetRole::Benchmark),
];

/// The role of each package that is no product, by its folder.
pub struct PackageRoles(BTreeMap<String, TargetRole>);

impl PackageRoles {
    /// Gives the packages their roles. One that the product depends on is part of it, wherever it lies.
    pub fn of(manifests: &CargoManifests) -> Self {
        let apparent = |package: &str| Some((package.to_owned(), apparent_role(manifests, package)?));
        let apparent: BTreeMap<String, TargetRole> = manifests.packages().filter_map(apparent).collect();
        let products = Vec::from_iter(manifests.packages().filter(|package| !apparent.contains_key(*package)));
        let workspaces: BTreeSet<String> = products.iter().map(|package| manifests.workspace_of(package)).collect();
        let needed = manifests.with_dependencies(products.iter().map(|package| (*package).to_owned()));
        // An example shows some product, so a repository that has only examples is still judged.
        let has_product = |package: &String| {
            role_by_layout(manifests, package).is_some()
                || workspaces.contains(&manifests.workspace_of(package))
                || manifests.used_by_tests_of(package).iter().any(|other| products.contains(&other.as_str()))
        };
        let is_aside = |(package, role): &(String, TargetRole)| {
            *role == TargetRole::Fuzzer || !needed.contains(package) && has_product(package)
        };
        Self(apparent.into_iter().filter(is_aside).collect())
    }

    /// Returns the role of a package that is no product.
    pub fn role_of(&self, package: &str) -> Option<TargetRole> {
        self.0.get(package).copied()
    }

    /// Gives all targets of such a package its role.
    pub fn apply(&self, targets: Vec<TargetRoot>) -> Vec<TargetRoot> {
        targets.into_iter().map(|it| TargetRoot { role: self.role_of(&it.package).unwrap_or(it.role), ..it }).collect()
    }
}

/// Returns the role that a package's manifest, place or name suggests.
fn apparent_role(manifests: &CargoManifests, package: &str) -> Option<TargetRole> {
    if manifests.setting(package, &["package", "metadata", "cargo-fuzz"]).is_some() {
        return Some(TargetRole::Fuzzer);
    }
    let by_name = || {
        let name = name_of(package);
        let words = [name.split(['-', '_']).next()?, name.rsplit(['-', '_']).next()?];
        // `sample-rate` and `sample` may well be products.
        let first = Some(words[0]).filter(|word| !word.starts_with("sample"));
        let last = Some(words[1]).filter(|word| *word != "sample");
        first.into_iter().chain(last).find_map(|word| purpose(word, &["", "s", "es"]))
    };
    let is_default = || manifests.members_named(&manifests.workspace_of(package), "default-members");
    role_by_layout(manifests, package)
        .or_else(|| package.split('/').find_map(|folder| purpose(folder, &["s", "es"])))
        .or_else(|| by_name().filter(|_| manifests.is_unpublished(package) && is_default() != [package]))
}

/// Returns the role of a package in the `tests`, `benches` or `examples` of a package around it.
fn role_by_layout(manifests: &CargoManifests, package: &str) -> Option<TargetRole> {
    manifests.packages_around(package).find_map(|outer| CargoManifests::role_by_folder(outer, package))
}

fn purpose(word: &str, endings: &[&str]) -> Option<TargetRole> {
    let matches = |stem: &str| word.strip_prefix(stem).is_some_and(|ending| endings.contains(&ending));
    PURPOSES.iter().find(|(stem, _)| matches(stem)).map(|(_, role)| *role)
}
