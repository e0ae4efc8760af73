//! Finds Maven projects by reading poms. A reactor is one project, since a module's tests may live in a sibling.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::{Document, Node, ParsingOptions};

use super::maven::Maven;
use crate::adapter::{DiscoveredProject, FileListing};
use crate::model::{is_below, join, parent};

/// What one pom says. Folders are as it writes them.
#[derive(Default)]
struct Pom {
    /// Their poms, relative to the root.
    modules: Vec<String>,
    parent: Option<String>,
    properties: BTreeMap<String, String>,
    main: Option<String>,
    test: Option<String>,
    /// Those of build-helper's `add-source`.
    added: Vec<String>,
}

type Poms = BTreeMap<String, Pom>;

pub fn discover(listing: &FileListing) -> Vec<DiscoveredProject> {
    let poms: Poms = listing.named("pom.xml").map(|path| (path.to_owned(), read(listing, path))).collect();
    let modules: BTreeSet<&String> = poms.values().flat_map(|pom| &pom.modules).collect();
    let is_top = |path: &&String| !modules.contains(path) && !super::lies_among_sources(listing, path, &["pom.xml"]);
    let mut unclaimed: BTreeSet<&str> = listing.with_extension(&["java"]).collect();
    let mut found = Vec::new();
    // The deepest first, so that a project keeps its files from one whose source folder holds it.
    for top in poms.keys().filter(is_top).collect::<Vec<_>>().into_iter().rev() {
        let reactor = reactor(&poms, top);
        let mut sources = Vec::new();
        for module in &reactor {
            let (main, test) = source_folders(&poms, module);
            let is_main = |file: &&str| {
                let is_inside =
                    |folder: &String| is_below(file, folder) && (!is_below(file, &test) || is_below(folder, &test));
                main.iter().any(is_inside)
            };
            sources.extend(unclaimed.extract_if(.., is_main).map(str::to_owned));
        }
        sources.sort();
        let modules = reactor.iter().map(|pom| parent(pom).to_owned()).collect();
        found.push(DiscoveredProject { path: parent(top).to_owned(), sources, harness: Box::new(Maven { modules }) });
    }
    found
}

fn reactor<'a>(poms: &'a Poms, top: &'a String) -> BTreeSet<&'a String> {
    let (mut reactor, mut unread) = (BTreeSet::new(), vec![top]);
    while let Some(path) = unread.pop() {
        if let Some(pom) = poms.get(path).filter(|_| reactor.insert(path)) {
            unread.extend(&pom.modules);
        }
    }
    reactor
}

/// A module's main folders and its test folder, relative to the root.
fn source_folders(poms: &Poms, module: &str) -> (Vec<String>, String) {
    let lineage = std::iter::successors(poms.get(module), |pom| poms.get(pom.parent.as_ref()?));
    let lineage: Vec<&Pom> = lineage.take(poms.len()).collect();
    let resolve = |written: &String| {
        let properties = lineage.iter().flat_map(|pom| &pom.properties);
        let expanded =
            properties.fold(written.clone(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value));
        join(parent(module), &expanded.replace("${project.basedir}", ".").replace("${basedir}", ".").replace('\\', "/"))
    };
    let inherited = |own: fn(&Pom) -> Option<&String>, default: &str| {
        let written = lineage.iter().find_map(|pom| own(pom)).map(resolve).filter(|folder| !folder.contains("${"));
        written.unwrap_or_else(|| join(parent(module), default))
    };
    let mut main = vec![inherited(|pom| pom.main.as_ref(), "src/main/java")];
    main.extend(lineage.iter().flat_map(|pom| &pom.added).map(resolve));
    (main, inherited(|pom| pom.test.as_ref(), "src/test/java"))
}

/// A pom that is not XML counts as an empty one, so that Maven gets to say what is wrong with it.
fn read(listing: &FileListing, path: &str) -> Pom {
    let text = listing.read(path).unwrap_or_default();
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let Ok(document) = Document::parse_with_options(text.trim_start(), options) else { return Pom::default() };
    let project = document.root_element();
    let pom_at = |written: String| {
        let target = join(parent(path), &written);
        if target.ends_with(".xml") { target } else { join(&target, "pom.xml") }
    };
    let first = |route: &[&str]| elements(project, route).into_iter().next().map(content);
    let profiles = elements(project, &["profiles", "profile"]);
    let modules = profiles.into_iter().chain([project]).flat_map(|holder| elements(holder, &["modules", "module"]));
    let properties = elements(project, &["properties"]).into_iter().flat_map(|all| all.children());
    let mut executions = elements(project, &["build", "plugins", "plugin", "executions", "execution"]);
    executions.retain(|execution| {
        elements(*execution, &["goals", "goal"]).into_iter().any(|goal| content(goal) == "add-source")
    });
    Pom {
        modules: modules.map(content).map(pom_at).collect(),
        parent: first(&["parent"])
            .map(|_| pom_at(first(&["parent", "relativePath"]).unwrap_or_else(|| "..".to_owned()))),
        properties: properties
            .filter(Node::is_element)
            .map(|it| (it.tag_name().name().to_owned(), content(it)))
            .collect(),
        main: first(&["build", "sourceDirectory"]),
        test: first(&["build", "testSourceDirectory"]),
        added: executions
            .into_iter()
            .flat_map(|it| elements(it, &["configuration", "sources", "source"]))
            .map(content)
            .collect(),
    }
}

fn elements<'a, 'text>(from: Node<'a, 'text>, route: &[&str]) -> Vec<Node<'a, 'text>> {
    route.iter().fold(vec![from], |nodes, name| {
        nodes.iter().flat_map(Node::children).filter(|child| child.tag_name().name() == *name).collect()
    })
}

fn content(element: Node) -> String {
    element.text().unwrap_or_default().trim().to_owned()
}
