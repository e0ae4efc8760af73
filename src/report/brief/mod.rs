//! The output of `polymut brief`: each group of survivors as a task for whoever writes the next test.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use super::diff::changed_lines;
use super::escaping::printable;
use super::finding::{explanation, on_one_line, short_diff, test_label};
use super::json::EvidenceFields;
use super::wording::counted;
use crate::model::{Diagnosis, MutantResult, ProjectResult, Span, TriageDecision, name_of};

use super::group_kind::GroupKind;
pub use super::groups::{SurvivorGroup, causes};

/// The rules for writing tests, which every set of briefs starts with.
pub const RULES: &str = "\
- Name each test after the requirement that it checks, never after a mutant.
- Assert through the public interface, on results. Do not pin private state, call counts or wording.
- Change no production code.
- If no requirement would break, write no test, and leave it to a person: add no skip comment, glob or triage decision.";
const QUESTION: &str = "Which requirement would this break?";
const MAX_CODE_LINES: usize = 40;
const NAMED_TESTS: usize = 5;
const SHOWN_OTHERS: usize = 4;

/// All that is needed to write a test for one [`SurvivorGroup`].
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Brief<'a> {
    #[serde(flatten)]
    primary: SurvivorDetails<'a>,
    /// The code of the function, or of its part around the mutant if it is long.
    code: String,
    first_line: usize,
    tests: Vec<&'a str>,
    reaching_tests: usize,
    test_file: String,
    kind: GroupKind,
    /// The group's other survivors.
    same_cause: Vec<SurvivorDetails<'a>>,
    question: &'static str,
}

/// One survivor as a brief describes it: its lines before and after, and its diagnosis.
#[derive(Serialize)]
pub struct SurvivorDetails<'a> {
    id: &'a str,
    file: &'a str,
    function: Option<&'a str>,
    line: usize,
    before: String,
    after: String,
    diagnosis: Option<Diagnosis>,
    advice: Option<&'a str>,
    #[serde(flatten)]
    evidence: EvidenceFields,
    triage: Option<&'a TriageDecision>,
    #[serde(skip)]
    mutant: &'a MutantResult,
}

impl<'a> SurvivorDetails<'a> {
    /// Describes a survivor.
    pub fn new(mutant: &'a MutantResult) -> Self {
        let ((old, new), verdict) = (changed_lines(mutant), &mutant.verdict);
        Self {
            id: &mutant.id,
            file: &mutant.source.path,
            function: mutant.function.as_deref(),
            line: mutant.line(),
            before: old[..old.len().min(MAX_CODE_LINES)].join("\n"),
            after: new[..new.len().min(MAX_CODE_LINES)].join("\n"),
            diagnosis: verdict.diagnosis,
            advice: verdict.advice.as_deref(),
            evidence: EvidenceFields::of(verdict),
            triage: mutant.decision.as_ref(),
            mutant,
        }
    }
}

impl<'a> Brief<'a> {
    /// Makes the brief for a group. `usual_file` returns where the first test of a source file would go.
    pub fn new(cause: &SurvivorGroup<'a>, usual_file: impl Fn(&ProjectResult, &str) -> String) -> Self {
        let primary = cause.survivors[0];
        let source = &primary.source;
        let file = cause.project.files.iter().find(|file| file.source.path == source.path);
        let around = file.and_then(|file| file.function_around(primary.span)).map_or(primary.span, |it| it.span);
        let [first, last] = [around.start, around.end].map(|offset| source.line_of(offset));
        let first_line = primary
            .line()
            .saturating_sub(MAX_CODE_LINES * 3 / 4)
            .min((last + 1).saturating_sub(MAX_CODE_LINES))
            .max(first);
        let shown = Span::new(
            source.line_span(first_line).start,
            source.line_span(last.min(first_line + MAX_CODE_LINES - 1)).end,
        );
        let in_file = cause.project.mutants.iter().filter(|mutant| mutant.source.path == source.path);
        let in_function = in_file.clone().filter(|mutant| around.contains(mutant.span));
        // A survivor names all its tests, and a kill only the first few.
        let test_file = files_reaching(in_file.clone())
            .find(|file| is_named_after(file, &source.path))
            .or_else(|| files_reaching([primary].into_iter()).next())
            .or_else(|| files_reaching(in_function.clone().filter(|it| it.verdict.status.is_survivor())).next())
            .or_else(|| files_reaching(in_function).next())
            .or_else(|| files_reaching(in_file).next());
        let mut tests: Vec<_> = primary.verdict.reached_by.iter().collect();
        tests.sort_by_key(|test| test.file != test_file);
        tests.dedup_by_key(|test| without_case(&test.name));
        Self {
            primary: SurvivorDetails::new(primary),
            code: source.slice(shown).trim_start_matches('\u{feff}').replace('\r', ""),
            first_line,
            tests: tests.into_iter().take(NAMED_TESTS).map(|test| test.name.as_str()).collect(),
            reaching_tests: primary.verdict.reaching_tests,
            test_file: test_file.unwrap_or_else(|| usual_file(cause.project, &source.path)),
            kind: cause.kind,
            same_cause: cause.survivors[1..].iter().map(|mutant| SurvivorDetails::new(mutant)).collect(),
            question: QUESTION,
        }
    }

