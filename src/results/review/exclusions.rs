//! Lists the exclusions that a change adds, and keeps them from taking effect unless they are accepted.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::change::ReviewedChange;
use super::taken_out::{newly_generated, taken_out};
use super::test_commands::altered_commands;
use crate::changes::{ChangeSet, NewMarkers};
use crate::config::{CONFIG_FILE, Config, Globs, ProjectRule, RemovedGate};
use crate::discovery::{Languages, MutantSet, Repository};
use crate::model::{AlteredCommand, Exclusions, Operator, Unjudged};
use crate::results::triage::{TRIAGE_FILE, TriageFile};
use crate::system;

/// The exclusions that a change adds: triage decisions, skip markers, generated headers, moved code, narrower settings and eased gates.
pub struct ExclusionReview {
    pub exclusions: Exclusions,
    /// The keys of the excluding triage decisions that the change adds.
    held_back: HashSet<String>,
    /// The `[[project]]` tables at the merge base, if the change has edited `polymut.toml`.
    old_rules: Option<Vec<ProjectRule>>,
}

impl ExclusionReview {
    /// Starts a review. With `accepted`, exclusions are listed but stay in force.
    pub fn new(accepted: bool) -> Self {
        Self {
            exclusions: Exclusions { accepted, ..Exclusions::default() },
            held_back: HashSet::new(),
            old_rules: None,
        }
    }

    /// Returns whether the triage decision with this key has no effect yet.
    pub fn holds_back(&self, key: &str) -> bool {
        !self.exclusions.accepted && self.held_back.contains(key)
    }

    /// Lists the excluding decisions that the change adds.
    pub fn check_triage_file(&mut self, triage: &TriageFile, changes: &ChangeSet) -> Result<()> {
        let Some(old) = changes.old_text(TRIAGE_FILE)? else { return Ok(()) };
        let old = TriageFile::parse(&old).map(|old| old.entries).unwrap_or_default();
        for (key, entry) in triage.entries.iter().filter(|(_, entry)| entry.class.excludes()) {
            if !old.get(key).is_some_and(|old| old.class.excludes()) {
                self.held_back.insert(key.clone());
                self.exclusions.added.push(format!("{}: {entry}", TRIAGE_FILE));
            }
        }
        Ok(())
    }

    /// Lists the skip markers that the change adds. Unless they are accepted, their mutants are judged.
    pub fn check_markers(&mut self, mutant_set: &mut MutantSet, changes: &ChangeSet, tree: &Path) -> Result<()> {
        let markers = NewMarkers::find(mutant_set, changes, tree)?;
        self.exclusions.added.extend(markers.descriptions());
        if !self.exclusions.accepted {
            markers.unskip(mutant_set);
        }
        Ok(())
    }

    /// Lists the generated headers that the change adds. Unless they are accepted, their files are judged.
    pub fn check_headers(&mut self, repository: &mut Repository, changes: &ChangeSet) -> Result<()> {
        let files = newly_generated(repository, changes)?;
        self.exclusions.added.extend(files.iter().map(|file| format!("{file}: a new header marks it as generated")));
        if !self.exclusions.accepted {
            Arc::make_mut(&mut repository.scope).unaccepted_headers.extend(files);
        }
        Ok(())
    }

    /// Lists the code that the change puts where it is not judged, and the commands that it alters. Neither can be
    /// undone for the run, so unless they are accepted they keep the gates from passing.
    pub fn check_projects(&mut self, change: &ReviewedChange, unjudged: &mut Vec<Unjudged>) -> Result<()> {
        let old_rules = self.old_rules.as_ref().unwrap_or(&change.repository.config.rules);
        for configured in &change.repository.projects {
            let command = |description| AlteredCommand { project: Some(configured.path().to_owned()), description };
            let altered = altered_commands(change, configured, old_rules)?;
            self.exclusions.commands.extend(altered.into_iter().map(command));
        }
        let taken_out = taken_out(change, &change.earlier_projects(old_rules)?.unwrap_or_default())?;
        if self.exclusions.accepted {
            self.exclusions.added.extend(taken_out.iter().map(|entry| format!("{}: {}", entry.path, entry.reason)));
        } else {
            let paths: HashSet<&String> = taken_out.iter().map(|entry| &entry.path).collect();
            unjudged.retain(|entry| !paths.contains(&entry.path));
            unjudged.extend(taken_out);
        }
        Ok(())
    }

    /// Returns the sources that the change has moved from a place where they were not judged.
    pub fn moved_into_sources(&self, change: &ReviewedChange) -> Result<Vec<String>> {
        change.moved_into_sources(self.old_rules.as_ref().unwrap_or(&change.repository.config.rules))
    }

    /// Lists a committed `--baseline` report that the change edits, which can make any survivor an old one.
    pub fn check_baseline(&mut self, root: &Path, baseline: &Path, changes: &ChangeSet) {
        let Ok(full) = dunce::canonicalize(baseline) else { return };
        let Ok(path) = full.strip_prefix(root).map(system::with_slashes) else { return };
        if changes.files().iter().any(|change| change.old.is_some() && change.new.as_ref() == Some(&path)) {
            let description = format!("{path} has changed, and is the --baseline report");
            self.exclusions.commands.push(AlteredCommand { project: None, description });
        }
    }

