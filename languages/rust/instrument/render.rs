//! Writes a file's instrumented text, and remembers where each part went, so that a compile error can be traced back.
//!
//! No line is added or removed, since tests can see line numbers.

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
    /// A whole inline switch.
    InlineSwitch(usize),
    /// The mutated branch of an inline switch, with its probe.
    MutatedBranch(usize),
    BodyCopy(usize),
}

/// The nesting order of the texts that wrap one span, from the outermost in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RustWrapLayer {
    Function,
    Tick,
    BodyCopy,
    BlockProbe,
    MutantProbe,
    InlineSwitch,
    InfectionProbe,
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
                for body in [&function.body].into_iter().chain(&function.loop_bodies) {
                    wraps.wrap(*body, RustWrapLayer::Tick, format!("{RT}::tick();"), "");
                }
            }
        }
        for (block, probe) in plan.probed_blocks() {
            add_probe(&mut wraps, block.position, RustWrapLayer::BlockProbe, probe);
        }
        for (index, site) in plan.sites.iter().enumerate() {
            let (id, mutant) = (site.mutant, &mutants[site.mutant]);
            match (&site.switch, site.function.map(|function| &plan.functions[function])) {
                (SwitchKind::BodyCopy, Some(function)) => {
                    let text = body_copy(plan, function, id, mutant);
                    let copy = wraps.wrap(function.body, RustWrapLayer::BodyCopy, text, "");
                    parts.push((copy, RenderedPart::BodyCopy(index)));
                    if let Some(position) = site.probe_position.filter(|_| mutant.shape != Shape::Body) {
                        add_probe(&mut wraps, position, RustWrapLayer::MutantProbe, id);
                    }
                }
                (SwitchKind::Inline, _) => {
                    let opening = inline_switch_opening(plan, site, mutant);
                    let switch = wraps.wrap(mutant.span, RustWrapLayer::InlineSwitch, opening, "})");
                    parts.push((switch, RenderedPart::InlineSwitch(index)));
                    parts.push((switch, RenderedPart::MutatedBranch(index)));
                }
                _ => continue,
            }
            if mutant.shape == Shape::Condition {
                let opening = format!(" {RT}::observe_condition({id}, {}, ", mutant.replacement);
                wraps.wrap(mutant.span, RustWrapLayer::InfectionProbe, opening, ")");
            }
        }
        let WrappedText { text, places } = wraps.apply(&base);
        let with_span = |(wrap, part): (usize, RenderedPart)| match part {
            RenderedPart::Function(_) | RenderedPart::InlineSwitch(_) => (places[wrap].whole, part),
            RenderedPart::MutatedBranch(_) | RenderedPart::BodyCopy(_) => (places[wrap].opening, part),
        };
        (self.text, self.parts) = (text, parts.into_iter().map(with_span).collect());
    }
}

fn add_probe(wraps: &mut SpanWrapper<RustWrapLayer>, position: ProbePosition, layer: RustWrapLayer, probe: ProbeId) {
    match position {
        ProbePosition::Before(span) => wraps.wrap(span, layer, format!("{RT}::hit({probe});"), ""),
        ProbePosition::Around(span) => wraps.wrap(span, layer, format!("{{ {RT}::hit({probe});"), "}"),
    };
}

/// Returns the statement that runs a mutated copy of the function's body if the mutant is on.
fn body_copy(plan: &RustFilePlan, function: &RustFunction, id: usize, mutant: &Mutant) -> String {
    if mutant.shape == Shape::Body {
        return format!("if {RT}::switch({id}) {{ return {}; }}", mutant.replacement);
    }
    let before = text_with_ticks(plan, function, Span::new(function.body.start, mutant.span.start));
    let after = text_with_ticks(plan, function, Span::new(mutant.span.end, function.body.end));
    let replacement = SingleLineText::of_expression(&mutant.replacement);
    format!("if {RT}::is_active({id}) {{ return {{{before}{replacement}{after}}}; }}")
}

/// Returns a part of a function on one line, with a tick at the start of each loop's body.
fn text_with_ticks(plan: &RustFilePlan, function: &RustFunction, span: Span) -> String {
    let mut cuts: Vec<usize> = function.loop_bodies.iter().map(|body| body.start).collect();
    cuts.retain(|&cut| span.start < cut && cut <= span.end);
    cuts.sort_unstable();
    let bounds = [&[span.start], &cuts[..], &[span.end]].concat();
    let pieces: Vec<_> = bounds.windows(2).map(|pair| plan.single_line.slice(Span::new(pair[0], pair[1]))).collect();
    pieces.join(&format!("{RT}::tick();"))
}

/// Returns the text of an inline switch up to the original expression.
fn inline_switch_opening(plan: &RustFilePlan, site: &RustSite, mutant: &Mutant) -> String {
    let id = site.mutant;
    let probe = mutant.comparison.filter(|_| site.has_pure_operands).map(|comparison| {
        let [left, right] = [comparison.left, comparison.right].map(|side| plan.single_line.slice(side));
        format!("if {RT}::is_tracing() {{ {RT}::observe_comparison({id}, {left} == {right}, &({left}), &({right})); }}")
    });
    let replacement = SingleLineText::of_expression(&mutant.replacement);
    format!("(if {RT}::switch({id}) {{ {replacement} }} else {{ {}", probe.unwrap_or_default())
}
