//! Compiles the instrumented sources over the build tool's classes, removing switches until javac accepts them.
//!
//! An error here never shows that a mutant does not compile. The mutant only loses its switch, and is compiled on its
//! own later.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::context::{JavacContext, ReplacedFolders};
use super::guest::PROBE_FILES;
use super::javac::{Javac, JavacDiagnostics, JavacSource};
use super::outline::{JavaOutline, SwitchForm};
use super::partial_build::{PartialBuild, has_generated_files};
use super::render::{self, RenderedJava, RenderedJavaPart};
use crate::model::{Mutant, Shape, Span};
use crate::system;

/// The files to instrument, by the index of their compilation.
pub type OutlinesByCompilation = BTreeMap<usize, Vec<JavaOutline>>;

/// Replaces the classes of these files with instrumented ones. The outlines then show which switches are left.
pub fn compile_all(
    context: &JavacContext,
    javac: &mut Javac,
    outlines: &mut OutlinesByCompilation,
    mutants: &[Mutant],
) -> Result<()> {
    for (&index, files) in outlines {
        let compilation = &context.build.compilations[index];
        // With this file in its output folder, javac would compile a module. Most projects have none.
        let descriptor = compilation.output.join("module-info.class");
        let is_module = fs::rename(&descriptor, descriptor.with_extension("hidden")).is_ok();
        let (replaced, takes_all_files) = (&ReplacedFolders::new(), has_generated_files(context, index));
        compile(
            javac,
            PartialBuild { context, index, replaced, takes_all_files },
            &compilation.output,
            files,
            mutants,
        )?;
        if is_module {
            fs::rename(descriptor.with_extension("hidden"), descriptor)?;
        }
        // A JVM that a test starts may have only this folder on its class path.
        for file in PROBE_FILES {
            system::copy_with_times(&context.guest.classes.join(file), &compilation.output.join(file))?;
        }
    }
    Ok(())
}

/// The loop ends, since each round removes some instrumentation for good.
fn compile(
    javac: &mut Javac,
    mut build: PartialBuild,
    output: &Path,
    files: &mut [JavaOutline],
    mutants: &[Mutant],
) -> Result<()> {
    let paths = Vec::from_iter(files.iter().map(|outline| build.context.tree.join(&outline.source.path)));
    loop {
        let rendered: Vec<RenderedJava> = files.iter().map(|outline| render::with_switches(outline, mutants)).collect();
        let encoded = Vec::from_iter(files.iter().zip(&rendered).map(|(outline, it)| outline.source.encode(&it.text)));
        let sources = Vec::from_iter(paths.iter().zip(&encoded).map(|(path, text)| JavacSource { path, text }));
        let diagnostics = build.compile(javac, &sources, output)?;
        if diagnostics.is_empty() {
            return Ok(());
        }
        let mut has_changed = false;
        for (index, outline) in files.iter_mut().enumerate() {
            has_changed |= remove_blamed_switches(outline, index, &rendered[index], &diagnostics, mutants);
        }
        let first = diagnostics.errors.first().map_or("", |error| &error.message);
        ensure!(has_changed, "its instrumented code does not compile\n{first}");
    }
}

/// Removes the switches that may have caused the errors in one file, and returns whether anything has changed.
/// A member that still has an error when it has no switch left loses all of its instrumentation.
fn remove_blamed_switches(
    outline: &mut JavaOutline,
    file: usize,
    rendered: &RenderedJava,
    diagnostics: &JavacDiagnostics,
    mutants: &[Mutant],
) -> bool {
    let mut blamed: Vec<usize> = Vec::new();
    // The members with an error that lies in no mutated arm.
    let mut unexplained = HashSet::new();
    for error in diagnostics.errors.iter().filter(|error| error.source == Some(file)) {
        let (mut around, offset) = (rendered.parts.clone(), error.offset_in(&rendered.text));
        around.retain(|(span, _)| span.contains(Span::new(offset, offset + 1)));
        // javac points at the start of the code that it rejects, where all switches of one expression begin.
        match around.iter().min_by_key(|(span, _)| span.end - span.start) {
            Some((_, RenderedJavaPart::MutatedArm(site))) => blamed.push(*site),
            _ => unexplained.extend(around.iter().filter_map(|(_, part)| match part {
                RenderedJavaPart::Member(member) => Some(*member),
                _ => None,
            })),
        }
    }
    for site in &blamed {
        outline.sites[*site].member.inspect(|member| _ = unexplained.remove(member));
    }
    blamed.extend((0..outline.sites.len()).filter(|&site| diagnostics.mistyped.contains(&outline.sites[site].mutant)));
    let mut has_changed = false;
    for member in unexplained {
        let suspects = likeliest_causes(outline, member, mutants);
        if suspects.is_empty() && outline.members[member].is_instrumented {
            outline.members[member].is_instrumented = false;
            let sites = outline.sites.iter_mut().filter(|site| site.member == Some(member));
            sites.for_each(|site| site.form = SwitchForm::Impossible);
            has_changed = true;
        }
        blamed.extend(suspects);
    }
    blamed.iter().for_each(|&site| outline.sites[site].form = SwitchForm::Recompiled);
    has_changed || !blamed.is_empty()
}

/// Returns the sites to blame for an error that lies in no mutated arm: of the switches that the member still has,
/// those that may break flow analysis, or else those that delete a statement, or else all.
fn likeliest_causes(outline: &JavaOutline, member: usize, mutants: &[Mutant]) -> Vec<usize> {
    let rank = |site: usize| match (&outline.sites[site], mutants[outline.sites[site].mutant].shape) {
        (site, _) if site.member != Some(member) => None,
        (site, _) if matches!(site.form, SwitchForm::Recompiled | SwitchForm::Impossible) => None,
        (site, _) if site.may_break_flow => Some(0),
        (_, Shape::Statement) => Some(1),
        _ => Some(2),
    };
    let first = (0..outline.sites.len()).filter_map(rank).min();
    (0..outline.sites.len()).filter(|&site| first.is_some() && rank(site) == first).collect()
}
