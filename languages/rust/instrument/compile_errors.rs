//! Traces each compile error back to a switch, and makes the smallest change to the plan that may remove the error.
//!
//! An inline switch can fail where its mutant would compile, so it becomes a copy of the body. Only an error in such
//! a copy shows that the mutant itself does not compile. As a last resort a whole function loses its instrumentation.

use std::collections::HashSet;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};

use super::constants::{NAME, READ};
use super::plan::{NoSwitchReason, SwitchKind};
use super::render::{RenderedFile, RenderedPart};
use crate::model::{Mutant, Span};
use crate::rust::project::shim::RUNTIME_CRATE;
use crate::rust::syntax::last_segment;

/// The error code for a call of a function that is not `const` in a constant.
pub const NON_CONST_CALL: &str = "E0015";
/// The error codes for an item that is defined twice, which a copy causes. A duplicate exported symbol has no code.
const DUPLICATE_ITEM: &[&str] = &["E0119", "E0428", "E0592", ""];
/// The error codes for a place that cannot call the runtime, such as a crate that is built for another target.
const RUNTIME_UNAVAILABLE: &[&str] = &[NON_CONST_CALL, "E0433", "E0461", "E0463", "E0514"];

/// One span of an error, in an instrumented file.
struct RustcErrorSpan {
    file: usize,
    span: Span,
    is_primary: bool,
}

/// The changes to the files' plans after one failed build.
pub struct SwitchRepair<'a> {
    files: &'a mut [RenderedFile],
    mutants: &'a [Mutant],
    /// Each changed function with its file. `None` stands for the code outside functions.
    changed: HashSet<(usize, Option<usize>)>,
}

impl<'a> SwitchRepair<'a> {
    /// Starts a repair of the files as they were last built.
    pub fn new(files: &'a mut [RenderedFile], mutants: &'a [Mutant]) -> Self {
        Self { files, mutants, changed: HashSet::new() }
    }

    /// Ends the repair, and returns the indexes of the files that must be rendered again.
    pub fn changed_files(self) -> HashSet<usize> {
        self.changed.into_iter().map(|(file, _)| file).collect()
    }

    /// Returns the names of the constants that may be its cause, if an error outside mutated code is in the declaration of
    /// a moved constant, or at a use of one.
    pub fn blamed_constants(
        &self,
        error: &Diagnostic,
        file_of: &impl Fn(&str) -> Option<usize>,
    ) -> Option<Vec<String>> {
        let spans = error_spans(error, file_of);
        let is_mutated = |part| matches!(part, RenderedPart::MutatedBranch(_) | RenderedPart::BodyCopy(_));
        if spans.iter().any(|at| self.parts_around(at).any(is_mutated)) {
            return None;
        }
        let names_at = |at: &RustcErrorSpan| {
            let RenderedFile { plan, text, .. } = &self.files[at.file];
            let declared = self.parts_around(at).find_map(|part| match part {
                RenderedPart::MovedConstant(index) => plan.constants.moved_here().nth(index),
                _ => None,
            });
            let code = text.get(at.span.start..(at.span.end + READ.len()).min(text.len()));
            let code = code.filter(|code| at.is_primary && code.contains(READ));
            let read = |code| NAME.find_iter(code).map(|name| name.as_str().to_owned()).collect();
            declared.map(|constant| vec![constant.name.clone()]).or_else(|| code.map(read))
        };
        spans.iter().filter_map(names_at).reduce(|one, other| [one, other].concat())
    }

