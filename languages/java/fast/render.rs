//! Writes a file with its switches, or with one mutant and only the counters.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::guest::PROBE;
use super::outline::{Anchor, Form, Outline, Site};
use crate::model::{Mutant, Operator, Shape, Source, Span, pattern};
use crate::mutate::{Wrapped, Wraps};

/// A literal, which stays, or else a comment or a line break.
static LITERAL_OR_BREAK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)("""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|//[^\n]*|/\*.*?\*/|[\r\n]+"#)
});

/// Each holds an index into the outline's sites or members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Member(usize),
    Switch(usize),
    /// The switch's mutated arm.
    Arm(usize),
}

pub struct Rendered {
    pub text: String,
    pub parts: Vec<(Span, Part)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Member,
    Counter,
    Step,
    Reach,
    Switch,
    TrialOutcome,
    Operands,
}

pub fn with_switches(outline: &Outline, mutants: &[Mutant]) -> Rendered {
    let (mut wraps, mut parts) = (counters(outline), Vec::new());
    for (index, member) in outline.members.iter().enumerate() {
        parts.push((wraps.wrap(member.span, Layer::Member, "", ""), Part::Member(index)));
    }
    for (step, probe) in outline.probed_steps() {
        add_statement(&mut wraps, step.anchor, Layer::Step, &format!("{PROBE}.ran({probe});"));
    }
    for (index, site) in outline.sites.iter().enumerate() {
        if let Some(switch) = add_site(&mut wraps, site, &mutants[site.mutant]) {
            parts.extend([(switch, Part::Switch(index)), (switch, Part::Arm(index))]);
        }
    }
    let Wrapped { text, places } = wraps.apply(&outline.source.text);
    let placed = |(wrap, part): (usize, Part)| match part {
        Part::Arm(_) => (places[wrap].opening, part),
        Part::Member(_) | Part::Switch(_) => (places[wrap].whole, part),
    };
    Rendered { text, parts: parts.into_iter().map(placed).collect() }
}

pub fn alone(mutant: &Mutant) -> String {
    let source = Arc::new(Source::new("", mutant.mutated_text()));
    counters(&Outline::new(&source, &[], &[])).apply(&source.text).text
}

fn counters(outline: &Outline) -> Wraps<Layer> {
    let mut wraps = Wraps::default();
    for (member, anchor) in &outline.counters {
        if outline.is_open(*member) {
            add_statement(&mut wraps, *anchor, Layer::Counter, &format!("{PROBE}.tick();"));
        }
    }
    wraps
}

fn add_statement(wraps: &mut Wraps<Layer>, anchor: Anchor, layer: Layer, statement: &str) {
    match anchor {
        Anchor::BaselineSummary(span) => wraps.wrap(span, layer, format!(" {statement}"), ""),
        Anchor::Around(span) => wraps.wrap(span, layer, format!("{{ {statement}"), "}"),
        Anchor::Yielded(span) => wraps.wrap(span, layer, format!("{{ {statement} yield "), "}"),
        Anchor::Field { span, is_static } => {
            wraps.wrap(span, layer, format!("{}{{ {statement} }} ", if is_static { " static " } else { "" }), "")
        }
    };
}

/// Gives the wrap of its switch, if it has one.
fn add_site(wraps: &mut Wraps<Layer>, site: &Site, mutant: &Mutant) -> Option<usize> {
    let (id, text) = (site.mutant, &mutant.source.text);
    let on = format!("{PROBE}.on({id})");
    let mutated = on_one_line(&mutant.replacement);
    let switch = match site.form {
        Form::Value => wraps.wrap(mutant.span, Layer::Switch, format!("({on} ? ({mutated}) : ("), "))"),
        Form::IgnoredValue => {
            wraps.wrap(mutant.span, Layer::Switch, format!("{PROBE}.ignore({on} ? ({mutated}) : ("), "))")
        }
        Form::Statement(span) if mutant.shape == Shape::Statement => {
            wraps.wrap(span, Layer::Switch, format!("{{ if (!{on}) "), "}")
        }
        Form::Statement(span) => {
            let statement =
                [&text[span.start..mutant.span.start], &mutant.replacement, &text[mutant.span.end..span.end]];
            wraps.wrap(span, Layer::Switch, format!("{{ if ({on}) {} else ", on_one_line(&statement.concat())), "}")
        }
        Form::Body => {
            let body = if mutated == "{}" { "return;" } else { &mutated };
            wraps.wrap(
                Span::new(mutant.span.start + 1, mutant.span.end),
                Layer::Switch,
                format!("if ({on}) {body}"),
                "",
            )
        }
        Form::Recompiled => {
            add_statement(wraps, site.anchor?, Layer::Reach, &format!("{on};"));
            return None;
        }
        Form::Plain => return None,
    };
    if mutant.shape == Shape::Condition {
        wraps.wrap(mutant.span, Layer::TrialOutcome, format!("{PROBE}.test({id}, "), ")");
    } else if let Some(comparison) = mutant.comparison.filter(|_| mutant.operator == Operator::Boundary) {
        let closing = format!(") {} 0", mutant.source.slice(comparison.operator));
        wraps.wrap(mutant.span, Layer::Operands, format!("{PROBE}.order({id}, "), closing);
        wraps.replace(comparison.operator, ",");
    }
    Some(switch)
}

/// Tests can see line numbers, so a switch moves none.
fn on_one_line(code: &str) -> String {
    LITERAL_OR_BREAK.replace_all(code, "$1 ").trim().to_owned()
}
