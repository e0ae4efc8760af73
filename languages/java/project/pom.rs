//! Reads from `pom.xml` files which modules a reactor has, where their sources are, and how those are encoded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use roxmltree::{Document, Node, ParsingOptions};

use crate::adapter::FileListing;
use crate::model::{join, parent};

/// The poms of a repository, by their paths relative to the root.
pub struct Poms(BTreeMap<String, Pom>);

/// The content of one pom. Folders are as it writes them, with their properties not yet expanded.
#[derive(Default)]
struct Pom {
    artifact: String,
    /// The artifacts that it names as a dependency, a plugin or in a plugin's configuration.
    used_artifacts: BTreeSet<String>,
    /// The poms of its modules, relative to the root.
    modules: Vec<String>,
    /// Whether each folder in its own that has a pom is a module, as in Maven 4 when it lists none.
    finds_modules: bool,
    /// The pom of its parent, relative to the root.
    parent: Option<String>,
    properties: BTreeMap<String, String>,
    /// The encoding in the compiler plugin's configuration.
    encoding: Option<String>,
    main: PomFolders,
    test: PomFolders,
}

/// The source folders that one pom declares for main code or for tests.
#[derive(Default)]
struct PomFolders {
    /// The folder that replaces the default one.
    own: Option<String>,
    /// The folders that build-helper or Maven 4's `sources` add.
    added: Vec<String>,
}

impl Poms {
    /// Reads every `pom.xml` in the listing.
    pub fn read(listing: &FileListing) -> Self {
        let read = |path: &str| {
            let mut pom = Pom::parse(path, &listing.read(path).unwrap_or_default());
            if pom.finds_modules {
                let is_below = |other: &&str| *other != path && parent(parent(other)) == parent(path);
                pom.modules.extend(listing.named("pom.xml").filter(is_below).map(str::to_owned));
            }
            (path.to_owned(), pom)
        };
        Self(listing.named("pom.xml").map(read).collect())
    }

    /// Reads one pom and its parents.
    pub fn read_with_parents(root: &Path, module: &str) -> Self {
        let (mut poms, mut next) = (BTreeMap::new(), Some(module.to_owned()));
        while let Some(path) = next.filter(|path| !poms.contains_key(path)) {
            let content = std::fs::read(root.join(&path)).unwrap_or_default();
            let pom = Pom::parse(&path, String::from_utf8_lossy(&content).trim_start_matches('\u{feff}'));
            next = pom.parent.clone();
            poms.insert(path, pom);
        }
        Self(poms)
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

    /// Returns the modules of a reactor that use this one directly.
    pub fn users_of<'a>(&self, module: &str, reactor: &BTreeSet<&'a String>) -> Vec<&'a String> {
        let artifact = &self.0[module].artifact;
        let uses_it = |user: &&String| self.with_parents(user).any(|pom| pom.used_artifacts.contains(artifact));
        reactor.iter().copied().filter(uses_it).collect()
    }

    /// Returns the main and the test source folders of the module with this pom, relative to the root.
    pub fn source_folders(&self, module: &str) -> (Vec<String>, Vec<String>) {
        let resolve = |written: &String| {
            let expanded = self.expand(module, written).replace("${project.basedir}", ".").replace("${basedir}", ".");
            join(parent(module), &expanded.replace('\\', "/"))
        };
        let inherited = |of: fn(&Pom) -> &PomFolders, default: &str| {
            let own = self.with_parents(module).find_map(|pom| of(pom).own.as_ref()).map(resolve);
            let own = own.filter(|folder| !folder.contains("${")).unwrap_or_else(|| join(parent(module), default));
            [own].into_iter().chain(self.with_parents(module).flat_map(|pom| &of(pom).added).map(resolve)).collect()
        };
        (inherited(|pom| &pom.main, "src/main/java"), inherited(|pom| &pom.test, "src/test/java"))
    }

    /// Returns the encoding that the compiler gets in the module with this pom, as far as the poms show it.
    pub fn encoding(&self, module: &str) -> Option<String> {
        let configured = self.with_parents(module).find_map(|pom| pom.encoding.as_deref());
        let written = configured.into_iter().chain(["${encoding}", "${project.build.sourceEncoding}"]);
        written.map(|name| self.expand(module, name)).find(|name| !name.is_empty() && !name.contains("${"))
    }

    fn with_parents(&self, module: &str) -> impl Iterator<Item = &Pom> {
        // The limit ends a cycle of parents.
        std::iter::successors(self.0.get(module), |pom| self.0.get(pom.parent.as_ref()?)).take(self.0.len())
    }

    /// Replaces a module's properties in a text, and those in their values.
    fn expand(&self, module: &str, written: &str) -> String {
        let properties = || self.with_parents(module).flat_map(|pom| &pom.properties);
        let properties = properties().chain(properties());
        properties.fold(written.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
    }
}

