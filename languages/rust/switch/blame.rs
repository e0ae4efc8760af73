//! Traces each of the compiler's errors back to a switch, and gives way there by the least step.
//!
//! Only an error in a copy shows that a mutant is unviable: a switch in place can fail where its mutant would not.

use std::collections::HashSet;

use super::outline::{AT_COMPILE_TIME, Form, NO_SWITCH, Outline};
use super::render::{Part, Rendered};
use crate::model::{Mutant, Span};
use crate::rust::cargo::{Diagnostic, Place};
use crate::rust::shim::RUNTIME_CRATE;
use crate::rust::syntax::last_name;

pub const NEEDS_CONST: &str = "E0015";
/// An item that is defined twice, which is the copy's doing. The last is an exported symbol.
const DUPLICATES: &[&str] = &["E0119", "E0428", "E0592", ""];

pub struct File {
    pub outline: Outline,
    pub rendered: Rendered,
}

/// The parts at one span of an error.
struct Spot {
    file: usize,
    span: Span,
    is_primary: bool,
}

pub struct Round<'a> {
    files: &'a mut [File],
    mutants: &'a [Mutant],
    /// By file, the functions that have changed. Their other errors may be mere consequences.
    changed: HashSet<(usize, Option<usize>)>,
}

impl<'a> Round<'a> {
    pub fn new(files: &'a mut [File], mutants: &'a [Mutant]) -> Self {
        Self { files, mutants, changed: HashSet::new() }
    }

    /// The files that have changed.
    pub fn finish(self) -> HashSet<usize> {
        self.changed.into_iter().map(|(file, _)| file).collect()
    }

    /// `file_of` finds a file by the compiler's name for it.
    pub fn give_way(&mut self, errors: &[Diagnostic], file_of: impl Fn(&str) -> Option<usize>) {
        let mut unexplained = Vec::new();
        for error in errors {
            let spots = spots(error, &file_of);
            let is_explained = error.code() == NEEDS_CONST && self.restore_const(&error.message)
                || spots.iter().any(|spot| self.blame_mutated_text(spot, error));
            if !is_explained {
                unexplained.push(spots);
            }
        }
        let settled = self.changed.clone();
        let mut vague = Vec::new();
        for spots in &unexplained {
            let in_function = spots.iter().find(|spot| self.function_at(spot).is_some());
            let Some(spot) = in_function.or(spots.first()) else { continue };
            let function = self.function_at(spot);
            if !settled.contains(&(spot.file, function)) && !self.blame_nearest_switches(spot) {
                vague.push((spot.file, function));
            }
        }
        for (file, function) in vague {
            if !self.changed.contains(&(file, function)) {
                self.blame_all_of(file, function);
            }
        }
    }

    /// Gives `const` back to the function that an error of [`NEEDS_CONST`] names.
    pub fn restore_const(&mut self, message: &str) -> bool {
        let Some(path) = message.split('`').nth(1) else { return false };
        let name = last_name(path);
        let mut named: Vec<(usize, usize)> = Vec::new();
        for (file, File { outline, .. }) in self.files.iter().enumerate() {
            let functions = outline.functions.iter().enumerate();
            let matching = functions.filter(|(_, function)| function.const_keyword.is_some() && function.name == name);
            named.extend(matching.map(|(function, _)| (file, function)));
        }
        let words: Vec<&str> = path.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
        let is_owned = |&(file, function): &(usize, usize)| {
            self.files[file].outline.functions[function].owner.as_deref().is_some_and(|owner| words.contains(&owner))
        };
        if named.iter().any(is_owned) {
            named.retain(is_owned);
        }
        for &(file, function) in &named {
            if !self.files[file].outline.functions[function].is_bare {
                self.leave_bare(file, function, AT_COMPILE_TIME);
            }
        }
        !named.is_empty()
    }

