//! Finds the code that may compute with the value of a variable or the content of an ignored file.
//!
//! Masking hides such a value only as it stands. What code derives from it, as a part or a multiple, must not be shown
//! either, and nothing tells where a result has come from. So all code that names such an input is under suspicion.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::secrets::{SECRET_NAME, Secrets, pattern};
use super::tree::ListingKind;
use crate::system::with_slashes;

/// Matches what code has that reads variables, by itself or through a framework.
static READS_VARIABLES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)env|config|settings|\$\{|property"));
/// Matches code that reads all variables, or one whose name it computes.
static READS_ANY_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    let reader = r"(\benviron\[|\benviron\.get\(|\bgetenv\(|\bprocess\.env\[|\benv::vars?(_os)?\()\s*";
    pattern(&format!(
        r#"{reader}([^"'\s]|["'][^"']*["']\s*[+%.])|\benviron(\.(items|values|copy)|\s*[,)}}])|\bprocess\.env\s*[,)}};\n]"#
    ))
});
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9_]+"));
/// Matches a word together with the dots and dashes of a file's or a property's name.
static DOTTED_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9_.-]+"));
/// The values of a variable that is only a switch, such as `CI`.
const SWITCH_VALUES: &[&str] = &["", "0", "1", "true", "false"];

/// The names by which code could ask for a private input.
#[derive(Default)]
struct PrivateNames {
    variables: HashSet<String>,
    /// The variables in lower case that are unlike ordinary words. Frameworks bind them to fields and properties.
    properties: HashSet<String>,
    files: HashSet<String>,
}

impl PrivateNames {
    fn are_in(&self, code: &str) -> bool {
        let is_file = |name: regex::Match| {
            self.files.contains(name.as_str()) && code[..name.start()].ends_with(['"', '\'', '`', '/', '\\'])
        };
        let is_property = |name: &str| self.properties.contains(&name.to_lowercase().replace(['.', '-'], "_"));
        // A name such as `PATH` is often the code's own constant.
        let is_variable = |word: regex::Match| {
            let line = || code[..word.start()].rsplit('\n').take(1).chain(code[word.end()..].lines().take(1));
            let is_prefix = || {
                word.len() > 2
                    && word.as_str().ends_with('_')
                    && self.variables.iter().any(|it| it.starts_with(word.as_str()))
            };
            (self.variables.contains(word.as_str()) || is_prefix())
                && (code[..word.start()].ends_with(['"', '\'', '`', '{'])
                    || line().any(|it| it.to_lowercase().contains("env")))
        };
        let has_variable = || {
            WORD.find_iter(code).any(|word| is_variable(word) || is_property(word.as_str()))
                || DOTTED_NAME.find_iter(code).any(|name| is_property(name.as_str()))
        };
        DOTTED_NAME.find_iter(code).any(is_file)
            || READS_ANY_VARIABLE.is_match(code)
            || READS_VARIABLES.is_match(code) && has_variable()
    }
}

impl Secrets {
    /// Returns the code files that name a variable which is set or an ignored file, or that name such a code file.
    /// `module_name` returns the word by which a file is imported, or `None` if it is no code.
    pub fn private_code(&self, module_name: impl Fn(&str) -> Option<String>) -> HashSet<String> {
        let (mut names, mut public, mut modules) = (self.private_variables(), BTreeMap::new(), HashSet::new());
        self.listing.walk(Path::new(""), &mut |path, node| {
            let (file, is_file) = (with_slashes(path), matches!(node.kind, ListingKind::File { .. }));
            let module = module_name(&file).filter(|_| is_file);
            if !node.is_ignored {
                let text = || String::from_utf8_lossy(&fs::read(self.tree.join(path)).unwrap_or_default()).into_owned();
                public.extend(module.map(|module| (file, (module, text()))));
            } else if !matches!(node.kind, ListingKind::Installed | ListingKind::Hidden) {
                names.files.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
                // Build tools write a package's version into an ignored module.
                modules.extend(module.filter(|module| module.trim_matches('_') != "version"));
            }
            !node.is_ignored
        });
        let mut private = HashSet::new();
        let mut found = Vec::from_iter(public.extract_if(.., |_, (_, text)| names.are_in(text)));
        while !found.is_empty() || !modules.is_empty() {
            modules.extend(found.iter().map(|(_, (module, _))| module.clone()));
            private.extend(found.into_iter().map(|(file, _)| file));
            let imports = |text: &str| {
                WORD.find_iter(text).chain(DOTTED_NAME.find_iter(text)).any(|word| modules.contains(word.as_str()))
            };
            found = public.extract_if(.., |_, (_, text)| imports(text)).collect();
            modules.clear();
        }
        private
    }

    /// Returns whether git ignores a file, which is relative to the root, outside the folders of tools.
    pub fn is_private_file(&self, file: &str) -> bool {
        let mut nodes = self.listing.along(file.as_ref());
        nodes.any(|node| node.is_ignored && matches!(node.kind, ListingKind::File { .. }))
    }

    fn private_variables(&self) -> PrivateNames {
        let mut names = PrivateNames::default();
        for (name, value) in self.settings() {
            let is_upper_case = !name.contains(char::is_lowercase) && name.contains(char::is_uppercase);
            let is_variable = name.len() > 1 && (is_upper_case || std::env::var_os(&name).is_some());
            if is_variable && !SWITCH_VALUES.contains(&value.to_lowercase().as_str()) {
                let is_unusual = name.contains('_') || SECRET_NAME.is_match(&name) && name != "PWD";
                names.properties.extend(is_unusual.then(|| name.to_lowercase()));
                names.variables.insert(name);
            }
        }
        names
    }
}
