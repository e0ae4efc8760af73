//! Turns the text of `polymut.toml` into validated settings with their defaults.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};

use super::file::{
    CONFIG_FILE, CRAP_RANGE, ConfigFile, DEFAULT_MEGABYTES, FACTOR_RANGE, GRACE_RANGE, MEGABYTE_RANGE, SCORE_RANGE,
};
use super::project_rule::ProjectRule;
use super::spelling::suggestion;
use super::validation::{ConfigText, Globs};
use crate::engine::Timeouts;
use crate::model::{Gates, LanguageName, Operator, ProjectResult, Results, Source, Thresholds, Unjudged, is_inside};

/// The validated content of `polymut.toml`. Without that file, every setting has its default.
pub struct Config {
    pub include: Globs,
    pub exclude: Globs,
    pub operators: Vec<Operator>,
    pub arid: bool,
    pub timeouts: Timeouts,
    /// The memory limit for each process of a trial, in bytes.
    pub memory: u64,
    pub gates: Gates,
    pub thresholds: Thresholds,
    pub rules: Vec<ProjectRule>,
    /// Filled in under `--since`, by comparing with the configuration at the merge base.
    pub removed_gates: Vec<RemovedGate>,
    /// For each rule, where its `path` stands in the text.
    rule_spans: Vec<Range<usize>>,
    text: ConfigText,
}

/// The `break` of a `[[project]]` table that a change has deleted. It stays in force until the change is accepted.
pub struct RemovedGate {
    pub path: String,
    pub language: Option<LanguageName>,
    pub min_score: f64,
}

impl Config {
    /// Reads the configuration at `root`. `languages` are the names that a `[[project]]` may give.
    pub fn load(root: &Path, languages: &[LanguageName]) -> Result<Self> {
        match std::fs::read_to_string(root.join(CONFIG_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::parse("", languages),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                Err(anyhow!("{CONFIG_FILE} is not UTF-8. Save it as UTF-8."))
            }
            text => Self::parse(&text.with_context(|| format!("cannot read {CONFIG_FILE}"))?, languages),
        }
    }

    /// Validates a configuration's text. Each error names its line.
    pub fn parse(text: &str, languages: &[LanguageName]) -> Result<Self> {
        let text = ConfigText(Source::new(CONFIG_FILE, text.trim_start_matches('\u{feff}')));
        text.check_version()?;
        let file: ConfigFile = toml::from_str(&text.0.text).map_err(|error| text.explain(&error))?;
        let defaults = Timeouts::default();
        let timeouts = Timeouts {
            factor: text.number(file.timeouts.factor, FACTOR_RANGE)?.unwrap_or(defaults.factor),
            grace: text.number(file.timeouts.grace, GRACE_RANGE)?.map_or(defaults.grace, Duration::from_secs_f64),
        };
        let rule_spans: Vec<_> = file.project.iter().map(|table| table.path.span()).collect();
        let rules: Vec<ProjectRule> =
            file.project.into_iter().map(|table| text.rule(table, languages)).collect::<Result<_>>()?;
        for (index, rule) in rules.iter().enumerate() {
            if rules[..index].iter().any(|earlier| earlier.has_same_project(rule)) {
                return Err(text.error(
                    rule_spans[index].clone(),
                    "this project is configured twice. Join the two tables, or give each its `language`.",
                ));
            }
        }
        Ok(Self {
            include: text.globs(&file.include)?,
            exclude: text.globs(&file.exclude)?,
            operators: file.operators,
            arid: file.arid,
            timeouts,
            memory: (text.number(file.memory, MEGABYTE_RANGE)?.unwrap_or(DEFAULT_MEGABYTES) as u64) << 20,
            gates: Gates {
                min_score: text.number(file.r#break, SCORE_RANGE)?,
                max_crap: text.number(file.max_crap, CRAP_RANGE)?,
                ..Gates::default()
            },
            thresholds: text.thresholds(file.high, file.low)?,
            rules,
            removed_gates: Vec::new(),
            rule_spans,
            text,
        })
    }

    /// Copies the configured gates and colour thresholds into a run's results.
    pub fn set_gates(&self, results: &mut Results) {
        (results.gates, results.thresholds) = (self.gates, self.thresholds);
        for RemovedGate { path, language, min_score } in &self.removed_gates {
            let is_meant =
                |it: &&mut ProjectResult| it.path == *path && language.is_none_or(|own| own.0 == it.language);
            results.projects.iter_mut().filter(is_meant).for_each(|project| project.min_score = Some(*min_score));
        }
        for entry in results.unjudged.iter_mut().filter(|entry| entry.kind.blocks_gates()) {
            entry.has_project_gate = self.has_project_gate_on(entry);
        }
    }

    fn has_project_gate_on(&self, entry: &Unjudged) -> bool {
        let gated = self.rules.iter().filter(|rule| rule.settings.min_score.is_some());
        let removed = self.removed_gates.iter().map(|gate| (&gate.path, gate.language));
        gated.map(|rule| (&rule.path, rule.language)).chain(removed).any(|(path, language)| {
            entry.project.as_ref().map_or(is_inside(&entry.path, path), |own| own == path)
                && language.zip(entry.language.as_ref()).is_none_or(|(gated, own)| gated.0 == own)
        })
    }

    /// Returns the error for the rule at `index`, which applies to none of the `known` project folders.
    pub fn unknown_project<'a>(&self, index: usize, known: impl Iterator<Item = &'a str>) -> Error {
        let rule = &self.rules[index];
        let kind = rule.language.as_ref().map(|language| format!("{language} ")).unwrap_or_default();
        let nearest = suggestion(&rule.path, known.filter(|known| *known != rule.path));
        let message = format!(
            "there is no {kind}project in `{}`.{nearest} `polymut doctor` lists the projects. \
            A folder of sources becomes one when it is given a `command`.",
            rule.path
        );
        self.text.error(self.rule_spans[index].clone(), &message)
    }
}
