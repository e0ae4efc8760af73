//! Finds a workspace's members, and chooses among them as the filters of pnpm, Turborepo and the like do.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::package_json::{NpmPackage, matches_glob};
use crate::model::{is_inside, join, name_of, pattern};

/// A package with the members that its manifest names.
pub(super) struct NpmWorkspace<'a> {
    pub top: &'a NpmPackage,
    /// Each member comes after those that it depends on.
    pub members: Vec<&'a NpmPackage>,
}

impl<'a> NpmWorkspace<'a> {
    /// Returns the workspace that a package is the top or a member of. Any other package is its own only member.
    pub fn around(package: &'a NpmPackage, packages: &'a [NpmPackage]) -> Self {
        let outer = packages.iter().rfind(|outer| outer.has_member(package)).filter(|_| package.members.is_empty());
        let top = outer.unwrap_or(package);
        let members = Vec::from_iter(packages.iter().filter(|member| top.has_member(member)));
        let members = if members.is_empty() { vec![top] } else { reached(&members, &members, NpmPackage::depends_on) };
        Self { top, members }
    }

    /// Returns the members that these filters choose. Paths in them are relative to `folder`.
    pub fn filtered(&self, filters: &[String], folder: &str) -> Vec<&'a NpmPackage> {
        let chosen_by = |is_negated: bool| -> HashSet<&String> {
            let own = filters.iter().filter(|filter| filter.starts_with('!') == is_negated);
            own.flat_map(|filter| self.matching(filter.trim_start_matches('!'), folder)).map(|it| &it.folder).collect()
        };
        let (chosen, left_out) = (chosen_by(false), chosen_by(true));
        let starts_with_all = filters.iter().all(|filter| filter.starts_with('!'));
        let is_chosen = |member: &&NpmPackage| {
            (starts_with_all || chosen.contains(&member.folder)) && !left_out.contains(&member.folder)
        };
        self.members.iter().copied().filter(is_chosen).collect()
    }

    /// Returns the members that one filter names. One that goes by changes in git names all, since a mutant is a change.
    fn matching(&self, filter: &str, folder: &str) -> Vec<&'a NpmPackage> {
        static FILTER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?<dependents>\.\.\.\^?)?(?<name>.*?)(\[[^\]]*\])?(?<dependencies>\^?\.\.\.)?$")
        });
        let Some(parts) = FILTER.captures(filter) else { return Vec::new() };
        let name = &parts["name"];
        let path = join(folder, name.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(name));
        let is_named = |member: &&NpmPackage| {
            let mut names =
                [&*member.name, name_of(&member.name)].into_iter().chain(member.aliases.iter().map(|it| &**it));
            name.is_empty()
                || names.any(|own| matches_glob(name, own, false))
                || matches_glob(&path, &member.folder, true)
                || name.contains('/') && is_inside(&member.folder, &path)
        };
        let named = Vec::from_iter(self.members.iter().copied().filter(is_named));
        let mut found = named.clone();
        if parts.name("dependencies").is_some() {
            found.extend(reached(&named, &self.members, NpmPackage::depends_on));
        }
        if parts.name("dependents").is_some() {
            found.extend(reached(&named, &self.members, |one, other| other.depends_on(one)));
        }
        found.retain(|member| !filter.contains('^') || !is_named(member));
        found
    }
}

/// Returns these packages and those of `all` that they lead to in any number of steps, each after what it leads to.
pub(super) fn reached<'a>(
    packages: &[&'a NpmPackage],
    all: &[&'a NpmPackage],
    leads_to: fn(&NpmPackage, &NpmPackage) -> bool,
) -> Vec<&'a NpmPackage> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let mut unvisited = Vec::from_iter(packages.iter().rev().map(|package| (*package, false)));
    while let Some((package, is_expanded)) = unvisited.pop() {
        if is_expanded {
            order.push(package);
        } else if seen.insert(&package.folder) {
            unvisited.push((package, true));
            unvisited.extend(all.iter().rev().filter(|other| leads_to(package, other)).map(|other| (*other, false)));
        }
    }
    order
}