    /// Renders the brief as text. The code is shown with the `marked` lines highlighted, or not at all if there are
    /// none.
    fn render(&self, number: usize, marked: &[usize]) -> String {
        let shows_code = !marked.is_empty();
        let primary = self.primary.mutant;
        let function = self.primary.function.map(|name| format!(" in {name}")).unwrap_or_default();
        let mut text = format!("## {number}. {}{function} ({})\n\n", primary.file_and_line(), primary.id);
        for (line, code) in (self.first_line..).zip(self.code.lines()).filter(|_| shows_code) {
            let sign = if marked.contains(&line) { '>' } else { ' ' };
            let _ = writeln!(
                text,
                "{}",
                format!("  {sign} {line:4} | {}", console::truncate_str(code, 200, "…")).trim_end()
            );
        }
        text += if shows_code {
            "\nNo test fails with this change:\n\n"
        } else {
            "In the code above, no test fails with this change:\n\n"
        };
        text.extend(short_diff(primary).into_iter().map(|line| format!("    {line}\n")));
        text += "\n";
        text.extend(explanation(primary).map(|(label, advice)| format!("Diagnosis, {label}: {advice}\n")));
        text.extend(self.primary.triage.map(|decision| format!("Triaged as {decision}\n")));
        if !self.same_cause.is_empty() {
            let _ = writeln!(text, "{}:", self.kind.count_of_others(self.same_cause.len()));
        }
        for other in self.same_cause.iter().take(SHOWN_OTHERS) {
            let _ = writeln!(text, "    {}", on_one_line(other.mutant, primary));
        }
        let named = primary.verdict.reached_by.iter().filter(|test| self.tests.contains(&test.name.as_str()));
        text.extend(
            (self.reaching_tests > 0).then(|| format!("Reached by {}:\n", counted(self.reaching_tests, "test"))),
        );
        text.extend(named.take(NAMED_TESTS).map(|test| format!("    {}\n", test_label(test))));
        printable(&format!("{text}Likely test file: {}\n{QUESTION}\n\n", self.test_file))
    }
}

/// Returns the files of the tests that reach these mutants, the most frequent first.
fn files_reaching<'a>(mutants: impl Iterator<Item = &'a MutantResult>) -> impl Iterator<Item = String> {
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    let files = mutants.flat_map(|mutant| &mutant.verdict.reached_by).filter_map(|test| test.file.as_ref());
    files.for_each(|file| *counts.entry(file).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.into_iter().map(|(file, _)| file.clone())
}

fn is_named_after(test_file: &str, source: &str) -> bool {
    let stem = |path| name_of(path).split('.').next().unwrap_or_default().to_lowercase();
    test_file != source && stem(test_file).contains(stem(source).trim_matches('_'))
}

/// Returns the part of a test's name that all cases of a parametrised test share.
fn without_case(test: &str) -> &str {
    test.split('[').next().unwrap_or(test).trim_end_matches(|letter: char| letter.is_ascii_digit())
}

/// Renders briefs as text. `total` is the number of all groups, and `recheck_command` checks the survivors again.
pub fn render(briefs: &[Brief], total: usize, recheck_command: &str) -> String {
    if briefs.is_empty() {
        return "No survivor is left here.\n".to_owned();
    }
    let mut text = format!("# Rules\n\n{RULES}\n\n");
    // Briefs that show the same code are kept together, so that the code is printed once.
    let (mut left, mut numbers) = (Vec::from_iter(briefs), 1..);
    while let Some(&first) = left.first() {
        let is_beside = |it: &mut &Brief| {
            (it.primary.file, it.first_line) == (first.primary.file, first.first_line) && it.code == first.code
        };
        let together: Vec<&Brief> = left.extract_if(.., is_beside).collect();
        let mut marked: Vec<usize> = together.iter().map(|brief| brief.primary.line).collect();
        for (brief, number) in together.into_iter().zip(&mut numbers) {
            text += &brief.render(number, &std::mem::take(&mut marked));
        }
    }
    let rest = if total > briefs.len() {
        format!(" {} of {total} findings are shown; --limit N shows more.", briefs.len())
    } else {
        String::new()
    };
    text + &format!("When the tests are written, check with `{recheck_command}`.{rest}\n")
}
