//! Writes all mutants of a file into its text, each behind a call of `__pm`, which `guest/switches.cjs` defines.

use std::collections::HashSet;

use tree_sitter::Node;

use super::outward;
use super::steps::{self, Form};
use crate::model::{Mutant, Operator, Shape, Source, Span};
use crate::mutate::{self, Wraps, parts, span_of};
use crate::typescript::syntax::{TypeScriptSyntax, tree};

pub(super) struct Switched {
    pub text: String,
    /// The mutants that got no switch, and why.
    pub refused: Vec<(usize, &'static str)>,
    /// Each line that has a probe, with that probe's number.
    pub lines: Vec<(usize, usize)>,
}

/// The order of wraps around one span, from the outside in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Arm,
    LoopBody,
    Step,
    Outward,
    Statement,
    Lead,
    Switch,
    Result,
    Operands,
}

/// Each mutant comes with its number. With a `first_probe`, lines get probes for coverage that are numbered from there.
pub(super) fn instrument(
    source: &Source,
    mutants: &[(usize, &Mutant)],
    first_probe: Option<usize>,
    is_package: &dyn Fn(&str) -> bool,
) -> Switched {
    let tree = mutate::parse(&TypeScriptSyntax, source);
    let root = tree.root_node();
    let mut writer =
        Writer { source, root, wraps: Wraps::default(), led: HashSet::new(), with_operands: HashSet::new() };
    let refused = mutants.iter().filter_map(|&(id, mutant)| Some((id, writer.switch(id, mutant).err()?))).collect();
    let mut wraps = writer.wraps;
    for statement in outward::statements(root, source, is_package) {
        wraps.wrap(tree::whole_span(statement, source), Layer::Outward, " try{", "}finally{__pm.outward()}");
    }
    let loops = tree::descendants(root).take_while(|_| !mutants.is_empty()).filter(|node| tree::is_loop(*node));
    for body in loops.filter(|node| !node.has_error()).filter_map(|node| node.child_by_field_name("body")) {
        wraps.wrap(tree::whole_span(body, source), Layer::LoopBody, "{__pm.tick();", "}");
    }
    let mut lines = Vec::new();
    for (step, probe) in first_probe.into_iter().flat_map(|first| steps::of(&tree, source).into_iter().zip(first..)) {
        match step.form {
            Form::Listed => wraps.wrap(step.span, Layer::Step, format!("__pm.ran({probe});"), ""),
            Form::Lone => wraps.wrap(step.span, Layer::Step, format!("{{__pm.ran({probe});"), "}"),
            Form::Value => wraps.wrap(step.span, Layer::Step, format!("(__pm.ran({probe}),"), ")"),
        };
        lines.push((step.line, probe));
    }
    Switched { text: wraps.apply(&source.text).text, refused, lines }
}

struct Writer<'a> {
    source: &'a Source,
    root: Node<'a>,
    wraps: Wraps<Layer>,
    /// The statements that already start with a word.
    led: HashSet<usize>,
    /// The binary expressions whose operands are already probed.
    with_operands: HashSet<usize>,
}

const UNKNOWN_PLACE: &str = "no switch fits where it stands";

