//! Works out where a file's instrumentation goes, and which form of switch each of its mutants needs.

use std::sync::Arc;

use tree_sitter::Node;

use super::anchor::StatementAnchor;
use super::constants;
use super::statements::{self, ProbedStatement};
use crate::java::syntax::tree::{self, LOOPS, descendants};
use crate::model::{Mutant, Operator, Shape, Source, Span};
use crate::mutate::{child_nodes, self_and_ancestors, span_of};

const CLASS_BODIES: &[&str] = &["class_body", "interface_body", "enum_body", "enum_body_declarations"];

/// The places in one file at which instrumentation goes.
pub struct JavaOutline {
    pub source: Arc<Source>,
    /// The methods, fields and initialisers, in source order. Those of a local class count as part of their method.
    pub members: Vec<JavaMember>,
    /// The places at which calls and loop iterations are counted, each with the index of its member.
    pub counters: Vec<(Option<usize>, StatementAnchor)>,
    pub sites: Vec<JavaSite>,
    /// The statements that get a probe for line coverage, each with the index of its member.
    pub statements: Vec<(Option<usize>, ProbedStatement)>,
    /// The methods and constructors that get a probe at their entry, each with the index of its member.
    pub entries: Vec<(usize, StatementAnchor)>,
    /// The number of the first entry's probe. The others follow in order.
    pub first_entry_probe: usize,
    /// The number of the first statement's probe. The others follow in order.
    pub first_probe: usize,
}

/// A method, field or initialiser. It is the unit in which instrumentation is removed if it does not compile.
pub struct JavaMember {
    pub span: Span,
    pub is_instrumented: bool,
}

/// The place of one mutant, and the way in which it is turned on.
#[derive(Clone)]
pub struct JavaSite {
    /// The mutant's index, which is also the number of its probe.
    pub(super) mutant: usize,
    /// An index into the outline's members.
    pub(super) member: Option<usize>,
    pub(super) form: SwitchForm,
    /// Where the mutant's probe goes if it has no switch.
    pub(super) anchor: Option<StatementAnchor>,
    /// The name of the constant whose value the mutant changes.
    pub constant: Option<String>,
    /// Whether its switch can make javac's flow analysis fail, for example by making an assignment conditional.
    pub(super) may_break_flow: bool,
    /// Whether the mutant may remove the only code that throws what a `catch` catches.
    /// That is a compile error, which a switch hides because it keeps the original code.
    pub(super) may_orphan_catch: bool,
}

/// The code by which a mutant is turned on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SwitchForm {
    /// A ternary around the expression.
    Value,
    /// A ternary inside a call, for the header of a `for`, where only a statement expression is allowed.
    IgnoredValue,
    /// An `if` around this statement.
    Statement(Span),
    /// An `if` at the start of the body.
    Body,
    /// No switch. The file is compiled again with the mutant in it.
    Recompiled,
    /// No switch and no probe, since the member does not compile with any instrumentation.
    Impossible,
}

impl JavaSite {
    /// Returns whether the mutant has no switch, and is turned on by loading classes that were compiled for it.
    pub fn is_recompiled(&self) -> bool {
        self.form == SwitchForm::Recompiled
    }

    /// Returns whether a probe shows when the mutant's code runs. A constant, for example, has none.
    pub fn has_probe(&self) -> bool {
        !self.is_recompiled() || self.anchor.is_some()
    }

    /// Returns whether it takes a compilation of the mutant on its own to show that it compiles.
    pub fn may_not_compile(&self) -> bool {
        self.is_recompiled() || self.may_orphan_catch
    }
}

