//! The formats that results can be written in.

use std::io::Write;

use anyhow::Result;

use super::{github, gitlab, json, junit, markdown, page, sarif, sonar, text};
use crate::model::Results;

/// An output format for the results of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Every survivor, and the table
    Text,
    /// The mutation-testing-report-schema
    Json,
    /// One page that works offline
    Html,
    /// A comment for a pull request
    Markdown,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitLab Code Quality
    Gitlab,
    /// SonarQube's generic issues
    Sonar,
    /// JUnit XML, in which a survivor is a failure
    Junit,
}

impl Format {
    /// Writes the results in this format.
    pub fn write(self, results: &Results, out: &mut dyn Write) -> Result<()> {
        let rendered = match self {
            Self::Json => return json::write(results, out),
            Self::Html => return page::write(results, out),
            Self::Text => text::full(results),
            Self::Markdown => markdown::render(results),
            Self::Github => github::render(results),
            Self::Sarif => format!("{:#}\n", sarif::render(results)),
            Self::Gitlab => format!("{:#}\n", gitlab::render(results)),
            Self::Sonar => format!("{:#}\n", sonar::render(results)),
            Self::Junit => return junit::write(results, out),
        };
        Ok(out.write_all(rendered.as_bytes())?)
    }
}
