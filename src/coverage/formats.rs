//! Parses coverage files in the Cobertura, LCOV and JaCoCo XML formats.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use roxmltree::{Document, Node, ParsingOptions};

use crate::model::{LineCoverage, pattern};

const FORMATS_ADVICE: &str = "Give Cobertura XML, LCOV or JaCoCo XML";
const RETRY_ADVICE: &str = "Write it again, and let the tool finish";

/// What a coverage file says about one source file. A source may have several records.
#[derive(Debug, PartialEq)]
pub struct CoverageRecord {
    /// The source's path as the coverage file gives it, but with `/`.
    pub path: String,
    /// The folders that `path` may be relative to.
    pub roots: Vec<String>,
    pub lines: LineCoverage,
}

/// Parses a coverage file, whose format is recognised by its content. An error says how to get a usable file.
pub fn read(text: &str) -> Result<Vec<CoverageRecord>> {
    let text = text.trim_start_matches('\u{feff}').trim();
    ensure!(!text.is_empty(), "it is empty. {RETRY_ADVICE}");
    let mut records = if text.starts_with('<') { read_xml(text) } else { read_lcov(text) }?;
    // Some tools give an empty file a line 0.
    records.iter_mut().for_each(|record| record.lines.retain(|line| line > 0));
    records.retain(|record| record.lines != LineCoverage::default());
    ensure!(!records.is_empty(), "it has no lines of code. Check which sources the tool was told to measure");
    Ok(records)
}

/// Returns the time at which Cobertura or JaCoCo XML says that it was measured, rounded up. LCOV holds none.
pub fn stated_time(text: &str) -> Option<SystemTime> {
    // Cobertura's writers give seconds or milliseconds, which these lengths tell apart.
    let stamp = pattern(r#"<(?:coverage|sessioninfo)\s[^>]*\b(?:timestamp|dump)=["'](\d{10})(\d{3})?["'.]"#);
    let time_of = |found: regex::Captures| {
        let milliseconds = found.get(2).map_or(Some(999), |digits| digits.as_str().parse::<u64>().ok())?;
        Some(UNIX_EPOCH + Duration::from_secs(found[1].parse().ok()?) + Duration::from_millis(milliseconds + 1))
    };
    stamp.captures_iter(text).filter_map(time_of).max()
}

fn normalise_path(text: &str) -> String {
    text.trim().replace('\\', "/")
}

fn line(number: &str, hits: &str) -> Option<(usize, bool)> {
    // A count may be too large for an integer.
    Some((number.trim().parse().ok()?, hits.trim().parse::<f64>().ok()? != 0.0))
}

fn read_lcov(text: &str) -> Result<Vec<CoverageRecord>> {
    let entries = || text.lines().map(str::trim).zip(1..);
    ensure!(
        text.starts_with("TN:") || entries().any(|(entry, _)| entry.starts_with("SF:")),
        "it is in no known format. {FORMATS_ADVICE}"
    );
    ensure!(text.ends_with("end_of_record"), "it is cut short: its last record has no `end_of_record`. {RETRY_ADVICE}");
    let mut records: Vec<CoverageRecord> = Vec::new();
    for (entry, number) in entries() {
        if let Some(file) = entry.strip_prefix("SF:") {
            records.push(CoverageRecord {
                path: normalise_path(file),
                roots: Vec::new(),
                lines: LineCoverage::default(),
            });
        } else if let Some(fields) = entry.strip_prefix("DA:") {
            let mut fields = fields.split(',');
            let read = fields.next().zip(fields.next()).and_then(|(number, hits)| line(number, hits));
            let (record, read) = records
                .last_mut()
                .zip(read)
                .with_context(|| format!("its line {number} is damaged. {RETRY_ADVICE}"))?;
            record.lines.extend([read]);
        }
    }
    Ok(records)
}

fn read_xml(text: &str) -> Result<Vec<CoverageRecord>> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = match Document::parse_with_options(text, options) {
        Ok(document) => document,
        Err(error) => bail!("it is cut short or damaged: {error}. {RETRY_ADVICE}"),
    };
    let root = document.root_element();
    match root.tag_name().name() {
        // Clover's root has the same name.
        "coverage" if elements(root, "project").next().is_none() => {
            let roots: Vec<String> =
                elements(root, "source").filter_map(|source| source.text()).map(normalise_path).collect();
            let record = |class: Node| {
                let path = normalise_path(class.attribute("filename").unwrap_or_default());
                Ok(CoverageRecord { path, roots: roots.clone(), lines: lines(class, "number", "hits")? })
            };
            elements(root, "class").map(record).collect()
        }
        "report" => {
            let record = |file: Node| {
                let names = [file.parent_element().unwrap_or(file), file].map(|it| it.attribute("name").unwrap_or(""));
                let path = normalise_path(&names.join("/")).trim_start_matches('/').to_owned();
                Ok(CoverageRecord { path, roots: Vec::new(), lines: lines(file, "nr", "ci")? })
            };
            elements(root, "sourcefile").map(record).collect()
        }
        _ => bail!("it is XML of no known format. {FORMATS_ADVICE}"),
    }
}

