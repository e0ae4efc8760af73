//! Writes results in the formats that were asked for.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::spelling::suggestion;
use super::writing::{check_replaceable, write_whole};
use crate::model::Results;
use crate::report::Format;

#[derive(clap::Args)]
pub struct OutputArguments {
    /// Also write text, json, html, markdown, github, sarif, gitlab, sonar or junit, to FILE or else to stdout; can be repeated
    #[arg(long = "report", value_name = "FORMAT[=FILE]")]
    outputs: Vec<Output>,
}

#[derive(Clone)]
pub struct Output {
    pub format: Format,
    pub file: Option<PathBuf>,
}

impl FromStr for Output {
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

impl Output {
    pub fn write(&self, results: &Results) -> Result<()> {
        deliver(self.file.as_deref(), |out| self.format.write(results, out))
    }

    /// Annotations are lines that can stand among others.
    fn takes_stdout(&self) -> bool {
        self.file.is_none() && self.format != Format::Github
    }
}

impl OutputArguments {
    /// Done before the run, so that a wrong name costs no work.
    pub fn check(&self) -> Result<()> {
        let on_stdout = self.outputs.iter().filter(|output| output.file.is_none()).count();
        ensure!(
            on_stdout < 2,
            "two reports would go to stdout. Give one a file, as in `--report sarif=polymut.sarif`."
        );
        self.files().try_for_each(check_file)
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.outputs.iter().filter_map(|output| output.file.as_deref())
    }

    /// Where the findings for a person go.
    pub fn screen(&self) -> Screen {
        if self.outputs.iter().any(Output::takes_stdout) { Screen::Stderr } else { Screen::Stdout }
    }

    /// Writes every report that can be written, and returns the first failure.
    pub fn write(&self, results: &Results) -> Result<()> {
        let outcomes: Vec<Result<()>> = self.outputs.iter().map(|output| output.write(results)).collect();
        outcomes.into_iter().collect()
    }
}

/// Writes a report to the file without colours, or else to stdout. The file is checked now, whatever it held earlier.
pub fn deliver(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let Some(file) = file else {
        let mut rendered = Vec::new();
        write(&mut rendered)?;
        return super::print(rendered);
    };
    check_file(file)?;
    let had_colours = console::colors_enabled();
    console::set_colors_enabled(false);
    let written = write_whole(file, write);
    console::set_colors_enabled(had_colours);
    written
}

/// Fails unless a report can be written to `file`, and would replace nothing of the user's.
pub fn check_file(file: &Path) -> Result<()> {
    ensure!(file.file_name().is_some() && !file.is_dir(), "`{}` is no name for a report's file", file.display());
    let folder = std::path::absolute(file)?.with_file_name("");
    ensure!(folder.is_dir(), "cannot write {}, since its folder does not exist. Make it first", file.display());
    check_replaceable(file, "name another file")
}

#[derive(Clone, Copy)]
pub enum Screen {
    Stdout,
    Stderr,
}

impl Screen {
    pub fn show(self, text: String) -> Result<()> {
        match self {
            Self::Stdout => super::print(text)?,
            Self::Stderr => super::streams::print_to_stderr(text),
        }
        Ok(())
    }
}