    /// Lists the settings that the change relaxes. Unless they are accepted, each gets the stricter of its two values.
    pub fn check_config(&mut self, config: &mut Config, changes: &ChangeSet, languages: Languages) -> Result<()> {
        let Some(old) = changes.old_text(CONFIG_FILE)? else { return Ok(()) };
        let old = Config::parse(&old, &languages.names()).or_else(|_| Config::parse("", &[]))?;
        let has = |globs: &Globs, typed: &String| globs.0.iter().any(|(own, _)| own == typed);
        config.exclude.0.retain(|(typed, _)| {
            has(&old.exclude, typed) || self.list_exclusion(format!("`exclude` has gained {typed}"))
        });
        self.restore_list("include", &mut config.include.0, old.include.0, |(typed, _)| typed.clone());
        self.restore_operators(&mut config.operators, old.operators);
        if old.arid && !config.arid {
            config.arid = !self.list_exclusion("`arid` is turned off".to_owned());
        }
        self.restore_gate("`break`", &mut config.gates.min_score, old.gates.min_score, f64::lt);
        self.restore_gate("`max-crap`", &mut config.gates.max_crap, old.gates.max_crap, f64::gt);
        config.timeouts.factor = self.restore_limit("factor", config.timeouts.factor, old.timeouts.factor);
        let [grace, old_grace] = [config.timeouts.grace, old.timeouts.grace].map(|it| it.as_secs_f64());
        config.timeouts.grace = Duration::from_secs_f64(self.restore_limit("grace", grace, old_grace));
        let [memory, old_memory] = [config.memory, old.memory].map(|bytes| (bytes >> 20) as f64);
        config.memory = (self.restore_limit("memory", memory, old_memory) as u64) << 20;
        for rule in &old.rules {
            let (name, before) = (format!("`break` of {}", rule.path), rule.settings.min_score);
            match config.rules.iter_mut().find(|own| own.has_same_project(rule)) {
                Some(own) => self.restore_gate(&name, &mut own.settings.min_score, before, f64::lt),
                None => {
                    let mut min_score = None;
                    self.restore_gate(&name, &mut min_score, before, f64::lt);
                    config.removed_gates.extend(min_score.map(|min_score| RemovedGate {
                        path: changes.new_place_of(&rule.path).unwrap_or_else(|| rule.path.clone()),
                        language: rule.language,
                        min_score,
                    }));
                }
            }
        }
        self.old_rules = Some(old.rules);
        Ok(())
    }

    /// Undoes the lowering of a limit on trials, which turns the mutants that pass it into kills.
    fn restore_limit(&mut self, key: &str, now: f64, old: f64) -> f64 {
        if now >= old || self.list_exclusion(format!("`{key}` is lowered from {old} to {now}")) { now } else { old }
    }

    /// Lists an exclusion in `polymut.toml`, and returns whether it is in force.
    fn list_exclusion(&mut self, exclusion: String) -> bool {
        self.exclusions.added.push(format!("{}: {exclusion}", CONFIG_FILE));
        self.exclusions.accepted
    }

    /// Undoes the narrowing of a list that leaves nothing out while it is empty.
    fn restore_list<T>(&mut self, key: &str, now: &mut Vec<T>, old: Vec<T>, name: impl Fn(&T) -> String) {
        let names: Vec<String> = now.iter().map(&name).collect();
        if old.is_empty()
            && !now.is_empty()
            && !self.list_exclusion(format!("`{key}` is narrowed to {}", names.join(", ")))
        {
            now.clear();
        }
        let lost = old.into_iter().filter(|item| !names.is_empty() && !names.contains(&name(item)));
        now.extend(lost.filter(|item| !self.list_exclusion(format!("`{key}` has lost {}", name(item)))));
    }

    /// Undoes the loss of any operator. An empty list stands for the default ones.
    fn restore_operators(&mut self, now: &mut Vec<Operator>, old: Vec<Operator>) {
        let chosen = |list: &Vec<Operator>| if list.is_empty() { Operator::defaults() } else { list.clone() };
        if chosen(&old).iter().any(|operator| !chosen(now).contains(operator)) {
            *now = chosen(now);
            self.restore_list("operators", now, old, |operator| operator.name().to_owned());
        }
    }

    /// Undoes the easing or removal of a gate.
    fn restore_gate(&mut self, name: &str, now: &mut Option<f64>, old: Option<f64>, is_laxer: fn(&f64, &f64) -> bool) {
        let Some(old) = old.filter(|old| now.is_none_or(|now| is_laxer(&now, old))) else { return };
        if !self.list_exclusion(format!(
            "{name} is eased from {old} to {}",
            now.map_or("none".to_owned(), |now| now.to_string())
        )) {
            *now = Some(old);
        }
    }
}
