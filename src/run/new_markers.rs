//! Finds the mutants that a change has skipped with markers of its own.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::lines::LineMap;
use super::{Collected, Since};
use crate::model::{Mutant, Skip, Source, by_file};
use crate::mutate;

#[derive(Default)]
pub struct NewMarkers {
    ids: HashSet<String>,
    /// By file, line and reason, how many mutants each marker skips.
    counts: BTreeMap<(String, usize, String), usize>,
}

impl NewMarkers {
    pub fn find(collected: &Collected, since: &Since) -> Result<Self> {
        let mut markers = Self::default();
        for (found, mutants) in &collected.projects {
            for (source, own) in by_file(mutants) {
                let marked: Vec<_> = own.iter().filter_map(|&index| marker_of(&mutants[index])).collect();
                let change = since.changes.iter().find(|change| change.new.as_ref() == Some(&source.path));
                let Some(change) = change.filter(|_| !marked.is_empty()) else { continue };
                let old = Arc::new(Source::new(&source.path, change.old_text()?));
                let before = mutate::mutate(found.language.syntax(), &old).map(|it| it.mutants).unwrap_or_default();
                let was_marked: HashMap<&String, bool> =
                    before.iter().map(|it| (&it.id, marker_of(it).is_some())).collect();
                let lines = LineMap::new(&old.text, &source.text);
                for (mutant, line, reason) in marked {
                    // New code under an old marker is no new exclusion.
                    if was_marked.get(&mutant.id).map_or(lines.old_line(line).is_none(), |was_marked| !was_marked) {
                        markers.ids.insert(mutant.id.clone());
                        *markers.counts.entry((source.path.clone(), line, reason.clone())).or_default() += 1;
                    }
                }
            }
        }
        Ok(markers)
    }

    /// Each marker in words.
    pub fn described(&self) -> impl Iterator<Item = String> {
        self.counts.iter().map(|((file, line, reason), count)| {
            format!("{file}:{line}: a marker skips {count} of the mutants ({reason})")
        })
    }

    /// Has those mutants judged all the same.
    pub fn lift(&self, collected: &mut Collected) {
        let mutants = collected.projects.iter_mut().flat_map(|(_, mutants)| mutants);
        mutants.filter(|mutant| self.ids.contains(&mutant.id)).for_each(|mutant| mutant.skip = None);
    }
}

/// With the marker's line and reason.
fn marker_of(mutant: &Mutant) -> Option<(&Mutant, usize, &String)> {
    let Some(Skip::Marked { reason, at: Some(at) }) = &mutant.skip else { return None };
    Some((mutant, mutant.source.line_of(*at), reason))
}
