//! Writes all mutants of a file into its text, each behind a call of `__pm`, which `guest/switches.cjs` defines.

use std::collections::{BTreeMap, HashSet};

use tree_sitter::Node;

use super::entries::{self, FunctionEntry};
use super::external_effects::{self, ExternalEffect};
use super::layer::TypeScriptLayer;
use super::lines::{self, ProbedSyntax};
use super::{call_markers, reactive};
use crate::adapter::{FunctionProbe, ProbeId};
use crate::model::{Mutant, Operator, Shape, Source, Span};
use crate::mutate::{self, SpanWrapper, span_of};
use crate::typescript::syntax::{TypeScriptSyntax, macros, tree, validity};

/// One source file with its switches and probes.
pub(super) struct InstrumentedModule {
    pub text: String,
    /// The mutants that got no switch, each with the reason.
    pub unswitchable: Vec<(usize, &'static str)>,
    /// Each line that has a coverage probe, with that probe.
    pub lines: Vec<(usize, ProbeId)>,
    /// The probes of the module and its functions, which follow those of the lines.
    pub entries: Vec<FunctionProbe>,
}

/// Instruments one file. Each mutant comes with its index, which is also its probe. If `first_probe` is set, the
/// lines and functions get probes that are numbered from there. `is_package` says whether a module is an installed package.
pub(super) fn instrument(
    source: &Source,
    mutants: &[(usize, &Mutant)],
    first_probe: Option<ProbeId>,
    is_package: &dyn Fn(&str) -> bool,
) -> InstrumentedModule {
    let tree = mutate::parse(&TypeScriptSyntax, source);
    let root = tree.root_node();
    let mut writer = TypeScriptSwitchWriter {
        source,
        root,
        wraps: SpanWrapper::default(),
        prefixed: HashSet::new(),
        with_operands: HashSet::new(),
        reactive: BTreeMap::new(),
    };
    if first_probe.is_some() || !mutants.is_empty() {
        call_markers::add(&mut writer.wraps, root, source);
    }
    let are_suspect = validity::may_be_invalid(source, mutants.iter().map(|(_, mutant)| *mutant));
    let mut unswitchable = Vec::new();
    for (&(id, mutant), is_suspect) in mutants.iter().zip(are_suspect) {
        let switched = if is_suspect { Err("its edit may not be valid source") } else { writer.switch(id, mutant) };
        unswitchable.extend(switched.err().map(|reason| (id, reason)));
    }
    let mut wraps = writer.wraps;
    for (statement, mutants) in writer.reactive.into_values() {
        for (span, opening, closing) in reactive::wraps(statement, source, &mutants) {
            wraps.wrap(span, TypeScriptLayer::ReactiveStatement, opening, closing);
        }
    }
    for ExternalEffect { node, id } in external_effects::find(root, source, is_package) {
        let id = id.map(|id| id.to_string()).unwrap_or_default();
        let (span, opening, closing) = match node.kind() {
            "expression_statement" => (
                tree::statement_span(node, source),
                " try{".to_owned(),
                format!("}}finally{{__pm.externalEffect({id})}}"),
            ),
            _ => (tree::code_span(node), format!(" __pm.externalEffect({id},"), ")".to_owned()),
        };
        wraps.wrap(span, TypeScriptLayer::ExternalEffect, opening, closing);
    }
    let loops = tree::descendants(root).take_while(|_| !mutants.is_empty()).filter(|node| tree::is_loop(*node));
    for body in loops.filter(|node| !node.has_error()).filter_map(|node| node.child_by_field_name("body")) {
        wraps.wrap(tree::statement_span(body, source), TypeScriptLayer::LoopBody, "{__pm.tick();", "}");
    }
    let mut lines = Vec::new();
    for (code, probe) in
        first_probe.into_iter().flat_map(|first| lines::executable_lines(&tree, source).into_iter().zip(first..))
    {
        match code.position {
            ProbedSyntax::InBlock => {
                wraps.wrap(code.span, TypeScriptLayer::LineProbe, format!("__pm.line({probe});"), "")
            }
            ProbedSyntax::WithoutBraces => {
                wraps.wrap(code.span, TypeScriptLayer::LineProbe, format!("{{__pm.line({probe});"), "}")
            }
            ProbedSyntax::Expression => {
                wraps.wrap(code.span, TypeScriptLayer::LineProbe, format!("(__pm.line({probe}),"), ")")
            }
        };
        lines.push((code.line, probe));
    }
    let first_entry = first_probe.map(|first| first + lines.len()).filter(|_| !lines.is_empty());
    let mut entries = Vec::new();
    for (FunctionEntry { offset, span }, probe) in
        first_entry.into_iter().flat_map(|first| entries::find(root, source).into_iter().zip(first..))
    {
        match span.range().is_empty() {
            true => wraps.replace(span, format!(";__pm.enter({probe});")),
            false => _ = wraps.wrap(span, TypeScriptLayer::Entry, format!("(__pm.enter({probe}),"), ")"),
        }
        entries.push(FunctionProbe { file: source.path.clone(), offset, probe });
    }
    InstrumentedModule { text: wraps.apply(&source.text).text, unswitchable, lines, entries }
}

type IndexedMutants<'a> = Vec<(usize, &'a Mutant)>;

