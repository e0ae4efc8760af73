//! Writes a file's instrumented text, and remembers where each part went, so that a compile error can be traced back.
//!
//! No line is added or removed, since tests can see line numbers.

use super::constants::{ModuleConstant, READ};
use super::plan::{RustFilePlan, RustFunction, RustSite, SwitchKind};
use super::probes::ProbePosition;
use super::single_line::SingleLineText;
use crate::adapter::ProbeId;
use crate::model::{Mutant, Shape, Span};
use crate::mutate::{SpanWrapper, WrappedText};
use crate::rust::project::shim::RUNTIME_CRATE as RT;

/// A file's plan, and the instrumented text that was last made from it.
pub struct RenderedFile {
    pub plan: RustFilePlan,
    pub text: String,
    /// The parts of `text`, each with its span there. They may nest.
    pub parts: Vec<(Span, RenderedPart)>,
}

/// A part of the instrumented text. It holds an index into the plan's functions, or else into its sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RenderedPart {
    Function(usize),
    CallRecording(usize),
    /// A whole inline switch.
    InlineSwitch(usize),
    /// The mutated branch of an inline switch, with its probe.
    MutatedBranch(usize),
    BodyCopy(usize),
    /// The declaration of a constant that is evaluated at run time. It holds an index into the file's moved constants.
    MovedConstant(usize),
}

/// The nesting order of the texts that wrap one span, from the outermost in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RustWrapLayer {
    Function,
    CallRecording,
    BodyCopy,
    BlockProbe,
    MutantProbe,
    InlineSwitch,
    InfectionProbe,
    ConstantRead,
}

impl RenderedFile {
    /// Renders a plan.
    pub fn new(plan: RustFilePlan, mutants: &[Mutant]) -> Self {
        let mut file = Self { plan, text: String::new(), parts: Vec::new() };
        file.render(mutants);
        file
    }

    /// Brings the text and its parts up to date with the plan.
    pub fn render(&mut self, mutants: &[Mutant]) {
        let plan = &self.plan;
        let mut base = plan.source.text.clone();
        let (mut wraps, mut parts) = (SpanWrapper::default(), Vec::new());
        for (index, function) in plan.functions.iter().enumerate() {
            parts.push((wraps.wrap(function.span, RustWrapLayer::Function, "", ""), RenderedPart::Function(index)));
            if function.is_instrumented {
                // A `const fn` cannot call the runtime.
                function.const_keyword.inspect(|keyword| base.replace_range(keyword.range(), "     "));
                if let Some(statement) = &function.call_recording {
                    let body = Span::new(plan.single_line.end_of_token_before(function.body.start), function.span.end);
                    let wrap = wraps.wrap(body, RustWrapLayer::CallRecording, statement, "");
                    parts.push((wrap, RenderedPart::CallRecording(index)));
                }
            }
        }
        for (index, constant) in plan.constants.moved_here().enumerate() {
            parts.push((move_constant(&mut wraps, &mut base, constant), RenderedPart::MovedConstant(index)));
        }
        for &name in plan.constants.uses.iter().filter(|name| plan.constants.moved.contains(plan.source.slice(**name)))
        {
            wraps.wrap(name, RustWrapLayer::ConstantRead, "", READ);
        }
        for (block, probe) in plan.probed_blocks() {
            add_probe(plan, &mut wraps, block.position, RustWrapLayer::BlockProbe, probe);
        }
        for (index, site) in plan.sites.iter().enumerate() {
            let (id, mutant) = (site.mutant, &mutants[site.mutant]);
            match (&site.switch, site.function.map(|function| &plan.functions[function])) {
                (SwitchKind::BodyCopy, Some(function)) => {
                    let text = plan.constants.with_reads(body_copy(plan, function, id, mutant));
                    let copy = wraps.wrap(function.body, RustWrapLayer::BodyCopy, text, "");
                    parts.push((copy, RenderedPart::BodyCopy(index)));
                    if let Some(position) = site.probe_position.filter(|_| mutant.shape != Shape::Body) {
                        add_probe(plan, &mut wraps, position, RustWrapLayer::MutantProbe, id);
                    }
                }
                (SwitchKind::Inline, _) => {
                    let opening = plan.constants.with_reads(inline_switch_opening(plan, site, mutant));
                    let switch = wraps.wrap(mutant.span, RustWrapLayer::InlineSwitch, opening, "})");
                    parts.push((switch, RenderedPart::InlineSwitch(index)));
                    parts.push((switch, RenderedPart::MutatedBranch(index)));
                }
                _ => continue,
            }
            if site.is_observable_condition {
                wraps.wrap(mutant.span, RustWrapLayer::InfectionProbe, " ((", condition_probe_closing(id, mutant));
            }
        }
        let WrappedText { text, places } = wraps.apply(&base);
        let with_span = |(wrap, part): (usize, RenderedPart)| match part {
            RenderedPart::Function(_) | RenderedPart::InlineSwitch(_) | RenderedPart::MovedConstant(_) => {
                (places[wrap].whole, part)
            }
            RenderedPart::MutatedBranch(_) | RenderedPart::BodyCopy(_) | RenderedPart::CallRecording(_) => {
                (places[wrap].opening, part)
            }
        };
        (self.text, self.parts) = (text, parts.into_iter().map(with_span).collect());
    }
}