    /// Changes the plans for these errors. `file_of` finds a file's index by the compiler's name for it.
    ///
    /// It goes from the most precise explanation to the least, and skips a function that an earlier step has changed,
    /// since its other errors may be mere consequences.
    pub fn handle_errors(&mut self, errors: &[Diagnostic], file_of: impl Fn(&str) -> Option<usize>) {
        let mut unexplained = Vec::new();
        for error in errors {
            let spans = error_spans(error, &file_of);
            let is_explained = code_of(error) == NON_CONST_CALL
                && non_const_callee(&error.message).is_some_and(|path| self.restore_const(path))
                || spans.iter().any(|at| self.repair_generated_code(at, error));
            if !is_explained {
                unexplained.push(spans);
            }
        }
        let already_changed = self.changed.clone();
        let mut without_switch = Vec::new();
        for spans in &unexplained {
            let in_function = spans.iter().find(|at| self.function_at(at).is_some());
            let Some(at) = in_function.or(spans.first()) else { continue };
            let function = self.function_at(at);
            if !already_changed.contains(&(at.file, function)) && !self.repair_nearest_switches(at) {
                without_switch.push((at.file, function));
            }
        }
        for (file, function) in without_switch {
            if !self.changed.contains(&(file, function)) {
                self.repair_whole_function(file, function);
            }
        }
    }

    /// Excludes the `const fn` with this path or name, so that it is `const` again.
    /// Returns whether there is such a function.
    pub fn restore_const(&mut self, path: &str) -> bool {
        let name = last_segment(path);
        let mut candidates: Vec<(usize, usize)> = Vec::new();
        for (file, RenderedFile { plan, .. }) in self.files.iter().enumerate() {
            let functions = plan.functions.iter().enumerate();
            let matching = functions.filter(|(_, function)| function.const_keyword.is_some() && function.name == name);
            candidates.extend(matching.map(|(function, _)| (file, function)));
        }
        let words: Vec<&str> = path.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
        let has_named_type = |&(file, function): &(usize, usize)| {
            self.files[file].plan.functions[function].self_type.as_deref().is_some_and(|name| words.contains(&name))
        };
        if candidates.iter().any(has_named_type) {
            candidates.retain(has_named_type);
        }
        for &(file, function) in &candidates {
            if self.files[file].plan.functions[function].is_instrumented {
                self.exclude_function(file, function, NoSwitchReason::EvaluatedAtCompileTime);
            }
        }
        !candidates.is_empty()
    }

    /// Handles an error in a call of the runtime, in the recording of calls or in mutated code. Returns whether it is one.
    fn repair_generated_code(&mut self, at: &RustcErrorSpan, error: &Diagnostic) -> bool {
        let RenderedFile { plan, text, .. } = &self.files[at.file];
        let lacks_runtime = text.get(at.span.start..).is_some_and(|text| text.starts_with(RUNTIME_CRATE))
            && RUNTIME_UNAVAILABLE.contains(&code_of(error));
        if let Some(function) = self.function_at(at).filter(|_| lacks_runtime) {
            self.exclude_function(at.file, function, NoSwitchReason::SwitchDoesNotCompile);
            return true;
        }
        let is_generated = |part: &RenderedPart| {
            matches!(part, RenderedPart::MutatedBranch(_) | RenderedPart::BodyCopy(_) | RenderedPart::CallRecording(_))
        };
        let generated = self.parts_around(at).find(is_generated);
        match generated {
            Some(RenderedPart::CallRecording(function)) if plan.functions[function].call_recording.is_some() => {
                self.files[at.file].plan.functions[function].call_recording = None;
                self.changed.insert((at.file, Some(function)));
            }
            Some(RenderedPart::MutatedBranch(site)) => self.replace_inline_switch(at.file, site),
            Some(RenderedPart::BodyCopy(site)) if plan.sites[site].switch == SwitchKind::BodyCopy => {
                let function = plan.sites[site].function;
                let is_conclusive = at.is_primary
                    && !DUPLICATE_ITEM.contains(&code_of(error))
                    && function.is_some_and(|function| plan.functions[function].copy_errors_are_conclusive);
                self.files[at.file].plan.sites[site].switch = match is_conclusive {
                    true => SwitchKind::CompileError(format!("error[{}]: {}", code_of(error), error.message)),
                    false => SwitchKind::Unswitchable(NoSwitchReason::SwitchDoesNotCompile),
                };
                self.changed.insert((at.file, function));
            }
            _ => {}
        }
        generated.is_some()
    }

