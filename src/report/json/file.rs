//! One source file in `report.json`.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::figures::ScoreFigures;
use super::mutant::JsonMutant;
use crate::model::{
    FileMetrics, FileResult, FunctionMetrics, FunctionResult, LineCoverage, Location, ProjectResult, Source, TestName,
};

/// A value of `files` in the report.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct JsonFile {
    pub language: String,
    /// The path of the project that the file belongs to. Together with the language, it identifies that project.
    pub project: String,
    #[serde(flatten, skip_deserializing)]
    figures: ScoreFigures,
    lines: Option<LineCoverage>,
    #[serde(default)]
    functions: Vec<JsonFunction>,
    #[serde(default)]
    error_paths: Vec<Location>,
    source: String,
    mutants: Vec<JsonMutant>,
}

#[derive(Serialize, Deserialize)]
struct JsonFunction {
    name: String,
    location: Location,
    body: Location,
    complexity: usize,
    crap: Option<f64>,
    survivors: usize,
    #[serde(flatten, skip_deserializing)]
    figures: ScoreFigures,
}

impl JsonFile {
    /// Makes the entry for a file. `id_of` returns a test's id in the report.
    pub fn new(project: &ProjectResult, file: &FileMetrics, mut id_of: impl FnMut(&Arc<TestName>) -> Arc<str>) -> Self {
        let FileResult { source, error_paths, lines, .. } = file.file;
        let function = |scored: &FunctionMetrics| {
            let FunctionResult { name, span, body, complexity } = scored.function?.clone();
            let mut figures = ScoreFigures::new(&scored.metrics);
            figures.pattern = scored.pattern();
            let (location, body, survivors) =
                (source.location(span), source.location(body), scored.metrics.counts.survivors());
            Some(JsonFunction { name, location, body, complexity, crap: scored.crap(), survivors, figures })
        };
        Self {
            language: project.language.clone(),
            project: project.path.clone(),
            figures: ScoreFigures::new(&file.metrics),
            lines: lines.clone(),
            functions: file.by_function.iter().filter_map(function).collect(),
            error_paths: error_paths.iter().map(|span| source.location(*span)).collect(),
            source: source.text.clone(),
            mutants: file.mutants.iter().map(|mutant| JsonMutant::new(mutant, &mut id_of)).collect(),
        }
    }

    /// Returns whether every location in the entry has a valid line, and starts before it ends.
    pub fn has_valid_locations(&self) -> bool {
        let of_functions = self.functions.iter().flat_map(|function| [&function.location, &function.body]);
        let mut locations =
            self.mutants.iter().map(|mutant| &mutant.location).chain(of_functions).chain(&self.error_paths);
        locations.all(|location| 0 < location.start.line && location.start <= location.end)
    }

    /// Adds the file and its mutants to a project's results. `tests` holds the report's tests by id.
    pub fn add_to(self, project: &mut ProjectResult, path: String, tests: &HashMap<Arc<str>, Arc<TestName>>) {
        let source = Arc::new(Source::new(path, self.source));
        let function_result = |JsonFunction { name, location, body, complexity, .. }| FunctionResult {
            name,
            span: source.span(location),
            body: source.span(body),
            complexity,
        };
        project.mutants.extend(self.mutants.into_iter().map(|entry| entry.into_result(&source, tests)));
        project.files.push(FileResult {
            functions: self.functions.into_iter().map(function_result).collect(),
            error_paths: self.error_paths.into_iter().map(|location| source.span(location)).collect(),
            lines: self.lines,
            source,
        });
    }
}
