//! Reads `polymut.toml`. Every error names its line and, for a wrong word, the nearest right one.

mod file;
mod text;

use std::io::ErrorKind;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};
use globset::{Glob, GlobSet};

pub use self::file::File;
use self::text::Text;
use super::spelling::suggestion;
use crate::engine::Timeouts;
use crate::model::{Gates, Operator, ProjectResult, Results, Source, Thresholds};
use crate::run::{Languages, ProjectRule, UnknownProject};

pub const FILE_NAME: &str = "polymut.toml";
pub const VERSION: u32 = 1;
const DEFAULT_MEGABYTES: f64 = 4096.0;
const MEGABYTES: RangeInclusive<f64> = 64.0..=16_777_216.0;
const FACTORS: RangeInclusive<f64> = 1.0..=1000.0;
const GRACES: RangeInclusive<f64> = 0.0..=86400.0;
const SCORES: RangeInclusive<f64> = 0.0..=100.0;
pub const CRAPS: RangeInclusive<f64> = 1.0..=1_000_000.0;

/// Each as it was typed, and as it matches.
#[derive(Clone)]
pub struct Globs(pub Vec<(String, Glob)>);

impl Globs {
    pub fn set(&self) -> Result<GlobSet> {
        Ok(GlobSet::new(self.0.iter().map(|(_, glob)| glob))?)
    }
}

pub struct Config {
    pub include: Globs,
    pub exclude: Globs,
    pub operators: Vec<Operator>,
    pub arid: bool,
    pub timeouts: Timeouts,
    /// In bytes.
    pub memory: u64,
    pub gates: Gates,
    pub thresholds: Thresholds,
    pub rules: Vec<ProjectRule>,
    /// Each with its project's path and language: the least scores of the tables that a change has removed.
    pub former_gates: Vec<(String, Option<String>, f64)>,
    rule_places: Vec<Range<usize>>,
    text: Text,
}

impl Config {
    pub fn load(root: &Path, languages: Languages) -> Result<Self> {
        match std::fs::read_to_string(root.join(FILE_NAME)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::parse("", languages),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                Err(anyhow!("{FILE_NAME} is not UTF-8. Save it as UTF-8."))
            }
            text => Self::parse(&text.with_context(|| format!("cannot read {FILE_NAME}"))?, languages),
        }
    }

    pub fn parse(text: &str, languages: Languages) -> Result<Self> {
        let text = Text(Source::new(FILE_NAME, text.trim_start_matches('\u{feff}')));
        text.check_version()?;
        let file: File = toml::from_str(&text.0.text).map_err(|error| text.explain(&error))?;
        let defaults = Timeouts::default();
        let timeouts = Timeouts {
            factor: text.number(file.timeouts.factor, FACTORS)?.unwrap_or(defaults.factor),
            grace: text.number(file.timeouts.grace, GRACES)?.map_or(defaults.grace, Duration::from_secs_f64),
        };
        let rule_places: Vec<_> = file.project.iter().map(|table| table.path.span()).collect();
        let rules: Vec<ProjectRule> =
            file.project.into_iter().map(|table| text.rule(table, languages)).collect::<Result<_>>()?;
        for (index, rule) in rules.iter().enumerate() {
            if rules[..index].iter().any(|earlier| (&earlier.path, &earlier.language) == (&rule.path, &rule.language)) {
                return Err(text.error(
                    rule_places[index].clone(),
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
            memory: (text.number(file.memory, MEGABYTES)?.unwrap_or(DEFAULT_MEGABYTES) as u64) << 20,
            gates: Gates {
                least_score: text.number(file.r#break, SCORES)?,
                max_crap: text.number(file.max_crap, CRAPS)?,
                ..Gates::default()
            },
            thresholds: text.thresholds(file.high, file.low)?,
            rules,
            former_gates: Vec::new(),
            rule_places,
            text,
        })
    }

    pub fn set_gates(&self, results: &mut Results) {
        (results.gates, results.thresholds) = (self.gates, self.thresholds);
        for (path, language, least) in &self.former_gates {
            let is_meant =
                |it: &&mut ProjectResult| it.path == *path && language.as_ref().is_none_or(|own| *own == it.language);
            results.projects.iter_mut().filter(is_meant).for_each(|project| project.least_score = Some(*least));
        }
    }

    pub fn explain(&self, unknown: &UnknownProject) -> Error {
        let rule = &self.rules[unknown.rule];
        let kind = rule.language.as_ref().map(|language| format!("{language} ")).unwrap_or_default();
        let nearest =
            suggestion(&rule.path, unknown.known.iter().map(String::as_str).filter(|known| *known != rule.path));
        let message = format!(
            "there is no {kind}project in `{}`.{nearest} `polymut doctor` lists the projects. \
            A folder of sources becomes one when it is given a `command`.",
            rule.path
        );
        self.text.error(self.rule_places[unknown.rule].clone(), &message)
    }
}
