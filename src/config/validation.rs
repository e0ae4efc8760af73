//! Validates the values of `polymut.toml`. Each error shows its line and, for a misspelt word, the nearest right one.

use std::ops::{Range, RangeInclusive};

use anyhow::{Error, Result, anyhow};
use globset::{Glob, GlobBuilder, GlobSet};
use serde::Deserialize;
use toml::Spanned;

use super::file::{CONFIG_FILE, ProjectTable, SCORE_RANGE, VERSION};
use super::project_rule::ProjectRule;
use super::spelling::suggestion;
use crate::model::{LanguageName, ProjectSettings, Source, Thresholds, join};

const TOP_KEYS: &[&str] = &["version", "include", "exclude", "operators", "arid", "memory", "max-crap", "high", "low"];
/// Parts of serde's messages, each with a replacement in TOML's terms.
const REWORDED_ERRORS: &[(&str, &str)] = &[
    ("map, expected a sequence", "a table, expected a list. Write a project's heading as `[[project]]`."),
    ("expected a sequence", "expected a list, such as `[\"a\", \"b\"]`"),
    ("expected a boolean", "expected `true` or `false`"),
    ("expected f64", "expected a number without quotes or a unit"),
    ("expected struct TimeoutsTable", "expected a table `[timeouts]` with `factor` or `grace`"),
];

/// A list of globs, each as the user typed it and in compiled form.
#[derive(Clone)]
pub struct Globs(pub Vec<(String, Glob)>);

impl Globs {
    /// Compiles the globs into one matcher.
    pub fn to_set(&self) -> Result<GlobSet> {
        Ok(GlobSet::new(self.0.iter().map(|(_, glob)| glob))?)
    }
}

/// The text of `polymut.toml`, from which errors quote.
pub(super) struct ConfigText(pub Source);

impl ConfigText {
    /// Returns an error that names and quotes the line at `span`.
    pub fn error(&self, span: Range<usize>, message: &str) -> Error {
        let line = self.0.line_of(span.start);
        anyhow!("{CONFIG_FILE}:{line}: {message}\n  {line} | {}", self.0.line_text(line).trim_end())
    }

    /// Fails on an unknown `version`. This is checked first, since the keys of a newer file would seem misspelt.
    pub fn check_version(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct ConfigVersion {
            version: Spanned<u32>,
        }
        match toml::from_str(&self.0.text) {
            Ok(ConfigVersion { version }) if *version.get_ref() != VERSION => Err(self.error(
                version.span(),
                &format!(
                    "this polymut reads version {VERSION} of the file. Upgrade polymut, or write `version = {VERSION}`."
                ),
            )),
            _ => Ok(()),
        }
    }

    /// Rewords an error of the TOML parser for the user.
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
            _ => REWORDED_ERRORS.iter().fold(message.to_owned(), |text, (jargon, plain)| text.replace(jargon, plain)),
        };
        self.error(error.span().unwrap_or_default(), &message)
    }

    /// Returns a number if it is set, and fails if it lies outside `allowed`.
    pub fn number(&self, value: Option<Spanned<f64>>, allowed: RangeInclusive<f64>) -> Result<Option<f64>> {
        match value {
            Some(value) if !allowed.contains(value.get_ref()) => {
                Err(self.error(value.span(), &format!("give a number from {} to {}.", allowed.start(), allowed.end())))
            }
            _ => Ok(value.map(Spanned::into_inner)),
        }
    }

    /// Validates `high` and `low`. If only one is set, the other's default moves so that `low` does not exceed `high`.
    pub fn thresholds(&self, high: Option<Spanned<f64>>, low: Option<Spanned<f64>>) -> Result<Thresholds> {
        // The report's schema takes whole numbers.
        let whole = |score: f64| score.ceil() as u8;
        let (high, defaults) = (self.number(high, SCORE_RANGE)?, Thresholds::default());
        let low = self.number(low, 0.0..=high.unwrap_or(100.0))?.map(whole);
        let high = high.map_or(defaults.high.max(low.unwrap_or(0)), whole);
        Ok(Thresholds { high, low: low.unwrap_or(defaults.low.min(high)) })
    }

    /// Compiles globs. As in `.gitignore`, one with no slash inside it matches at any depth.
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
                self.error(glob.span(), &format!("`{}` is not a valid glob: {}.", glob.get_ref(), error.kind()))
            })?;
            set.push((glob.get_ref().clone(), built));
        }
        Ok(Globs(set))
    }

    /// Validates one `[[project]]` table.
    pub fn rule(&self, table: ProjectTable, languages: &[LanguageName]) -> Result<ProjectRule> {
        let ProjectTable { path, language, command, build, args, env, features, profiles, serial, .. } = table;
        let min_score = self.number(table.r#break, SCORE_RANGE)?;
        let working_directory = table.working_directory.map(|typed| self.folder(&typed)).transpose()?;
        let find_language = |typed: Spanned<String>| {
            languages.iter().copied().find(|name| name.0 == typed.get_ref()).ok_or_else(|| {
                let nearest = suggestion(typed.get_ref(), languages.iter().map(|name| name.0));
                self.error(typed.span(), &format!("unknown language `{typed}`.{nearest}"))
            })
        };
        Ok(ProjectRule {
            path: join(".", &path.get_ref().replace('\\', "/")),
            language: language.map(find_language).transpose()?,
            settings: ProjectSettings {
                working_directory,
                command,
                build,
                args,
                env,
                features,
                profiles,
                serial,
                min_score,
            },
        })
    }

    /// Normalises the path of a folder, and fails if it leads out of the repository.
    fn folder(&self, typed: &Spanned<String>) -> Result<String> {
        let path = typed.get_ref().replace('\\', "/");
        let folder = join(".", &path);
        if path.starts_with('/') || path.get(1..3) == Some(":/") || folder.split('/').next() == Some("..") {
            return Err(self.error(typed.span(), "give a folder inside the repository, relative to its root."));
        }
        Ok(folder)
    }
}
