//! The repository in which a command runs: its root, its configuration, and the projects in scope.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::collapse::collapse;
use super::languages::Languages;
use super::mutants::{FileDetail, MutantSet, SourceFilter, generate_mutants};
use super::project::ConfiguredProject;
use super::scope::MutantScope;
use super::scope_path::ScopePath;
use super::search::find_projects;
use crate::config::{Config, suggestion};
use crate::model::{Operator, Results, Unjudged, is_inside};

/// Shows a warning to the user.
pub type Warn = fn(&str);

/// The part of the repository that the user asked for, as typed. An empty list leaves nothing out.
#[derive(Clone, Default)]
pub struct ScopeOptions {
    /// The PATH arguments. With none, the scope is the current folder.
    pub paths: Vec<String>,
    pub languages: Vec<String>,
    /// Replaces the `operators` of `polymut.toml`.
    pub operators: Vec<Operator>,
    pub arid: bool,
}

impl ScopeOptions {
    /// Asks for everything in these files or folders.
    pub fn of_paths(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { paths: paths.into_iter().map(|path| path.to_string_lossy().into_owned()).collect(), ..Self::default() }
    }
}

/// Returns the git top level, or the current folder outside git.
pub fn repository_root() -> Result<PathBuf> {
    let here = std::env::current_dir().and_then(dunce::canonicalize).context("cannot find the current folder")?;
    Ok(here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned())
}

/// The repository around the current folder, with the projects that a command is about.
pub struct Repository {
    pub root: PathBuf,
    pub languages: Languages,
    pub config: Config,
    pub scope: Arc<MutantScope>,
    pub projects: Vec<ConfiguredProject>,
    /// An entry for each code file in scope that is no test, and that is no source or is excluded.
    pub unjudged: Vec<Unjudged>,
    pub warn: Warn,
}

impl Repository {
    /// Reads `polymut.toml` and finds the projects in scope.
    pub fn open(options: ScopeOptions, languages: Languages, warn: Warn) -> Result<Self> {
        Self::with_config(options, Config::load(&repository_root()?, &languages.names())?, languages, warn)
    }

    /// Finds the projects in scope under a configuration that has been read already.
    pub fn with_config(options: ScopeOptions, config: Config, languages: Languages, warn: Warn) -> Result<Self> {
        let ScopeOptions { mut paths, languages: chosen, operators, arid } = options;
        let names = || languages.iter().map(|language| language.name().0);
        if let Some(unknown) = chosen.iter().find(|chosen| names().all(|name| name != *chosen)) {
            let nearest = suggestion(unknown, names());
            bail!("unknown language `{unknown}`.{nearest} The languages are: {}.", languages.listed());
        }
        if paths.is_empty() {
            paths.push(".".to_owned());
        }
        let root = repository_root()?;
        let scope = Arc::new(MutantScope {
            paths: paths.iter().map(|path| ScopePath::parse(&root, path)).collect::<Result<_>>()?,
            languages: chosen,
            operators: if operators.is_empty() { config.operators.clone() } else { operators },
            include: config.include.to_set()?,
            exclude: config.exclude.to_set()?,
            arid: arid || config.arid,
            ..MutantScope::default()
        });
        let (projects, unjudged) = find_projects(&root, languages, &scope, &config)?;
        let repository = Self { root, languages, config, scope, projects, unjudged, warn };
        repository.scope_warnings().for_each(|warning| warn(&warning));
        Ok(repository)
    }

    /// Replaces the scope with every mutant of the files that an earlier run was about.
    pub fn with_scope_of(self, last_run: &Results) -> Result<Self> {
        let files: BTreeSet<&str> =
            last_run.projects.iter().flat_map(|it| &it.files).map(|it| it.source.path.as_str()).collect();
        let (paths, exclude) = (files.into_iter().map(ScopePath::whole).collect(), self.config.exclude.to_set()?);
        let scope = Arc::new(MutantScope { paths, exclude, arid: true, ..MutantScope::default() });
        let (projects, unjudged) = find_projects(&self.root, self.languages, &scope, &self.config)?;
        Ok(Self { projects, unjudged, scope, ..self })
    }

    /// Returns every project of the repository, in scope or not.
    pub fn all_projects(&self) -> Result<Vec<ConfiguredProject>> {
        let paths = self.scope.paths.iter().cloned().chain([ScopePath::whole(".")]).collect();
        let scope = MutantScope { paths, ..MutantScope::default() };
        Ok(find_projects(&self.root, self.languages, &scope, &self.config)?.0)
    }

    /// Describes each PATH or glob that brings no source file into scope.
    fn scope_warnings(&self) -> impl Iterator<Item = String> {
        let sources = || self.projects.iter().flat_map(|configured| &configured.project.sources);
        let paths = self.scope.paths.iter().map(|it| &it.path);
        let empty = paths.filter(move |path| *path != "." && !sources().any(|file| is_inside(file, path)));
        let empty = empty.map(|path| {
            format!("{path} has no mutants: it is in no project in scope, or it holds only tests or a tool's files.")
        });
        let globs = self.config.include.0.iter().chain(&self.config.exclude.0);
        let negations = globs.filter(|(typed, _)| typed.starts_with('!')).map(|(typed, _)| {
            format!(
                "`{typed}` in polymut.toml is no negation: globs do not support `!`. \
                 List the files to mutate in `include`, and those to leave out in `exclude`."
            )
        });
        let includes_nothing = self.projects.is_empty() && !self.scope.include.is_empty();
        let unmatched = includes_nothing.then(|| "`include` in polymut.toml matches no source file here.".to_owned());
        empty.chain(negations).chain(unmatched)
    }

    /// Generates the mutants in scope from the user's own files.
    pub fn mutants(&self) -> Result<MutantSet> {
        self.mutants_in(&self.root, &|_, _| true, FileDetail::MutantsOnly)
    }

    /// Generates the mutants in scope from `tree`, which is the root or a snapshot of it.
    /// Warns about each file that cannot be read or parsed.
    pub fn mutants_in(&self, tree: &Path, is_wanted: SourceFilter, detail: FileDetail) -> Result<MutantSet> {
        let mut mutant_set = generate_mutants(tree, self.projects.clone(), &self.scope, is_wanted, detail)?;
        mutant_set.notes.iter().for_each(|note| (self.warn)(&note.to_string()));
        mutant_set.unjudged.extend(self.unjudged.iter().cloned());
        Ok(mutant_set)
    }

    /// Sorts entries for a report, and names folders in place of long lists of files.
    pub fn collapse(&self, unjudged: Vec<Unjudged>) -> Vec<Unjudged> {
        collapse(unjudged, self.projects.iter().flat_map(|configured| &configured.project.sources))
    }
}
