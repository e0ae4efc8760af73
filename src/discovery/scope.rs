//! The scope of a command: the paths, languages, operators and globs that say which mutants it is about.

use std::collections::HashSet;

use globset::GlobSet;

use super::scope_path::ScopePath;
use crate::model::{Mutant, Operator, RunScope, is_inside, path_and_parents};

/// The mutants that a command is about. An empty list of languages or globs leaves nothing out, and one of operators
/// stands for the default ones.
#[derive(Clone, Default)]
pub struct MutantScope {
    pub paths: Vec<ScopePath>,
    pub languages: Vec<String>,
    pub operators: Vec<Operator>,
    pub include: GlobSet,
    pub exclude: GlobSet,
    /// Whether arid code is judged too.
    pub arid: bool,
    /// The files that are judged in spite of a generated header.
    pub unaccepted_headers: HashSet<String>,
}

impl MutantScope {
    /// Returns whether a file lies in one of the paths and matches `include`.
    pub fn contains_file(&self, file: &str) -> bool {
        self.contains_path(file) && self.includes(file)
    }

    /// Returns whether a file lies in one of the paths.
    pub fn contains_path(&self, file: &str) -> bool {
        self.paths.iter().any(|it| is_inside(file, &it.path))
    }

    /// Returns whether `include` is empty or matches a file.
    pub fn includes(&self, file: &str) -> bool {
        self.include.is_empty() || matches(&self.include, file)
    }

    /// Returns whether one of the paths holds this line of a file.
    pub fn contains_line(&self, file: &str, line: usize) -> bool {
        self.paths.iter().any(|it| it.contains_line(file, line))
    }

    /// Returns whether projects of the language with this name are in scope.
    pub fn contains_language(&self, language: &str) -> bool {
        self.languages.is_empty() || self.languages.iter().any(|chosen| chosen == language)
    }

    /// Returns whether a mutant's line and operator are in scope.
    pub fn contains_mutant(&self, mutant: &Mutant) -> bool {
        (self.operators.is_empty() && mutant.operator.is_default() || self.operators.contains(&mutant.operator))
            && self.contains_line(&mutant.source.path, mutant.line())
    }

    /// Describes the scope for the report, so that a reader can tell a partial run from a whole one.
    pub fn run_scope(&self) -> RunScope {
        let path = |ScopePath { path, lines }: &ScopePath| match lines {
            Some(lines) => format!("{path}:{}-{}", lines.start(), lines.end()),
            None => path.clone(),
        };
        let paths = self.paths.iter().map(path).filter(|path| path != ".");
        let only =
            paths.chain(self.operators.iter().map(|operator| format!("--operator {}", operator.name()))).collect();
        RunScope { only, is_by_lines: self.paths.iter().any(|it| it.lines.is_some()), ..RunScope::default() }
    }

    /// Returns whether a file matches `exclude`. Its mutants are then reported as ignored.
    pub fn excludes(&self, file: &str) -> bool {
        matches(&self.exclude, file)
    }

    /// Returns whether a PATH names this file or folder, or something in it.
    pub fn names_explicitly(&self, path: &str) -> bool {
        self.paths.iter().any(|it| is_inside(&it.path, path))
    }
}

/// A glob that matches a folder matches all that is in it.
fn matches(globs: &GlobSet, file: &str) -> bool {
    !globs.is_empty() && path_and_parents(file).take_while(|path| *path != ".").any(|path| globs.is_match(path))
}

#[cfg(test)]
mod tests {
    use std::ops::RangeInclusive;
    use std::sync::Arc;

    use globset::Glob;

    use super::*;
    use crate::model::{Shape, Source, Span};

    fn scope(path: &str, lines: Option<RangeInclusive<usize>>) -> MutantScope {
        MutantScope { paths: vec![ScopePath { path: path.to_owned(), lines }], ..MutantScope::default() }
    }

    fn on_line_two(path: &str) -> Mutant {
        Mutant {
            id: String::new(),
            source: Arc::new(Source::new(path, "\na")),
            operator: Operator::Literal,
            span: Span::new(1, 2),
            replacement: String::new(),
            shape: Shape::Expression,
            function: None,
            comparison: None,
            skip: None,
        }
    }

    #[test]
    fn a_mutant_is_in_scope_by_its_path_its_line_and_its_operator() {
        let holds = |scope: MutantScope| scope.contains_mutant(&on_line_two("web/a.ts"));
        assert!(holds(scope("web", None)) && holds(scope("web/a.ts", Some(2..=2))));
        assert!(!holds(scope("api", None)) && !holds(scope("web/a.ts", Some(3..=9))));
        assert!(holds(MutantScope { operators: vec![Operator::Literal], ..scope(".", None) }));
        assert!(!holds(MutantScope { operators: vec![Operator::Body], ..scope(".", None) }));
    }

    #[test]
    fn a_glob_that_matches_a_folder_matches_its_files() {
        let globs = || GlobSet::new([Glob::new("web/old").unwrap()]).unwrap();
        let files = ["web/old/a/b.ts", "web/a.ts", "api/a.py"];
        let (all, included) = (scope("web", None), MutantScope { include: globs(), ..scope("web", None) });
        assert_eq!(files.map(|file| all.contains_file(file)), [true, true, false]);
        assert_eq!(files.map(|file| included.contains_file(file)), [true, false, false]);
        assert_eq!(
            files.map(|file| MutantScope { exclude: globs(), ..MutantScope::default() }.excludes(file)),
            [true, false, false]
        );
        assert_eq!(["web", "web/old", "api"].map(|path| all.names_explicitly(path)), [true, false, false]);
    }

    #[test]
    fn one_of_several_paths_or_languages_is_enough() {
        let mut both = scope("web", None);
        both.paths.extend(scope("api/a.py", Some(1..=2)).paths);
        both.languages = vec!["rust".to_owned(), "java".to_owned()];
        assert!(both.contains_file("web/a.ts") && both.contains_mutant(&on_line_two("api/a.py")));
        assert!(both.names_explicitly("api") && both.contains_language("java") && both.run_scope().is_by_lines);
    }

    #[test]
    fn no_language_stands_for_all() {
        let rust = MutantScope { languages: vec!["rust".to_owned()], ..MutantScope::default() };
        assert!(
            MutantScope::default().contains_language("java")
                && rust.contains_language("rust")
                && !rust.contains_language("java")
        );
    }

    #[test]
    fn the_extent_names_all_but_the_root() {
        let lines = MutantScope { operators: vec![Operator::Body], ..scope("a.ts", Some(2..=4)) }.run_scope();
        assert_eq!((lines.only, lines.is_by_lines), (vec!["a.ts:2-4".into(), "--operator body".into()], true));
        let whole = scope(".", None).run_scope();
        assert!(whole.only.is_empty() && !whole.is_by_lines);
    }
}
