//! Reads and edits the text of `polymut-triage.toml`. Each decision is a table under its own key, so that two branches
//! seldom touch the same lines.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use toml_edit::{DocumentMut, Item, Table};

use crate::model::{Mutant, Source, TriageClass, TriageDecision};

/// The file's name, at the root.
pub const TRIAGE_FILE: &str = "polymut-triage.toml";
const VERSION: u32 = 1;
const DECISIONS: &str = "decision";
const HEADER: &str = "# Decisions on surviving mutants. `polymut triage` writes this file, and keeps your comments.\n";
const LONGEST_EXCERPT: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TriageFileContent {
    #[serde(rename = "version")]
    _version: u32,
    decision: BTreeMap<String, TriageEntry>,
}

/// One decision in the file. `function`, `change` and `id` are there for human readers.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TriageEntry {
    pub class: TriageClass,
    pub reason: String,
    proposed: Option<TriageClass>,
    pub file: String,
    #[serde(default)]
    function: String,
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    change: String,
}

/// The file's decisions, together with its text, so that an edit keeps the user's comments.
pub struct TriageFile {
    document: DocumentMut,
    /// The decisions by key.
    pub entries: BTreeMap<String, TriageEntry>,
    /// The line ending that the file had, which it keeps.
    line_break: &'static str,
}

impl TriageEntry {
    /// Describes a decision on this mutant.
    pub fn new(mutant: &Mutant, TriageDecision { class, reason, proposed, .. }: TriageDecision) -> Self {
        let excerpt = |code: &str| {
            let words = code.split_whitespace().collect::<Vec<_>>().join(" ");
            if words.is_empty() {
                "(nothing)".to_owned()
            } else {
                console::truncate_str(&words, LONGEST_EXCERPT, "…").into()
            }
        };
        Self {
            class,
            reason,
            proposed,
            file: mutant.source.path.clone(),
            function: mutant.function_name().unwrap_or_default().to_owned(),
            id: mutant.id.clone(),
            change: format!("{} → {}", excerpt(mutant.original()), excerpt(&mutant.replacement)),
        }
    }

    /// Returns the decision without the description of its mutant.
    pub fn decision(&self) -> TriageDecision {
        TriageDecision { class: self.class, reason: self.reason.clone(), proposed: self.proposed, awaits_review: false }
    }
}

impl std::fmt::Display for TriageEntry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let function = if self.function.is_empty() { String::new() } else { format!(" in {}", self.function) };
        write!(formatter, "{} {}{function}, `{}`, {}", self.id, self.file, self.change, self.decision())
    }
}

impl TriageFile {
    /// Reads the file at the root. A missing one has no decisions.
    pub fn load(root: &Path) -> Result<Self> {
        match std::fs::read_to_string(root.join(TRIAGE_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::parse(""),
            text => Self::parse(&text.with_context(|| format!("cannot read {TRIAGE_FILE}, which must be UTF-8"))?),
        }
    }

    /// Parses the file's text. An empty text gives a new file with no decisions.
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct TriageFileVersion {
            version: u32,
        }
        let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let text = if text.trim().is_empty() { format!("{HEADER}version = {VERSION}\n") } else { text };
        let source = Source::new(TRIAGE_FILE, text);
        let version = toml::from_str(&source.text).map_or(VERSION, |file: TriageFileVersion| file.version);
        ensure!(
            version <= VERSION,
            "{TRIAGE_FILE} has version {version}, and this polymut reads up to {VERSION}. Upgrade polymut."
        );
        let file: TriageFileContent = toml::from_str(&source.text).map_err(|error| {
            let line = source.line_of(error.span().unwrap_or_default().start);
            let is_conflict = source.line_text(line).starts_with("<<<<<<<");
            let problem = if is_conflict {
                "a merge conflict is left. Keep the decisions of both sides"
            } else {
                error.message().trim()
            };
            anyhow!("{TRIAGE_FILE}:{line}: {problem}.")
        })?;
        let unreasoned = file.decision.iter().find(|(_, entry)| entry.reason.trim().is_empty());
        unreasoned
            .map_or(Ok(()), |(key, _)| Err(anyhow!("{TRIAGE_FILE}: the decision {key} has no reason. Give it one.")))?;
        Ok(Self { document: source.text.parse()?, entries: file.decision, line_break })
    }

    /// Adds a decision, or replaces the one under this key while keeping its comments.
    pub fn record(&mut self, key: &str, entry: TriageEntry) {
        let fields = [
            ("class", entry.class.name()),
            ("proposed", entry.proposed.map_or("", TriageClass::name)),
            ("reason", &entry.reason),
            ("file", &entry.file),
            ("function", &entry.function),
            ("change", &entry.change),
            ("id", &entry.id),
        ];
        let table = &mut self.tables().entry(key).or_insert(toml_edit::table());
        for (name, text) in fields {
            match (table.get_mut(name).and_then(Item::as_value_mut), text) {
                (_, "") => _ = table.as_table_like_mut().map(|table| table.remove(name)),
                (Some(old), _) => *old = toml_edit::Value::from(text).decorated(" ", trailing_comment(old)),
                (None, _) => table[name] = toml_edit::value(text),
            }
        }
        self.entries.insert(key.to_owned(), entry);
    }

    /// Moves a decision, with its comments, to the key that its mutant has now.
    pub fn rekey(&mut self, old: &str, new: &str) {
        let table = self.tables().remove(old);
        table.map(|table| self.tables().insert(new, table));
        self.entries.remove(old);
    }

    /// Removes the decision with this key.
    pub fn remove(&mut self, key: &str) {
        self.tables().remove(key);
        self.entries.remove(key);
    }

    /// Returns the file's text, with the decisions sorted by file, function and key.
    pub fn into_text(mut self) -> String {
        let mut order: Vec<_> =
            self.entries.iter().map(|(key, it)| (it.file.clone(), it.function.clone(), key.clone())).collect();
        order.sort();
        for ((.., key), position) in order.iter().zip(1..) {
            if let Some(table) = self.tables().get_mut(key).and_then(Item::as_table_mut) {
                table.set_position(Some(position));
            }
        }
        self.document.to_string().replace('\n', self.line_break)
    }

    fn tables(&mut self) -> &mut Table {
        let item = &mut self.document[DECISIONS];
        if !item.is_table() {
            let mut tables = std::mem::take(item).into_table().unwrap_or_default();
            tables.set_implicit(true);
            *item = Item::Table(tables);
        }
        item.as_table_mut().expect("it was just made one")
    }
}

/// Returns the comment after a value.
fn trailing_comment(value: &toml_edit::Value) -> String {
    value.decor().suffix().and_then(|suffix| suffix.as_str()).unwrap_or_default().to_owned()
}