    /// Replaces the inline switches inside an error's span, or else the innermost one around it.
    /// Returns whether there are any.
    fn repair_nearest_switches(&mut self, at: &RustcErrorSpan) -> bool {
        let site_of = |part| if let RenderedPart::InlineSwitch(site) = part { Some(site) } else { None };
        let inside = self.files[at.file].parts.iter().filter(|(span, _)| at.span.contains(*span));
        let mut sites: Vec<usize> = inside.filter_map(|(_, part)| site_of(*part)).collect();
        if sites.is_empty() {
            sites.extend(self.parts_around(at).find_map(site_of));
        }
        sites.iter().for_each(|&site| self.replace_inline_switch(at.file, site));
        !sites.is_empty()
    }

    /// Replaces all inline switches of a function, or excludes the function if it has none left.
    /// For an error outside functions, the last resort is to exclude every function of the file.
    fn repair_whole_function(&mut self, file: usize, function: Option<usize>) {
        let sites = self.files[file].plan.sites.iter().enumerate();
        let inline = sites.filter(|(_, site)| site.function == function && site.switch == SwitchKind::Inline);
        let inline: Vec<usize> = inline.map(|(index, _)| index).collect();
        inline.iter().for_each(|&site| self.replace_inline_switch(file, site));
        if inline.is_empty() {
            let count = self.files[file].plan.functions.len();
            for suspect in function.map_or(0..count, |function| function..function + 1) {
                if self.files[file].plan.functions[suspect].is_instrumented {
                    self.exclude_function(file, suspect, NoSwitchReason::SwitchDoesNotCompile);
                }
            }
        }
    }

    /// Replaces a site's switch with a copy of the body, if it is still inline.
    fn replace_inline_switch(&mut self, file: usize, site: usize) {
        let plan = &mut self.files[file].plan;
        if plan.sites[site].switch == SwitchKind::Inline {
            plan.use_body_copy(site, &self.mutants[plan.sites[site].mutant]);
            self.changed.insert((file, plan.sites[site].function));
        }
    }

    fn exclude_function(&mut self, file: usize, function: usize, reason: NoSwitchReason) {
        self.files[file].plan.exclude_function(function, reason);
        self.changed.insert((file, Some(function)));
    }

    fn function_at(&self, at: &RustcErrorSpan) -> Option<usize> {
        self.parts_around(at).find_map(|part| if let RenderedPart::Function(index) = part { Some(index) } else { None })
    }

    /// Returns the parts that contain an error's span, from the innermost out.
    fn parts_around(&self, at: &RustcErrorSpan) -> impl Iterator<Item = RenderedPart> + use<> {
        let mut around = self.files[at.file].parts.clone();
        around.retain(|(span, _)| span.contains(at.span));
        around.sort_by_key(|(span, _)| span.end - span.start);
        around.into_iter().map(|(_, part)| part)
    }
}

/// Returns the path of the function that a [`NON_CONST_CALL`] message names.
pub fn non_const_callee(message: &str) -> Option<&str> {
    message.split('`').nth(1)
}

/// Returns an error's code, such as `E0308`, or an empty text if it has none.
fn code_of(error: &Diagnostic) -> &str {
    error.code.as_ref().map_or("", |code| &code.code)
}

/// Returns the spans of an error and its notes that lie in instrumented files, the primary ones first.
/// A span in a macro's expansion counts as the macro's call.
fn error_spans(error: &Diagnostic, file_of: &impl Fn(&str) -> Option<usize>) -> Vec<RustcErrorSpan> {
    let own = error.spans.iter().map(|span| (span, span.is_primary));
    let in_notes = error.children.iter().flat_map(|note| &note.spans).map(|span| (span, false));
    let locate = |(span, is_primary): (&DiagnosticSpan, bool)| {
        let call = std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|it| &it.span)).last()?;
        let span = Span::new(call.byte_start as usize, call.byte_end as usize);
        Some(RustcErrorSpan { file: file_of(&call.file_name)?, span, is_primary })
    };
    let mut spans: Vec<RustcErrorSpan> = own.chain(in_notes).filter_map(locate).collect();
    spans.sort_by_key(|span| !span.is_primary);
    spans
}
