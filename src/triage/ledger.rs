//! The file itself. Each decision is a table under its own key, so that two branches seldom touch the same lines.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use toml_edit::{DocumentMut, Item, Table};

use crate::model::{Mutant, Source, TriageClass, TriageDecision};

pub const FILE_NAME: &str = "polymut-triage.toml";
const VERSION: u32 = 1;
const DECISIONS: &str = "decision";
const HEADER: &str = "# Decisions on surviving mutants. `polymut triage` writes this file, and keeps your comments.\n";
const LONGEST_EXCERPT: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u32,
    decision: BTreeMap<String, Entry>,
}

/// All but the class, the reason and the file are only there to be read.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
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

pub struct Ledger {
    document: DocumentMut,
    /// By key.
    pub entries: BTreeMap<String, Entry>,
    /// As its lines ended.
    line_break: &'static str,
}

impl Entry {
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

    pub fn decision(&self) -> TriageDecision {
        TriageDecision { class: self.class, reason: self.reason.clone(), proposed: self.proposed, is_held_back: false }
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let function = if self.function.is_empty() { String::new() } else { format!(" in {}", self.function) };
        write!(formatter, "{} {}{function}, `{}`, {}", self.id, self.file, self.change, self.decision())
    }
}

impl Ledger {
    /// An empty text is a new ledger.
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let text = if text.trim().is_empty() { format!("{HEADER}version = {VERSION}\n") } else { text };
        let source = Source::new(FILE_NAME, text);
        let version = toml::from_str(&source.text).map_or(VERSION, |file: Versioned| file.version);
        ensure!(
            version <= VERSION,
            "{FILE_NAME} has version {version}, and this polymut reads up to {VERSION}. Upgrade polymut."
        );
        let file: File = toml::from_str(&source.text).map_err(|error| {
            let line = source.line_of(error.span().unwrap_or_default().start);
            let is_conflict = source.slice(source.line_span(line)).starts_with("<<<<<<<");
            let problem = if is_conflict {
                "a merge conflict is left. Keep the decisions of both sides"
            } else {
                error.message().trim()
            };
            anyhow!("{FILE_NAME}:{line}: {problem}.")
        })?;
        let unreasoned = file.decision.iter().find(|(_, entry)| entry.reason.trim().is_empty());
        unreasoned
            .map_or(Ok(()), |(key, _)| Err(anyhow!("{FILE_NAME}: the decision {key} has no reason. Give it one.")))?;
        Ok(Self { document: source.text.parse()?, entries: file.decision, line_break })
    }

    /// An earlier decision under this key keeps its comments.
    pub fn record(&mut self, key: &str, entry: Entry) {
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
                (Some(old), _) => *old = toml_edit::Value::from(text).decorated(" ", suffix(old)),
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

    pub fn remove(&mut self, key: &str) {
        self.tables().remove(key);
        self.entries.remove(key);
    }

    /// Sorted by file, function and key.
    pub fn text(mut self) -> String {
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

/// The comment after a value.
fn suffix(value: &toml_edit::Value) -> String {
    value.decor().suffix().and_then(|suffix| suffix.as_str()).unwrap_or_default().to_owned()
}
