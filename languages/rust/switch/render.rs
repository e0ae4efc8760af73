//! Writes a file with its switches, and keeps where each part went, so that a compiler's error can be traced back.

use super::flat::Flat;
use super::outline::{Form, Function, Outline, Site};
use super::probes::Anchor;
use crate::model::{Mutant, Shape, Span};
use crate::mutate::{Wrapped, Wraps};
use crate::rust::shim::RUNTIME_CRATE as RT;

/// Each holds an index into the outline's sites or functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Function(usize),
    /// A whole switch in place.
    Switch(usize),
    /// Its mutated arm and its probe.
    Arm(usize),
    Copy(usize),
}

pub struct Rendered {
    pub text: String,
    pub parts: Vec<(Span, Part)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Function,
    Tick,
    Copy,
    Step,
    Reach,
    Switch,
    Probe,
}

pub fn render(outline: &Outline, mutants: &[Mutant]) -> Rendered {
    let mut base = outline.source.text.clone();
    let (mut wraps, mut parts) = (Wraps::default(), Vec::new());
    for (index, function) in outline.functions.iter().enumerate() {
        parts.push((wraps.wrap(function.span, Layer::Function, "", ""), Part::Function(index)));
        if !function.is_bare {
            function.const_keyword.inspect(|keyword| base.replace_range(keyword.range(), "     "));
            for inside in [&function.inside].into_iter().chain(&function.loops) {
                wraps.wrap(*inside, Layer::Tick, format!("{RT}::tick();"), "");
            }
        }
    }
    outline.probed_steps().for_each(|(step, probe)| add_hit(&mut wraps, step.anchor, Layer::Step, probe));
    for (index, site) in outline.sites.iter().enumerate() {
        let (id, mutant) = (site.mutant, &mutants[site.mutant]);
        match (&site.form, site.function.map(|function| &outline.functions[function])) {
            (Form::Copy, Some(function)) => {
                let copy = wraps.wrap(function.inside, Layer::Copy, copy(outline, function, id, mutant), "");
                parts.push((copy, Part::Copy(index)));
                if let Some(anchor) = site.anchor.filter(|_| mutant.shape != Shape::Body) {
                    add_hit(&mut wraps, anchor, Layer::Reach, id);
                }
            }
            (Form::InPlace, _) => {
                let switch = wraps.wrap(mutant.span, Layer::Switch, switch(outline, site, mutant), "})");
                parts.extend([(switch, Part::Switch(index)), (switch, Part::Arm(index))]);
            }
            _ => continue,
        }
        if mutant.shape == Shape::Condition {
            wraps.wrap(mutant.span, Layer::Probe, format!(" {RT}::seen({id}, {}, ", mutant.replacement), ")");
        }
    }
    let Wrapped { text, places } = wraps.apply(&base);
    let placed = |(wrap, part): (usize, Part)| match part {
        Part::Function(_) | Part::Switch(_) => (places[wrap].whole, part),
        Part::Arm(_) | Part::Copy(_) => (places[wrap].opening, part),
    };
    Rendered { text, parts: parts.into_iter().map(placed).collect() }
}

fn add_hit(wraps: &mut Wraps<Layer>, anchor: Anchor, layer: Layer, probe: usize) {
    match anchor {
        Anchor::BaselineSummary(span) => wraps.wrap(span, layer, format!("{RT}::hit({probe});"), ""),
        Anchor::Around(span) => wraps.wrap(span, layer, format!("{{ {RT}::hit({probe});"), "}"),
    };
}

fn copy(outline: &Outline, function: &Function, id: usize, mutant: &Mutant) -> String {
    if mutant.shape == Shape::Body {
        return format!("if {RT}::on({id}) {{ return {}; }}", mutant.replacement);
    }
    let before = with_ticks(outline, function, Span::new(function.inside.start, mutant.span.start));
    let after = with_ticks(outline, function, Span::new(mutant.span.end, function.inside.end));
    format!("if {RT}::is({id}) {{ return {{{before}{}{after}}}; }}", Flat::expression(&mutant.replacement))
}

fn with_ticks(outline: &Outline, function: &Function, span: Span) -> String {
    let mut cuts: Vec<usize> = function.loops.iter().map(|inside| inside.start).collect();
    cuts.retain(|&cut| span.start < cut && cut <= span.end);
    cuts.sort_unstable();
    let bounds = [&[span.start], &cuts[..], &[span.end]].concat();
    let pieces: Vec<String> = bounds.windows(2).map(|pair| outline.flat.text(Span::new(pair[0], pair[1]))).collect();
    pieces.join(&format!("{RT}::tick();"))
}

/// All of it up to the original expression.
fn switch(outline: &Outline, site: &Site, mutant: &Mutant) -> String {
    let id = site.mutant;
    let probe = mutant.comparison.filter(|_| site.has_plain_operands).map(|comparison| {
        let [left, right] = [comparison.left, comparison.right].map(|side| outline.flat.text(side));
        format!("if {RT}::tracing() {{ {RT}::compared({id}, {left} == {right}, &({left}), &({right})); }}")
    });
    format!("(if {RT}::on({id}) {{ {} }} else {{ {}", Flat::expression(&mutant.replacement), probe.unwrap_or_default())
}
