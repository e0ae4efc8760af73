//! Recognises polymut's own reports and comparisons by their content, in every format.
//!
//! These rules decide which files may be replaced. They must keep accepting what released versions wrote, of which
//! `fixtures/reports/released` has samples.

use std::io::{self, Read};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json;
use crate::model::pattern;

/// Enough to recognise `report.json` and `report.html` as polymut writes them. Only these two can be very large.
const START_BYTES: u64 = 4096;
/// Bounds the memory that is spent on a large file of the user's.
const MAX_BYTES: u64 = 256 << 20;

const PROJECT_HEADINGS: &str = "project language coverage score ";
const COMPARISON_HEADINGS: &str = "repository project language coverage score on covered gap survivors time notes";
const COMPARISON_CSV_HEADINGS: &str = "repository,project,language,lineCoverage,score,coveredScore,gap,detected,";

static PAGE_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)^<!doctype html>\s*<html\s[^>]*data-generator=["']?polymut["'\s>]"#));
static JUNIT_ROOT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:<\?xml\s[^>]*>\s*)?(<testsuites\s[^>]*)>"));
static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^::(?:(?:error|notice) title=polymut|warning file=[^:]*,title=Surviving mutant \([^:]*\))::")
});
static TEXT_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:survived \w+  .+:\d+|file and function +coverage +score )"));
static COMMENT_TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^## polymut: (?:no mutant was judged|(?:[\d.]+% of lines covered, )?[\d.]+% of faults noticed",
        r"(?:, without \d+ projects? that could not be judged)?)$"
    ))
});
/// A line that can follow the table of a Markdown comment, outside the diffs.
static COMMENT_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:$|\||\*\*.+:\d+\*\*|[*_][a-z ]+:[*_] |</?details>|The same test should kill |Also [a-z ]+, \d+ more |\d+ more survivors? not shown\.)",
    )
});

/// Returns whether a file holds nothing but a report or comparison that polymut wrote, or is blank.
/// A byte-order mark, other line endings and other indentation make no difference.
pub fn is_own_output(mut file: impl Read) -> io::Result<bool> {
    let mut bytes = Vec::new();
    file.by_ref().take(START_BYTES).read_to_end(&mut bytes)?;
    let start = decode(&bytes);
    if json::is_report(&start) || PAGE_START.is_match(&start) {
        return Ok(true);
    }
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    let text = decode(&bytes);
    let formats = [is_json_object, is_json_array, is_junit, is_annotations, is_comment, is_text_report, is_comparison];
    Ok(text.is_empty() || formats.iter().any(|is_format| is_format(&text)))
}

/// Returns the text without its byte-order mark and the white space around it.
/// Windows PowerShell saves redirected output as UTF-16.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit))).into()
    };
    let text = match bytes {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes),
    };
    text.trim_start_matches('\u{feff}').trim().to_owned()
}

