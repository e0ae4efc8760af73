//! Finds the mutants that are skipped by skip comments which a change has added.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::change_set::ChangeSet;
use super::lines::LineMap;
use crate::discovery::MutantSet;
use crate::model::{Mutant, Skip, UnjudgedKind, by_file};
use crate::mutate;

/// The skip markers that a change has added, and the mutants that they skip.
#[derive(Default)]
pub struct NewMarkers {
    ids: HashSet<String>,
    /// By file, line and reason, how many mutants each marker skips.
    counts: BTreeMap<(String, usize, String), usize>,
}

impl NewMarkers {
    /// Compares the markers in each changed file with those at the merge base.
    pub fn find(mutant_set: &MutantSet, changes: &ChangeSet, tree: &Path) -> Result<Self> {
        let mut markers = Self::default();
        for (configured, mutants) in &mutant_set.projects {
            for (source, own) in by_file(mutants) {
                let marked: Vec<_> = own.iter().filter_map(|&index| marker_of(&mutants[index])).collect();
                if marked.is_empty() {
                    continue;
                }
                let Some(old) = changes.old_source(configured.language, tree, &source.path)? else { continue };
                let old = Arc::new(old);
                let before =
                    mutate::mutate(configured.language.syntax(), &old).map(|it| it.mutants).unwrap_or_default();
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

    /// Describes each marker for the report.
    pub fn descriptions(&self) -> impl Iterator<Item = String> {
        self.counts.iter().map(|((file, line, reason), count)| {
            format!("{file}:{line}: a skip comment or annotation skips {count} of the mutants ({reason})")
        })
    }

    /// Makes the run judge those mutants despite their markers.
    pub fn unskip(&self, mutant_set: &mut MutantSet) {
        let mutants = mutant_set.projects.iter_mut().flat_map(|(_, mutants)| mutants);
        mutants.filter(|mutant| self.ids.contains(&mutant.id)).for_each(|mutant| mutant.skip = None);
        let files: HashSet<&String> = self.counts.keys().map(|(file, ..)| file).collect();
        mutant_set.unjudged.retain(|entry| entry.kind != UnjudgedKind::Excluded || !files.contains(&entry.path));
    }
}

/// Returns a mutant with the line and reason of the marker that skips it, if there is one.
fn marker_of(mutant: &Mutant) -> Option<(&Mutant, usize, &String)> {
    let Some(Skip::Marked { reason, at: Some(at) }) = &mutant.skip else { return None };
    Some((mutant, mutant.source.line_of(*at), reason))
}
