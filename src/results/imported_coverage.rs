//! `--coverage`: line coverage from other tools, which replaces the baseline's in the projects that it covers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::coverage_fit::{Measurement, unlisted_statement};
use crate::coverage::{self, PathMatch, SourceIndex};
use crate::discovery::{ConfiguredProject, Repository, list_files, read_source};
use crate::model::{Coverage, LineCoverage, Results, is_inside, name_of, parent};
use crate::mutate;

const LARGEST_FILE: u64 = 512 << 20;
/// How many files a message lists by name.
const NAMED_FILES: usize = 5;

/// The coverage files that the user has given.
#[derive(Default)]
pub struct ImportedCoverage {
    files: Vec<CoverageFile>,
    warnings: Vec<String>,
}

struct CoverageFile {
    name: String,
    /// The figures for the sources in scope.
    figures: Coverage,
    /// For each source whose figures may be out of date and so are left out, the sign of that.
    doubts: BTreeMap<String, String>,
}

impl ImportedCoverage {
    /// Reads the files and matches their paths with the repository's sources. Warns about the entries that it cannot
    /// use. With `is_gated`, it leaves out the figures that may be out of date.
    pub fn read(files: &[PathBuf], repository: &Repository, is_gated: bool) -> Result<Self> {
        let mut imported = Self::default();
        if files.is_empty() {
            return Ok(imported);
        }
        let Repository { root, languages, scope, config, .. } = repository;
        let listing = list_files(root, *languages, scope, &config.rules);
        let all = || listing.files.iter().map(String::as_str);
        let manifests = all().filter(|file| languages.iter().any(|it| it.manifest() == name_of(file)));
        let code = all().filter(|file| languages.iter().any(|it| it.is_code(file)));
        let sources = SourceIndex::new(code, &manifests.map(parent).collect::<Vec<_>>());
        for file in files {
            let added = imported.add(file, &sources, repository, is_gated.then_some(&listing.files));
            added.with_context(|| format!("cannot use the coverage file {}", file.display()))?;
        }
        imported.warnings.iter().for_each(|warning| (repository.warn)(warning));
        Ok(imported)
    }

    /// Adds one file. `checked_against` holds the repository's files, if the figures must be shown to fit them.
    fn add(
        &mut self,
        file: &Path,
        sources: &SourceIndex,
        repository: &Repository,
        checked_against: Option<&Vec<String>>,
    ) -> Result<()> {
        ensure!(file.metadata()?.len() <= LARGEST_FILE, "it is larger than {} MiB. Split it", LARGEST_FILE >> 20);
        let text = String::from_utf8(std::fs::read(file)?).ok().context("it is not UTF-8 text. Give XML or LCOV")?;
        let records = coverage::read(&text)?;
        let full = dunce::canonicalize(file).unwrap_or_default();
        let relative_path = full.strip_prefix(&repository.root).ok().map(crate::system::with_slashes);

        let (mut figures, mut unmatched, mut problems) = (Coverage::new(), BTreeSet::new(), BTreeSet::new());
        for (record, PathMatch { fitting, file }) in
            records.iter().zip(sources.matches(&records, relative_path.as_deref()))
        {
            file.inspect(|file| figures.entry((*file).to_owned()).or_default().extend(record.lines.iter()));
            if fitting.is_empty() {
                unmatched.insert(record.path.as_str());
            } else if fitting.len() > 1 {
                let outcome = file
                    .map_or("It is left out. Keep the coverage file in its project's folder".to_owned(), |file| {
                        format!("It is taken as {file}, which has no other entry")
                    });
                problems.insert(format!("`{}` is ambiguous: it fits {}. {outcome}", record.path, some_of(&fitting)));
            }
        }
        let unmatched = Vec::from_iter(unmatched);
        problems.extend((!unmatched.is_empty()).then(|| format!("no file here fits {}", some_of(&unmatched))));
        if figures.is_empty() {
            bail!(
                "it matches no source: {}. Give the coverage of this repository",
                Vec::from_iter(problems).join("; ")
            );
        }
        let mut figures = in_scope(figures, repository)?;
        problems.extend(figures.is_empty().then(|| "it matches no source in scope".to_owned()));
        let doubts = checked_against.map_or(BTreeMap::new(), |all_files| {
            let measurement =
                Measurement::of(&repository.root, file, relative_path.as_deref(), coverage::stated_time(&text));
            doubts_about(&figures, &measurement, all_files, repository)
        });
        figures.retain(|path, _| !doubts.contains_key(path));
        let name = relative_path.unwrap_or_else(|| file.display().to_string());
        self.warnings.extend(problems.into_iter().map(|remark| format!("{name}: {remark}.")));
        self.files.push(CoverageFile { name, figures, doubts });
        Ok(())
    }

