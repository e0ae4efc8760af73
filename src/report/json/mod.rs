//! `report.json`: the mutation-testing-report-schema, with polymut's own fields beside it.

mod figures;
mod file;
mod mutant;
mod project;

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::model::{
    BaselineSummary, Disagreement, Exclusions, FileNote, Gates, ProjectResult, Results, RunOrigin, RunScope, TestName,
    Thresholds,
};
use file::FileEntry;
use project::ProjectEntry;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    schema_version: String,
    thresholds: Thresholds,
    framework: Framework,
    polymut: Extension,
    files: BTreeMap<String, FileEntry>,
    /// Tests whose file is not known stand under the empty name.
    test_files: BTreeMap<String, TestFile>,
}

#[derive(Serialize, Deserialize)]
struct Framework {
    name: String,
    version: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extension {
    format_version: u32,
    #[serde(flatten)]
    origin: RunOrigin,
    projects: Vec<ProjectEntry>,
    seconds: f64,
    start_up_seconds: f64,
    file_notes: Vec<FileNote>,
    verified: usize,
    disagreements: Vec<Disagreement>,
    #[serde(default)]
    extent: RunScope,
    #[serde(default)]
    exclusions: ExclusionsEntry,
    #[serde(default)]
    gates: Gates,
    baseline: Option<BaselineSummary>,
}

#[derive(Default, Serialize, Deserialize)]
struct ExclusionsEntry {
    /// How many mutants people have taken out of the score.
    count: usize,
    /// The ids of the mutants that are marked as equivalent, and that a test detects.
    wrong: Vec<String>,
    #[serde(flatten)]
    own: Exclusions,
}

#[derive(Default, Serialize, Deserialize)]
struct TestFile {
    tests: Vec<TestEntry>,
}

#[derive(Serialize, Deserialize)]
struct TestEntry {
    id: Arc<str>,
    name: String,
}

pub fn write(results: &Results, out: impl Write) -> Result<()> {
    let mut test_files: BTreeMap<String, TestFile> = BTreeMap::new();
    let mut test_ids: HashMap<Arc<TestName>, Arc<str>> = HashMap::new();
    let mut id_of = |test: &Arc<TestName>| {
        let next = test_ids.len();
        let enter = || {
            let id: Arc<str> = next.to_string().into();
            test_files
                .entry(test.file.clone().unwrap_or_default())
                .or_default()
                .tests
                .push(TestEntry { id: id.clone(), name: test.name.clone() });
            id
        };
        test_ids.entry(test.clone()).or_insert_with(enter).clone()
    };
    let mut files = BTreeMap::new();
    for project in &results.projects {
        for file in project.file_metrics() {
            files.insert(file.file.source.path.clone(), FileEntry::new(project, &file, &mut id_of));
        }
    }
    let report = Report {
        schema_version: "2".to_owned(),
        thresholds: results.thresholds,
        framework: Framework { name: "polymut".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() },
        polymut: Extension {
            format_version: FORMAT_VERSION,
            origin: results.origin.clone(),
            projects: results.projects.iter().map(|project| ProjectEntry::new(project, &results.extent)).collect(),
            seconds: results.seconds,
            start_up_seconds: results.start_up,
            file_notes: results.file_notes.clone(),
            verified: results.verified,
            disagreements: results.disagreements.clone(),
            extent: results.extent.clone(),
            exclusions: ExclusionsEntry {
                count: results.excluded().count(),
                wrong: results.mutants().filter(|it| it.is_wrongly_equivalent()).map(|it| it.id.clone()).collect(),
                own: results.exclusions.clone(),
            },
            gates: results.gates,
            baseline: results.baseline,
        },
        files,
        test_files,
    };
    Ok(serde_json::to_writer(out, &report)?)
}

/// Whether a file that starts like this is a report of polymut's.
pub fn is_report(start: &str) -> bool {
    start.starts_with(r#"{"schemaVersion":"#) && start.contains(r#""framework":{"name":"polymut""#)
}

pub fn read(text: &str) -> Result<Results> {
    #[derive(Deserialize)]
    struct Versioned {
        polymut: Version,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        format_version: u32,
    }
    const DAMAGED: &str = "it is not a whole report of polymut's. `polymut run` writes a new one";
    let text = text.trim_start_matches('\u{feff}');
    let version = serde_json::from_str::<Versioned>(text).context(DAMAGED)?.polymut.format_version;
    ensure!(
        version <= FORMAT_VERSION,
        "it has format {version}, and this polymut reads up to {FORMAT_VERSION}. Upgrade polymut"
    );
    let report: Report = serde_json::from_str(text).context(DAMAGED)?;

    let mut tests = HashMap::new();
    for (file, entries) in report.test_files {
        let file = Some(file).filter(|file| !file.is_empty());
        tests.extend(
            entries.tests.into_iter().map(|test| (test.id, Arc::new(TestName { file: file.clone(), name: test.name }))),
        );
    }
    let Extension {
        origin,
        exclusions,
        projects,
        seconds,
        start_up_seconds: start_up,
        file_notes,
        verified,
        disagreements,
        extent,
        gates,
        baseline,
        ..
    } = report.polymut;
    let mut projects: Vec<ProjectResult> = projects.into_iter().map(ProjectEntry::into_result).collect();
    for (path, file) in report.files {
        let project = projects
            .iter_mut()
            .find(|project| project.path == file.project && project.language == file.language)
            .context(DAMAGED)?;
        ensure!(file.is_sound(), DAMAGED);
        file.add_to(project, path, &tests);
    }
    let thresholds = report.thresholds;
    Ok(Results {
        exclusions: exclusions.own,
        origin,
        projects,
        file_notes,
        extent,
        gates,
        thresholds,
        baseline,
        verified,
        disagreements,
        start_up,
        seconds,
    })
}
