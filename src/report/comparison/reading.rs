//! Reads a report of any known tool into rows.

use anyhow::Result;
use serde::Deserialize;

use super::other_tools;
use super::row::ComparisonRow;
use crate::report::json;

/// Reads a report of polymut, Stryker or PIT, which is recognised by its content. Returns a row for each project.
pub fn read(text: &str) -> Result<Vec<ComparisonRow>> {
    #[derive(Deserialize)]
    struct PolymutMarker {
        polymut: Option<serde::de::IgnoredAny>,
    }
    let text = text.trim_start_matches('\u{feff}').trim_start();
    if text.starts_with('<') {
        return other_tools::read_pit(text);
    }
    if matches!(serde_json::from_str(text), Ok(PolymutMarker { polymut: None })) {
        return other_tools::read_stryker(text);
    }
    let results = json::read(text)?;
    Ok(results.projects.iter().map(|project| ComparisonRow::of(&results, project)).collect())
}
