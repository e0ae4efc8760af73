//! The members of one file, and the form in which each of its mutants is switched.

use std::sync::Arc;

use tree_sitter::Node;

use super::constants;
use super::steps::{self, Step};
use crate::java::tree::{self, LOOPS, descendants, parent_is};
use crate::model::{Mutant, Operator, Shape, Source, Span};
use crate::mutate::{outwards, parts, span_of};

const CLASS_BODIES: &[&str] = &["class_body", "interface_body", "enum_body", "enum_body_declarations"];
const STATEMENT_LISTS: &[&str] = &["block", "constructor_body", "switch_block_statement_group"];

pub struct Outline {
    pub source: Arc<Source>,
    /// The methods, fields and initialisers, in source order. Those of a local class count as part of their method.
    pub members: Vec<Member>,
    /// Where calls and loop turns are counted.
    pub counters: Vec<(Option<usize>, Anchor)>,
    pub sites: Vec<Site>,
    /// Each with its member. Only the baseline's build has any.
    pub steps: Vec<(Option<usize>, Step)>,
    /// The number of the first step's probe. The others follow.
    pub first_probe: usize,
}

pub struct Member {
    pub span: Span,
    /// It is left as it was written.
    pub is_bare: bool,
}

#[derive(Clone)]
pub struct Site {
    /// An index into the prepared mutants.
    pub mutant: usize,
    pub member: Option<usize>,
    pub form: Form,
    /// Where the reach of a recompiled mutant is noted. Without one, every test must judge it.
    pub anchor: Option<Anchor>,
    /// The constant whose value it changes.
    pub constant: Option<String>,
    /// Its switch may be what breaks the flow of its method.
    pub bends_flow: bool,
    /// Its switch compiles even if a `catch` loses its only thrower.
    pub may_orphan_catch: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A ternary around the expression.
    Value,
    /// The same in the header of a `for`, which takes no value.
    IgnoredValue,
    /// An `if` around this statement.
    Statement(Span),
    /// An `if` at the start of the body.
    Body,
    /// No switch: its file is compiled again with the mutant in it.
    Recompiled,
    Plain,
}

/// A place for one more statement.
#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    BaselineSummary(Span),
    /// A lone statement, which needs braces for that.
    Around(Span),
    /// The value of a `switch` rule, which needs a `yield` too.
    Yielded(Span),
    /// An initialiser block before a field.
    Field {
        span: Span,
        is_static: bool,
    },
}

impl Outline {
    pub fn new(source: &Arc<Source>, indexes: &[usize], mutants: &[Mutant]) -> Self {
        let tree = tree::parse(&source.text);
        let mut members: Vec<Member> = Vec::new();
        for node in descendants(tree.root_node()).filter(|node| is_member(*node)) {
            if members.last().is_none_or(|outer| !outer.span.contains(span_of(node))) {
                members.push(Member { span: span_of(node), is_bare: false });
            }
        }
        let member_at = |span: Span| {
            let begun = members.partition_point(|member| member.span.start <= span.start);
            begun.checked_sub(1).filter(|&member| members[member].span.contains(span))
        };
        let counter = |node: Node| Some((member_at(span_of(node)), counter_of(node)?));
        let site = |&index: &usize| {
            let mutant = &mutants[index];
            let node = tree.root_node().named_descendant_for_byte_range(mutant.span.start, mutant.span.end);
            let node = node.unwrap_or(tree.root_node());
            let constant = constants::changed_by(node, &source.text);
            Site {
                mutant: index,
                member: member_at(mutant.span),
                form: if constant.is_some() { Form::Recompiled } else { form_of(node, mutant) },
                anchor: anchor_of(node, mutant).filter(|_| constant.is_none()),
                constant,
                bends_flow: bends_flow(node, mutant),
                may_orphan_catch: drops_code(mutant) && is_caught(node),
            }
        };
        let counters = descendants(tree.root_node()).filter_map(counter).collect();
        let steps = steps::of(tree.root_node(), &source.text).into_iter().map(|it| (member_at(it.span), it)).collect();
        let sites = indexes.iter().map(site).collect();
        Self { source: source.clone(), counters, sites, steps, first_probe: 0, members }
    }

    /// Whether code in this member, if any, may get probes.
    pub fn is_open(&self, member: Option<usize>) -> bool {
        member.is_none_or(|member| !self.members[member].is_bare)
    }

    /// The steps that have probes, each with its probe's number.
    pub fn probed_steps(&self) -> impl Iterator<Item = (&Step, usize)> {
        let steps = self.steps.iter().zip(self.first_probe..);
        steps.filter(|((member, _), _)| self.is_open(*member)).map(|((_, step), probe)| (step, probe))
    }
}

fn is_member(node: Node) -> bool {
    let is_class = node.child_by_field_name("body").is_some_and(|body| CLASS_BODIES.contains(&body.kind()));
    let is_in_class = node.parent().is_some_and(|parent| CLASS_BODIES.contains(&parent.kind()));
    node.is_named()
        && is_in_class
        && !CLASS_BODIES.contains(&node.kind())
        && (!is_class || node.kind() == "enum_constant")
}

