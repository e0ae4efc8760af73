//! Reads other mutation testers' reports. Their scores are worked out by polymut's formula.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::Row;
use crate::model::{Metrics, Status, StatusCounts};

const KNOWN: &str =
    "it is no whole report of polymut's, Stryker's or PIT's. Give a report.json, mutation.json or mutations.xml";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    files: BTreeMap<String, File>,
    project_root: Option<String>,
    framework: Option<Framework>,
}

#[derive(Deserialize)]
struct Framework {
    name: String,
}

#[derive(Deserialize)]
struct File {
    language: String,
    mutants: Vec<Mutant>,
}

#[derive(Deserialize)]
struct Mutant {
    status: Status,
}

pub(super) fn stryker(text: &str) -> Result<Vec<Row>> {
    let report: Report = serde_json::from_str(text).context(KNOWN)?;
    let tool = report.framework.map_or("Stryker".to_owned(), |framework| framework.name);
    let root = report.project_root.unwrap_or_default();
    let repository = root.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or_default();
    let mut languages: BTreeMap<&str, StatusCounts> = BTreeMap::new();
    for file in report.files.values() {
        let language = if file.language == "javascript" { "typescript" } else { &file.language };
        let counts = languages.entry(language).or_default();
        file.mutants.iter().for_each(|mutant| counts.count(mutant.status));
    }
    Ok(languages
        .into_iter()
        .map(|(language, counts)| Row { repository: repository.to_owned(), ..row(&tool, language, counts) })
        .collect())
}

pub(super) fn pit(text: &str) -> Result<Vec<Row>> {
    let document = roxmltree::Document::parse(text).context(KNOWN)?;
    ensure!(document.root_element().has_tag_name("mutations"), KNOWN);
    let status = |mutation: roxmltree::Node| match mutation.attribute("status").unwrap_or_default() {
        "KILLED" | "MEMORY_ERROR" => Status::Killed,
        "TIMED_OUT" => Status::Timeout,
        "SURVIVED" => Status::Survived,
        "NO_COVERAGE" => Status::NoCoverage,
        "NON_VIABLE" => Status::CompileError,
        "NOT_STARTED" | "STARTED" => Status::Pending,
        _ => Status::RuntimeError,
    };
    Ok(vec![row(
        "PIT",
        "java",
        document.descendants().filter(|node| node.has_tag_name("mutation")).map(status).collect(),
    )])
}

fn row(tool: &str, language: &str, counts: StatusCounts) -> Row {
    let partial = counts.of(Status::Pending) > 0;
    Row {
        project: ".".to_owned(),
        language: language.to_owned(),
        tool: tool.to_owned(),
        partial,
        notes: [format!("by {tool}")].into_iter().chain(partial.then(|| "partial: unfinished".to_owned())).collect(),
        ..Row::with_figures(&Metrics { counts, ..Metrics::default() })
    }
}
