//! Reads from `pom.xml` files which modules a reactor has and where their sources are.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::{Document, Node, ParsingOptions};

use crate::adapter::FileListing;
use crate::model::{join, parent};

/// All poms of a repository, by their paths relative to the root.
pub struct Poms(BTreeMap<String, Pom>);

/// The content of one pom. Folders are as it writes them, with their properties not yet expanded.
#[derive(Default)]
struct Pom {
    /// The poms of its modules, relative to the root.
    modules: Vec<String>,
    /// The pom of its parent, relative to the root.
    parent: Option<String>,
    properties: BTreeMap<String, String>,
    main_folder: Option<String>,
    test_folder: Option<String>,
    /// The folders that build-helper's `add-source` adds.
    added_folders: Vec<String>,
}

impl Poms {
    /// Reads every `pom.xml` in the listing.
    pub fn read(listing: &FileListing) -> Self {
        Self(listing.named("pom.xml").map(|path| (path.to_owned(), Pom::read(listing, path))).collect())
    }

    /// Returns the poms that are not a module of another, sorted by path.
    pub fn top_level(&self) -> Vec<&String> {
        let modules: BTreeSet<&String> = self.0.values().flat_map(|pom| &pom.modules).collect();
        self.0.keys().filter(|path| !modules.contains(path)).collect()
    }

    /// Returns this pom, and those of its modules at any depth.
    pub fn reactor<'a>(&'a self, top: &'a String) -> BTreeSet<&'a String> {
        let (mut reactor, mut unread) = (BTreeSet::new(), vec![top]);
        while let Some(path) = unread.pop() {
            if let Some(pom) = self.0.get(path).filter(|_| reactor.insert(path)) {
                unread.extend(&pom.modules);
            }
        }
        reactor
    }

    /// Returns the main source folders and the test folder of the module with this pom, relative to the root.
    pub fn source_folders(&self, module: &str) -> (Vec<String>, String) {
        let with_parents = std::iter::successors(self.0.get(module), |pom| self.0.get(pom.parent.as_ref()?));
        // The limit ends a cycle of parents.
        let with_parents: Vec<&Pom> = with_parents.take(self.0.len()).collect();
        let resolve = |written: &String| {
            let properties = with_parents.iter().flat_map(|pom| &pom.properties);
            let expanded =
                properties.fold(written.clone(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value));
            join(
                parent(module),
                &expanded.replace("${project.basedir}", ".").replace("${basedir}", ".").replace('\\', "/"),
            )
        };
        let inherited = |own: fn(&Pom) -> Option<&String>, default: &str| {
            let written =
                with_parents.iter().find_map(|pom| own(pom)).map(resolve).filter(|folder| !folder.contains("${"));
            written.unwrap_or_else(|| join(parent(module), default))
        };
        let mut main = vec![inherited(|pom| pom.main_folder.as_ref(), "src/main/java")];
        main.extend(with_parents.iter().flat_map(|pom| &pom.added_folders).map(resolve));
        (main, inherited(|pom| pom.test_folder.as_ref(), "src/test/java"))
    }
}

impl Pom {
    /// A pom that is not valid XML counts as empty, so that Maven gets to report what is wrong with it.
    fn read(listing: &FileListing, path: &str) -> Self {
        let text = listing.read(path).unwrap_or_default();
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let Ok(document) = Document::parse_with_options(text.trim_start(), options) else { return Self::default() };
        let project = document.root_element();
        let pom_at = |written: String| {
            let target = join(parent(path), &written);
            if target.ends_with(".xml") { target } else { join(&target, "pom.xml") }
        };
        let first = |tags: &[&str]| elements(project, tags).into_iter().next().map(content);
        let profiles = elements(project, &["profiles", "profile"]);
        let modules = profiles.into_iter().chain([project]).flat_map(|holder| elements(holder, &["modules", "module"]));
        let properties = elements(project, &["properties"]).into_iter().flat_map(|all| all.children());
        let mut executions = elements(project, &["build", "plugins", "plugin", "executions", "execution"]);
        executions.retain(|execution| {
            elements(*execution, &["goals", "goal"]).into_iter().any(|goal| content(goal) == "add-source")
        });
        Self {
            modules: modules.map(content).map(pom_at).collect(),
            parent: first(&["parent"])
                .map(|_| pom_at(first(&["parent", "relativePath"]).unwrap_or_else(|| "..".to_owned()))),
            properties: properties
                .filter(Node::is_element)
                .map(|it| (it.tag_name().name().to_owned(), content(it)))
                .collect(),
            main_folder: first(&["build", "sourceDirectory"]),
            test_folder: first(&["build", "testSourceDirectory"]),
            added_folders: executions
                .into_iter()
                .flat_map(|it| elements(it, &["configuration", "sources", "source"]))
                .map(content)
                .collect(),
        }
    }
}

/// Returns the elements that are reached from `from` through children with these tags, one for each level.
fn elements<'a, 'text>(from: Node<'a, 'text>, tags: &[&str]) -> Vec<Node<'a, 'text>> {
    tags.iter().fold(vec![from], |nodes, tag| {
        nodes.iter().flat_map(Node::children).filter(|child| child.tag_name().name() == *tag).collect()
    })
}

fn content(element: Node) -> String {
    element.text().unwrap_or_default().trim().to_owned()
}
