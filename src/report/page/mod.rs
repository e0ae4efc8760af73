//! The HTML pages. Each is one file: the styles, the scripts, and the data as JSON, which the scripts show as text.

use std::io::{self, Write};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::{Value, json};

use super::{exclusions, groups, json, patterns, summary, unjudged};
use crate::model::{FunctionMetrics, Results, pattern};

const START: &str = "<!doctype html>\n<html lang=\"en\" data-generator=\"polymut\">\n";
/// The content security policy, under which the page can load nothing and send nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
const MAX_FINDINGS: usize = 50;

/// The scripts of both pages. In these lists, each script comes after those that it imports.
const SHARED_SCRIPTS: &[&str] =
    &[include_str!("dom.js"), include_str!("theme.js"), include_str!("table.js"), include_str!("plot.js")];
const REPORT_SCRIPTS: &[&str] = &[
    include_str!("data.js"),
    include_str!("address.js"),
    include_str!("filters.js"),
    include_str!("highlight.js"),
    include_str!("card.js"),
    include_str!("tree.js"),
    include_str!("overview.js"),
    include_str!("list.js"),
    include_str!("source.js"),
    include_str!("views.js"),
    include_str!("report.js"),
];
/// The `import` and `export` syntax. Removing it joins the modules into one script, so no two may define the same name.
static MODULE_SYNTAX: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^import .*?;\r?$|^export "));

/// Returns whether a file that starts with this text is one of polymut's HTML pages.
pub fn is_page(start: &str) -> bool {
    start.starts_with(START)
}

/// Writes the page for one run.
pub fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let finding = |scored: &FunctionMetrics| {
        json!({
            "file": scored.file.source.path,
            "line": scored.line(),
            "name": scored.function.map(|function| &function.name),
            "pattern": scored.pattern(),
            "figures": patterns::figures(scored),
            "mutant": scored.survivors().next().map(|mutant| &mutant.id),
        })
    };
    let pattern = |it| json!({ "key": it, "label": patterns::label(it), "advice": patterns::advice(it) });
    let group = |group: groups::SurvivorGroup| {
        let ids = Vec::from_iter(group.survivors.iter().map(|mutant| &mutant.id));
        json!({ "introduction": group.kind.introduction(), "ids": ids })
    };
    let messages = json!({
        "groups": Vec::from_iter(groups::findings(results).into_iter().map(group)),
        "failedProjects": summary::failed_projects(results),
        "misses": summary::missed_gates(results),
        "obstacles": unjudged::gate_obstacles(results),
        "unjudgedCount": unjudged::count(&results.unjudged),
        "unjudged": Vec::from_iter(results.unjudged.iter().map(unjudged::line)),
        "exclusions": exclusions::sentences(results),
        "remarks": ([summary::run_remarks(results), summary::verdict_remarks(results)].concat()),
        "patterns": patterns::PATTERNS.map(pattern),
        "findings": Vec::from_iter(patterns::weakest(results).iter().take(MAX_FINDINGS).map(finding)),
    });
    page(REPORT_SCRIPTS, out, |data| {
        write!(data, "{{\"messages\":{messages},\"report\":")?;
        json::write(results, &mut *data)?;
        Ok(write!(data, "}}")?)
    })
}

/// Writes the page for `polymut compare`.
pub(super) fn write_comparison(comparison: &Value, out: &mut dyn Write) -> Result<()> {
    page(&[include_str!("comparison.js")], out, |data| Ok(write!(data, "{comparison}")?))
}

fn page(
    scripts: &[&str],
    out: &mut dyn Write,
    write_data: impl FnOnce(&mut ScriptEscaper) -> Result<()>,
) -> Result<()> {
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
    write_data(&mut ScriptEscaper(out))?;
    let script = [SHARED_SCRIPTS, scripts].concat().concat();
    Ok(write!(out, "</script>\n<script type=\"module\">{}</script>\n", MODULE_SYNTAX.replace_all(&script, ""))?)
}

/// Escapes `<` in the JSON that passes through, so that no text can end the `<script>` element.
struct ScriptEscaper<'a>(&'a mut dyn Write);

impl Write for ScriptEscaper<'_> {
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