/// Collects the wraps that put one file's mutants behind switches.
struct TypeScriptSwitchWriter<'a> {
    source: &'a Source,
    root: Node<'a>,
    wraps: SpanWrapper<TypeScriptLayer>,
    /// The statements that already have `void 0,` in front.
    prefixed: HashSet<usize>,
    /// The binary expressions whose operands are already probed.
    with_operands: HashSet<usize>,
    /// Svelte's `$:` statements by their offsets, each with the mutants that need a copy of it.
    reactive: BTreeMap<usize, (Node<'a>, IndexedMutants<'a>)>,
}

const UNSUPPORTED_POSITION: &str = "its place in the code cannot be instrumented";

impl<'a> TypeScriptSwitchWriter<'a> {
    /// Adds the switch for one mutant, or returns why that is impossible.
    fn switch(&mut self, id: usize, mutant: &'a Mutant) -> Result<(), &'static str> {
        let Span { start, end } = mutant.span;
        let node_at = |end| self.root.descendant_for_byte_range(start, end).ok_or(UNSUPPORTED_POSITION);
        macros::why_unswitchable(node_at(end)?, self.source).map_or(Ok(()), Err)?;
        if let Some(statement) = reactive::statement_changed_by(self.root, mutant) {
            self.reactive.entry(statement.start_byte()).or_insert((statement, Vec::new())).1.push((id, mutant));
            return Ok(());
        }
        match mutant.shape {
            Shape::Statement => {
                let opening = format!(" if(__pm({id})){{{}}}else{{", mutant.replacement.trim_end_matches(';'));
                self.wraps.wrap(mutant.span, TypeScriptLayer::Statement, opening, "}");
            }
            Shape::Arm => self
                .arm(id, node_at(start + 1)?.parent().ok_or(UNSUPPORTED_POSITION)?, end)
                .ok_or(UNSUPPORTED_POSITION)?,
            Shape::Body => self.body(id, node_at(end)?),
            _ => self.expression(id, mutant, node_at(end)?)?,
        }
        Ok(())
    }

    /// Switches the removal of a `case`: it then matches nothing, and the case above falls through it.
    fn arm(&mut self, id: usize, arm: Node, end: usize) -> Option<()> {
        let colon = arm.children(&mut arm.walk()).find(|part| part.kind() == ":")?;
        if let Some(value) = arm.child_by_field_name("value") {
            let has_effects = tree::descendants(value).any(|part| {
                part.is_named()
                    && part.kind().ends_with("_expression")
                    && !matches!(part.kind(), "member_expression" | "unary_expression")
            });
            let is_on = if has_effects { "__pm" } else { "__pm.withoutProbe" };
            self.wraps.wrap(span_of(value), TypeScriptLayer::Arm, format!("({is_on}({id})?__pm.noMatch:("), "))");
        }
        match Span::new(colon.end_byte(), end) {
            body if body.range().is_empty() => self.wraps.replace(body, format!("__pm({id});")),
            body => _ = self.wraps.wrap(body, TypeScriptLayer::Arm, format!("if(!__pm({id})){{"), "}"),
        }
        Some(())
    }

    /// Switches an empty function body, with an early `return` after any directives.
    fn body(&mut self, id: usize, block: Node) {
        let start = entries::start_of_statements(block);
        self.wraps.replace(Span::new(start, start), format!(";if(__pm({id}))return;"));
    }

    /// Switches an expression, with a conditional expression that holds both versions.
    fn expression(&mut self, id: usize, mutant: &Mutant, node: Node<'a>) -> Result<(), &'static str> {
        let ancestors: Vec<Node> = tree::ancestors(node).collect();
        if tree::code_span(node) != mutant.span {
            return Err(UNSUPPORTED_POSITION);
        }
        if ancestors.iter().any(|outer| outer.kind() == "enum_body") {
            return Err("an enum's values are computed at compile time");
        }
        let switched = self.switchable_expression(node, &ancestors);
        let (span, text) = (tree::code_span(switched), &self.source.text);
        let replacement = mutant.replacement.trim_start().trim_start_matches(';');
        let mutated =
            [&text[span.start..mutant.span.start], " ", replacement, &text[mutant.span.end..span.end]].concat();
        self.wraps.wrap(span, TypeScriptLayer::Switch, format!("(__pm({id})?({mutated}):("), "))");
        // Without semicolons, a statement that starts with `(` would join the line above.
        if let Some(statement) =
            tree::statement_starting_with(switched).filter(|statement| self.prefixed.insert(statement.id()))
        {
            self.wraps.wrap(
                tree::statement_span(statement, self.source),
                TypeScriptLayer::StatementStart,
                " void 0,",
                "",
            );
        }
        if switched == node {
            self.probe_infection(id, mutant, node);
        }
        Ok(())
    }

    /// Returns the smallest expression around a node that keeps its meaning inside a switch. A callee would lose its
    /// `this`, a part of `a?.b.c` would stop short-circuiting the rest, and `delete` would get a value, not a property.
    fn switchable_expression(&self, node: Node<'a>, ancestors: &[Node<'a>]) -> Node<'a> {
        let is_access = |link: Node| matches!(link.kind(), "member_expression" | "subscript_expression");
        let is_optional =
            |link: Node| link.children(&mut link.walk()).any(|part| matches!(part.kind(), "?." | "optional_chain"));
        let may_short_circuit = std::iter::successors(Some(node), |link| tree::previous_link(*link)).any(is_optional);
        let (mut switched, mut inner) = (node, node);
        for &outer in ancestors {
            let is_link = tree::previous_link(outer) == Some(inner);
            let needs_reference = match outer.kind() {
                "call_expression" => is_link,
                "unary_expression" => tree::text(outer, self.source).starts_with("delete"),
                _ => false,
            };
            let continues_chain = is_link && (is_access(outer) || outer.kind() == "call_expression");
            if continues_chain && may_short_circuit || needs_reference && is_access(tree::without_wrappers(switched)) {
                switched = outer;
            } else if !tree::is_wrapper(outer) {
                break;
            }
            inner = outer;
        }
        switched
    }

