//! The Markdown report, which is made to be a comment on a pull request.

use std::fmt::Write;

use super::escaping::printable;
use super::finding::{explanation, others_sentence, short_diff};
use super::groups::{SurvivorGroup, findings};
use super::wording::{counted, or_dash, percent};
use super::{exclusions, summary, unjudged};
use crate::model::{Change, ProjectResult, Results};

/// GitHub accepts 65,536 characters. The difference leaves room for the last lines.
const MAX_BYTES: usize = 65_000;
const MAX_PROJECTS: usize = 50;
const MAX_REMARKS: usize = 20;
const MAX_TEXT_LENGTH: usize = 500;
/// The number of survivors that are shown before the rest are folded away.
const UNFOLDED: usize = 10;

/// Returns the comment: the score, remarks, a table of projects, and as many survivors as fit.
pub(super) fn render(results: &Results) -> String {
    let mut page =
        format!("## polymut: {}\n\n", summary::headline(results).unwrap_or("no mutant was judged".to_owned()));
    let misses = summary::missed_gates(results).into_iter().map(|miss| format!("**Failed:** {}", prose(&miss)));
    let obstacles = unjudged::gate_obstacles(results).into_iter().map(|it| format!("**Incomplete:** {}", prose(&it)));
    page.extend(unjudged::count(&results.unjudged).map(|count| prose(&count) + "\n\n"));
    let project_errors = results.projects.iter().filter_map(|project| {
        let problem = project.error.as_ref()?.problem.lines().next()?;
        Some(format!("**Not judged:** {}. {}", escape(&project.path), prose(problem)))
    });
    let remarks = [summary::run_remarks(results), summary::verdict_remarks(results)]
        .concat()
        .into_iter()
        .map(|remark| prose(&remark));
    page.extend(
        misses.chain(obstacles).chain(project_errors).chain(remarks).take(MAX_REMARKS).map(|line| line + "\n\n"),
    );
    for (heading, items) in exclusions::lists(results) {
        let items: String = items.iter().map(|item| format!("- {}\n", prose(item))).collect();
        page += &format!("**{}**\n\n{items}\n", prose(&heading));
    }
    if !results.projects.is_empty() {
        page += "| project | language | coverage | score | detected | survivors |\n|---|---|--:|--:|--:|--:|\n";
        page.extend(results.projects.iter().take(MAX_PROJECTS).map(row));
    }

    let (mut shown, mut unshown) = (0, results.survivors().count());
    for group in findings(results) {
        let fold = if shown == UNFOLDED { "\n<details><summary>More survivors</summary>\n" } else { "" };
        let entry = entry(&group);
        if page.len() + entry.len() > MAX_BYTES {
            break;
        }
        page += &(fold.to_owned() + &entry);
        (shown, unshown) = (shown + 1, unshown - group.survivors.len());
    }
    if shown > UNFOLDED {
        page += "\n</details>\n";
    }
    if unshown > 0 {
        let _ = write!(page, "\n{} not shown. `polymut report` lists them all.\n", counted(unshown, "more survivor"));
    }
    page
}

fn row(project: &ProjectResult) -> String {
    let (path, language, counts) = (escape(&project.path), escape(&project.language), project.counts());
    let score = if project.error.is_some() { "not judged".to_owned() } else { or_dash(counts.score(), percent) };
    let coverage = or_dash(project.metrics().coverage(), percent);
    format!("| {path} | {language} | {coverage} | {score} | {} | {} |\n", counts.detected(), counts.survivors())
}

fn entry(group: &SurvivorGroup) -> String {
    let mutant = group.survivors[0];
    let others = others_sentence(group).map(|others| format!("\n{}\n", escape(&others))).unwrap_or_default();
    let diff = short_diff(mutant).join("\n");
    let fence = "`".repeat(diff.split(|letter| letter != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    let function = mutant.function.as_ref().map(|name| format!(" in {}", escape(name))).unwrap_or_default();
    let new_mark = if mutant.change == Some(Change::New) { "new, " } else { "" };
    let advice =
        explanation(mutant).map(|(label, advice)| format!("*{label}:* {}\n", prose(advice))).unwrap_or_default();
    let decision =
        mutant.decision.as_ref().map(|it| format!("\n*triaged:* {}\n", escape(&it.to_string()))).unwrap_or_default();
    let (place, id) = (escape(&mutant.file_and_line()), escape(&mutant.id));
    format!("\n**{place}**{function} ({new_mark}{id})\n\n{fence}diff\n{diff}\n{fence}\n\n{advice}{decision}{others}")
}

/// Escapes a sentence, but keeps the code between backticks as code.
fn prose(raw: &str) -> String {
    let parts: Vec<&str> = raw.split('`').collect();
    let is_paired = parts.len() % 2 == 1 && !raw.contains("``") && !raw.contains('\n');
    if !is_paired || raw.len() > MAX_TEXT_LENGTH {
        return escape(raw);
    }
    let render =
        |(index, part): (usize, &&str)| if index % 2 == 0 { escape(part) } else { format!("`{}`", printable(part)) };
    parts.iter().enumerate().map(render).collect()
}

/// Escapes a text so that it stays on one line and makes no markup, link, mention or emoji.
pub(super) fn escape(raw: &str) -> String {
    let mut escaped = String::new();
    let raw = printable(raw);
    let raw = console::truncate_str(&raw, MAX_TEXT_LENGTH, "…").replace("www.", "www\u{2060}.");
    let mut letters = raw.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\n' => escaped.push(' '),
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', letter]),
            // Hosts find these after the Markdown is read, so only a character between will do.
            '@' | '#' | ':'
                if letters.peek().is_some_and(|next| *next != ' ' && (letter != ':' || !next.is_ascii_digit())) =>
            {
                escaped.extend([letter, '\u{2060}']);
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_code_makes_no_markup_link_or_mention() {
        let escaped = escape("a.py:3 <b>*x*|`y`\n[z](http://e) @all #1 &lt;").replace('\u{2060}', "·");
        assert_eq!(escaped, r"a.py:3 &lt;b&gt;\*x\*\|\`y\` \[z\](http:·//e) @·all #·1 &amp;lt;");
    }

    #[test]
    fn code_in_a_sentence_is_shown_as_code_unless_its_backticks_do_not_pair() {
        assert_eq!(prose("`a < b` is *true*"), r"`a < b` is \*true\*");
        assert_eq!(prose("`a` <b> `"), r"\`a\` &lt;b&gt; \`");
    }
}