impl Pom {
    /// A pom that is not valid XML counts as empty, so that Maven gets to report what is wrong with it.
    fn parse(path: &str, text: &str) -> Self {
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let Ok(document) = Document::parse_with_options(text.trim_start(), options) else { return Self::default() };
        let project = document.root_element();
        let pom_at = |written: String| {
            let target = join(parent(path), &written);
            if target.ends_with(".xml") { target } else { join(&target, "pom.xml") }
        };
        let holders = Vec::from_iter(elements(project, &["profiles", "profile"]).into_iter().chain([project]));
        let lists = holders.iter().flat_map(|holder| ["modules", "subprojects"].map(|tag| elements(*holder, &[tag])));
        let lists = Vec::from_iter(lists.flatten());
        let is_maven_4 = match first(project, &["modelVersion"]) {
            Some(version) => version != "4.0.0",
            None => project.tag_name().namespace().is_some_and(|name| !name.ends_with("/4.0.0")),
        };
        let properties = elements(project, &["properties"]).into_iter().flat_map(|all| all.children());
        let plugins = [&["build", "plugins", "plugin"][..], &["build", "pluginManagement", "plugins", "plugin"]];
        let mut compilers = Vec::from_iter(plugins.iter().flat_map(|tags| elements(project, tags)));
        compilers.retain(|plugin| first(*plugin, &["artifactId"]).as_deref() == Some("maven-compiler-plugin"));
        let is_use = |node: &Node| {
            let is_no_use = |outer: Node| matches!(outer.tag_name().name(), "parent" | "dependencyManagement");
            node.tag_name().name() == "artifactId" && node.parent() != Some(project) && !node.ancestors().any(is_no_use)
        };
        Self {
            artifact: first(project, &["artifactId"]).unwrap_or_default(),
            used_artifacts: project.descendants().filter(is_use).map(content).collect(),
            modules: lists.iter().flat_map(Node::children).filter(Node::is_element).map(content).map(pom_at).collect(),
            finds_modules: is_maven_4 && lists.is_empty() && first(project, &["packaging"]).as_deref() == Some("pom"),
            parent: first(project, &["parent"])
                .map(|_| pom_at(first(project, &["parent", "relativePath"]).unwrap_or_else(|| "..".to_owned()))),
            properties: properties
                .filter(Node::is_element)
                .map(|it| (it.tag_name().name().to_owned(), content(it)))
                .collect(),
            encoding: compilers.into_iter().find_map(|plugin| first(plugin, &["configuration", "encoding"])),
            main: PomFolders::read(project, "sourceDirectory", "add-source", "main"),
            test: PomFolders::read(project, "testSourceDirectory", "add-test-source", "test"),
        }
    }
}

impl PomFolders {
    /// Reads the folders that this element of `build`, this goal of build-helper and this scope of a `source` give.
    fn read(project: Node, element: &str, goal: &str, scope: &str) -> Self {
        let mut executions = elements(project, &["build", "plugins", "plugin", "executions", "execution"]);
        executions.retain(|it| elements(*it, &["goals", "goal"]).into_iter().any(|own| content(own) == goal));
        let by_helper = executions.into_iter().flat_map(|it| elements(it, &["configuration", "sources", "source"]));
        let mut sources = elements(project, &["build", "sources", "source"]);
        sources.retain(|source| {
            first(*source, &["scope"]).as_deref().unwrap_or("main") == scope
                && first(*source, &["lang"]).is_none_or(|language| language == "java")
        });
        let by_maven = sources.into_iter().filter_map(|source| first(source, &["directory"]));
        Self { own: first(project, &["build", element]), added: by_helper.map(content).chain(by_maven).collect() }
    }
}

fn first(from: Node, tags: &[&str]) -> Option<String> {
    elements(from, tags).into_iter().next().map(content)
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
