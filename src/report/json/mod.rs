//! Writes and reads `report.json`, which follows the mutation-testing-report-schema and adds polymut's own fields.

mod evidence;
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
    Thresholds, Unjudged, UnjudgedKind,
};
pub(super) use evidence::EvidenceFields;
use file::JsonFile;
use project::JsonProject;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonReport {
    schema_version: String,
    thresholds: Thresholds,
    framework: JsonFramework,
    polymut: JsonExtension,
    files: BTreeMap<String, JsonFile>,
    /// The tests by file. Those whose file is not known are listed under the empty name.
    test_files: BTreeMap<String, JsonTestFile>,
}

#[derive(Serialize, Deserialize)]
struct JsonFramework {
    name: String,
    version: String,
}

/// The `polymut` object, which holds what the schema has no place for.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonExtension {
    format_version: u32,
    #[serde(flatten)]
    origin: RunOrigin,
    projects: Vec<JsonProject>,
    seconds: f64,
    start_up_seconds: f64,
    file_notes: Vec<FileNote>,
    /// The first release wrote only `file_notes`.
    unjudged: Option<Vec<Unjudged>>,
    verified: usize,
    disagreements: Vec<Disagreement>,
    #[serde(default, rename = "extent")]
    run_scope: RunScope,
    #[serde(default)]
    exclusions: JsonExclusions,
    #[serde(default)]
    gates: Gates,
    baseline: Option<BaselineSummary>,
}

#[derive(Default, Serialize, Deserialize)]
struct JsonExclusions {
    /// The number of mutants that the user has taken out of the score.
    count: usize,
    /// The ids of the mutants that are marked as equivalent, and that a test detects.
    wrong: Vec<String>,
    #[serde(flatten)]
    own: Exclusions,
}

#[derive(Default, Serialize, Deserialize)]
struct JsonTestFile {
    tests: Vec<JsonTest>,
}

#[derive(Serialize, Deserialize)]
struct JsonTest {
    id: Arc<str>,
    name: String,
}

/// Writes the results as `report.json`.
pub fn write(results: &Results, out: impl Write) -> Result<()> {
    let mut test_files: BTreeMap<String, JsonTestFile> = BTreeMap::new();
    let mut test_ids: HashMap<Arc<TestName>, Arc<str>> = HashMap::new();
    let mut id_of = |test: &Arc<TestName>| {
        let next = test_ids.len();
        let enter = || {
            let id: Arc<str> = next.to_string().into();
            test_files
                .entry(test.file.clone().unwrap_or_default())
                .or_default()
                .tests
                .push(JsonTest { id: id.clone(), name: test.name.clone() });
            id
        };
        test_ids.entry(test.clone()).or_insert_with(enter).clone()
    };
    let mut files = BTreeMap::new();
    for project in &results.projects {
        for file in project.file_metrics() {
            files.insert(file.file.source.path.clone(), JsonFile::new(project, &file, &mut id_of));
        }
    }
    let report = JsonReport {
        schema_version: "2".to_owned(),
        thresholds: results.thresholds,
        framework: JsonFramework { name: "polymut".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() },
        polymut: JsonExtension {
            format_version: FORMAT_VERSION,
            origin: results.origin.clone(),
            projects: results.projects.iter().map(|project| JsonProject::new(project, &results.run_scope)).collect(),
            seconds: results.seconds,
            start_up_seconds: results.start_up_seconds,
            file_notes: results.file_notes.clone(),
            unjudged: Some(results.unjudged.clone()),
            verified: results.verified,
            disagreements: results.disagreements.clone(),
            run_scope: results.run_scope.clone(),
            exclusions: JsonExclusions {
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

/// Returns whether a file that starts with this text is a polymut report.
pub fn is_report(start: &str) -> bool {
    start.starts_with(r#"{"schemaVersion":"#) && start.contains(r#""framework":{"name":"polymut""#)
}

/// Reads a stored `report.json`. It fails if the report is damaged or has a newer format.
pub fn read(text: &str) -> Result<Results> {
    #[derive(Deserialize)]
    struct VersionedReport {
        polymut: ReportVersion,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct ReportVersion {
        format_version: u32,
    }
    const DAMAGED: &str = "it is not a complete polymut report. `polymut run` writes a new one";
    let text = text.trim_start_matches('\u{feff}');
    let version = serde_json::from_str::<VersionedReport>(text).context(DAMAGED)?.polymut.format_version;
    ensure!(
        version <= FORMAT_VERSION,
        "it has format {version}, and this polymut reads up to {FORMAT_VERSION}. Upgrade polymut"
    );
    let report: JsonReport = serde_json::from_str(text).context(DAMAGED)?;

    let mut tests = HashMap::new();
    for (file, entries) in report.test_files {
        let file = Some(file).filter(|file| !file.is_empty());
        tests.extend(
            entries.tests.into_iter().map(|test| (test.id, Arc::new(TestName { file: file.clone(), name: test.name }))),
        );
    }
    let JsonExtension {
        origin,
        exclusions,
        projects,
        seconds,
        start_up_seconds,
        file_notes,
        unjudged,
        verified,
        disagreements,
        run_scope,
        gates,
        baseline,
        ..
    } = report.polymut;
    let mut projects: Vec<ProjectResult> = projects.into_iter().map(JsonProject::into_result).collect();
    for (path, file) in report.files {
        let project = projects
            .iter_mut()
            .find(|project| project.path == file.project && project.language == file.language)
            .context(DAMAGED)?;
        ensure!(file.has_valid_locations(), DAMAGED);
        file.add_to(project, path, &tests);
    }
    let of_note =
        |note: &FileNote| Unjudged::new(&note.file, UnjudgedKind::Unreadable, note.message.trim_end_matches('.'));
    let unjudged = unjudged.unwrap_or_else(|| file_notes.iter().map(of_note).collect());
    let thresholds = report.thresholds;
    Ok(Results {
        exclusions: exclusions.own,
        origin,
        projects,
        file_notes,
        unjudged,
        run_scope,
        gates,
        thresholds,
        baseline,
        verified,
        disagreements,
        start_up_seconds,
        seconds,
    })
}
