//! Reads the `TEST-*.xml` files that Surefire writes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use roxmltree::{Document, Node};

/// The results of one run of tests, by the names that [`test_name`] gives.
#[derive(Debug, Default)]
pub struct XmlTestReports {
    /// One name for each case that was not skipped, so a parameterised test is listed many times.
    pub ran: Vec<String>,
    /// The tests with a failed case, sorted and listed once each.
    pub failed: Vec<String>,
}

impl XmlTestReports {
    /// Reads the reports in these folders. One that a crashed JVM left unfinished is skipped.
    pub fn read(folders: &[PathBuf]) -> Self {
        let mut reports = Self::default();
        for text in folders.iter().flat_map(|folder| files(folder)).filter_map(|file| fs::read(file).ok()) {
            let text = String::from_utf8_lossy(&text);
            let Ok(document) = Document::parse(&text) else { continue };
            document.descendants().filter(|node| node.has_tag_name("testcase")).for_each(|case| reports.add(case));
        }
        reports.failed.sort();
        reports.failed.dedup();
        reports
    }

    /// Removes the reports of an earlier run.
    pub fn clear(folders: &[PathBuf]) -> Result<()> {
        Ok(folders.iter().flat_map(|folder| files(folder)).try_for_each(fs::remove_file)?)
    }

    fn add(&mut self, case: Node) {
        let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
        let name =
            test_name(case.attribute("classname").unwrap_or_default(), case.attribute("name").unwrap_or_default());
        if has("failure") || has("error") {
            self.failed.push(name.clone());
        }
        if !has("skipped") {
            self.ran.push(name);
        }
    }
}

/// Returns a test's name as `-Dtest` takes it: `Class#method`, without parameters or the number of a case.
pub fn test_name(class: &str, method: &str) -> String {
    match method.split(['(', '[', '{']).next().unwrap_or_default() {
        "" => class.to_owned(),
        method => format!("{class}#{method}"),
    }
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_report = |name: &str| name.starts_with("TEST-") && name.ends_with(".xml");
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(move |entry| entry.file_name().to_str().is_some_and(is_report)).map(|entry| entry.path())
}