    fn blame_mutated_text(&mut self, spot: &Spot, error: &Diagnostic) -> bool {
        let File { outline, rendered } = &self.files[spot.file];
        let is_in_runtime = rendered.text.get(spot.span.start..).is_some_and(|text| text.starts_with(RUNTIME_CRATE))
            && matches!(error.code(), NEEDS_CONST | "E0433" | "E0461" | "E0463" | "E0514");
        if let Some(function) = self.function_at(spot).filter(|_| is_in_runtime) {
            self.leave_bare(spot.file, function, NO_SWITCH);
            return true;
        }
        let mutated = self.parts_around(spot).find(|part| matches!(part, Part::Arm(_) | Part::Copy(_)));
        match mutated {
            Some(Part::Arm(site)) => self.demote(spot.file, site),
            Some(Part::Copy(site)) if outline.sites[site].form == Form::Copy => {
                let function = outline.sites[site].function;
                let is_proof = spot.is_primary
                    && !DUPLICATES.contains(&error.code())
                    && function.is_some_and(|function| outline.functions[function].copies_prove);
                let message = format!("error[{}]: {}", error.code(), error.message);
                self.files[spot.file].outline.sites[site].form =
                    if is_proof { Form::Unviable(message) } else { Form::Plain(NO_SWITCH) };
                self.changed.insert((spot.file, function));
            }
            _ => {}
        }
        mutated.is_some()
    }

    /// The switches inside the error's span, or else the innermost around it.
    fn blame_nearest_switches(&mut self, spot: &Spot) -> bool {
        let site_of = |part: Part| if let Part::Switch(site) = part { Some(site) } else { None };
        let inside = self.files[spot.file].rendered.parts.iter().filter(|(span, _)| spot.span.contains(*span));
        let mut sites: Vec<usize> = inside.filter_map(|(_, part)| site_of(*part)).collect();
        if sites.is_empty() {
            sites.extend(self.parts_around(spot).find_map(site_of));
        }
        sites.iter().for_each(|&site| self.demote(spot.file, site));
        !sites.is_empty()
    }

    fn blame_all_of(&mut self, file: usize, function: Option<usize>) {
        let outline = &self.files[file].outline;
        let is_blamed = |site: &usize| outline.sites[*site].function == function;
        let in_place = (0..outline.sites.len()).filter(|&site| outline.sites[site].form == Form::InPlace);
        let in_place: Vec<usize> = in_place.filter(is_blamed).collect();
        in_place.iter().for_each(|&site| self.demote(file, site));
        if in_place.is_empty() {
            let count = self.files[file].outline.functions.len();
            for blamed in function.map_or(0..count, |function| function..function + 1) {
                if !self.files[file].outline.functions[blamed].is_bare {
                    self.leave_bare(file, blamed, NO_SWITCH);
                }
            }
        }
    }

    fn demote(&mut self, file: usize, site: usize) {
        let outline = &mut self.files[file].outline;
        if outline.sites[site].form == Form::InPlace {
            outline.make_copy(site, &self.mutants[outline.sites[site].mutant]);
            self.changed.insert((file, outline.sites[site].function));
        }
    }

    fn leave_bare(&mut self, file: usize, function: usize, reason: &'static str) {
        self.files[file].outline.leave_bare(function, reason);
        self.changed.insert((file, Some(function)));
    }

    fn function_at(&self, spot: &Spot) -> Option<usize> {
        self.parts_around(spot).find_map(|part| if let Part::Function(index) = part { Some(index) } else { None })
    }

    /// From the innermost out.
    fn parts_around(&self, spot: &Spot) -> impl Iterator<Item = Part> + use<> {
        let mut around = self.files[spot.file].rendered.parts.clone();
        around.retain(|(span, _)| span.contains(spot.span));
        around.sort_by_key(|(span, _)| span.end - span.start);
        around.into_iter().map(|(_, part)| part)
    }
}

/// The primary ones first. A span in a macro's expansion counts as the macro's call.
fn spots(error: &Diagnostic, file_of: &impl Fn(&str) -> Option<usize>) -> Vec<Spot> {
    let own = error.spans.iter().map(|place| (place, place.is_primary));
    let noted = error.children.iter().flat_map(|note| &note.spans).map(|place| (place, false));
    let spot = |(place, is_primary): (&Place, bool)| {
        let call = std::iter::successors(Some(place), |place| place.expansion.as_ref().map(|it| &it.span)).last()?;
        Some(Spot { file: file_of(&call.file_name)?, span: Span::new(call.byte_start, call.byte_end), is_primary })
    };
    let mut spots: Vec<Spot> = own.chain(noted).filter_map(spot).collect();
    spots.sort_by_key(|spot| !spot.is_primary);
    spots
}