fn elements<'a, 'input>(outer: Node<'a, 'input>, name: &'a str) -> impl Iterator<Item = Node<'a, 'input>> {
    outer.descendants().filter(move |node| node.has_tag_name(name))
}

fn lines(file: Node, number: &str, hits: &str) -> Result<LineCoverage> {
    // JaCoCo may leave out a count of 0.
    let read = |entry: Node| line(entry.attribute(number)?, entry.attribute(hits).unwrap_or("0"));
    let damaged = |entry: Node| {
        format!("its line {} is damaged. {RETRY_ADVICE}", entry.document().text_pos_at(entry.range().start).row)
    };
    // A method repeats its class's lines, or has one for its head that the class does not count.
    let is_own = |entry: &Node| !entry.ancestors().any(|outer| outer.has_tag_name("method"));
    elements(file, "line").filter(is_own).map(|entry| read(entry).with_context(|| damaged(entry))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const COBERTURA: &str = r#"<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage><sources><source>
  /ci/tram
</source></sources><packages><package><classes><class filename="src/stop.ts">
<methods><method><lines><line number="1" hits="0"/></lines></method></methods>
<lines><line number="2" hits="7"/><line number="3" hits="0"/></lines>
</class></classes></package></packages></coverage>"#;
    const LCOV: &str = "TN:\nSF:src/empty.ts\nend_of_record\nSF:src/stop.ts\nDA:2,7,c2Vl\nDA:3,0\nBRDA:2,0,jump to 3,-\nend_of_record\n";
    const JACOCO: &str = r#"<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report><group><package name="src">
<sourcefile name="stop.ts"><line nr="2" mi="1" ci="2"/><line nr="3" mi="4"/></sourcefile></package></group></report>"#;

    #[test]
    fn all_formats_give_the_same_figures_however_they_were_saved() {
        for text in [COBERTURA, LCOV, JACOCO] {
            let windows = format!("\u{feff}\r\n  {}", text.replace('\n', " \r\n\t").replace("src/", "src\\"));
            for variant in [text, &windows] {
                let records = read(variant).unwrap();
                let figures: Vec<_> = records.iter().map(|it| (&*it.path, Vec::from_iter(it.lines.iter()))).collect();
                assert_eq!(figures, [("src/stop.ts", vec![(2, true), (3, false)])]);
            }
        }
        assert_eq!(read(COBERTURA).unwrap()[0].roots, ["/ci/tram"]);
    }

    #[test]
    fn the_stated_time_is_that_of_the_last_session_in_either_unit() {
        let milliseconds = |text: &str| Some(stated_time(text)?.duration_since(UNIX_EPOCH).unwrap().as_millis());
        assert_eq!(milliseconds(r#"<coverage version="1" timestamp="1700000000">"#), Some(1_700_000_001_000));
        let sessions = r#"<sessioninfo id="a" dump="1700000000500"/><sessioninfo id="b" dump="1700000000200"/>"#;
        assert_eq!(milliseconds(sessions), Some(1_700_000_000_501));
        assert_eq!([LCOV, r#"<coverage timestamp="0">"#].map(milliseconds), [None; 2]);
    }

    #[test]
    fn a_file_that_is_cut_anywhere_is_refused() {
        for text in [COBERTURA, LCOV, JACOCO] {
            assert!((0..text.trim_end().len()).all(|length| read(&text[..length]).is_err()));
            assert!(read(&text[..text.len() - 9]).unwrap_err().to_string().contains("cut short"));
        }
    }

    #[test]
    fn line_0_is_no_line_and_a_broken_entry_is_named_by_its_own() {
        let records = read("SF:a.py\nDA:0,1\nDA: 1 , 2\nend_of_record").unwrap();
        assert_eq!(Vec::from_iter(records[0].lines.iter()), [(1, true)]);
        assert!(read("SF:a.py\nDA:x\nend_of_record").unwrap_err().to_string().contains("line 2"));
        assert!(read(" ").unwrap_err().to_string().starts_with("it is empty. Write it again"));
    }

    #[test]
    fn other_formats_are_named_as_unknown() {
        for text in ["{\"files\": {}}", "<testsuites/>", "<coverage><project/></coverage>"] {
            assert!(read(text).unwrap_err().to_string().contains("no known format. Give Cobertura"));
        }
    }
}