    /// Replaces the line coverage of each project that any of the files covers. A source whose figures are in doubt
    /// keeps polymut's own.
    pub fn apply(&self, results: &mut Results) {
        for project in &mut results.projects {
            let is_about_it =
                |it: &&CoverageFile| project.files.iter().any(|own| it.figures.contains_key(&own.source.path));
            let own: Vec<_> = self.files.iter().filter(is_about_it).collect();
            project.coverage_from = own.iter().map(|it| it.name.clone()).collect();
            for file in project.files.iter_mut().filter(|_| !own.is_empty()) {
                let path = &file.source.path;
                let lines: Vec<&LineCoverage> = own.iter().filter_map(|it| it.figures.get(path)).collect();
                if !lines.is_empty() || !self.files.iter().any(|it| it.doubts.contains_key(path)) {
                    file.lines = (!lines.is_empty()).then(|| lines.iter().flat_map(|it| it.iter()).collect());
                }
            }
        }
        for CoverageFile { name, doubts, .. } in &self.files {
            let Some(sign) = doubts.values().next() else { continue };
            let files = some_of(&Vec::from_iter(doubts.keys().map(String::as_str)));
            results.run_scope.notes.push(format!(
                "{name} may be out of date, since {sign}. It is not used for {files}. Measure the coverage again."
            ));
        }
    }
}

/// Returns, for each source whose figures may be of other code or other tests, the sign of that.
fn doubts_about(
    figures: &Coverage,
    measurement: &Measurement,
    all_files: &[String],
    repository: &Repository,
) -> BTreeMap<String, String> {
    let mut doubts = BTreeMap::new();
    for ConfiguredProject { project, language, .. } in &repository.projects {
        let measured = Vec::from_iter(project.sources.iter().filter_map(|path| figures.get_key_value(path)));
        // An edit of a test, or of a caller, changes the coverage of other files too.
        let deleted = measurement.changed_in_git().filter(|file| !repository.root.join(file).exists());
        let own =
            all_files.iter().chain(deleted).filter(|file| language.is_code(file) && is_inside(file, &project.path));
        let edited = own.take_while(|_| !measured.is_empty()).find(|file| measurement.is_older_than(file));
        for (path, lines) in measured {
            let unlisted = || {
                let source = Arc::new(read_source(*language, &repository.root, path)?);
                let line = unlisted_statement(language.syntax(), &source, lines)?;
                Some(format!("it does not list the statement at {path}:{line}"))
            };
            let sign = edited.map(|file| format!("{file} has changed after it was measured")).or_else(unlisted);
            doubts.extend(sign.map(|sign| (path.clone(), sign)));
        }
    }
    doubts
}

/// Returns the figures for the sources in scope, without the lines of inline tests. Fails if they are out of date.
fn in_scope(figures: Coverage, repository: &Repository) -> Result<Coverage> {
    let owners = repository
        .projects
        .iter()
        .flat_map(|configured| configured.project.sources.iter().map(move |file| (file, configured)));
    let owners: HashMap<&String, &ConfiguredProject> = owners.collect();
    let mut kept = BTreeMap::new();
    for (path, mut lines) in figures {
        let is_wanted = repository.scope.contains_file(&path) && !repository.scope.excludes(&path);
        let Some(language) = owners.get(&path).filter(|_| is_wanted).map(|it| it.language) else { continue };
        let source = read_source(language, &repository.root, &path).filter(|source| !source.text.trim().is_empty());
        let (Some(source), syntax) = (source, language.syntax()) else { continue };
        if let Some(staleness) = coverage::staleness(&lines, &source) {
            bail!("it is out of date: {staleness}. Measure the coverage again");
        }
        for tests in syntax.tests(&mutate::parse(syntax, &source), &source) {
            lines.retain(|line| !(source.line_of(tests.start)..=source.line_of(tests.end)).contains(&line));
        }
        kept.insert(path, lines);
    }
    Ok(kept)
}

fn some_of(files: &[&str]) -> String {
    let named = files[..files.len().min(NAMED_FILES)].join(", ");
    if files.len() > NAMED_FILES { format!("{named} and {} more", files.len() - NAMED_FILES) } else { named }
}
