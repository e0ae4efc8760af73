//! Checks the values of `polymut.toml`, and points at the line of each mistake.

use std::ops::{Range, RangeInclusive};

use anyhow::{Error, Result, anyhow};
use globset::GlobBuilder;
use serde::Deserialize;
use toml::Spanned;

use super::file::ProjectTable;
use super::{FILE_NAME, Globs, SCORES, VERSION};
use crate::cli::spelling::suggestion;
use crate::model::{ProjectSettings, Source, Thresholds, join};
use crate::run::{Languages, ProjectRule};

const TOP_KEYS: &[&str] = &["version", "include", "exclude", "operators", "arid", "memory", "max-crap", "high", "low"];
const PLAIN_WORDS: &[(&str, &str)] = &[
    ("map, expected a sequence", "a table, expected a list. Write a project's heading as `[[project]]`."),
    ("expected a sequence", "expected a list, such as `[\"a\", \"b\"]`"),
    ("expected a boolean", "expected `true` or `false`"),
    ("expected f64", "expected a number without quotes or a unit"),
    ("expected struct TimeoutsTable", "expected a table `[timeouts]` with `factor` or `grace`"),
];

pub struct Text(pub Source);

impl Text {
    pub fn error(&self, place: Range<usize>, message: &str) -> Error {
        let line = self.0.line_of(place.start);
        anyhow!("{FILE_NAME}:{line}: {message}\n  {line} | {}", self.0.slice(self.0.line_span(line)).trim_end())
    }

    /// First of all, since a newer file may have keys that would seem misspelt.
    pub fn check_version(&self) -> Result<()> {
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

    pub fn explain(&self, error: &toml::de::Error) -> Error {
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

    pub fn number(&self, value: Option<Spanned<f64>>, allowed: RangeInclusive<f64>) -> Result<Option<f64>> {
        match value {
            Some(value) if !allowed.contains(value.get_ref()) => {
                Err(self.error(value.span(), &format!("give a number from {} to {}.", allowed.start(), allowed.end())))
            }
            _ => Ok(value.map(Spanned::into_inner)),
        }
    }

    /// The one that is not given makes way for the other.
    pub fn thresholds(&self, high: Option<Spanned<f64>>, low: Option<Spanned<f64>>) -> Result<Thresholds> {
        // The report's schema takes whole numbers.
        let whole = |score: f64| score.ceil() as u8;
        let (high, usual) = (self.number(high, SCORES)?, Thresholds::default());
        let low = self.number(low, 0.0..=high.unwrap_or(100.0))?.map(whole);
        let high = high.map_or(usual.high.max(low.unwrap_or(0)), whole);
        Ok(Thresholds { high, low: low.unwrap_or(usual.low.min(high)) })
    }

    /// As in `.gitignore`, a glob with no slash inside it matches at any depth.
    pub fn globs(&self, globs: &[Spanned<String>]) -> Result<Globs> {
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

    pub fn rule(&self, table: ProjectTable, languages: Languages) -> Result<ProjectRule> {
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
