//! Writes a comparison as text, Markdown, JSON, CSV or HTML.

use std::io::Write;

use anyhow::Result;
use console::style;

use super::history::ProjectHistory;
use super::row::{ComparisonRow, OWN_TOOL};
use crate::report::escaping::printable;
use crate::report::table::layout;
use crate::report::wording::{duration, or_dash, percent, points};
use crate::report::{markdown, page};

const HEADINGS: [&str; 10] =
    ["repository", "project", "language", "coverage", "score", "on covered", "gap", "survivors", "time", "notes"];
const TREND_HEADINGS: [&str; 6] = ["repository", "project", "runs", "score", "coverage", "time"];
const SHOWN_RUNS: usize = 5;
const OTHER_TOOLS: &str = "Each tool makes different mutants, so their scores are only roughly comparable.";

/// An output format of `polymut compare`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ComparisonFormat {
    Text,
    Json,
    Markdown,
    /// A line for each run
    Csv,
    /// One page that works offline
    Html,
}

/// The headings and the rows of a table.
type TableCells = (&'static [&'static str], Vec<Vec<String>>);

impl ComparisonFormat {
    /// Writes the latest run of each project, and the trends of those that have several.
    pub fn write(self, histories: &[ProjectHistory], out: &mut dyn Write) -> Result<()> {
        let caveat = histories.iter().any(|it| it.latest.tool != OWN_TOOL).then_some(OTHER_TOOLS);
        let render: fn(TableCells) -> String = match self {
            Self::Json => return Ok(writeln!(out, "{}", serde_json::to_string(histories)?)?),
            Self::Csv => return csv(histories, out),
            Self::Html => {
                return page::write_comparison(&serde_json::json!({ "rows": histories, "caveat": caveat }), out);
            }
            Self::Text => as_text,
            Self::Markdown => as_markdown,
        };
        write!(out, "{}", render((&HEADINGS, histories.iter().map(|it| cells(&it.latest)).collect())))?;
        let trends: Vec<_> = histories.iter().filter(|it| !it.trend.is_empty()).map(trend).collect();
        if !trends.is_empty() {
            let heading =
                if let Self::Text = self { style("Trends").bold().to_string() } else { "### Trends\n".to_owned() };
            write!(out, "\n{heading}\n{}", render((&TREND_HEADINGS, trends)))?;
        }
        Ok(caveat.map_or(Ok(()), |caveat| writeln!(out, "\n{caveat}"))?)
    }
}

fn cells(row: &ComparisonRow) -> Vec<String> {
    let names = [&row.repository, &row.project, &row.language].map(String::clone);
    let shares = [row.line_coverage, row.score, row.covered_score].map(|share| or_dash(share, percent));
    let rest =
        [or_dash(row.gap, points), row.survivors.to_string(), or_dash(row.seconds, duration), row.notes.join("; ")];
    [&names[..], &shares, &rest].concat()
}

fn trend(ProjectHistory { latest, trend }: &ProjectHistory) -> Vec<String> {
    let shown = &trend[trend.len().saturating_sub(SHOWN_RUNS)..];
    let series = |figure: &dyn Fn(&ComparisonRow) -> String| shown.iter().map(figure).collect::<Vec<_>>().join(" → ");
    let mark = |run: &ComparisonRow| {
        if run.partial {
            " (partial)"
        } else if run.sampled {
            " (sampled)"
        } else {
            ""
        }
    };
    let tool = if latest.tool == OWN_TOOL { String::new() } else { format!(", by {}", latest.tool) };
    vec![
        latest.repository.clone(),
        format!("{} ({}{tool})", latest.project, latest.language),
        trend.len().to_string(),
        series(&|run| or_dash(run.score, percent) + mark(run)),
        series(&|run| or_dash(run.line_coverage, percent)),
        series(&|run| or_dash(run.seconds, duration)),
    ]
}

fn is_text(headings: &[&str], column: usize) -> bool {
    headings == TREND_HEADINGS || column < 3 || column + 1 == headings.len()
}

fn as_text((headings, mut rows): TableCells) -> String {
    rows.iter_mut().flatten().for_each(|cell| *cell = printable(&cell.replace('\n', " ")));
    layout(headings, rows, |column| is_text(headings, column))
}

fn as_markdown((headings, rows): TableCells) -> String {
    let rule: String =
        (0..headings.len()).map(|column| if is_text(headings, column) { "---|" } else { "--:|" }).collect();
    let line = |row: &Vec<String>| {
        format!("| {} |\n", row.iter().map(|cell| markdown::escape(cell)).collect::<Vec<_>>().join(" | "))
    };
    format!("| {} |\n|{rule}\n{}", headings.join(" | "), rows.iter().map(line).collect::<String>())
}

fn csv(histories: &[ProjectHistory], out: &mut dyn Write) -> Result<()> {
    let mut sheet = csv::Writer::from_writer(out);
    let headings = "repository project language lineCoverage score coveredScore gap detected survivors seconds \
        tool sampled partial latest finishedAt commit notes";
    sheet.write_record(headings.split(' '))?;
    for ProjectHistory { latest, trend } in histories {
        for (row, is_latest) in trend.iter().rev().skip(1).map(|row| (row, false)).rev().chain([(latest, true)]) {
            let number = |figure: Option<f64>| figure.map(|figure| format!("{figure:.2}"));
            let names = [&row.repository, &row.project, &row.language].map(|name| escape_formula(name));
            let figures = [row.line_coverage, row.score, row.covered_score, row.gap].map(number);
            let when = [&row.finished_at, &row.commit].map(|text| text.as_deref().map(escape_formula));
            let (tool, notes) = (escape_formula(&row.tool), escape_formula(&row.notes.join("; ")));
            let marks = [row.sampled, row.partial, is_latest];
            sheet.serialize((
                names,
                figures,
                row.detected,
                row.survivors,
                number(row.seconds),
                tool,
                marks,
                when,
                notes,
            ))?;
        }
    }
    Ok(sheet.flush()?)
}

/// Escapes a cell that a spreadsheet would otherwise run as a formula.
fn escape_formula(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    printable(&format!("{guard}{text}"))
}
