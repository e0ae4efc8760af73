//! Finds the packages that are examples, samples or benchmarks of a repository's product.

use super::package_json::NpmPackage;
use super::workspace::reached;
use crate::adapter::{ExampleKind, FileListing};
use crate::model::{is_inside, name_of, parent, relative_to};
use crate::typescript::syntax::EXTENSIONS;

/// Sets [`NpmPackage::is_example`]. A name only raises a suspicion: whatever the product depends on is part of it.
/// `packages` has outer ones first.
pub(super) fn mark(listing: &FileListing, packages: &mut [NpmPackage]) {
    let all = Vec::from_iter(packages.iter());
    let (suspects, others): (Vec<_>, Vec<_>) = all.iter().partition(|package| is_named_like_an_example(package, &all));
    // A repository of nothing but examples has them as its product.
    let is_product_code = |file: &str| {
        let package = all.iter().rfind(|package| is_inside(file, &package.folder));
        package.is_some_and(|package| {
            others.iter().any(|other: &&NpmPackage| other.folder == package.folder)
                && (package.members.is_empty() || parent(file) != package.folder || !package.entries.is_empty())
        })
    };
    if suspects.is_empty() || !listing.with_extension(EXTENSIONS).any(is_product_code) {
        return;
    }
    let product = Vec::from_iter(reached(&others, &all, NpmPackage::depends_on).iter().map(|it| it.folder.clone()));
    packages.iter_mut().for_each(|package| package.is_example = !product.contains(&package.folder));
}

/// Returns whether a package lies in a folder of examples, or is private and named like one.
fn is_named_like_an_example(package: &NpmPackage, packages: &[&NpmPackage]) -> bool {
    let outermost = packages.iter().find(|outer| is_inside(&package.folder, &outer.folder));
    let path = outermost.filter(|it| it.folder != package.folder).map(|it| relative_to(&package.folder, &it.folder));
    path.is_some_and(|path| {
        ExampleKind::by_place(path).is_some() || package.is_private && ExampleKind::by_name(name_of(path)).is_some()
    })
}
