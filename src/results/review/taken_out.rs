//! Finds the code that a change itself puts where it is not judged.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::change::ReviewedChange;
use crate::changes::ChangeSet;
use crate::discovery::{ConfiguredProject, Repository, foreign_origin};
use crate::model::{Unjudged, UnjudgedKind};
use crate::system::ChangedFile;

const ACCEPTANCE: &str = "A reviewer can accept this with --accept-exclusions.";

/// Returns the sources in scope that look generated now, and did not at the merge base.
pub(super) fn newly_generated(repository: &Repository, changes: &ChangeSet) -> Result<Vec<String>> {
    let Repository { root, scope, projects, .. } = repository;
    let sources: HashSet<&String> = projects.iter().flat_map(|it| &it.project.sources).collect();
    let mut files = Vec::new();
    for change in changes.files() {
        let Some(path) = change.new.as_ref().filter(|path| sources.contains(path)) else { continue };
        let would_be_judged = scope.contains_file(path) && !scope.excludes(path) && !scope.names_explicitly(path);
        if would_be_judged && is_generated(root, path) && !was_generated(change)? {
            files.push(path.clone());
        }
    }
    Ok(files)
}

fn was_generated(change: &ChangedFile) -> Result<bool> {
    change.old.as_ref().map_or(Ok(false), |old| Ok(foreign_origin(&old.path, &old.content()?).is_some()))
}

fn is_generated(root: &Path, file: &str) -> bool {
    std::fs::read(root.join(file)).is_ok_and(|content| foreign_origin(file, &content).is_some())
}

/// Returns an entry for each file that the change takes out. `earlier` are the projects at the merge base.
pub(super) fn taken_out(change: &ReviewedChange, earlier: &[ConfiguredProject]) -> Result<Vec<Unjudged>> {
    let mut entries = BTreeMap::new();
    for entry in [put_aside(change)?, no_longer_sources(change, earlier)?].concat() {
        entries.insert(entry.path.clone(), entry);
    }
    Ok(entries.into_values().collect())
}

/// Returns the files in which the change writes code that polymut passes over only because of where it lies.
fn put_aside(reviewed: &ReviewedChange) -> Result<Vec<Unjudged>> {
    let mut entries = Vec::new();
    for entry in &reviewed.repository.unjudged {
        let Some(change) = reviewed.change_to(&entry.path) else { continue };
        let is_new = change.old.is_none();
        let is_put_aside = match entry.kind {
            UnjudgedKind::SkippedFolder => reviewed.has_mutants(&entry.path, true)? && !was_generated(change)?,
            UnjudgedKind::ThirdParty
            | UnjudgedKind::Generated
            | UnjudgedKind::NoProject
            | UnjudgedKind::SkippedModule => is_new && reviewed.has_mutants(&entry.path, true)?,
            UnjudgedKind::Link => is_new,
            _ => false,
        };
        if is_put_aside {
            entries.push(Unjudged {
                kind: UnjudgedKind::TakenOut,
                reason: format!("the change writes code here, and {}", entry.reason),
                remedy: Some(format!("{} {ACCEPTANCE}", entry.remedy.as_deref().unwrap_or_default())),
                ..entry.clone()
            });
        }
    }
    Ok(entries)
}

/// Returns the files that would be judged at the merge base, that still exist, and that are not judged now.
fn no_longer_sources(reviewed: &ReviewedChange, earlier: &[ConfiguredProject]) -> Result<Vec<Unjudged>> {
    let Repository { scope, projects, unjudged, .. } = reviewed.repository;
    let is_chosen = |file: &str| scope.includes(file) && !scope.excludes(file);
    let sources: HashSet<&String> = projects.iter().flat_map(|it| &it.project.sources).collect();
    let reasons: HashMap<&String, &Unjudged> = unjudged.iter().map(|entry| (&entry.path, entry)).collect();
    let changes = reviewed.changes.files().iter();
    let by_old_path: HashMap<&String, &ChangedFile> =
        changes.filter_map(|it| Some((&it.old.as_ref()?.path, it))).collect();

    let mut entries = Vec::new();
    for configured in earlier.iter().filter(|it| scope.contains_language(it.project.language.0)) {
        for old in configured.project.sources.iter().filter(|file| is_chosen(file)) {
            let change = by_old_path.get(old);
            let Some(path) = change.map_or(Some(old), |change| change.new.as_ref()) else { continue };
            let reason = reasons.get(path);
            let is_elsewhere = reason.is_some_and(|it| it.kind == UnjudgedKind::Alias) || !scope.contains_path(path);
            if is_elsewhere || sources.contains(path) && is_chosen(path) {
                continue;
            }
            let had_header = match change {
                Some(change) => was_generated(change)?,
                None => is_generated(reviewed.tree(), path),
            };
            if !had_header && reviewed.has_mutants(path, false)? {
                let before = if old == path { "it".to_owned() } else { old.clone() };
                let now = reason.map_or("it counts as test code", |it| &it.reason);
                let reason = format!("{before} was a source before the change, and now {now}");
                let entry = Unjudged::new(path, UnjudgedKind::TakenOut, reason);
                let entry = entry.with_remedy(format!("Make it a source again. {ACCEPTANCE}"));
                entries.push(entry.in_project(configured.path(), configured.project.language.0));
            }
        }
    }
    Ok(entries)
}
