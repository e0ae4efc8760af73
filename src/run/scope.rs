//! Which mutants a command is about.

use std::ops::RangeInclusive;

use globset::GlobSet;

use crate::model::{Mutant, Operator, RunScope, is_below, upwards};

/// A PATH of the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// A file or a folder, relative to the root.
    pub path: String,
    pub lines: Option<RangeInclusive<usize>>,
}

impl Target {
    pub fn holds(&self, file: &str, line: usize) -> bool {
        is_below(file, &self.path) && self.lines.as_ref().is_none_or(|lines| lines.contains(&line))
    }
}

/// An empty list or set leaves nothing out.
#[derive(Default)]
pub struct Scope {
    pub targets: Vec<Target>,
    pub languages: Vec<String>,
    pub operators: Vec<Operator>,
    pub include: GlobSet,
    pub exclude: GlobSet,
    /// Whether arid code is judged too.
    pub arid: bool,
}

impl Scope {
    pub fn holds_file(&self, file: &str) -> bool {
        self.targets.iter().any(|target| is_below(file, &target.path))
            && (self.include.is_empty() || matches(&self.include, file))
    }

    pub fn holds_language(&self, language: &str) -> bool {
        self.languages.is_empty() || self.languages.iter().any(|chosen| chosen == language)
    }

    pub fn holds_mutant(&self, mutant: &Mutant) -> bool {
        let holds = |target: &Target| target.holds(&mutant.source.path, mutant.line());
        (self.operators.is_empty() || self.operators.contains(&mutant.operator)) && self.targets.iter().any(holds)
    }

    /// What a reader must know to see that a run of it is a part of the repository's.
    pub fn extent(&self) -> RunScope {
        let path = |Target { path, lines }: &Target| match lines {
            Some(lines) => format!("{path}:{}-{}", lines.start(), lines.end()),
            None => path.clone(),
        };
        let paths = self.targets.iter().map(path).filter(|path| path != ".");
        let only =
            paths.chain(self.operators.iter().map(|operator| format!("--operator {}", operator.name()))).collect();
        RunScope { only, is_by_lines: self.targets.iter().any(|target| target.lines.is_some()), ..RunScope::default() }
    }

    pub fn excludes(&self, file: &str) -> bool {
        matches(&self.exclude, file)
    }

    /// Whether a PATH names this file or folder, or something in it.
    pub fn names(&self, path: &str) -> bool {
        self.targets.iter().any(|target| is_below(&target.path, path))
    }
}

/// A glob that matches a folder matches all that is in it.
fn matches(globs: &GlobSet, file: &str) -> bool {
    !globs.is_empty() && upwards(file).take_while(|path| *path != ".").any(|path| globs.is_match(path))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use globset::Glob;

    use super::*;
    use crate::model::{Shape, Source, Span};

    fn scope(path: &str, lines: Option<RangeInclusive<usize>>) -> Scope {
        Scope { targets: vec![Target { path: path.to_owned(), lines }], ..Scope::default() }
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
        let holds = |scope: Scope| scope.holds_mutant(&on_line_two("web/a.ts"));
        assert!(holds(scope("web", None)) && holds(scope("web/a.ts", Some(2..=2))));
        assert!(!holds(scope("api", None)) && !holds(scope("web/a.ts", Some(3..=9))));
        assert!(holds(Scope { operators: vec![Operator::Literal], ..scope(".", None) }));
        assert!(!holds(Scope { operators: vec![Operator::Body], ..scope(".", None) }));
    }

    #[test]
    fn a_glob_that_matches_a_folder_matches_its_files() {
        let globs = || GlobSet::new([Glob::new("web/old").unwrap()]).unwrap();
        let files = ["web/old/a/b.ts", "web/a.ts", "api/a.py"];
        let (all, included) = (scope("web", None), Scope { include: globs(), ..scope("web", None) });
        assert_eq!(files.map(|file| all.holds_file(file)), [true, true, false]);
        assert_eq!(files.map(|file| included.holds_file(file)), [true, false, false]);
        assert_eq!(
            files.map(|file| Scope { exclude: globs(), ..Scope::default() }.excludes(file)),
            [true, false, false]
        );
        assert_eq!(["web", "web/old", "api"].map(|path| all.names(path)), [true, false, false]);
    }

    #[test]
    fn one_of_several_paths_or_languages_is_enough() {
        let mut both = scope("web", None);
        both.targets.extend(scope("api/a.py", Some(1..=2)).targets);
        both.languages = vec!["rust".to_owned(), "java".to_owned()];
        assert!(both.holds_file("web/a.ts") && both.holds_mutant(&on_line_two("api/a.py")));
        assert!(both.names("api") && both.holds_language("java") && both.extent().is_by_lines);
    }

    #[test]
    fn no_language_stands_for_all() {
        let rust = Scope { languages: vec!["rust".to_owned()], ..Scope::default() };
        assert!(Scope::default().holds_language("java") && rust.holds_language("rust") && !rust.holds_language("java"));
    }

    #[test]
    fn the_extent_names_all_but_the_root() {
        let lines = Scope { operators: vec![Operator::Body], ..scope("a.ts", Some(2..=4)) }.extent();
        assert_eq!((lines.only, lines.is_by_lines), (vec!["a.ts:2-4".into(), "--operator body".into()], true));
        let whole = scope(".", None).extent();
        assert!(whole.only.is_empty() && !whole.is_by_lines);
    }
}
