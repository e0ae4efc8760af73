//! A constant's value is compiled into every class that names it, so a mutant of one changes all of those.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::bytes::Regex;
use tree_sitter::Node;

use super::log::Compilation;
use crate::java::tree::{self, FIELDS, descendants, field_text};
use crate::model::byte_pattern;
use crate::mutate::outwards;

/// What no constant expression holds.
const RUN_TIME: &[&str] = &[
    "method_invocation",
    "object_creation_expression",
    "array_creation_expression",
    "array_initializer",
    "lambda_expression",
    "null_literal",
];

/// The name of the constant in whose initialiser this node lies.
pub fn changed_by(node: Node, text: &str) -> Option<String> {
    let declarator = outwards(node).find(|outer| outer.kind() == "variable_declarator")?;
    is_constant(declarator, text).then(|| field_text(declarator, "name", text))?.map(str::to_owned)
}

fn is_constant(declarator: Node, text: &str) -> bool {
    let Some(field) = declarator.parent().filter(|field| FIELDS.contains(&field.kind())) else { return false };
    let is_simple =
        |type_: Node| type_.kind().ends_with("_type") && !matches!(type_.kind(), "array_type" | "generic_type");
    let has_fitting_type = field.child_by_field_name("type").is_some_and(is_simple)
        || field_text(field, "type", text).is_some_and(|type_| matches!(type_, "String" | "java.lang.String"));
    (field.kind() == "constant_declaration" || tree::has_modifier(field, "final"))
        && has_fitting_type
        && declarator.child_by_field_name("value").is_some_and(|value| !tree::holds(value, RUN_TIME))
}

/// Every source file that Maven compiled, with the index of its compilation.
pub struct Sources(Vec<(usize, PathBuf, Vec<u8>)>);

impl Sources {
    pub fn read(compilations: &[Compilation]) -> Self {
        let mut files = Vec::new();
        for (index, compilation) in compilations.iter().enumerate() {
            for root in &compilation.roots {
                let found = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
                let found =
                    found.map(ignore::DirEntry::into_path).filter(|file| file.extension() == Some("java".as_ref()));
                files.extend(found.filter_map(|file| Some((index, std::fs::read(&file).ok()?, file))));
            }
        }
        Self(files.into_iter().map(|(index, text, file)| (index, file, text)).collect())
    }

    /// The file of a top-level class, by its full name.
    pub fn of_class(&self, class: &str) -> Option<(&Path, &[u8])> {
        let ending = format!("{}.java", class.replace('.', "/"));
        self.0.iter().find(|(_, file, _)| file.ends_with(&ending)).map(|(_, file, text)| (file.as_path(), &text[..]))
    }

    /// The files that name this constant or one that is made from it, in the order of their compilations.
    pub fn resting_on(&self, constant: &str) -> impl Iterator<Item = (usize, &Path, &[u8])> {
        let (mut names, mut unread) = (BTreeSet::from([constant.to_owned()]), vec![constant.to_owned()]);
        let mut files = BTreeSet::new();
        while let Some(name) = unread.pop() {
            let word = byte_pattern(&format!(r"(?-u:^|\W){}(?-u:\W|$)", regex::escape(&name)));
            for (index, (_, _, text)) in self.0.iter().enumerate().filter(|(_, (_, _, text))| word.is_match(text)) {
                files.insert(index);
                let derived = constants_matching(&String::from_utf8_lossy(text), &word);
                unread.extend(derived.into_iter().filter(|name| names.insert(name.clone())));
            }
        }
        files.into_iter().map(|index| (self.0[index].0, self.0[index].1.as_path(), self.0[index].2.as_slice()))
    }
}

fn constants_matching(text: &str, word: &Regex) -> Vec<String> {
    let tree = tree::parse(text);
    let uses_it = |node: &Node| field_text(*node, "value", text).is_some_and(|value| word.is_match(value.as_bytes()));
    let declarators = descendants(tree.root_node()).filter(|node| node.kind() == "variable_declarator").filter(uses_it);
    declarators.filter_map(|declarator| changed_by(declarator, text)).collect()
}
