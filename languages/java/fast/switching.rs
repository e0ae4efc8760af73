//! Compiles the sources with their switches over Maven's classes, in as many rounds as javac needs to accept them.
//!
//! No error here shows that a mutant is unviable. It only loses its switch, and is compiled alone later.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::compiler::{Compiler, Complaints, Text};
use super::log::Compilation;
use super::outline::{Form, Outline};
use super::render::{self, Part, Rendered};
use crate::model::{Mutant, Shape, Span};

/// It ends, since each round takes something back for good.
pub fn compile(compiler: &mut Compiler, like: &Compilation, files: &mut [Outline], mutants: &[Mutant]) -> Result<()> {
    loop {
        let rendered: Vec<Rendered> = files.iter().map(|outline| render::with_switches(outline, mutants)).collect();
        let sources: Vec<Text> = files
            .iter()
            .zip(&rendered)
            .map(|(outline, it)| (outline.source.path.as_str(), it.text.as_bytes()))
            .collect();
        let complaints = compiler.compile(like, &sources, &like.output)?;
        if complaints.is_empty() {
            return Ok(());
        }
        let mut has_changed = false;
        for (index, outline) in files.iter_mut().enumerate() {
            has_changed |= give_way(outline, index, &rendered[index], &complaints, mutants);
        }
        let first = complaints.errors.first().map_or("", |error| &error.message);
        ensure!(has_changed, "it does not compile with switches\n{first}");
    }
}

fn give_way(
    outline: &mut Outline,
    file: usize,
    rendered: &Rendered,
    complaints: &Complaints,
    mutants: &[Mutant],
) -> bool {
    let mut blamed: Vec<usize> = Vec::new();
    let mut vague = HashSet::new();
    for error in complaints.errors.iter().filter(|error| error.source == Some(file)) {
        let mut around = rendered.parts.clone();
        around.retain(|(span, _)| span.contains(Span::new(error.offset, error.offset + 1)));
        // Javac points at the start of what it refuses, where the switches of one expression all begin.
        match around.iter().min_by_key(|(span, _)| span.end - span.start) {
            Some((_, Part::Arm(site))) => blamed.push(*site),
            _ => vague.extend(
                around.iter().filter_map(|(_, part)| if let Part::Member(it) = part { Some(*it) } else { None }),
            ),
        }
    }
    for site in &blamed {
        outline.sites[*site].member.inspect(|member| _ = vague.remove(member));
    }
    blamed.extend((0..outline.sites.len()).filter(|&site| complaints.mistyped.contains(&outline.sites[site].mutant)));
    let mut has_changed = false;
    for member in vague {
        let suspects = suspects(outline, member, mutants);
        if suspects.is_empty() && !outline.members[member].is_bare {
            outline.members[member].is_bare = true;
            outline
                .sites
                .iter_mut()
                .filter(|site| site.member == Some(member))
                .for_each(|site| site.form = Form::Plain);
            has_changed = true;
        }
        blamed.extend(suspects);
    }
    blamed.iter().for_each(|&site| outline.sites[site].form = Form::Recompiled);
    has_changed || !blamed.is_empty()
}

/// For an error in no mutated arm: the first kind of switch that the member still has.
fn suspects(outline: &Outline, member: usize, mutants: &[Mutant]) -> Vec<usize> {
    let rank = |site: usize| match (&outline.sites[site], mutants[outline.sites[site].mutant].shape) {
        (site, _) if site.member != Some(member) || matches!(site.form, Form::Recompiled | Form::Plain) => None,
        (site, _) if site.bends_flow => Some(0),
        (_, Shape::Statement) => Some(1),
        _ => Some(2),
    };
    let first = (0..outline.sites.len()).filter_map(rank).min();
    (0..outline.sites.len()).filter(|&site| first.is_some() && rank(site) == first).collect()
}
