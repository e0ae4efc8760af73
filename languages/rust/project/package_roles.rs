//! Finds the packages that are no part of the product: fuzzers, test data, examples, benchmarks and xtasks.

use std::collections::{BTreeMap, BTreeSet};

use super::manifests::CargoManifests;
use super::module_tree::{TargetRole, TargetRoot};
use crate::adapter::ExampleKind;
use crate::model::name_of;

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
    if name_of(package).split(['-', '_']).next() == Some("xtask") && manifests.is_unpublished(package) {
        return Some(TargetRole::Xtask);
    }
    let is_default = || manifests.members_named(&manifests.workspace_of(package), "default-members") == [package];
    let by_name =
        || ExampleKind::by_name(name_of(package)).filter(|_| manifests.is_unpublished(package) && !is_default());
    let role = |kind| match kind {
        ExampleKind::Example => TargetRole::Example,
        ExampleKind::Benchmark => TargetRole::Benchmark,
    };
    role_by_layout(manifests, package).or_else(|| ExampleKind::by_place(package).or_else(by_name).map(role))
}

/// Returns the role of a package in the `tests`, `benches` or `examples` of a package around it.
fn role_by_layout(manifests: &CargoManifests, package: &str) -> Option<TargetRole> {
    manifests.packages_around(package).find_map(|outer| CargoManifests::role_by_folder(outer, package))
}
