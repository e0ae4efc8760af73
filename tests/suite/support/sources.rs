//! Reads polymut's own Rust sources, for the tests of their structure.

use std::collections::BTreeMap;
use std::path::Path;

use tree_sitter::{Node, Parser};

/// A path from the crate's root, such as `["model", "trace", "Route"]`.
pub type ItemPath = Vec<String>;

pub struct SourceFile {
    /// Relative to the repository.
    pub path: String,
    pub text: String,
    /// Every path into the crate that the file mentions: in a `use`, in an expression or in a macro's arguments.
    pub mentions: Vec<Mention>,
    /// Its types, traits and trait methods, without those of its inline test modules.
    pub items: Vec<Item>,
}

pub struct Mention {
    pub path: ItemPath,
    pub is_in_tests: bool,
}

pub struct Item {
    pub name: String,
    pub is_method: bool,
    pub is_public: bool,
    pub has_doc_comment: bool,
}

/// The crate's files by their module paths. A guest is a program of its own, and is left out.
pub struct Sources(pub BTreeMap<ItemPath, SourceFile>);

impl Sources {
    pub fn of_polymut() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut walk = ignore::WalkBuilder::new(root.join("src"));
        let entries = walk.add(root.join("languages")).filter_entry(|entry| entry.file_name() != "guest").build();
        let files =
            entries.map(|entry| entry.unwrap().into_path()).filter(|file| file.extension() == Some("rs".as_ref()));
        Self::read(files.map(|file| {
            (file.strip_prefix(root).unwrap().display().to_string(), std::fs::read_to_string(&file).unwrap())
        }))
    }

    /// Takes each file's path and text.
    pub fn read(files: impl Iterator<Item = (String, String)>) -> Self {
        let texts: BTreeMap<ItemPath, _> = files.map(|(path, text)| (module_of(&path), (path, text))).collect();
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).unwrap();
        let read = |(module, (path, text)): (&ItemPath, &(String, String))| {
            let mut file =
                SourceFile { path: path.clone(), text: text.clone(), mentions: Vec::new(), items: Vec::new() };
            let is_child = |name: &str| texts.contains_key(&[&module[..], &[name.to_owned()]].concat());
            file.read_module(parser.parse(text, None).unwrap().root_node(), module, false, &is_child);
            (module.clone(), file)
        };
        Self(texts.iter().map(read).collect())
    }

    /// Returns the module whose file defines an item, following re-exports.
    /// Returns `None` for an alias of a module, which stands for one operating system's code.
    pub fn defining_module(&self, path: &[String]) -> Option<ItemPath> {
        let depth = (0..=path.len()).rfind(|&depth| self.0.contains_key(&path[..depth]))?;
        let (file, Some(name)) = (&self.0[&path[..depth]], path.get(depth)) else { return Some(path.to_vec()) };
        let is_import_of_it =
            |it: &&Mention| !it.is_in_tests && it.path.last() == Some(name) && it.path != path[..=depth];
        match file.mentions.iter().find(is_import_of_it) {
            Some(import) => self.defining_module(&[&import.path[..], &path[depth + 1..]].concat()),
            None => (!file.text.contains(&format!(" as {name};"))).then(|| path[..depth].to_vec()),
        }
    }
}

/// Below both `src` and `languages`, a module is named after its folder or file.
fn module_of(path: &str) -> ItemPath {
    let parts = path.trim_end_matches(".rs").split('/').skip(1);
    parts.filter(|part| !["mod", "main"].contains(part)).map(str::to_owned).collect()
}

impl SourceFile {
    fn read_module(&mut self, body: Node, module: &[String], is_in_tests: bool, is_child: &dyn Fn(&str) -> bool) {
        let (text, mut tokens, mut unvisited) = (self.text.clone(), Vec::new(), vec![body]);
        while let Some(node) = unvisited.pop() {
            let field = |name| node.child_by_field_name(name);
            match (node.kind(), field("name").map(|name| &text[name.byte_range()]), field("body")) {
                ("mod_item", Some(name), Some(body)) => {
                    self.read_module(body, &[module, &[name.to_owned()]].concat(), true, &|_| false);
                    continue;
                }
                (kind, ..) if kind.ends_with("comment") || kind.ends_with("string_literal") => continue,
                (_, Some(name), _) if !is_in_tests => self.items.extend(item(node, name, &text)),
                _ if node.child_count() == 0 => tokens.push(&text[node.byte_range()]),
                _ => {}
            }
            unvisited.extend(node.children(&mut node.walk()).collect::<Vec<_>>().into_iter().rev());
        }
        for at in 1..tokens.len().saturating_sub(1) {
            let is_root = ["crate", "super", "self"].contains(&tokens[at]) || is_child(tokens[at]);
            // In a group, such a name is relative to the group's own prefix.
            let is_in_group = || {
                tokens[..at]
                    .iter()
                    .rposition(|it| *it == "{")
                    .is_some_and(|open| open > 0 && tokens[open - 1] == "::" && !tokens[open..at].contains(&";"))
            };
            if is_root && tokens[at + 1] == "::" && tokens[at - 1] != "::" && !is_in_group() {
                let paths = expand(module.to_vec(), &mut tokens[at..].iter().copied().peekable());
                self.mentions.extend(paths.into_iter().map(|path| Mention { path, is_in_tests }));
            }
        }
    }
}

/// Reads one path, which may end in a group such as `{a, b::c}`, and returns each path that it stands for.
fn expand<'a>(mut path: ItemPath, tokens: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>) -> Vec<ItemPath> {
    loop {
        match tokens.next().unwrap_or_default() {
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "{" => break,
            name if name != "self" && name.starts_with(char::is_alphabetic) => path.push(name.to_owned()),
            _ => {}
        }
        if tokens.next_if_eq(&"::").is_none() {
            return vec![path];
        }
    }
    let mut paths = Vec::new();
    while tokens.next_if_eq(&"}").is_none() {
        paths.extend(expand(path.clone(), tokens));
        while tokens.next_if(|token| *token != "}").is_some_and(|token| token != ",") {}
    }
    paths
}

fn item(node: Node, name: &str, text: &str) -> Option<Item> {
    let owner = node.parent()?.parent().map_or("", |owner| owner.kind());
    let is_method = owner == "trait_item" && node.kind().starts_with("function_");
    let is_type =
        ["struct_item", "enum_item", "trait_item", "type_item"].contains(&node.kind()) && owner != "impl_item";
    let mut above = std::iter::successors(node.prev_sibling(), Node::prev_sibling);
    let comment = above.find(|sibling| sibling.kind() != "attribute_item");
    (is_type || is_method).then(|| Item {
        name: name.to_owned(),
        is_method,
        is_public: is_method || text[node.byte_range()].starts_with("pub"),
        has_doc_comment: comment.is_some_and(|comment| text[comment.byte_range()].starts_with("///")),
    })
}