/// The JSON report, SARIF, or Sonar's issues. A file that also has another tool's findings is not polymut's.
fn is_json_object(text: &str) -> bool {
    #[derive(Deserialize)]
    struct JsonObjectOutline {
        framework: Option<NamedTool>,
        polymut: Option<IgnoredAny>,
        runs: Option<Vec<SarifRun>>,
        rules: Option<Vec<SonarRule>>,
    }
    #[derive(Deserialize)]
    struct NamedTool {
        name: String,
    }
    #[derive(Deserialize)]
    struct SarifRun {
        tool: SarifTool,
    }
    #[derive(Deserialize)]
    struct SarifTool {
        driver: NamedTool,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct SonarRule {
        engine_id: String,
    }
    let Ok(JsonObjectOutline { framework, polymut, runs, rules }) = serde_json::from_str(text) else { return false };
    let tools: Vec<String> = (framework.filter(|_| polymut.is_some()).map(|framework| framework.name).into_iter())
        .chain(runs.into_iter().flatten().map(|run| run.tool.driver.name))
        .chain(rules.into_iter().flatten().map(|rule| rule.engine_id))
        .collect();
    !tools.is_empty() && tools.iter().all(|tool| tool == "polymut")
}

/// GitLab's Code Quality report, or a comparison. Either is `[]` when it has nothing to list.
fn is_json_array(text: &str) -> bool {
    #[derive(Deserialize)]
    struct JsonArrayItem {
        check_name: Option<String>,
        #[serde(rename = "coveredScore", default, deserialize_with = "is_present")]
        has_covered_score: bool,
        #[serde(rename = "trend", default, deserialize_with = "is_present")]
        has_trend: bool,
    }
    fn is_present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
        IgnoredAny::deserialize(value).map(|_| true)
    }
    let is_own = |item: &JsonArrayItem| {
        item.check_name.as_ref().is_some_and(|name| name.starts_with("polymut/"))
            || item.has_covered_score && item.has_trend
    };
    serde_json::from_str::<Vec<JsonArrayItem>>(text).is_ok_and(|items| items.iter().all(is_own))
}

/// JUnit XML whose root is named `polymut`. Only the root's tag is parsed, so a file that was cut short counts too.
fn is_junit(text: &str) -> bool {
    JUNIT_ROOT.captures(text).is_some_and(|found| {
        let root = format!("{}/>", found[1].trim_end_matches('/'));
        roxmltree::Document::parse(&root).is_ok_and(|xml| xml.root_element().attribute("name") == Some("polymut"))
    })
}

fn is_annotations(text: &str) -> bool {
    text.lines().all(|line| ANNOTATION.is_match(line))
}

/// The Markdown report: its title, remarks, the table of projects, and then only survivors.
fn is_comment(text: &str) -> bool {
    let mut lines = text.lines().peekable();
    if !lines.next().is_some_and(|title| COMMENT_TITLE.is_match(title)) {
        return false;
    }
    while lines.next_if(|line| !line.starts_with(['|', '#']) && !line.starts_with("```")).is_some() {}
    let Some(headings) = lines.next() else {
        // A run with a score has a project, and so a table.
        return text.starts_with("## polymut: no mutant");
    };
    let mut is_in_diff = false;
    words(headings).starts_with(PROJECT_HEADINGS)
        && lines.all(|line| {
            let is_fence = line.starts_with("```");
            is_in_diff ^= is_fence;
            is_fence || is_in_diff || COMMENT_LINE.is_match(line)
        })
}

/// The text report: survivors, the table of files, the table of projects, and one paragraph of remarks.
fn is_text_report(text: &str) -> bool {
    let mut summary = text.lines().skip_while(|line| !words(line).starts_with(PROJECT_HEADINGS)).peekable();
    TEXT_START.is_match(text) && summary.peek().is_some() && summary.filter(|line| line.is_empty()).count() <= 1
}

/// A comparison as CSV, or as text or Markdown: a table, which the totals, the trends and a caveat can follow.
fn is_comparison(text: &str) -> bool {
    let headings = text.lines().next().unwrap_or_default();
    let mut paragraph_starts = text.lines().zip(text.lines().skip(1)).filter(|(before, _)| before.is_empty());
    let known_starts = [
        "Repositories",
        "### Repositories",
        COMPARISON_HEADINGS,
        "Trends",
        "### Trends",
        "repository project runs ",
        "Each tool makes different mutants",
        "Each tool plants other faults",
    ];
    headings.replace('"', "").starts_with(COMPARISON_CSV_HEADINGS)
        || words(headings) == COMPARISON_HEADINGS
            && paragraph_starts.all(|(_, line)| known_starts.iter().any(|start| words(line).starts_with(start)))
}

/// Returns a row of a text or Markdown table with one space between its words.
fn words(row: &str) -> String {
    Vec::from_iter(row.split([' ', '|']).filter(|word| !word.is_empty())).join(" ")
}
