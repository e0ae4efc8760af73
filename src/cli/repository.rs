//! The repository that a command is run in, and the part of it that the arguments choose.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::config::Config;
use super::spelling::suggestion;
use crate::model::{Operator, Results, is_below, join};
use crate::run::{
    self, Collected, ConfiguredProject, Detail, FileFilter, Imported, Languages, Scope, Target, Territory,
};

#[derive(Default, clap::Args)]
pub struct ScopeArguments {
    /// A folder, a file or FILE:10-40 [default: the current folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<String>,
    /// Only projects of this language; can be repeated
    #[arg(long = "language", value_name = "L", value_delimiter = ',')]
    languages: Vec<String>,
    /// Only this operator; can be repeated
    #[arg(long = "operator", value_name = "NAME", value_delimiter = ',')]
    operators: Vec<Operator>,
    /// Take arid code too: logging, sleeps, messages and the like
    #[arg(long)]
    arid: bool,
}

impl ScopeArguments {
    pub fn of_paths(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { paths: paths.into_iter().map(|path| path.to_string_lossy().into_owned()).collect(), ..Self::default() }
    }
}

/// The git top level, or the current folder outside git.
pub fn root() -> Result<PathBuf> {
    let here = std::env::current_dir().and_then(dunce::canonicalize).context("cannot find the current folder")?;
    Ok(here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned())
}

pub struct Repository {
    pub root: PathBuf,
    pub config: Config,
    pub scope: Arc<Scope>,
    pub projects: Vec<ConfiguredProject>,
}

impl Repository {
    pub fn open(arguments: ScopeArguments, languages: Languages) -> Result<Self> {
        Self::with_config(arguments, Config::load(&root()?, languages)?, languages)
    }

    pub fn with_config(arguments: ScopeArguments, config: Config, languages: Languages) -> Result<Self> {
        let ScopeArguments { mut paths, languages: chosen, operators, arid } = arguments;
        if let Some(unknown) = chosen.iter().find(|chosen| languages.names().all(|name| name != *chosen)) {
            let known = languages.names().collect::<Vec<_>>().join(", ");
            bail!(
                "unknown language `{unknown}`.{} The languages are: {known}.",
                suggestion(unknown, languages.names())
            );
        }
        if paths.is_empty() {
            paths.push(".".to_owned());
        }
        let root = root()?;
        let scope = Arc::new(Scope {
            targets: paths.iter().map(|path| target(&root, path)).collect::<Result<_>>()?,
            languages: chosen,
            operators: if operators.is_empty() { config.operators.clone() } else { operators },
            include: config.include.set()?,
            exclude: config.exclude.set()?,
            arid: arid || config.arid,
        });
        let projects =
            run::discover(&root, languages, &scope, &config.rules).map_err(|unknown| config.explain(&unknown))?;
        let repository = Self { root, config, scope, projects };
        repository.idle_choices().for_each(|choice| errln!("{}", super::warning(&choice)));
        Ok(repository)
    }

    /// The same repository with every mutant of the files that an earlier run was about.
    pub fn widened_to(self, last_run: &Results, languages: Languages) -> Result<Self> {
        let files: BTreeSet<&String> =
            last_run.projects.iter().flat_map(|it| &it.files).map(|it| &it.source.path).collect();
        let targets = files.into_iter().map(|path| Target { path: path.clone(), lines: None }).collect();
        let scope = Arc::new(Scope { targets, exclude: self.config.exclude.set()?, arid: true, ..Scope::default() });
        let projects = run::discover(&self.root, languages, &scope, &self.config.rules);
        Ok(Self { projects: projects.map_err(|unknown| self.config.explain(&unknown))?, scope, ..self })
    }

    /// What the user asked for that brings no source file in.
    fn idle_choices(&self) -> impl Iterator<Item = String> {
        let sources = || self.projects.iter().flat_map(|found| &found.project.sources);
        let paths = self.scope.targets.iter().map(|target| &target.path);
        let strays = paths.filter(move |path| *path != "." && !sources().any(|file| is_below(file, path)));
        let strays = strays.map(|path| {
            format!("{path} has no mutants: it lies in no project in scope, or is taken for tests or a tool's files.")
        });
        let globs = self.config.include.0.iter().chain(&self.config.exclude.0);
        let negations = globs.filter(|(typed, _)| typed.starts_with('!')).map(|(typed, _)| {
            format!("`{typed}` in polymut.toml is no negation. Name what is wanted in `include`, and what is not in `exclude`.")
        });
        let includes_nothing = self.projects.is_empty() && !self.scope.include.is_empty();
        let unmatched = includes_nothing.then(|| "`include` in polymut.toml matches no source file here.".to_owned());
        strays.chain(negations).chain(unmatched)
    }

    /// What could not be used is named on stderr.
    pub fn import_coverage(&self, files: &[PathBuf], languages: Languages) -> Result<Imported> {
        let Self { root, scope, projects, config } = self;
        let imported = Imported::read(files, &Territory { root, languages, scope, rules: &config.rules, projects })?;
        imported.warnings.iter().for_each(|warning| errln!("{}", super::warning(warning)));
        Ok(imported)
    }

    pub fn collect(&self) -> Result<Collected> {
        self.collect_from(&self.root, &|_, _| true, Detail::Mutants)
    }

    /// The mutants in scope, in the root or a copy of it. What could not be read is named on stderr.
    pub fn collect_from(&self, tree: &Path, is_wanted: FileFilter, detail: Detail) -> Result<Collected> {
        let collected = run::collect(tree, self.projects.clone(), &self.scope, is_wanted, detail)?;
        collected.notes.iter().for_each(|note| errln!("{}", super::warning(&note.to_string())));
        Ok(collected)
    }
}

pub fn target(root: &Path, typed: &str) -> Result<Target> {
    let (path, lines) =
        match typed.rsplit_once(':').filter(|(path, _)| !Path::new(typed).exists() && Path::new(path).is_file()) {
            Some((path, lines)) => (
                path,
                Some(
                    line_range(lines)
                        .with_context(|| format!("`{typed}` has no range of lines. Write it as `{path}:10-40`."))?,
                ),
            ),
            None => (typed, None),
        };
    let Ok(full) = dunce::canonicalize(path) else {
        bail!("`{typed}` does not exist. A PATH is a folder, a file or FILE:10-40.")
    };
    ensure!(
        full.starts_with(root),
        "`{typed}` is outside the root, {}. Run polymut in the repository that holds it.",
        root.display()
    );
    let inside = crate::system::with_slashes(full.strip_prefix(root)?);
    Ok(Target { path: join(".", &inside), lines })
}

fn line_range(text: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?).filter(|lines| !lines.is_empty() && *lines.start() > 0)
}