fn counter_of(node: Node) -> Option<Anchor> {
    let body = node.child_by_field_name("body").filter(|_| !node.has_error())?;
    match node.kind() {
        "method_declaration" => Some(Anchor::BaselineSummary(Span::new(body.start_byte() + 1, body.end_byte()))),
        kind => LOOPS.contains(&kind).then(|| Anchor::Around(span_of(body))),
    }
}

fn form_of(node: Node, mutant: &Mutant) -> Form {
    let Some(parent) = node.parent() else { return Form::Plain };
    let is_statement = parent.kind() == "expression_statement" && !tree::is_value_of_switch(parent);
    match mutant.shape {
        Shape::Body => Form::Body,
        Shape::Statement => Form::Statement(mutant.span),
        Shape::Arm => Form::Recompiled,
        // A ternary would unbox and promote the value.
        Shape::Returned => Form::Statement(span_of(parent)),
        _ if needs_own_compilation(node) => Form::Recompiled,
        Shape::Assignment if is_statement => Form::Statement(span_of(parent)),
        Shape::Assignment if parent.kind() == "for_statement" => Form::IgnoredValue,
        _ => Form::Value,
    }
}

/// A label must be a constant, a constant condition decides what is reachable, and a pattern's variable has a scope.
fn needs_own_compilation(node: Node) -> bool {
    let binds = |inner: Node| {
        inner.kind() == "record_pattern"
            || inner.kind() == "instanceof_expression" && inner.child_by_field_name("name").is_some()
    };
    let outer = outwards(node).skip(1).find(|outer| outer.kind() != "parenthesized_expression");
    let is_loop_condition = outer.is_some_and(|outer| LOOPS.contains(&outer.kind()));
    node.kind() == "array_initializer"
        || node.kind() != "guard"
            && tree::enclosing(node, &["guard", "switch_label"]).is_some_and(|it| it.kind() != "guard")
        || matches!(node.kind(), "true" | "false") && is_loop_condition
        || descendants(node).any(binds)
}

fn anchor_of(node: Node, mutant: &Mutant) -> Option<Anchor> {
    // An arm matters only once it is entered.
    let first_of_arm = || parts(node).find(|part| part.kind() != "switch_label");
    let is_entered = |first: &Node| node.kind() != "switch_rule" || !tree::is_value_of_switch(*first);
    let start = (mutant.shape == Shape::Arm).then(first_of_arm).flatten().filter(is_entered).unwrap_or(node);
    let (statement, anchor) = outwards(start).find_map(|node| Some((node, anchor_at(node)?)))?;
    (statement.kind() != "explicit_constructor_invocation").then_some(anchor)
}

/// The place just before a node, if it is a statement that another can precede.
pub fn anchor_at(node: Node) -> Option<Anchor> {
    let kind = node.kind();
    if node.parent().is_some_and(|parent| STATEMENT_LISTS.contains(&parent.kind())) {
        return (kind != "switch_label").then(|| Anchor::BaselineSummary(span_of(node)));
    }
    let is_lone =
        kind.ends_with("_statement") && !parent_is(node, "labeled_statement") && !tree::is_value_of_switch(node);
    (is_lone || kind == "block" && parent_is(node, "switch_rule")).then(|| Anchor::Around(span_of(node)))
}

fn bends_flow(node: Node, mutant: &Mutant) -> bool {
    let assigns = |inner: Node| {
        let is_plain = inner.child_by_field_name("operator").is_some_and(|operator| operator.kind() == "=");
        inner.kind() == "assignment_expression" && is_plain
    };
    // The method can go on past such an `if` in any case.
    let is_in_lone_if = || {
        let outer = outwards(node).skip(1).find(|outer| outer.kind() != "block");
        outer.is_some_and(|outer| outer.kind() == "if_statement" && outer.child_by_field_name("alternative").is_none())
    };
    match mutant.shape {
        Shape::Body | Shape::Returned => false,
        _ if node.kind() == "throw_statement" => !is_in_lone_if(),
        _ => descendants(node).any(assigns),
    }
}

fn drops_code(mutant: &Mutant) -> bool {
    use Operator::{Condition, Literal, Method, Return, Statement};
    let may_throw = mutant.original().starts_with("throw") || mutant.original().contains('(');
    matches!(mutant.operator, Condition | Literal | Method | Return | Statement) && may_throw
}

/// Whether it lies in the body of a `try` that has a `catch`.
fn is_caught(node: Node) -> bool {
    outwards(node).take_while(|outer| !tree::FUNCTIONS.contains(&outer.kind())).any(|inner| {
        let has_catch = |outer: Node| parts(outer).any(|part| part.kind() == "catch_clause");
        !matches!(inner.kind(), "catch_clause" | "finally_clause") && inner.parent().is_some_and(has_catch)
    })
}
