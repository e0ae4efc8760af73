//! Reads `polymut.toml`. Every error names its line and, for a wrong word, the nearest right one.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};
use globset::{Glob, GlobBuilder, GlobSet};
use serde::Deserialize;
use toml::Spanned;

use super::spelling::suggestion;
use crate::engine::Timeouts;
use crate::model::{Gates, Operator, ProjectResult, ProjectSettings, Results, Source, Thresholds, join};
use crate::run::{Languages, ProjectRule, UnknownProject};

pub const FILE_NAME: &str = "polymut.toml";
pub const VERSION: u32 = 1;
const DEFAULT_MEGABYTES: f64 = 4096.0;
const SCORES: RangeInclusive<f64> = 0.0..=100.0;
pub const CRAPS: RangeInclusive<f64> = 1.0..=1_000_000.0;
const TOP_KEYS: &[&str] = &["version", "include", "exclude", "operators", "arid", "memory", "max-crap", "high", "low"];
const PLAIN_WORDS: &[(&str, &str)] = &[
    ("map, expected a sequence", "a table, expected a list. Write a project's heading as `[[project]]`."),
    ("expected a sequence", "expected a list, such as `[\"a\", \"b\"]`"),
    ("expected a boolean", "expected `true` or `false`"),
    ("expected f64", "expected a number without quotes or a unit"),
    ("expected struct TimeoutsTable", "expected a table `[timeouts]` with `factor` or `grace`"),
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    version: Option<Spanned<u32>>,
    include: Vec<Spanned<String>>,
    exclude: Vec<Spanned<String>>,
    operators: Vec<Operator>,
    arid: bool,
    memory: Option<Spanned<f64>>,
    r#break: Option<Spanned<f64>>,
    #[serde(rename = "max-crap")]
    max_crap: Option<Spanned<f64>>,
    high: Option<Spanned<f64>>,
    low: Option<Spanned<f64>>,
    timeouts: TimeoutsTable,
    project: Vec<ProjectTable>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TimeoutsTable {
    factor: Option<Spanned<f64>>,
    grace: Option<Spanned<f64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProjectTable {
    path: Spanned<String>,
    language: Option<Spanned<String>>,
    command: Option<String>,
    build: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    features: Vec<String>,
    #[serde(default)]
    profiles: Vec<String>,
    #[serde(default)]
    serial: bool,
    r#break: Option<Spanned<f64>>,
}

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
            factor: text.number(file.timeouts.factor, 1.0..=1000.0)?.unwrap_or(defaults.factor),
            grace: text.number(file.timeouts.grace, 0.0..=86400.0)?.map_or(defaults.grace, Duration::from_secs_f64),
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
            memory: (text.number(file.memory, 64.0..=16_777_216.0)?.unwrap_or(DEFAULT_MEGABYTES) as u64) << 20,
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
            "there is no {kind}project in `{}`.{nearest} A folder of sources becomes one when it is given a `command`.",
            rule.path
        );
        self.text.error(self.rule_places[unknown.rule].clone(), &message)
    }
}

struct Text(Source);

impl Text {
    fn error(&self, place: Range<usize>, message: &str) -> Error {
        let line = self.0.line_of(place.start);
        anyhow!("{FILE_NAME}:{line}: {message}\n  {line} | {}", self.0.slice(self.0.line_span(line)).trim_end())
    }

    /// First of all, since a newer file may have keys that would seem misspelt.
    fn check_version(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Spanned<u32>,
        }
        match toml::from_str(&self.0.text) {
            Ok(Versioned { version }) if *version.get_ref() != VERSION => Err(self.error(
                version.span(),
                &format!(
                    "this polymut reads version {VERSION} of the file. Upgrade polymut, or write `version = {VERSION}`."
                ),
            )),
            _ => Ok(()),
        }
    }

    fn explain(&self, error: &toml::de::Error) -> Error {
        let message = error.message().trim();
        // serde quotes the unknown word first, and then all that it knows.
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let message = match (message.split(' ').nth(1), quoted.as_slice()) {
            (Some("field"), [wrong, _, ..]) if TOP_KEYS.contains(wrong) => {
                format!("`{wrong}` belongs at the top of the file. Move it above the first table.")
            }
            (Some(kind @ ("field" | "variant")), [wrong, right @ ..]) if message.starts_with("unknown ") => {
                let kind = if kind == "field" { "key" } else { "value" };
                let nearest = suggestion(wrong, right.iter().copied());
                format!("unknown {kind} `{wrong}`.{nearest} The {kind}s here are: {}.", right.join(", "))
            }
            _ => PLAIN_WORDS.iter().fold(message.to_owned(), |text, (jargon, plain)| text.replace(jargon, plain)),
        };
        self.error(error.span().unwrap_or_default(), &message)
    }

    fn number(&self, value: Option<Spanned<f64>>, allowed: RangeInclusive<f64>) -> Result<Option<f64>> {
        match value {
            Some(value) if !allowed.contains(value.get_ref()) => {
                Err(self.error(value.span(), &format!("give a number from {} to {}.", allowed.start(), allowed.end())))
            }
            _ => Ok(value.map(Spanned::into_inner)),
        }
    }

    /// The one that is not given makes way for the other.
    fn thresholds(&self, high: Option<Spanned<f64>>, low: Option<Spanned<f64>>) -> Result<Thresholds> {
        // The report's schema takes whole numbers.
        let whole = |score: f64| score.ceil() as u8;
        let (high, usual) = (self.number(high, SCORES)?, Thresholds::default());
        let low = self.number(low, 0.0..=high.unwrap_or(100.0))?.map(whole);
        let high = high.map_or(usual.high.max(low.unwrap_or(0)), whole);
        Ok(Thresholds { high, low: low.unwrap_or(usual.low.min(high)) })
    }

    /// As in `.gitignore`, a glob with no slash inside it matches at any depth.
    fn globs(&self, globs: &[Spanned<String>]) -> Result<Globs> {
        let mut set = Vec::new();
        for glob in globs {
            let typed = glob.get_ref().replace('\\', "/");
            let anywhere = if typed.trim_end_matches('/').contains('/') { "" } else { "**/" };
            let pattern = match join(".", &typed).as_str() {
                "." => "**".to_owned(),
                inside => format!("{anywhere}{inside}"),
            };
            let built = GlobBuilder::new(&pattern).literal_separator(true).build();
            let built = built.map_err(|error| {
                self.error(glob.span(), &format!("`{}` is no glob: {}.", glob.get_ref(), error.kind()))
            })?;
            set.push((glob.get_ref().clone(), built));
        }
        Ok(Globs(set))
    }

    fn rule(&self, table: ProjectTable, languages: Languages) -> Result<ProjectRule> {
        let ProjectTable { path, language, command, build, args, env, features, profiles, serial, r#break } = table;
        let least_score = self.number(r#break, SCORES)?;
        if let Some(language) =
            language.as_ref().filter(|language| languages.names().all(|name| name != language.get_ref()))
        {
            return Err(self.error(
                language.span(),
                &format!("unknown language `{language}`.{}", suggestion(language.get_ref(), languages.names())),
            ));
        }
        Ok(ProjectRule {
            path: join(".", &path.get_ref().replace('\\', "/")),
            language: language.map(Spanned::into_inner),
            settings: ProjectSettings { command, build, args, env, features, profiles, serial, least_score },
        })
    }
}
