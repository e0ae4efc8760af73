//! Gives each mutant an id that stays the same when lines move, the file is reformatted or other functions change.

use std::collections::HashMap;

use crate::model::{Mutant, Shape};

/// With 48 bits, the chance that two of 100,000 mutants share an id is about 1 in 50,000.
const ID_DIGITS: usize = 12;

/// Sets the ids of one file's mutants. Identical edits in one function are told apart by their order.
pub(super) fn assign(mutants: &mut [Mutant]) {
    let mut seen: HashMap<blake3::Hash, u32> = HashMap::new();
    for mutant in mutants {
        let mut identity = format!("{}\0{}", mutant.source.path, mutant.operator.name());
        // A body's mutant is the same finding whatever the body holds.
        let original = if mutant.shape == Shape::Body { "" } else { mutant.original() };
        for text in mutant.functions().map(|function| function.name.as_str()).chain([original, &mutant.replacement]) {
            identity.push('\0');
            identity.extend(text.split_whitespace());
        }
        let mut hasher = blake3::Hasher::new();
        let occurrences = seen.entry(hasher.update(identity.as_bytes()).finalize()).or_default();
        mutant.id = hasher.update(&occurrences.to_le_bytes()).finalize().to_hex()[..ID_DIGITS].to_owned();
        *occurrences += 1;
    }
}
