//! The HTML pages. Each is one file: the styles, the scripts, and the data as JSON, which the scripts show as text.

use std::io::{self, Write};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::{Value, json};

use super::{exclusions, json, patterns, standing, text};
use crate::model::{FunctionMetrics, Results, pattern};

const START: &str = "<!doctype html>\n<html lang=\"en\" data-generator=\"polymut\">\n";
/// The page can load nothing, and send nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
const MOST_FINDINGS: usize = 50;

/// Each comes after those that it imports.
const SHARED_SCRIPTS: &[&str] =
    &[include_str!("dom.js"), include_str!("theme.js"), include_str!("table.js"), include_str!("plot.js")];
const REPORT_SCRIPTS: &[&str] = &[
    include_str!("data.js"),
    include_str!("filters.js"),
    include_str!("highlight.js"),
    include_str!("card.js"),
    include_str!("tree.js"),
    include_str!("overview.js"),
    include_str!("list.js"),
    include_str!("source.js"),
    include_str!("report.js"),
];
/// Modules become one script when these are taken out, so no two of them may have a name in common.
static MODULE_SYNTAX: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^import .*?;\r?$|^export "));

/// Whether a file that starts like this is a page of polymut's.
pub fn is_page(start: &str) -> bool {
    start.starts_with(START)
}

pub fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let finding = |part: &FunctionMetrics| {
        json!({
            "file": part.file.source.path,
            "line": part.line(),
            "name": part.function.map(|function| &function.name),
            "pattern": part.pattern(),
            "figures": patterns::figures(part),
            "mutant": part.survivors().next().map(|mutant| &mutant.id),
        })
    };
    let pattern = |it| json!({ "key": it, "label": patterns::label(it), "advice": patterns::advice(it) });
    let words = json!({
        "misses": standing::missed_gates(results),
        "exclusions": exclusions::sentences(results),
        "remarks": ([standing::remarks(results), text::remarks(results)].concat()),
        "patterns": patterns::PATTERNS.map(pattern),
        "findings": Vec::from_iter(patterns::weakest(results).iter().take(MOST_FINDINGS).map(finding)),
    });
    page(REPORT_SCRIPTS, out, |data| {
        write!(data, "{{\"words\":{words},\"report\":")?;
        json::write(results, &mut *data)?;
        Ok(write!(data, "}}")?)
    })
}

pub(super) fn write_comparison(comparison: &Value, out: &mut dyn Write) -> Result<()> {
    page(&[include_str!("comparison.js")], out, |data| Ok(write!(data, "{comparison}")?))
}

fn page(scripts: &[&str], out: &mut dyn Write, write_data: impl FnOnce(&mut InScript) -> Result<()>) -> Result<()> {
    write!(
        out,
        r#"{START}<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>polymut</title>
<link rel="icon" href="data:,">
<style>{}</style>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">"#,
        include_str!("page.css")
    )?;
    write_data(&mut InScript(out))?;
    let script = [SHARED_SCRIPTS, scripts].concat().concat();
    Ok(write!(out, "</script>\n<script type=\"module\">{}</script>\n", MODULE_SYNTAX.replace_all(&script, ""))?)
}

/// JSON in which no text can end its element.
struct InScript<'a>(&'a mut dyn Write);

impl Write for InScript<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match bytes.iter().position(|&byte| byte == b'<') {
            Some(0) => self.0.write_all(br"\u003c").map(|()| 1),
            Some(first) => self.0.write(&bytes[..first]),
            None => self.0.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
