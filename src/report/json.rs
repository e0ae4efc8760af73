//! `report.json`: the mutation-testing-report-schema, with polymut's own fields beside it.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::model::{
    Before, Change, Diagnosis, Disagreement, Engine, Extent, FileNote, Gates, Judged, Location, Obstacle, Operator,
    ProjectResult, Results, Source, Status, TestName, Thresholds, Timings, Verdict,
};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    schema_version: String,
    thresholds: Thresholds,
    framework: Framework,
    polymut: Extension,
    files: BTreeMap<String, File>,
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
    projects: Vec<ProjectEntry>,
    seconds: f64,
    start_up_seconds: f64,
    file_notes: Vec<FileNote>,
    verified: usize,
    disagreements: Vec<Disagreement>,
    #[serde(default)]
    extent: Extent,
    #[serde(default)]
    gates: Gates,
    baseline: Option<Before>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectEntry {
    path: String,
    language: String,
    runner: String,
    score: Option<f64>,
    /// Only where the score is that of a sample.
    score_interval: Option<[f64; 2]>,
    #[serde(rename = "break")]
    least_score: Option<f64>,
    line_coverage: Option<f64>,
    seconds: f64,
    obstacle: Option<Obstacle>,
    untested: bool,
    warnings: Vec<String>,
    flaky_tests: Vec<String>,
    timings: Timings,
}

#[derive(Serialize, Deserialize)]
struct File {
    language: String,
    /// The path of the project of that language that it belongs to.
    project: String,
    source: String,
    mutants: Vec<MutantEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MutantEntry {
    id: String,
    mutator_name: Operator,
    location: Location,
    replacement: String,
    status: Status,
    engine: Engine,
    reused: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnosis: Option<Diagnosis>,
    /// The advice.
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    killed_by: Vec<Arc<str>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    covered_by: Vec<Arc<str>>,
    reaching_tests: usize,
    /// In milliseconds.
    duration: f64,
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
        for mutants in project.mutants.chunk_by(|one, other| one.source.path == other.source.path) {
            let source = &mutants[0].source;
            let mutants = mutants.iter().map(|mutant| MutantEntry::new(mutant, &mut id_of)).collect();
            let file = File {
                language: project.language.clone(),
                project: project.path.clone(),
                source: source.text.clone(),
                mutants,
            };
            files.insert(source.path.clone(), file);
        }
    }
    let report = Report {
        schema_version: "2".to_owned(),
        thresholds: results.thresholds,
        framework: Framework { name: "polymut".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() },
        polymut: Extension {
            format_version: FORMAT_VERSION,
            projects: results.projects.iter().map(|project| ProjectEntry::new(project, &results.extent)).collect(),
            seconds: results.seconds,
            start_up_seconds: results.start_up,
            file_notes: results.file_notes.clone(),
            verified: results.verified,
            disagreements: results.disagreements.clone(),
            extent: results.extent.clone(),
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
        let source = Arc::new(Source::new(path, file.source));
        for entry in file.mutants {
            ensure!(entry.location.start <= entry.location.end, DAMAGED);
            project.mutants.push(entry.into_judged(&source, &tests));
        }
    }
    let thresholds = report.thresholds;
    Ok(Results {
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

impl ProjectEntry {
    fn new(project: &ProjectResult, extent: &Extent) -> Self {
        Self {
            path: project.path.clone(),
            language: project.language.clone(),
            runner: project.runner.clone(),
            score: project.tally().score().filter(|_| project.obstacle.is_none()),
            score_interval: project.tally().interval().filter(|_| project.obstacle.is_none() && extent.is_sample),
            least_score: project.least_score,
            line_coverage: None,
            seconds: project.seconds,
            obstacle: project.obstacle.clone(),
            untested: project.is_untested,
            warnings: project.warnings.clone(),
            flaky_tests: project.flaky_tests.clone(),
            timings: project.timings.clone(),
        }
    }

    fn into_result(self) -> ProjectResult {
        let Self { path, language, runner, seconds, obstacle, untested, warnings, flaky_tests, timings, .. } = self;
        ProjectResult {
            path,
            language,
            runner,
            mutants: Vec::new(),
            least_score: self.least_score,
            obstacle,
            is_untested: untested,
            warnings,
            flaky_tests,
            timings,
            seconds,
        }
    }
}

impl MutantEntry {
    fn new(mutant: &Judged, mut id_of: impl FnMut(&Arc<TestName>) -> Arc<str>) -> Self {
        let verdict = &mutant.verdict;
        Self {
            id: mutant.id.clone(),
            mutator_name: mutant.operator,
            location: mutant.source.location(mutant.span),
            replacement: mutant.replacement.clone(),
            status: verdict.status,
            engine: verdict.engine,
            reused: verdict.reused,
            change: mutant.change,
            function: mutant.function.clone(),
            status_reason: verdict.reason.clone(),
            diagnosis: verdict.diagnosis,
            description: verdict.advice.clone(),
            fallback: verdict.fallback.clone(),
            killed_by: verdict.killed_by.iter().map(&mut id_of).collect(),
            covered_by: verdict.reached_by.iter().map(&mut id_of).collect(),
            reaching_tests: verdict.reaching_tests,
            duration: (verdict.seconds * 1e4).round() / 10.0,
        }
    }

    fn into_judged(self, source: &Arc<Source>, tests: &HashMap<Arc<str>, Arc<TestName>>) -> Judged {
        let verdict = Verdict {
            status: self.status,
            engine: self.engine,
            reason: self.status_reason,
            diagnosis: self.diagnosis,
            advice: self.description,
            reached_by: self.covered_by.iter().filter_map(|id| tests.get(id).cloned()).collect(),
            reaching_tests: self.reaching_tests,
            killed_by: self.killed_by.first().and_then(|id| tests.get(id).cloned()),
            fallback: self.fallback,
            reused: self.reused,
            seconds: self.duration / 1e3,
        };
        let Self { id, mutator_name: operator, replacement, function, .. } = self;
        Judged {
            id,
            source: source.clone(),
            operator,
            span: source.span(self.location),
            replacement,
            function,
            verdict,
            change: self.change,
        }
    }
}