/// Turns a constant into a `static` that is evaluated before `main`. Returns the wrap of its whole declaration.
fn move_constant(wraps: &mut SpanWrapper<RustWrapLayer>, base: &mut String, constant: &ModuleConstant) -> usize {
    let (ModuleConstant { name, item, keyword, type_, value, .. }, layer) = (constant, RustWrapLayer::Function);
    let declaration = wraps.wrap(*item, layer, "", "");
    base.replace_range(keyword.range(), "     ");
    wraps.wrap(*keyword, layer, "static", "");
    wraps.wrap(*type_, layer, format!(" {RT}::Constant<"), "> ");
    wraps.wrap(*value, layer, format!("{{ {RT}::evaluate_at_start!({name}); {RT}::Constant::new(|| "), ") }");
    for &(reference, borrowed) in &constant.borrows {
        base.replace_range(reference.start..=reference.start, " ");
        wraps.wrap(borrowed, layer, format!("{RT}::keep("), ")");
    }
    declaration
}

/// Returns the expression that reads whether a probe must still call the runtime. `table` names the runtime's array.
fn is_pending(table: &str, probe: ProbeId) -> String {
    format!("unsafe {{ {RT}::PENDING_{table}[{probe}usize] }}")
}

/// Returns the condition that records a hit of a mutant's probe, and holds if the mutant is on.
fn switch(id: usize) -> String {
    format!("{} && {RT}::switch({id})", is_pending("SWITCHES", id))
}

fn add_probe(
    plan: &RustFilePlan,
    wraps: &mut SpanWrapper<RustWrapLayer>,
    position: ProbePosition,
    layer: RustWrapLayer,
    probe: ProbeId,
) {
    let hit = format!("if {} {{ {RT}::switch({probe}); }};", is_pending("SWITCHES", probe));
    match position {
        // The token before a statement usually ends an earlier line, so the statement keeps its column.
        ProbePosition::Before(span) => {
            wraps.wrap(Span::new(plan.single_line.end_of_token_before(span.start), span.end), layer, hit, "")
        }
        ProbePosition::Around(span) => wraps.wrap(span, layer, format!("{{ {hit}"), "}"),
    };
}

/// Returns the text after a condition that records an infection if it differs from the mutant's constant.
fn condition_probe_closing(id: usize, mutant: &Mutant) -> String {
    let is_pending = is_pending("INFECTIONS", id);
    match mutant.replacement.trim() {
        "true" => format!(") || {is_pending} && {RT}::infect({id}, false))"),
        _ => format!(") && (!{is_pending} || {RT}::infect({id}, true)))"),
    }
}

/// Returns the statement that runs a mutated copy of the function's body if the mutant is on.
fn body_copy(plan: &RustFilePlan, function: &RustFunction, id: usize, mutant: &Mutant) -> String {
    if mutant.shape == Shape::Body {
        return format!("if {} {{ return {}; }}", switch(id), mutant.replacement);
    }
    let before = plan.single_line.slice(Span::new(function.body.start, mutant.span.start));
    let after = plan.single_line.slice(Span::new(mutant.span.end, function.body.end));
    let replacement = SingleLineText::of_expression(&mutant.replacement);
    format!("if {} && {RT}::is_active({id}) {{ return {{{before}{replacement}{after}}}; }}", is_pending("COPIES", id))
}

/// Returns the text of an inline switch up to the original expression.
fn inline_switch_opening(plan: &RustFilePlan, site: &RustSite, mutant: &Mutant) -> String {
    let id = site.mutant;
    let probe = mutant.comparison.filter(|_| site.has_pure_operands).map(|comparison| {
        let [left, right] = [comparison.left, comparison.right].map(|side| plan.single_line.slice(side));
        // A type's order may see a tie where its `==` does not.
        let sign = &plan.source.slice(comparison.operator)[..1];
        let is_tie = format!("(({left}) {sign} ({right})) != (({left}) {sign}= ({right}))");
        let observe = format!("{RT}::observe_comparison({id}, {is_tie}, &({left}), &({right}));");
        format!("if {} && {RT}::wants_operands({id}) {{ {observe} }}", is_pending("INFECTIONS", id))
    });
    let replacement = SingleLineText::of_expression(&mutant.replacement);
    format!("(if {} {{ {replacement} }} else {{ {}", switch(id), probe.unwrap_or_default())
}
