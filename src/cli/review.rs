//! No change approves its own exclusions. Under `--since`, those that it adds are listed, and held back unless accepted.

use std::collections::HashSet;

use anyhow::Result;

use super::config::{self, Config, Globs};
use crate::model::Exclusions;
use crate::run::{Collected, Languages, NewMarkers, Since};
use crate::triage::{self, Ledger};

pub struct Review {
    pub exclusions: Exclusions,
    /// The keys of the decisions that exclude nothing yet.
    held_back: HashSet<String>,
}

impl Review {
    pub fn new(accepted: bool) -> Self {
        Self { exclusions: Exclusions { accepted, ..Exclusions::default() }, held_back: HashSet::new() }
    }

    pub fn holds_back(&self, key: &str) -> bool {
        !self.exclusions.accepted && self.held_back.contains(key)
    }

    pub fn of_ledger(&mut self, ledger: &Ledger, since: &Since) -> Result<()> {
        let Some(old) = since.old_text(triage::FILE_NAME)? else { return Ok(()) };
        let old = Ledger::parse(&old).map(|old| old.entries).unwrap_or_default();
        for (key, entry) in ledger.entries.iter().filter(|(_, entry)| entry.class.excludes()) {
            if !old.get(key).is_some_and(|old| old.class.excludes()) {
                self.held_back.insert(key.clone());
                self.exclusions.added.push(format!("{}: {entry}", triage::FILE_NAME));
            }
        }
        Ok(())
    }

    pub fn of_markers(&mut self, collected: &mut Collected, since: &Since) -> Result<()> {
        let markers = NewMarkers::find(collected, since)?;
        self.exclusions.added.extend(markers.described());
        if !self.exclusions.accepted {
            markers.lift(collected);
        }
        Ok(())
    }

    /// Gives each setting the stricter of its two values.
    pub fn of_config(&mut self, config: &mut Config, since: &Since, languages: Languages) -> Result<()> {
        let Some(old) = since.old_text(config::FILE_NAME)? else { return Ok(()) };
        let old = Config::parse(&old, languages).or_else(|_| Config::parse("", languages))?;
        let has = |globs: &Globs, typed: &String| globs.0.iter().any(|(own, _)| own == typed);
        config
            .exclude
            .0
            .retain(|(typed, _)| has(&old.exclude, typed) || self.admits(format!("`exclude` has gained {typed}")));
        self.widen("include", &mut config.include.0, old.include.0, |(typed, _)| typed.clone());
        self.widen("operators", &mut config.operators, old.operators, |operator| operator.name().to_owned());
        if old.arid && !config.arid {
            config.arid = !self.admits("`arid` is turned off".to_owned());
        }
        self.tighten("`break`", &mut config.gates.least_score, old.gates.least_score, f64::lt);
        self.tighten("`max-crap`", &mut config.gates.max_crap, old.gates.max_crap, f64::gt);
        for mut rule in old.rules {
            let (name, before) = (format!("`break` of {}", rule.path), rule.settings.least_score.take());
            match config.rules.iter_mut().find(|own| (&own.path, &own.language) == (&rule.path, &rule.language)) {
                Some(own) => self.tighten(&name, &mut own.settings.least_score, before, f64::lt),
                None => {
                    let mut least_score = None;
                    self.tighten(&name, &mut least_score, before, f64::lt);
                    config.former_gates.extend(least_score.map(|least| (rule.path, rule.language, least)));
                }
            }
        }
        Ok(())
    }

    /// Lists an exclusion, and says whether it is in force.
    fn admits(&mut self, exclusion: String) -> bool {
        self.exclusions.added.push(format!("{}: {exclusion}", config::FILE_NAME));
        self.exclusions.accepted
    }

    /// For a list that leaves nothing out while it is empty.
    fn widen<T>(&mut self, key: &str, now: &mut Vec<T>, old: Vec<T>, name: impl Fn(&T) -> String) {
        let names: Vec<String> = now.iter().map(&name).collect();
        if old.is_empty() && !now.is_empty() && !self.admits(format!("`{key}` is narrowed to {}", names.join(", "))) {
            now.clear();
        }
        let lost = old.into_iter().filter(|item| !names.is_empty() && !names.contains(&name(item)));
        now.extend(lost.filter(|item| !self.admits(format!("`{key}` has lost {}", name(item)))));
    }

    fn tighten(&mut self, name: &str, now: &mut Option<f64>, old: Option<f64>, is_laxer: fn(&f64, &f64) -> bool) {
        let Some(old) = old.filter(|old| now.is_none_or(|now| is_laxer(&now, old))) else { return };
        if !self
            .admits(format!("{name} is eased from {old} to {}", now.map_or("none".to_owned(), |now| now.to_string())))
        {
            *now = Some(old);
        }
    }
}
