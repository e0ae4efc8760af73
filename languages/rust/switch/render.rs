//! Writes a file with its switches, and keeps where each part went, so that a compiler's error can be traced back.

use std::cmp::Reverse;

use super::flat::Flat;
use super::outline::{Form, Function, Outline, Site};
use super::probes::Anchor;
use crate::model::{Mutant, Shape, Span};
use crate::rust::shim::RUNTIME_CRATE as RT;

/// Each holds an index into the outline's sites or functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Function(usize),
    /// A whole switch in place.
    Switch(usize),
    /// Its mutated arm.
    Arm(usize),
    Copy(usize),
}

#[derive(Default)]
pub struct Rendered {
    pub text: String,
    pub parts: Vec<(Span, Part)>,
}

/// Text around a span of the source. Of two on the same span, the one that was made first is outside.
#[derive(Default)]
struct Wrap {
    before: Rendered,
    after: &'static str,
    part: Option<Part>,
}

impl Rendered {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn push_part(&mut self, text: &str, part: Part) {
        self.parts.push((Span::new(self.text.len(), self.text.len() + text.len()), part));
        self.push(text);
    }

    fn append(&mut self, other: &Self) {
        let shift = self.text.len();
        let moved = |&(span, part): &(Span, Part)| (Span::new(span.start + shift, span.end + shift), part);
        self.parts.extend(other.parts.iter().map(moved));
        self.push(&other.text);
    }
}

fn wrap(before: String, after: &'static str) -> Wrap {
    Wrap { before: Rendered { text: before, parts: Vec::new() }, after, part: None }
}

pub fn render(outline: &Outline, mutants: &[Mutant]) -> Rendered {
    let mut base = outline.source.text.clone();
    let mut wraps: Vec<(Span, Wrap)> = Vec::new();
    for (index, function) in outline.functions.iter().enumerate() {
        wraps.push((function.span, Wrap { part: Some(Part::Function(index)), ..Wrap::default() }));
        if !function.is_bare {
            function.const_keyword.inspect(|keyword| base.replace_range(keyword.range(), "     "));
            let counted = [&function.inside].into_iter().chain(&function.loops);
            wraps.extend(counted.map(|inside| (*inside, wrap(format!("{RT}::tick();"), ""))));
        }
    }
    let sites_in = |form: Form| outline.sites.iter().enumerate().filter(move |(_, site)| site.form == form);
    for (index, site) in sites_in(Form::Copy) {
        let function = &outline.functions[site.function.expect("only a function has copies")];
        wraps.push((function.inside, copy(outline, function, index, &mutants[site.mutant])));
    }
    for (_, site) in sites_in(Form::Copy) {
        wraps.extend(reach_of_copy(site, &mutants[site.mutant]));
    }
    for (index, site) in sites_in(Form::InPlace) {
        wraps.push((mutants[site.mutant].span, switch(outline, index, &mutants[site.mutant])));
    }
    for (_, site) in sites_in(Form::Copy).chain(sites_in(Form::InPlace)) {
        let mutant = &mutants[site.mutant];
        if mutant.shape == Shape::Condition {
            wraps.push((mutant.span, wrap(format!(" {RT}::seen({}, {}, ", site.mutant, mutant.replacement), ")")));
        }
    }
    nest(&base, wraps)
}

fn copy(outline: &Outline, function: &Function, site: usize, mutant: &Mutant) -> Wrap {
    let (test, body) = match mutant.shape {
        Shape::Body => ("on", mutant.replacement.clone()),
        _ => {
            let before = with_ticks(outline, function, Span::new(function.inside.start, mutant.span.start));
            let after = with_ticks(outline, function, Span::new(mutant.span.end, function.inside.end));
            ("is", format!("{{{before}{}{after}}}", Flat::expression(&mutant.replacement)))
        }
    };
    let mut copy = wrap(format!("if {RT}::{test}({}) {{ ", outline.sites[site].mutant), "");
    copy.before.push_part(&format!("return {body};"), Part::Copy(site));
    copy.before.push(" }");
    copy
}

fn with_ticks(outline: &Outline, function: &Function, span: Span) -> String {
    let mut cuts: Vec<usize> = function.loops.iter().map(|inside| inside.start).collect();
    cuts.retain(|&cut| span.start < cut && cut <= span.end);
    cuts.sort_unstable();
    let bounds = [&[span.start], &cuts[..], &[span.end]].concat();
    let pieces: Vec<String> = bounds.windows(2).map(|pair| outline.flat.text(Span::new(pair[0], pair[1]))).collect();
    pieces.join(&format!("{RT}::tick();"))
}

fn reach_of_copy(site: &Site, mutant: &Mutant) -> Option<(Span, Wrap)> {
    let hit = format!("{RT}::hit({});", site.mutant);
    match site.anchor.filter(|_| mutant.shape != Shape::Body)? {
        Anchor::Before(statement) => Some((statement, wrap(hit, ""))),
        Anchor::Around(expression) => Some((expression, wrap(format!("{{ {hit}"), "}"))),
    }
}

fn switch(outline: &Outline, site: usize, mutant: &Mutant) -> Wrap {
    let id = outline.sites[site].mutant;
    let mut switch = Wrap { part: Some(Part::Switch(site)), ..wrap(format!("(if {RT}::on({id}) "), "})") };
    switch.before.push_part(&format!("{{ {} }}", Flat::expression(&mutant.replacement)), Part::Arm(site));
    switch.before.push(" else { ");
    if let Some(comparison) = mutant.comparison.filter(|_| outline.sites[site].has_plain_operands) {
        let [left, right] = [comparison.left, comparison.right].map(|side| outline.flat.text(side));
        let probe = format!("if {RT}::tracing() {{ {RT}::compared({id}, {left} == {right}, &({left}), &({right})); }}");
        switch.before.push_part(&probe, Part::Arm(site));
    }
    switch
}

fn nest(base: &str, mut wraps: Vec<(Span, Wrap)>) -> Rendered {
    wraps.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
    // One last wrap past the end closes all others.
    wraps.push((Span::new(base.len(), usize::MAX), Wrap::default()));
    let (mut rendered, mut copied) = (Rendered::default(), 0);
    let mut open: Vec<(Span, &Wrap, usize)> = Vec::new();
    for (span, wrap) in &wraps {
        while let Some((outer, closed, start)) = open.pop_if(|(outer, ..)| !outer.contains(*span)) {
            rendered.push(&base[copied..outer.end]);
            rendered.push(closed.after);
            rendered.parts.extend(closed.part.map(|part| (Span::new(start, rendered.text.len()), part)));
            copied = outer.end;
        }
        rendered.push(&base[copied..span.start]);
        copied = span.start;
        open.push((*span, wrap, rendered.text.len()));
        rendered.append(&wrap.before);
    }
    rendered
}