    /// Adds the probe that shows whether the mutant would have given the same value as the original.
    fn probe_infection(&mut self, id: usize, mutant: &Mutant, node: Node) {
        let value = mutant.replacement.trim().trim_start_matches(';');
        match mutant.operator {
            Operator::Condition => {
                self.wraps.wrap(mutant.span, TypeScriptLayer::Result, format!("__pm.condition({id},{value},("), "))");
            }
            Operator::Return if value != "[]" => {
                self.wraps.wrap(mutant.span, TypeScriptLayer::Result, format!("__pm.returned({id},{value},("), "))");
            }
            Operator::Boundary | Operator::Arithmetic | Operator::Bitwise => {
                self.probe_operands(id, mutant, node);
            }
            _ => {}
        }
    }

    /// Passes the operands of a binary operator to the tracer, which applies both operators to them.
    fn probe_operands(&mut self, id: usize, mutant: &Mutant, node: Node) -> Option<()> {
        let (operator, text) = (span_of(node.child_by_field_name("operator")?), &self.source.text);
        let (before, after) = (&text[mutant.span.start..operator.start], &text[operator.end..mutant.span.end]);
        let (old, new) =
            (self.source.slice(operator), mutant.replacement.trim().strip_prefix(before)?.strip_suffix(after)?.trim());
        if self.with_operands.insert(node.id()) {
            let closing = format!("),\"__pm{new}\"){old}__pm.right)");
            self.wraps.wrap(mutant.span, TypeScriptLayer::Operands, format!("(__pm.left({id},("), closing);
            self.wraps.replace(operator, format!("),\"__pm{old}\",("));
        }
        Some(())
    }
}
