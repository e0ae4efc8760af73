//! Describes one mutant in the style of a compiler's diagnostic.

use std::fmt::Write;

use console::{Color, style};

use super::diff::changed_lines;
use super::escaping::printable;
use super::groups::SurvivorGroup;
use crate::model::{Change, Diagnosis, Engine, MutantResult, Operator, Status, TestName, name_of};

const SHOWN_LINES: usize = 4;
const SHOWN_COLUMNS: usize = 160;
/// How many of a finding's other survivors a message names.
const NAMED_OTHERS: usize = 5;

/// Returns the short description of a mutant, for a list.
pub fn finding(mutant: &MutantResult) -> String {
    render(mutant, SHOWN_LINES, SHOWN_COLUMNS)
}

/// Returns the description of a group's first survivor, with a line for each of the others.
pub(super) fn group_finding(group: &SurvivorGroup) -> String {
    let line = |other: &&MutantResult| format!("    {}\n", on_one_line(other, group.survivors[0]));
    let others: String = group.survivors[1..].iter().map(line).collect();
    let heading = if others.is_empty() { String::new() } else { format!("  {}:\n", group.kind.introduction()) };
    finding(group.survivors[0]) + &heading + &others
}

/// Returns a mutant's id, its line and one line of its diff. It names the file too, unless that is the file of `first`.
pub(super) fn on_one_line(mutant: &MutantResult, first: &MutantResult) -> String {
    let (diff, is_deletion) = (short_diff(mutant), mutant.operator == Operator::Statement);
    let line = diff.iter().find(|line| line.starts_with('+') && !is_deletion).or(diff.first());
    let place = if mutant.source.path == first.source.path {
        format!("line {}", mutant.line())
    } else {
        mutant.file_and_line()
    };
    format!("{}, {}: {}", printable(&mutant.id), printable(&place), line.map_or("", String::as_str))
}

/// Returns the sentence that names a group's other survivors, if it has any.
pub(super) fn others_sentence(group: &SurvivorGroup) -> Option<String> {
    let others = Some(&group.survivors[1..]).filter(|others| !others.is_empty())?;
    let ids = Vec::from_iter(others.iter().take(NAMED_OTHERS).map(|other| other.id.as_str())).join(", ");
    let rest = if others.len() > NAMED_OTHERS { " and others" } else { "" };
    Some(printable(&format!("{}: {ids}{rest}.", group.kind.count_of_others(others.len()))))
}

/// Returns all that is known about a mutant, for `polymut show`.
pub fn detail(mutant: &MutantResult) -> String {
    let verdict = &mutant.verdict;
    let mut text = render(mutant, usize::MAX, usize::MAX);
    let engine = if verdict.engine == Engine::Fast { "fast" } else { "plain" };
    let _ = write!(text, "\n  operator: {}\n", mutant.operator.name());
    if verdict.status.is_decided() {
        let fallback = verdict.fallback.as_ref().map(|reason| format!(" ({})", printable(reason))).unwrap_or_default();
        let _ = writeln!(text, "  engine: {engine}{fallback}");
    }
    match &verdict.rerun_reason {
        _ if verdict.reused => text.push_str("  reused: yes\n"),
        Some(reason) => _ = writeln!(text, "  reused: no, since {}", printable(reason)),
        None => {}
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

/// Returns the numbered source lines around a mutant.
pub fn surroundings(mutant: &MutantResult) -> String {
    let (source, own) = (&mutant.source, mutant.line());
    let show = |line: usize| {
        let code = console::truncate_str(source.line_text(line).trim_end(), SHOWN_COLUMNS, "…");
        format!("{} {line:4} | {}\n", if line == own { '>' } else { ' ' }, printable(&code))
    };
    (own.saturating_sub(SHOWN_LINES).max(1)..=source.line_count().min(own + SHOWN_LINES)).map(show).collect()
}

pub(super) fn test_label(test: &TestName) -> String {
    name_with_file(&test.name, test.file.as_deref())
}

/// Returns a test's name with its file, unless the name already shows that.
pub(super) fn name_with_file(name: &str, file: Option<&str>) -> String {
    printable(&match file.filter(|file| !name.contains(name_of(file))) {
        Some(file) => format!("{name} ({file})"),
        None => name.to_owned(),
    })
}

fn render(mutant: &MutantResult, max_lines: usize, max_columns: usize) -> String {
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
    let place = printable(&mutant.file_and_line());
    let function = mutant.function.as_ref().map(|name| format!("  in {}", printable(name))).unwrap_or_default();
    let new_mark = if mutant.change == Some(Change::New) { style("  (new)").red().to_string() } else { String::new() };
    let mut text = format!(
        "{} {}  {}{function}{new_mark}\n",
        style(word).fg(colour).bold(),
        style(&mutant.id).dim(),
        style(place).bold()
    );

    for line in diff_lines(mutant, max_lines, max_columns) {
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

/// Returns the mutant's diff, cut to a few lines.
pub(super) fn short_diff(mutant: &MutantResult) -> Vec<String> {
    diff_lines(mutant, SHOWN_LINES, SHOWN_COLUMNS)
}

/// Returns the removed and the added lines, each starting with `-` or `+`.
fn diff_lines(mutant: &MutantResult, max_lines: usize, max_columns: usize) -> Vec<String> {
    let (mut old, mut new) = changed_lines(mutant);
    if let ([old, ..], [new, ..]) = (&mut old[..], &mut new[..]) {
        bring_the_change_into_view(old, new, max_columns);
    }
    let mut diff = Vec::new();
    for (sign, lines) in [('-', old), ('+', new)] {
        let shown = if lines.len() > max_lines { max_lines - 1 } else { lines.len() };
        let cut = |line: &String| format!("{sign} {}", console::truncate_str(&printable(line), max_columns, "…"));
        diff.extend(lines[..shown].iter().map(cut));
        diff.extend((shown < lines.len()).then(|| format!("{sign} … {} more lines", lines.len() - shown)));
    }
    diff
}

/// Returns the label of a mutant's diagnosis with the advice, or else the reason for its status.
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

/// Returns the text that another tool shows beside the code: the diff, the advice and the id, with no colour.
pub(super) fn message(mutant: &MutantResult) -> String {
    let advice = explanation(mutant).map(|(label, advice)| format!("\n{label}: {}", printable(advice)));
    let (diff, id) = (short_diff(mutant).join("\n"), &mutant.id);
    let decision = mutant.decision.as_ref().map(|it| printable(&format!("\ntriaged: {it}"))).unwrap_or_default();
    format!("No test fails with this change:\n{diff}{}{decision}\nSee `polymut show {id}`.", advice.unwrap_or_default())
}

/// Returns the [`message`] of a group's first survivor, which also names the others.
pub(super) fn group_message(group: &SurvivorGroup) -> String {
    message(group.survivors[0]) + &others_sentence(group).map(|others| format!("\n{others}")).unwrap_or_default()
}

/// Removes the common start of two long lines, if their difference would otherwise be cut off.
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
}
