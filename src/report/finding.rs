//! One mutant, written like a compiler's diagnostic.

use std::fmt::Write;
use std::sync::LazyLock;

use console::{Color, style};
use regex::Regex;

use super::diff::changed_lines;
use crate::model::{Change, Diagnosis, Engine, MutantResult, Status, TestName, name_of, pattern};

const SHOWN_LINES: usize = 4;
const SHOWN_COLUMNS: usize = 160;

/// What CI services take for the start of a command in a job's log.
static LOG_COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(^\s*:)(:)|(#)(#(?:vso|teamcity)?\[)"));

/// Users' text cannot steer the terminal, or the service that reads the log.
pub fn printable(text: &str) -> String {
    let text = text.replace(|letter: char| letter.is_control() && letter != '\n' && letter != '\t', "\u{fffd}");
    LOG_COMMAND.replace_all(&text, "$1$3\u{2060}$2$4").into_owned()
}

/// The short form, for a list.
pub fn finding(mutant: &MutantResult) -> String {
    render(mutant, SHOWN_LINES, SHOWN_COLUMNS)
}

/// All that is known of it.
pub fn detail(mutant: &MutantResult) -> String {
    let verdict = &mutant.verdict;
    let mut text = render(mutant, usize::MAX, usize::MAX);
    let engine = if verdict.engine == Engine::Fast { "fast" } else { "plain" };
    let _ = write!(text, "\n  operator: {}\n", mutant.operator.name());
    if verdict.status.is_decided() {
        let fallback = verdict.fallback.as_ref().map(|reason| format!(" ({})", printable(reason))).unwrap_or_default();
        let _ = writeln!(text, "  engine: {engine}{fallback}");
    }
    if let Some(killer) = &verdict.killed_by {
        let _ = writeln!(text, "  killed by: {}", test_label(killer));
    }
    if !verdict.reached_by.is_empty() {
        text.push_str("  reached by:\n");
        text.extend(verdict.reached_by.iter().map(|test| format!("    {}\n", test_label(test))));
    }
    if verdict.reaching_tests > verdict.reached_by.len() {
        let _ = writeln!(text, "    and {} more", verdict.reaching_tests - verdict.reached_by.len());
    }
    text
}

/// The lines around it, numbered.
pub fn surroundings(mutant: &MutantResult) -> String {
    let (source, own) = (&mutant.source, mutant.line());
    let show = |line: usize| {
        let code = console::truncate_str(source.slice(source.line_span(line)).trim_end(), SHOWN_COLUMNS, "…");
        format!("{} {line:4} | {}\n", if line == own { '>' } else { ' ' }, printable(&code))
    };
    (own.saturating_sub(SHOWN_LINES).max(1)..=source.line_count().min(own + SHOWN_LINES)).map(show).collect()
}

pub(super) fn test_label(test: &TestName) -> String {
    label_in(&test.name, test.file.as_deref())
}

/// The file is left out where the test's name shows it.
pub(super) fn label_in(name: &str, file: Option<&str>) -> String {
    printable(&match file.filter(|file| !name.contains(name_of(file))) {
        Some(file) => format!("{name} ({file})"),
        None => name.to_owned(),
    })
}

fn render(mutant: &MutantResult, most_lines: usize, most_columns: usize) -> String {
    let verdict = &mutant.verdict;
    let (word, colour) = match verdict.status {
        Status::Survived | Status::NoCoverage => ("survived", Color::Red),
        Status::Killed => ("killed", Color::Green),
        Status::Timeout => ("timeout", Color::Green),
        Status::CompileError => ("unviable", Color::Blue),
        Status::RuntimeError => ("undecided", Color::Yellow),
        Status::Ignored => ("ignored", Color::Blue),
        Status::Pending => ("pending", Color::Blue),
    };
    let place = printable(&mutant.place());
    let function = mutant.function.as_ref().map(|name| format!("  in {}", printable(name))).unwrap_or_default();
    let novelty = if mutant.change == Some(Change::New) { style("  (new)").red().to_string() } else { String::new() };
    let mut text = format!(
        "{} {}  {}{function}{novelty}\n",
        style(word).fg(colour).bold(),
        style(&mutant.id).dim(),
        style(place).bold()
    );

    for line in diff_lines(mutant, most_lines, most_columns) {
        let colour = if line.starts_with('-') { Color::Red } else { Color::Green };
        let _ = writeln!(text, "  {}", style(line).fg(colour));
    }
    if let Some((label, message)) = explanation(mutant) {
        let _ = writeln!(text, "  {}: {}", style(label).yellow(), printable(message));
    }
    if let Some(decision) = mutant.decision.as_ref().filter(|_| verdict.status != Status::Ignored) {
        let _ = writeln!(text, "  {}: {}", style("triaged").cyan(), printable(&decision.to_string()));
    }
    text
}

pub(super) fn short_diff(mutant: &MutantResult) -> Vec<String> {
    diff_lines(mutant, SHOWN_LINES, SHOWN_COLUMNS)
}

/// Each starts with its sign.
fn diff_lines(mutant: &MutantResult, most_lines: usize, most_columns: usize) -> Vec<String> {
    let (mut old, mut new) = changed_lines(mutant);
    if let ([old, ..], [new, ..]) = (&mut old[..], &mut new[..]) {
        bring_the_change_into_view(old, new, most_columns);
    }
    let mut diff = Vec::new();
    for (sign, lines) in [('-', old), ('+', new)] {
        let shown = if lines.len() > most_lines { most_lines - 1 } else { lines.len() };
        let cut = |line: &String| format!("{sign} {}", console::truncate_str(&printable(line), most_columns, "…"));
        diff.extend(lines[..shown].iter().map(cut));
        diff.extend((shown < lines.len()).then(|| format!("{sign} … {} more lines", lines.len() - shown)));
    }
    diff
}

/// A label, and the advice or the reason.
pub(super) fn explanation(mutant: &MutantResult) -> Option<(&'static str, &String)> {
    let verdict = &mutant.verdict;
    let label = match verdict.diagnosis {
        Some(Diagnosis::NotReached) => "not reached",
        Some(Diagnosis::NeverInfected) => "never infected",
        Some(Diagnosis::Unnoticed) => "unnoticed",
        Some(Diagnosis::Unknown) => "not traced",
        None => "reason",
    };
    Some((label, verdict.advice.as_ref().or(verdict.reason.as_ref())?))
}

/// For another tool to show beside the code: the edit, the advice and the id, with no colour.
pub(super) fn message(mutant: &MutantResult) -> String {
    let advice = explanation(mutant).map(|(label, advice)| format!("\n{label}: {}", printable(advice)));
    let (diff, id) = (short_diff(mutant).join("\n"), &mutant.id);
    let decision = mutant.decision.as_ref().map(|it| printable(&format!("\ntriaged: {it}"))).unwrap_or_default();
    format!("No test fails with this change:\n{diff}{}{decision}\nSee `polymut show {id}`.", advice.unwrap_or_default())
}

/// Cuts the start that two long lines share, if their difference would else be cut off.
fn bring_the_change_into_view(old: &mut String, new: &mut String, columns: usize) {
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    if shared > columns / 4 * 3 {
        for line in [old, new] {
            *line = std::iter::once('…').chain(line.chars().skip(shared - columns / 4)).collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_late_in_a_long_line_is_shown() {
        let (mut old, mut new) = ("éééééééééé < b".to_owned(), "éééééééééé > b".to_owned());
        bring_the_change_into_view(&mut old, &mut new, 8);
        assert_eq!([old, new], ["…é < b", "…é > b"]);
    }

    #[test]
    fn escape_codes_in_a_source_stay_text() {
        assert_eq!(printable("a\u{1b}[2J\tb"), "a\u{fffd}[2J\tb");
    }
}
