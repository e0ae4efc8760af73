//! Finds the line of a test at which a call's result should be asserted.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::adapter::Language;
use crate::adapter::test_style::WrittenTests;
use crate::model::{Evidence, Source, word_pattern};

/// How many letters and digits of a call's arguments are looked for in the test's code.
const COMPARED_LETTERS: usize = 200;

/// The place in a test at which an assertion is missing.
pub struct TestPlace {
    /// The test's file, if it is known.
    pub file: Option<String>,
    /// The line of the call, or else of the test, if that is found in the file.
    pub line: Option<usize>,
    /// The line of the call, if the test's own code names the function.
    pub call_line: Option<usize>,
}

/// A project's test files. Each is parsed when it is first needed.
pub struct TestFiles {
    language: &'static dyn Language,
    root: PathBuf,
    parsed: Mutex<HashMap<String, (Source, WrittenTests)>>,
}

impl TestFiles {
    /// Starts with no file read. Paths are relative to `root`.
    pub fn new(language: &'static dyn Language, root: PathBuf) -> Self {
        Self { language, root, parsed: Mutex::default() }
    }

    /// Finds the evidence's call in the file of its test.
    pub fn place_of(&self, evidence: &Evidence, file: Option<&String>) -> TestPlace {
        let lines = file.filter(|file| self.language.is_code(file)).and_then(|file| self.lines_of(evidence, file));
        let call = lines.and_then(|(_, call)| call);
        TestPlace { file: file.cloned(), line: call.or(lines.map(|(test, _)| test)), call_line: call }
    }

    /// Returns the line of the test, and that of the call. Of several calls, one that spells out the arguments is best.
    fn lines_of(&self, evidence: &Evidence, file: &str) -> Option<(usize, Option<usize>)> {
        let mut parsed = self.parsed.lock().unwrap();
        let (source, tests) = parsed.entry(file.to_owned()).or_insert_with(|| {
            let source =
                Source::new(file, String::from_utf8_lossy(&std::fs::read(self.root.join(file)).unwrap_or_default()));
            let tests = WrittenTests::read(self.language.test_style(), self.language.syntax(), &source);
            (source, tests)
        });
        let test = tests.find(&evidence.test)?;
        let (code, name) = (source.slice(test.span), word_pattern(&evidence.function));
        // The test's own name may hold that of the function.
        let is_call = |end: usize| code[end..].starts_with(['(', '<', ':']) && code[..end].contains('(');
        let calls = Vec::from_iter(name.find_iter(code.as_bytes()).map(|it| it.end()).filter(|&end| is_call(end)));
        let bare =
            |text: &str| String::from_iter(text.chars().filter(|it| it.is_alphanumeric()).take(COMPARED_LETTERS));
        let arguments = bare(evidence.arguments.as_deref().unwrap_or_default());
        let alike = calls.iter().filter(|&&end| bare(&code[end..]).starts_with(&arguments));
        let call = alike.take(evidence.earlier_calls + 1).last().or(calls.first());
        Some((test.line, call.map(|end| source.line_of(test.span.start + end))))
    }
}
