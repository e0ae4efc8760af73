//! Reads the reports of Stryker and PIT. Their scores are computed with polymut's formula.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::row::ComparisonRow;
use crate::model::{Metrics, Status, StatusCounts};

const UNKNOWN_FORMAT: &str =
    "it is not a complete polymut, Stryker or PIT report. Give a report.json, mutation.json or mutations.xml";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StrykerReport {
    files: BTreeMap<String, StrykerFile>,
    project_root: Option<String>,
    framework: Option<StrykerFramework>,
}

#[derive(Deserialize)]
struct StrykerFramework {
    name: String,
}

#[derive(Deserialize)]
struct StrykerFile {
    language: String,
    mutants: Vec<StrykerMutant>,
}

#[derive(Deserialize)]
struct StrykerMutant {
    status: Status,
}

/// Reads Stryker's `mutation.json`, and returns one row for each language in it.
pub(super) fn read_stryker(text: &str) -> Result<Vec<ComparisonRow>> {
    let report: StrykerReport = serde_json::from_str(text).context(UNKNOWN_FORMAT)?;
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
        .map(|(language, counts)| ComparisonRow { repository: repository.to_owned(), ..row(&tool, language, counts) })
        .collect())
}

/// Reads PIT's `mutations.xml`, and returns its one row.
pub(super) fn read_pit(text: &str) -> Result<Vec<ComparisonRow>> {
    let document = roxmltree::Document::parse(text).context(UNKNOWN_FORMAT)?;
    ensure!(document.root_element().has_tag_name("mutations"), UNKNOWN_FORMAT);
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

fn row(tool: &str, language: &str, counts: StatusCounts) -> ComparisonRow {
    let partial = counts.of(Status::Pending) > 0;
    ComparisonRow {
        project: ".".to_owned(),
        language: language.to_owned(),
        tool: tool.to_owned(),
        partial,
        notes: [format!("by {tool}")].into_iter().chain(partial.then(|| "partial: unfinished".to_owned())).collect(),
        ..ComparisonRow::with_figures(&Metrics { counts, ..Metrics::default() })
    }
}
