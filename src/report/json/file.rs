//! One source file in `report.json`.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::figures::Figures;
use super::mutant::MutantEntry;
use crate::model::{
    FileMetrics, FileResult, FunctionMetrics, FunctionResult, LineCoverage, Location, ProjectResult, Source, TestName,
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FileEntry {
    pub language: String,
    /// The path of the project of that language that it belongs to.
    pub project: String,
    #[serde(flatten, skip_deserializing)]
    figures: Figures,
    lines: Option<LineCoverage>,
    #[serde(default)]
    functions: Vec<FunctionEntry>,
    #[serde(default)]
    error_paths: Vec<Location>,
    source: String,
    mutants: Vec<MutantEntry>,
}

#[derive(Serialize, Deserialize)]
struct FunctionEntry {
    name: String,
    location: Location,
    body: Location,
    complexity: usize,
    crap: Option<f64>,
    survivors: usize,
    #[serde(flatten, skip_deserializing)]
    figures: Figures,
}

impl FileEntry {
    pub fn new(project: &ProjectResult, file: &FileMetrics, mut id_of: impl FnMut(&Arc<TestName>) -> Arc<str>) -> Self {
        let FileResult { source, error_paths, lines, .. } = file.file;
        let function = |part: &FunctionMetrics| {
            let FunctionResult { name, span, body, complexity } = part.function?.clone();
            let mut figures = Figures::new(&part.metrics);
            figures.pattern = part.pattern();
            let (location, body, survivors) =
                (source.location(span), source.location(body), part.metrics.counts.survivors());
            Some(FunctionEntry { name, location, body, complexity, crap: part.crap(), survivors, figures })
        };
        Self {
            language: project.language.clone(),
            project: project.path.clone(),
            figures: Figures::new(&file.metrics),
            lines: lines.clone(),
            functions: file.parts.iter().filter_map(function).collect(),
            error_paths: error_paths.iter().map(|span| source.location(*span)).collect(),
            source: source.text.clone(),
            mutants: file.mutants.iter().map(|mutant| MutantEntry::new(mutant, &mut id_of)).collect(),
        }
    }

    /// Whether every place in it starts before it ends.
    pub fn is_sound(&self) -> bool {
        let of_functions = self.functions.iter().flat_map(|function| [&function.location, &function.body]);
        let mut places =
            self.mutants.iter().map(|mutant| &mutant.location).chain(of_functions).chain(&self.error_paths);
        places.all(|place| 0 < place.start.line && place.start <= place.end)
    }

    pub fn add_to(self, project: &mut ProjectResult, path: String, tests: &HashMap<Arc<str>, Arc<TestName>>) {
        let source = Arc::new(Source::new(path, self.source));
        let routine = |FunctionEntry { name, location, body, complexity, .. }| FunctionResult {
            name,
            span: source.span(location),
            body: source.span(body),
            complexity,
        };
        project.mutants.extend(self.mutants.into_iter().map(|entry| entry.into_judged(&source, tests)));
        project.files.push(FileResult {
            functions: self.functions.into_iter().map(routine).collect(),
            error_paths: self.error_paths.into_iter().map(|place| source.span(place)).collect(),
            lines: self.lines,
            source,
        });
    }
}
