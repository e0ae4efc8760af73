//! Gives each mutant an id that outlasts moved lines, reformatting and changes to other functions.

use std::collections::HashMap;

use crate::model::{Mutant, Shape};

/// With 48 bits, 100,000 mutants share an id in one repository of 50,000.
const ID_DIGITS: usize = 12;

pub(super) fn assign(mutants: &mut [Mutant]) {
    let mut earlier_twins: HashMap<blake3::Hash, u32> = HashMap::new();
    for mutant in mutants {
        let mut essence = format!("{}\0{}", mutant.source.path, mutant.operator.name());
        // A body's mutant is the same finding whatever the body holds.
        let original = if mutant.shape == Shape::Body { "" } else { mutant.original() };
        for text in mutant.functions().map(|function| function.name.as_str()).chain([original, &mutant.replacement]) {
            essence.push('\0');
            essence.extend(text.split_whitespace());
        }
        let mut hasher = blake3::Hasher::new();
        let twins = earlier_twins.entry(hasher.update(essence.as_bytes()).finalize()).or_default();
        mutant.id = hasher.update(&twins.to_le_bytes()).finalize().to_hex()[..ID_DIGITS].to_owned();
        *twins += 1;
    }
}
