//! The table with a row for each project.

use console::{Alignment, Color, pad_str, style};

use super::printable;
use super::text::percent;
use crate::model::{Results, Status, Tally, Thresholds};

const HEADINGS: [&str; 10] =
    ["project", "language", "score", "killed", "timeout", "survived", "not reached", "unviable", "ignored", "time"];
const TEXT_COLUMNS: usize = 2;

pub(super) fn table(results: &Results) -> String {
    let mut rows = vec![HEADINGS.map(|heading| style(heading).bold().to_string())];
    for project in &results.projects {
        let mut cells =
            row(&printable(&project.path), &project.language, project.tally(), project.seconds, results.thresholds);
        if project.obstacle.is_some() {
            cells[2] = style("not judged").red().to_string();
        }
        rows.push(cells);
    }
    if results.projects.len() > 1 {
        rows.push(row("all", "", results.tally(), results.seconds, results.thresholds));
    }
    let width = |column: usize| rows.iter().map(|row| console::measure_text_width(&row[column])).max().unwrap_or(0);
    let line = |row: &[String; HEADINGS.len()]| {
        let side = |column| if column < TEXT_COLUMNS { Alignment::Left } else { Alignment::Right };
        row.iter()
            .enumerate()
            .map(|(column, cell)| pad_str(cell, width(column), side(column), None))
            .collect::<Vec<_>>()
            .join("  ")
            + "\n"
    };
    rows.iter().map(line).collect()
}

fn row(name: &str, language: &str, tally: Tally, seconds: f64, thresholds: Thresholds) -> [String; HEADINGS.len()] {
    let score = tally.score().map_or("-".to_owned(), |score| {
        let colour = [(thresholds.high, Color::Green), (thresholds.low, Color::Yellow)]
            .into_iter()
            .find(|(least, _)| score >= f64::from(*least));
        style(percent(score)).fg(colour.map_or(Color::Red, |(_, colour)| colour)).to_string()
    });
    let count = |status| tally.of(status).to_string();
    [
        name.to_owned(),
        language.to_owned(),
        score,
        count(Status::Killed),
        count(Status::Timeout),
        count(Status::Survived),
        count(Status::NoCoverage),
        count(Status::CompileError),
        count(Status::Ignored),
        super::text::duration(seconds),
    ]
}
