//! Writes the text of an instrumented file: with all switches and probes, or with a single mutant and the counters.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::anchor::StatementAnchor;
use super::guest::PROBE_CLASS;
use super::outline::{JavaOutline, JavaSite, SwitchForm};
use crate::model::{Mutant, Operator, Shape, Source, Span, pattern};
use crate::mutate::{SpanWrapper, WrappedText};

/// Matches a string or character literal, which it captures, or else a comment or a line break.
static LITERAL_OR_BREAK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)("""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|//[^\n]*|/\*.*?\*/|[\r\n]+"#)
});

/// A part of an instrumented file, with its index among the outline's members or sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RenderedJavaPart {
    Member(usize),
    Switch(usize),
    /// The arm of a switch that holds the mutant.
    MutatedArm(usize),
}

/// An instrumented file, and where its parts are, so that a compile error can be blamed on one.
pub struct RenderedJava {
    pub text: String,
    pub parts: Vec<(Span, RenderedJavaPart)>,
}

/// The order in which pieces of instrumentation nest around the same code, the outermost first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum JavaWrapLayer {
    Member,
    Counter,
    LineProbe,
    ReachProbe,
    Switch,
    ConditionProbe,
    OperandProbe,
}

/// Returns a file with its switches, probes and counters. No line moves.
pub fn with_switches(outline: &JavaOutline, mutants: &[Mutant]) -> RenderedJava {
    let (mut wraps, mut parts) = (counters(outline), Vec::new());
    for (index, member) in outline.members.iter().enumerate() {
        parts.push((wraps.wrap(member.span, JavaWrapLayer::Member, "", ""), RenderedJavaPart::Member(index)));
    }
    for (_, anchor, probe) in outline.probed_entries() {
        add_statement(&mut wraps, anchor, JavaWrapLayer::Counter, &format!("{PROBE_CLASS}.enter({probe});"));
    }
    for (statement, probe) in outline.probed_statements() {
        add_statement(
            &mut wraps,
            statement.anchor,
            JavaWrapLayer::LineProbe,
            &format!("{PROBE_CLASS}.cover({probe});"),
        );
    }
    for (index, site) in outline.sites.iter().enumerate() {
        if let Some(switch) = add_site(&mut wraps, site, &mutants[site.mutant]) {
            parts.extend([(switch, RenderedJavaPart::Switch(index)), (switch, RenderedJavaPart::MutatedArm(index))]);
        }
    }
    let WrappedText { text, places } = wraps.apply(&outline.source.text);
    let placed = |(wrap, part): (usize, RenderedJavaPart)| match part {
        RenderedJavaPart::MutatedArm(_) => (places[wrap].opening, part),
        RenderedJavaPart::Member(_) | RenderedJavaPart::Switch(_) => (places[wrap].whole, part),
    };
    RenderedJava { text, parts: parts.into_iter().map(placed).collect() }
}

/// Returns a mutant's file with the mutation applied, and with the counters that end an infinite loop.
pub fn single_mutant(mutant: &Mutant) -> String {
    let source = Arc::new(Source::new("", mutant.mutated_text()));
    counters(&JavaOutline::new(&source, &[], &[])).apply(&source.text).text
}

fn counters(outline: &JavaOutline) -> SpanWrapper<JavaWrapLayer> {
    let mut wraps = SpanWrapper::default();
    for (member, anchor) in &outline.counters {
        if outline.is_instrumented(*member) {
            add_statement(&mut wraps, *anchor, JavaWrapLayer::Counter, &format!("{PROBE_CLASS}.tick();"));
        }
    }
    wraps
}

fn add_statement(
    wraps: &mut SpanWrapper<JavaWrapLayer>,
    anchor: StatementAnchor,
    layer: JavaWrapLayer,
    statement: &str,
) {
    match anchor {
        StatementAnchor::Before(span) => wraps.wrap(span, layer, format!(" {statement}"), ""),
        StatementAnchor::Around(span) => wraps.wrap(span, layer, format!("{{ {statement}"), "}"),
        StatementAnchor::Yielded(span) => wraps.wrap(span, layer, format!("{{ {statement} yield "), "}"),
        StatementAnchor::Field { span, is_static } => {
            wraps.wrap(span, layer, format!("{}{{ {statement} }} ", if is_static { " static " } else { "" }), "")
        }
    };
}

/// Adds a mutant's switch and probes. Returns the index of the switch among the wraps, if it has one.
fn add_site(wraps: &mut SpanWrapper<JavaWrapLayer>, site: &JavaSite, mutant: &Mutant) -> Option<usize> {
    let (id, text) = (site.mutant, &mutant.source.text);
    let on = format!("{PROBE_CLASS}.on({id})");
    let mutated = on_one_line(&mutant.replacement);
    let switch = match site.form {
        SwitchForm::Value => wraps.wrap(mutant.span, JavaWrapLayer::Switch, format!("({on} ? ({mutated}) : ("), "))"),
        SwitchForm::IgnoredValue => {
            wraps.wrap(mutant.span, JavaWrapLayer::Switch, format!("{PROBE_CLASS}.ignore({on} ? ({mutated}) : ("), "))")
        }
        SwitchForm::Statement(span) if mutant.shape == Shape::Statement => {
            wraps.wrap(span, JavaWrapLayer::Switch, format!("{{ if (!{on}) "), "}")
        }
        SwitchForm::Statement(span) => {
            let statement =
                [&text[span.start..mutant.span.start], &mutant.replacement, &text[mutant.span.end..span.end]];
            wraps.wrap(
                span,
                JavaWrapLayer::Switch,
                format!("{{ if ({on}) {} else ", on_one_line(&statement.concat())),
                "}",
            )
        }
        SwitchForm::Body => {
            let body = if mutated == "{}" { "return;" } else { &mutated };
            wraps.wrap(
                Span::new(mutant.span.start + 1, mutant.span.end),
                JavaWrapLayer::Switch,
                format!("if ({on}) {body}"),
                "",
            )
        }
        SwitchForm::Recompiled => {
            add_statement(wraps, site.anchor?, JavaWrapLayer::ReachProbe, &format!("{on};"));
            return None;
        }
        SwitchForm::Impossible => return None,
    };
    if mutant.shape == Shape::Condition {
        wraps.wrap(mutant.span, JavaWrapLayer::ConditionProbe, format!("{PROBE_CLASS}.condition({id}, "), ")");
    } else if let Some(comparison) = mutant.comparison.filter(|_| mutant.operator == Operator::Boundary) {
        let closing = format!(") {} 0", mutant.source.slice(comparison.operator));
        wraps.wrap(mutant.span, JavaWrapLayer::OperandProbe, format!("{PROBE_CLASS}.compare({id}, "), closing);
        wraps.replace(comparison.operator, ",");
    }
    Some(switch)
}

/// Removes comments and line breaks. Tests can see line numbers, so a switch must not add a line.
fn on_one_line(code: &str) -> String {
    LITERAL_OR_BREAK.replace_all(code, "$1 ").trim().to_owned()
}