impl<'a> Writer<'a> {
    fn switch(&mut self, id: usize, mutant: &Mutant) -> Result<(), &'static str> {
        let Span { start, end } = mutant.span;
        let node_at = |end| self.root.descendant_for_byte_range(start, end).ok_or(UNKNOWN_PLACE);
        match mutant.shape {
            Shape::Statement => {
                self.wraps.wrap(mutant.span, Layer::Statement, format!(" if(__pm({id})){{}}else{{"), "}");
            }
            Shape::Arm => self.arm(id, node_at(start + 1)?.parent().ok_or(UNKNOWN_PLACE)?, end).ok_or(UNKNOWN_PLACE)?,
            Shape::Body => self.body(id, node_at(end)?),
            _ => self.expression(id, mutant, node_at(end)?)?,
        }
        Ok(())
    }

    /// A case that is gone matches nothing, and the case above falls through it.
    fn arm(&mut self, id: usize, arm: Node, end: usize) -> Option<()> {
        let colon = arm.children(&mut arm.walk()).find(|part| part.kind() == ":")?;
        if let Some(value) = arm.child_by_field_name("value") {
            let has_effects = tree::descendants(value).any(|part| {
                part.is_named()
                    && part.kind().ends_with("_expression")
                    && !matches!(part.kind(), "member_expression" | "unary_expression")
            });
            let is_on = if has_effects { "__pm" } else { "__pm.peek" };
            self.wraps.wrap(span_of(value), Layer::Arm, format!("({is_on}({id})?__pm.nothing:("), "))");
        }
        match Span::new(colon.end_byte(), end) {
            body if body.range().is_empty() => self.wraps.replace(body, format!("__pm({id});")),
            body => _ = self.wraps.wrap(body, Layer::Arm, format!("if(!__pm({id})){{"), "}"),
        }
        Some(())
    }

    fn body(&mut self, id: usize, block: Node) {
        let is_directive = |statement: &Node| {
            statement.kind() == "expression_statement"
                && statement.named_child(0).is_some_and(|part| part.kind() == "string")
        };
        let start = parts(block).take_while(is_directive).last().map_or(block.start_byte() + 1, |last| last.end_byte());
        self.wraps.replace(Span::new(start, start), format!(";if(__pm({id}))return;"));
    }

    fn expression(&mut self, id: usize, mutant: &Mutant, node: Node<'a>) -> Result<(), &'static str> {
        let ancestors: Vec<Node> = tree::ancestors(node).collect();
        if tree::code_span(node) != mutant.span {
            return Err(UNKNOWN_PLACE);
        }
        if ancestors.iter().any(|outer| outer.kind() == "enum_body") {
            return Err("the compiler works out an enum's values");
        }
        let host = self.host(node, &ancestors);
        let (span, text) = (tree::code_span(host), &self.source.text);
        let replacement = mutant.replacement.trim_start().trim_start_matches(';');
        let mutated =
            [&text[span.start..mutant.span.start], " ", replacement, &text[mutant.span.end..span.end]].concat();
        self.wraps.wrap(span, Layer::Switch, format!("(__pm({id})?({mutated}):("), "))");
        // Without semicolons, a statement that starts with `(` would join the line above.
        if let Some(statement) = tree::statement_led_by(host).filter(|statement| self.led.insert(statement.id())) {
            self.wraps.wrap(tree::whole_span(statement, self.source), Layer::Lead, " void 0,", "");
        }
        if host == node {
            self.probe(id, mutant, node);
        }
        Ok(())
    }

    /// The smallest expression around a node that means the same in parentheses. Around a callee they would lose
    /// `this`, inside `a?.b.c` they would end the short cut, and after `delete` they would leave nothing to delete.
    fn host(&self, node: Node<'a>, ancestors: &[Node<'a>]) -> Node<'a> {
        let is_access = |link: Node| matches!(link.kind(), "member_expression" | "subscript_expression");
        let is_optional =
            |link: Node| link.children(&mut link.walk()).any(|part| matches!(part.kind(), "?." | "optional_chain"));
        let may_cut_short = std::iter::successors(Some(node), |link| tree::previous_link(*link)).any(is_optional);
        let (mut host, mut inner) = (node, node);
        for &outer in ancestors {
            let is_link = tree::previous_link(outer) == Some(inner);
            let needs_reference = match outer.kind() {
                "call_expression" => is_link,
                "unary_expression" => tree::text(outer, self.source).starts_with("delete"),
                _ => false,
            };
            let runs_all = is_link && (is_access(outer) || outer.kind() == "call_expression");
            if runs_all && may_cut_short || needs_reference && is_access(tree::unwrapped(host)) {
                host = outer;
            } else if !tree::is_wrapper(outer) {
                break;
            }
            inner = outer;
        }
        host
    }

    /// Lets the trace see whether the mutant would have given the original's value.
    fn probe(&mut self, id: usize, mutant: &Mutant, node: Node) {
        let value = mutant.replacement.trim().trim_start_matches(';');
        match mutant.operator {
            Operator::Condition => {
                self.wraps.wrap(mutant.span, Layer::Result, format!("__pm.truth({id},{value},("), "))");
            }
            Operator::Return if value != "[]" => {
                self.wraps.wrap(mutant.span, Layer::Result, format!("__pm.value({id},{value},("), "))");
            }
            Operator::Boundary | Operator::Arithmetic | Operator::Bitwise => {
                self.probe_operands(id, mutant, node);
            }
            _ => {}
        }
    }

    fn probe_operands(&mut self, id: usize, mutant: &Mutant, node: Node) -> Option<()> {
        let (operator, text) = (span_of(node.child_by_field_name("operator")?), &self.source.text);
        let (before, after) = (&text[mutant.span.start..operator.start], &text[operator.end..mutant.span.end]);
        let (old, new) =
            (self.source.slice(operator), mutant.replacement.trim().strip_prefix(before)?.strip_suffix(after)?.trim());
        if self.with_operands.insert(node.id()) {
            let opening = format!("(__pm.left({id},\"{old}\",\"{new}\",(");
            self.wraps.wrap(mutant.span, Layer::Operands, opening, format!(")){old}__pm.right)"));
            self.wraps.replace(operator, "),(");
        }
        Some(())
    }
}
