//! Lets each language test what counts as changed after an edit.

use super::differences::DifferenceFinder;
use super::{CodeOutline, OutlinedSource};
use crate::adapter::Language;
use crate::model::{BaselineRecord, PartKind, Source, Test, Trace, TracedSuite};

/// A project whose first file is its source. Each test is given by its file and its name.
pub struct EditedProject {
    pub language: &'static dyn Language,
    pub files: &'static [(&'static str, &'static str)],
    pub tests: &'static [(&'static str, &'static str)],
}

impl EditedProject {
    fn outline(&self, edit: impl Fn(&str) -> String) -> CodeOutline {
        let outlined = |(place, (path, text)): (usize, &(&str, &str))| OutlinedSource {
            source: Source::new(*path, edit(text)).into(),
            is_source: place == 0,
        };
        CodeOutline::new(self.language, self.files.iter().enumerate().map(outlined).collect())
    }

    /// Replaces a text, and names the functions and the tests that then count as changed.
    #[track_caller]
    fn changed_by(&self, old: &str, new: &str) -> String {
        assert_eq!(self.files.iter().map(|(_, text)| text.matches(old).count()).sum::<usize>(), 1, "{old}");
        let ((files, parts), code) = (self.outline(str::to_owned).stored(), self.outline(|it| it.replace(old, new)));
        let earlier = BaselineRecord { files, parts, ..BaselineRecord::default() };
        let test = |(file, name): &(&str, &str)| Test {
            name: name.to_string(),
            file: Some(file.to_string()),
            process: Some(0),
            ..Test::default()
        };
        let suites = vec![TracedSuite { tests: 0..self.tests.len(), process_reuse: Default::default() }];
        let trace = Trace { tests: self.tests.iter().map(test).collect(), suites, ..Trace::default() };
        let found = DifferenceFinder::compare(&earlier, &code, &trace, &|name| name == "event_loop");
        if found.shared_test_file.is_some() {
            return "all tests".to_owned();
        }
        let parts = code.stored().1.into_iter().chain(earlier.parts).filter(|it| found.parts.contains_key(&it.key));
        let parts = parts.filter_map(|part| match part.kind {
            PartKind::TopLevel => Some("top level".to_owned()),
            PartKind::Function => Some(part.names.concat()),
            _ => None,
        });
        let tests = found.tests.iter().map(|&test| self.tests[test].1.to_owned());
        Vec::from_iter(parts.chain(tests).collect::<std::collections::BTreeSet<_>>()).join(", ")
    }

    /// Checks each edit, which is a text, its replacement, and what must then count as changed.
    #[track_caller]
    pub fn check(&self, edits: &[(&str, &str, &str)]) {
        let wrong = edits.iter().map(|(old, new, expected)| (new, expected, self.changed_by(old, new)));
        let wrong = Vec::from_iter(wrong.filter(|(_, expected, found)| *expected != found));
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