impl JavaOutline {
    /// Outlines a file. `indexes` says which of the mutants are in it.
    pub fn new(source: &Arc<Source>, indexes: &[usize], mutants: &[Mutant]) -> Self {
        let tree = tree::parse(&source.text);
        let (mut members, mut entries) = (Vec::<JavaMember>::new(), Vec::new());
        for node in descendants(tree.root_node()).filter(|node| is_member(*node)) {
            if members.last().is_none_or(|outer| !outer.span.contains(span_of(node))) {
                entries.extend(entry_of(node).map(|anchor| (members.len(), anchor)));
                members.push(JavaMember { span: span_of(node), is_instrumented: true });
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
            let constant = constants::enclosing_constant(node, &source.text);
            JavaSite {
                mutant: index,
                member: member_at(mutant.span),
                form: if constant.is_some() { SwitchForm::Recompiled } else { form_of(node, mutant) },
                anchor: anchor_of(node, mutant).filter(|_| constant.is_none()),
                constant,
                may_break_flow: may_break_flow(node, mutant),
                may_orphan_catch: drops_code(mutant) && is_caught(node),
            }
        };
        let counters = descendants(tree.root_node()).filter_map(counter).collect();
        let statements =
            statements::find(tree.root_node(), &source.text).into_iter().map(|it| (member_at(it.span), it)).collect();
        let sites = indexes.iter().map(site).collect();
        Self {
            source: source.clone(),
            counters,
            sites,
            statements,
            entries,
            first_entry_probe: 0,
            first_probe: 0,
            members,
        }
    }

    /// Returns whether code in this member, or outside any member, gets probes.
    pub fn is_instrumented(&self, member: Option<usize>) -> bool {
        member.is_none_or(|member| self.members[member].is_instrumented)
    }

    /// Returns the members that have a probe at their entry, each with that probe's place and number.
    pub fn probed_entries(&self) -> impl Iterator<Item = (&JavaMember, StatementAnchor, usize)> {
        let entries = self.entries.iter().zip(self.first_entry_probe..);
        entries
            .map(|(&(member, anchor), probe)| (&self.members[member], anchor, probe))
            .filter(|it| it.0.is_instrumented)
    }

    /// Returns the statements that have probes, each with its probe's number.
    pub fn probed_statements(&self) -> impl Iterator<Item = (&ProbedStatement, usize)> {
        let statements = self.statements.iter().zip(self.first_probe..);
        statements
            .filter(|((member, _), _)| self.is_instrumented(*member))
            .map(|((_, statement), probe)| (statement, probe))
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

/// Returns the place for a probe that runs before all other code of a member, if it has one.
fn entry_of(member: Node) -> Option<StatementAnchor> {
    let body =
        member.child_by_field_name("body").filter(|_| !member.has_error() && member.kind() != "enum_constant")?;
    // No statement may precede `super(…)` or `this(…)`, whose arguments are code too.
    let has_prologue = child_nodes(body).any(|statement| statement.kind() == "explicit_constructor_invocation");
    (!has_prologue).then(|| StatementAnchor::Before(Span::new(body.start_byte() + 1, body.end_byte())))
}

/// Returns where a method's calls or a loop's iterations are counted.
fn counter_of(node: Node) -> Option<StatementAnchor> {
    let body = node.child_by_field_name("body").filter(|_| !node.has_error())?;
    match node.kind() {
        "method_declaration" => Some(StatementAnchor::Before(Span::new(body.start_byte() + 1, body.end_byte()))),
        kind => LOOPS.contains(&kind).then(|| StatementAnchor::Around(span_of(body))),
    }
}

fn form_of(node: Node, mutant: &Mutant) -> SwitchForm {
    let Some(parent) = node.parent() else { return SwitchForm::Impossible };
    let is_statement = parent.kind() == "expression_statement" && !tree::is_value_of_switch(parent);
    match mutant.shape {
        Shape::Body => SwitchForm::Body,
        // A jump decides which code is reachable.
        _ if mutant.operator == Operator::Jump => SwitchForm::Recompiled,
        Shape::Statement => SwitchForm::Statement(mutant.span),
        Shape::Arm => SwitchForm::Recompiled,
        // A ternary would unbox and promote the value.
        Shape::Returned => SwitchForm::Statement(span_of(parent)),
        _ if needs_own_compilation(node) => SwitchForm::Recompiled,
        Shape::Assignment if is_statement => SwitchForm::Statement(span_of(parent)),
        Shape::Assignment if parent.kind() == "for_statement" => SwitchForm::IgnoredValue,
        _ => SwitchForm::Value,
    }
}

/// Returns whether a ternary around this expression would change what compiles. A `case` label must be a constant,
/// a constant loop condition decides which code is reachable, and a ternary ends the scope of a pattern's variable.
fn needs_own_compilation(node: Node) -> bool {
    let binds = |inner: Node| {
        inner.kind() == "record_pattern"
            || inner.kind() == "instanceof_expression" && inner.child_by_field_name("name").is_some()
    };
    let outer = self_and_ancestors(node).skip(1).find(|outer| outer.kind() != "parenthesized_expression");
    let is_loop_condition = outer.is_some_and(|outer| LOOPS.contains(&outer.kind()));
    node.kind() == "array_initializer"
        || node.kind() != "guard"
            && tree::enclosing(node, &["guard", "switch_label"]).is_some_and(|it| it.kind() != "guard")
        || matches!(node.kind(), "true" | "false") && is_loop_condition
        || descendants(node).any(binds)
}

/// Returns the place for the probe of a mutant with no switch: before the statement that holds it.
fn anchor_of(node: Node, mutant: &Mutant) -> Option<StatementAnchor> {
    // An arm matters only once it is entered.
    let first_of_arm = || child_nodes(node).find(|part| part.kind() != "switch_label");
    let is_entered = |first: &Node| node.kind() != "switch_rule" || !tree::is_value_of_switch(*first);
    let start = (mutant.shape == Shape::Arm).then(first_of_arm).flatten().filter(is_entered).unwrap_or(node);
    let (statement, anchor) =
        self_and_ancestors(start).find_map(|node| Some((node, StatementAnchor::before(node)?)))?;
    (statement.kind() != "explicit_constructor_invocation").then_some(anchor)
}

fn may_break_flow(node: Node, mutant: &Mutant) -> bool {
    let assigns = |inner: Node| {
        let is_plain = inner.child_by_field_name("operator").is_some_and(|operator| operator.kind() == "=");
        inner.kind() == "assignment_expression" && is_plain
    };
    // The code after an `if` with no `else` is reachable whether or not its body throws.
    let is_in_lone_if = || {
        let outer = self_and_ancestors(node).skip(1).find(|outer| outer.kind() != "block");
        outer.is_some_and(|outer| outer.kind() == "if_statement" && outer.child_by_field_name("alternative").is_none())
    };
    match mutant.shape {
        Shape::Body | Shape::Returned => false,
        _ if node.kind() == "throw_statement" => !is_in_lone_if(),
        _ => descendants(node).any(assigns),
    }
}

/// Returns whether the mutant removes code that may throw.
fn drops_code(mutant: &Mutant) -> bool {
    use Operator::{Argument, Condition, Literal, Method, Operand, Return, Statement};
    let may_throw = mutant.original().starts_with("throw") || mutant.original().contains('(');
    matches!(mutant.operator, Argument | Condition | Literal | Method | Operand | Return | Statement) && may_throw
}

/// Returns whether a node lies in the body of a `try` that has a `catch`.
fn is_caught(node: Node) -> bool {
    self_and_ancestors(node).take_while(|outer| !tree::FUNCTIONS.contains(&outer.kind())).any(|inner| {
        let has_catch = |outer: Node| child_nodes(outer).any(|part| part.kind() == "catch_clause");
        !matches!(inner.kind(), "catch_clause" | "finally_clause") && inner.parent().is_some_and(has_catch)
    })
}
