//! Decides what one project's verdicts rest on. When in doubt, a thing is taken in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::inventory::{Inventory, Item, branch};
use super::{ConfiguredProject, Options};
use crate::model::{ProjectSettings, is_below, name_of, pattern};
use crate::store::CacheInputs;
use crate::system::digest;

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("POLYMUT_BUILD"));
const VARIABLES_OF_ALL: &[&str] = &["LANG", "LC_", "TZ"];
/// At the top, such files name every folder, and lead no test there.
static OVERVIEW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\.(md|rst|adoc|lock|log)$|-lock\.|ignore$|^(makefile|justfile|codeowners|\.git.*)$")
});

type Files<'a> = Vec<(&'a str, &'a Item)>;

pub(super) fn of(found: &ConfiguredProject, inventory: &Inventory, options: &Options) -> CacheInputs {
    let files = files_of(found, inventory, options);
    let toolchain =
        found.tools.build_tool.as_ref().map(|tool| tool.toolchain(&options.root, &found.project)).unwrap_or_default();
    let installed: Vec<String> = toolchain.installed.iter().map(|place| options.digester.of_installed(place)).collect();
    let mut grounds: CacheInputs = files.iter().map(|(path, item)| ((*path).to_owned(), item.digest.clone())).collect();
    grounds.insert("polymut's version or configuration".to_owned(), digest(settings(found, options)));
    grounds.insert("the toolchain".to_owned(), digest(&toolchain.versions));
    grounds.insert("an installed package".to_owned(), digest(installed.concat()));

    let code = files.iter().filter(|(path, _)| found.language.is_code(path));
    let named: BTreeSet<&String> = code.flat_map(|(_, item)| &item.variables).collect();
    let commands: String = found.tools.unknown_commands().collect();
    for (name, value) in std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value))) {
        let stands_for_it = |listed: &&str| *listed == name || listed.ends_with('_') && name.starts_with(listed);
        // A command of the user's may start any tool.
        let steers_command = !commands.is_empty() && (name == "PATH" || name.len() > 1 && commands.contains(&name));
        if named.contains(&name)
            || steers_command
            || toolchain.variables.iter().chain(VARIABLES_OF_ALL).any(stands_for_it)
        {
            grounds.insert(format!("the variable {name}"), options.digester.of_content(value.as_encoded_bytes()));
        }
    }
    grounds
}

/// All that polymut itself brings to a verdict.
pub(super) fn settings(found: &ConfiguredProject, options: &Options) -> String {
    let own = ProjectSettings { least_score: None, ..found.project.settings.clone() };
    let text = format!("{VERSION} {:?} {:?} {} {own:?}", options.engine, options.timeouts, options.memory);
    options.digester.of_content(text.as_bytes())
}

/// Its own folder, the files above it, and each folder beside those that may matter: one that is hidden, holds
/// code or packages of its language, or is named by any of these files.
pub(super) fn files_of<'a>(found: &ConfiguredProject, inventory: &'a Inventory, options: &Options) -> Files<'a> {
    let project = &found.project;
    let (mut own, mut branches) = (Vec::new(), BTreeMap::<&str, Vec<&str>>::new());
    for path in inventory.paths() {
        branch(path, &project.path).map_or(&mut own, |folder| branches.entry(folder).or_default()).push(path);
    }
    let mut files = inventory.get_all(own);
    let is_foreign = |name: &str| {
        name != found.language.manifest() && options.languages.0.iter().any(|other| other.manifest() == name)
    };
    let speaks =
        |path: &str| is_below(path, &project.path) || !is_foreign(name_of(path)) && !OVERVIEW.is_match(name_of(path));
    let mut named: BTreeSet<&String> =
        files.iter().filter(|(path, _)| speaks(path)).flat_map(|(_, it)| &it.places).collect();
    let settings = format!("{:?}", project.settings);
    loop {
        let matters = |folder: &&str, inside: &mut Vec<&str>| {
            let name = name_of(folder).to_owned();
            name.starts_with('.')
                || found.language.folder(&options.root.join(folder)).is_some()
                || named.contains(&name)
                || settings.contains(&format!("/{name}"))
                || inside.iter().any(|path| found.language.is_code(path))
        };
        let joining: Vec<(&str, Vec<&str>)> = branches.extract_if(.., matters).collect();
        if joining.is_empty() {
            return files;
        }
        for (folder, inside) in joining {
            let inside = inventory.get_all(inside);
            named.extend(inside.iter().filter(|_| !name_of(folder).starts_with('.')).flat_map(|(_, it)| &it.places));
            files.extend(inside);
        }
    }
}
