//! `--coverage`: figures from other tools, which take the place of the baseline's in the projects that they are about.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::listing::list_files;
use super::{ConfiguredProject, Languages, ProjectRule, Scope};
use crate::coverage::{self, Match, Sources};
use crate::model::{Coverage, LineCoverage, Results, Source, name_of, parent};
use crate::mutate;

const LARGEST_FILE: u64 = 512 << 20;
const NAMED_FILES: usize = 5;

#[derive(Default)]
pub struct Imported {
    /// Each coverage file's name, with its figures for the sources in scope.
    files: Vec<(String, Coverage)>,
    pub warnings: Vec<String>,
}

/// The repository in which a coverage file's paths are looked for.
pub struct Territory<'a> {
    pub root: &'a Path,
    pub languages: Languages,
    pub scope: &'a Arc<Scope>,
    pub rules: &'a [ProjectRule],
    pub projects: &'a [ConfiguredProject],
}

impl Imported {
    pub fn read(files: &[PathBuf], territory: &Territory) -> Result<Self> {
        let mut imported = Self::default();
        if files.is_empty() {
            return Ok(imported);
        }
        let Territory { root, languages, scope, rules, .. } = *territory;
        let listing = list_files(root, languages, scope, rules);
        let all = || listing.files.iter().map(String::as_str);
        let manifests = all().filter(|file| languages.0.iter().any(|it| it.manifest() == name_of(file)));
        let code = all().filter(|file| languages.0.iter().any(|it| it.is_code(file)));
        let sources = Sources::new(code, &manifests.map(parent).collect::<Vec<_>>());
        for file in files {
            let added = imported.add(file, &sources, territory);
            added.with_context(|| format!("cannot use the coverage file {}", file.display()))?;
        }
        Ok(imported)
    }

    fn add(&mut self, file: &Path, sources: &Sources, territory: &Territory) -> Result<()> {
        ensure!(file.metadata()?.len() <= LARGEST_FILE, "it is larger than {} MiB. Split it", LARGEST_FILE >> 20);
        let text = String::from_utf8(std::fs::read(file)?).ok().context("it is not UTF-8 text. Give XML or LCOV")?;
        let records = coverage::read(&text)?;
        let full = dunce::canonicalize(file).unwrap_or_default();
        let home = full.strip_prefix(territory.root).ok().map(crate::system::with_slashes);

        let (mut figures, mut unmatched, mut remarks) = (Coverage::new(), BTreeSet::new(), BTreeSet::new());
        for (record, Match { fitting, file }) in records.iter().zip(sources.matches(&records, home.as_deref())) {
            file.inspect(|file| figures.entry((*file).to_owned()).or_default().extend(record.lines.iter()));
            if fitting.is_empty() {
                unmatched.insert(record.path.as_str());
            } else if fitting.len() > 1 {
                let outcome = file
                    .map_or("It is left out. Keep the coverage file in its project's folder".to_owned(), |file| {
                        format!("It is taken as {file}, which has no other entry")
                    });
                remarks.insert(format!("`{}` is ambiguous: it fits {}. {outcome}", record.path, some_of(&fitting)));
            }
        }
        let unmatched = Vec::from_iter(unmatched);
        remarks.extend((!unmatched.is_empty()).then(|| format!("no file here fits {}", some_of(&unmatched))));
        if figures.is_empty() {
            bail!("it matches no source: {}. Give the coverage of this repository", Vec::from_iter(remarks).join("; "));
        }
        let figures = territory.in_scope(figures)?;
        remarks.extend(figures.is_empty().then(|| "it matches no source in scope".to_owned()));
        let name = home.unwrap_or_else(|| file.display().to_string());
        self.warnings.extend(remarks.into_iter().map(|remark| format!("{name}: {remark}.")));
        self.files.push((name, figures));
        Ok(())
    }

    pub(super) fn apply(&self, results: &mut Results) {
        for project in &mut results.projects {
            let is_about_it = |(_, figures): &&(String, Coverage)| {
                project.files.iter().any(|it| figures.contains_key(&it.source.path))
            };
            let own: Vec<_> = self.files.iter().filter(is_about_it).collect();
            project.coverage_from = own.iter().map(|(name, _)| name.clone()).collect();
            for file in project.files.iter_mut().filter(|_| !own.is_empty()) {
                let found: Vec<&LineCoverage> =
                    own.iter().filter_map(|(_, figures)| figures.get(&file.source.path)).collect();
                file.lines = (!found.is_empty()).then(|| found.iter().flat_map(|lines| lines.iter()).collect());
            }
        }
    }
}

impl Territory<'_> {
    /// Without the lines of tests.
    fn in_scope(&self, figures: Coverage) -> Result<Coverage> {
        let owners = self.projects.iter().flat_map(|found| found.project.sources.iter().map(move |file| (file, found)));
        let owners: HashMap<&String, &ConfiguredProject> = owners.collect();
        let mut kept = BTreeMap::new();
        for (path, mut lines) in figures {
            let is_wanted = self.scope.holds_file(&path) && !self.scope.excludes(&path);
            // One that cannot be read is named when its mutants are made.
            let text = is_wanted.then(|| std::fs::read_to_string(self.root.join(&path)).ok()).flatten();
            let Some((found, text)) = owners.get(&path).zip(text.filter(|text| !text.trim().is_empty())) else {
                continue;
            };
            let (source, syntax) = (Source::new(&path, text), found.language.syntax());
            if let Some(misfit) = coverage::misfit(&lines, &source) {
                bail!("it is out of date: {misfit}. Measure the coverage again");
            }
            for tests in syntax.tests(&mutate::parse(syntax, &source), &source) {
                lines.retain(|line| !(source.line_of(tests.start)..=source.line_of(tests.end)).contains(&line));
            }
            kept.insert(path, lines);
        }
        Ok(kept)
    }
}

fn some_of(files: &[&str]) -> String {
    let named = files[..files.len().min(NAMED_FILES)].join(", ");
    if files.len() > NAMED_FILES { format!("{named} and {} more", files.len() - NAMED_FILES) } else { named }
}
