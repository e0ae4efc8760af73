//! `--report`: writes results in the formats that were asked for.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::streams::{print, print_to_stderr};
use crate::config::suggestion;
use crate::model::Results;
use crate::report::Format;
use crate::results::output::{check_report_file, write_atomically};

/// The `--report` flags.
#[derive(clap::Args)]
pub struct ReportFormatArguments {
    /// Also write text, json, html, markdown, github, sarif, gitlab, sonar or junit, to FILE or else to stdout; can be repeated
    #[arg(long = "report", value_name = "FORMAT[=FILE]")]
    outputs: Vec<RequestedReport>,
}

/// A format, and the file to write it to. With no file it goes to stdout.
#[derive(Clone)]
pub struct RequestedReport {
    pub format: Format,
    pub file: Option<PathBuf>,
}

impl FromStr for RequestedReport {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, file) = text.split_once('=').map_or((text, None), |(name, file)| (name, Some(file.into())));
        let unknown = |_| {
            let known: Vec<String> =
                Format::value_variants().iter().map(|it| format!("{it:?}").to_lowercase()).collect();
            let nearest = suggestion(name, known.iter().map(String::as_str));
            format!("unknown format.{nearest} The formats are: {}.", known.join(", "))
        };
        Ok(Self { format: Format::from_str(name, true).map_err(unknown)?, file })
    }
}

impl RequestedReport {
    /// Renders the results and writes them.
    pub fn write(&self, results: &Results) -> Result<()> {
        write_report(self.file.as_deref(), |out| self.format.write(results, out))
    }

    /// Returns whether the report needs stdout for itself. GitHub's annotations can stand among other lines.
    fn takes_stdout(&self) -> bool {
        self.file.is_none() && self.format != Format::Github
    }
}

impl ReportFormatArguments {
    /// Fails if a report could not be written. This is done before the run, so that a wrong name wastes no work.
    pub fn check(&self) -> Result<()> {
        let on_stdout = self.outputs.iter().filter(|output| output.file.is_none()).count();
        ensure!(
            on_stdout < 2,
            "two reports would go to stdout. Give one a file, as in `--report sarif=polymut.sarif`."
        );
        self.files().try_for_each(check_report_file)
    }

    /// Iterates over the files that the reports go to.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.outputs.iter().filter_map(|output| output.file.as_deref())
    }

    /// Returns where the survivors and the summary go: to stdout, unless a report does.
    pub fn findings_stream(&self) -> FindingsStream {
        if self.outputs.iter().any(RequestedReport::takes_stdout) {
            FindingsStream::Stderr
        } else {
            FindingsStream::Stdout
        }
    }

    /// Writes every report that can be written, and returns the first failure.
    pub fn write(&self, results: &Results) -> Result<()> {
        let outcomes: Vec<Result<()>> = self.outputs.iter().map(|output| output.write(results)).collect();
        outcomes.into_iter().collect()
    }
}

/// Writes a report to the file without colours, or else to stdout. The file is checked now, whatever it held earlier.
pub fn write_report(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let Some(file) = file else {
        let mut rendered = Vec::new();
        write(&mut rendered)?;
        return print(rendered);
    };
    check_report_file(file)?;
    let had_colours = console::colors_enabled();
    console::set_colors_enabled(false);
    let written = write_atomically(file, write);
    console::set_colors_enabled(had_colours);
    written
}

/// The stream on which a person reads the survivors and the summary.
#[derive(Clone, Copy)]
pub enum FindingsStream {
    Stdout,
    Stderr,
}

impl FindingsStream {
    /// Writes text to the stream.
    pub fn show(self, text: String) -> Result<()> {
        match self {
            Self::Stdout => print(text)?,
            Self::Stderr => print_to_stderr(text),
        }
        Ok(())
    }
}
