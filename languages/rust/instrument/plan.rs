//! Plans one file's instrumentation: its functions, its coverage blocks, and the kind of switch for each mutant.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tree_sitter::Node;

use super::call_recording;
use super::constants::FileConstants;
use super::coverage_blocks::{self, CoverageBlock};
use super::inference::InferredLocals;
use super::probes::{self, ProbePosition};
use super::single_line::SingleLineText;
use crate::adapter::ProbeId;
use crate::model::{FallbackReason, Mutant, Operator, Shape, Source, Span};
use crate::mutate::{Syntax, child_nodes, descendants, self_and_ancestors, span_of};
use crate::rust::syntax::{
    self, LAZY_STATIC_MACROS, MacroCall, MacroDefinitions, RustSyntax, block_contents, is_const_context, macros,
};

/// The limit for all copies of one function together, since rustc's work on a function grows faster than its size.
const MAX_COPIED_BYTES: usize = 300_000;

/// How one file is to be instrumented.
pub struct RustFilePlan {
    pub source: Arc<Source>,
    pub single_line: SingleLineText,
    /// The functions, in source order.
    pub functions: Vec<RustFunction>,
    pub sites: Vec<RustSite>,
    pub blocks: Vec<CoverageBlock>,
    pub constants: FileConstants,
    /// The probe of the first block. The others follow in order.
    pub first_block_probe: ProbeId,
}

/// A function with a body, and what limits its instrumentation.
pub struct RustFunction {
    pub name: String,
    /// The name of the type in whose `impl` it is.
    pub self_type: Option<String>,
    pub span: Span,
    /// Its statements, without the braces and inner attributes.
    pub body: Span,
    pub const_keyword: Option<Span>,
    /// Whether an error in a copy of its body proves that the mutant does not compile. It does not where copies
    /// conflict with each other, through an `impl Trait` result or an `impl` block in the body.
    pub copy_errors_are_conclusive: bool,
    /// Whether it gets switches and probes. Otherwise it is left as it was written.
    pub is_instrumented: bool,
    /// The statement by which it records its calls, if it can.
    pub call_recording: Option<String>,
    /// Whether it is a `const fn` with an argument that may have a destructor. A mutant that drops that argument
    /// does not compile, but its copy would, since instrumentation removes `const`.
    has_droppable_const_argument: bool,
    copied_bytes: usize,
}

/// The place of one mutant, and how it is switched.
pub struct RustSite {
    /// The mutant's index, which is also the number of its switch and of its probe.
    pub mutant: usize,
    /// An index into [`RustFilePlan::functions`].
    pub function: Option<usize>,
    pub switch: SwitchKind,
    /// Where the probe goes if the switch is a copy of the body. An inline switch is its own probe.
    pub probe_position: Option<ProbePosition>,
    /// Whether the mutant changes a comparison whose operands a probe may evaluate once more.
    pub has_pure_operands: bool,
    /// Whether the mutant replaces a condition whose value a probe may watch.
    pub is_observable_condition: bool,
}

/// How a mutant is turned on. A site starts with the cheapest kind that may work, and only ever moves down this list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SwitchKind {
    /// An `if` that chooses between the mutated and the original expression.
    Inline,
    /// A mutated copy of the function's body. With its own locals, it infers, moves and borrows as the mutant does.
    BodyCopy,
    Unswitchable(NoSwitchReason),
    /// The mutant itself does not compile. Holds the compiler's message.
    CompileError(String),
}

/// Why a mutant has no switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoSwitchReason {
    EvaluatedAtCompileTime,
    SwitchDoesNotCompile,
    FunctionTooLong,
    InOpaqueMacro,
}

impl NoSwitchReason {
    /// Returns the reason as the user sees it.
    pub fn describe(self) -> FallbackReason {
        FallbackReason::from(match self {
            Self::EvaluatedAtCompileTime => "it is evaluated at compile time",
            Self::SwitchDoesNotCompile => "its code does not compile when instrumented",
            Self::FunctionTooLong => "its function is too long to instrument",
            Self::InOpaqueMacro => "it is in the arguments of a macro that may read their tokens",
        })
    }
}

impl RustFilePlan {
    /// Plans a file. `indexes` are those of its own mutants among `mutants`.
    pub fn new(source: &Arc<Source>, indexes: &[usize], mutants: &[Mutant], definitions: &MacroDefinitions) -> Self {
        let closed = syntax::parse(source);
        let mut tests = RustSyntax.tests(&closed, source);
        // The arguments of any other macro stay as they are, and only a copy of the whole body can mutate them.
        let is_measured = |span| !tests.iter().any(|test| test.contains(span));
        let levels = macros::open(&closed, source, is_measured, |call| definitions.is_transparent(call));
        let tree = levels.last().map_or(&closed, |level| &level.tree);
        tests.extend(RustSyntax.tests(tree, source));
        let is_lazy = |call: &&MacroCall| LAZY_STATIC_MACROS.contains(&call.name());
        let lazy_statics = Vec::from_iter(levels.iter().flat_map(|it| &it.calls).filter(is_lazy).map(|it| it.tokens));
        let is_function = |node: &Node| node.kind() == "function_item" && !node.has_error();
        let nodes: Vec<Node> = descendants(tree.root_node()).filter(is_function).collect();
        let by_start: HashMap<usize, usize> = nodes.iter().map(Node::start_byte).zip(0..).collect();
        let measured = nodes.iter().zip(0..).filter(|(node, _)| !tests.iter().any(|it| it.contains(span_of(**node))));
        let mut plan = Self {
            source: source.clone(),
            single_line: SingleLineText::new(&closed, source),
            functions: nodes.iter().map(|node| RustFunction::new(*node, source)).collect(),
            sites: Vec::new(),
            blocks: measured.flat_map(|(node, function)| coverage_blocks::split(*node, function)).collect(),
            constants: FileConstants::new(tree.root_node(), source),
            first_block_probe: 0,
        };

        let mut inferred_locals = HashMap::new();
        for &index in indexes {
            let mutant = &mutants[index];
            let node = syntax::node_at(tree, mutant.span);
            let is_in_tokens = self_and_ancestors(node).any(|outer| outer.kind() == "token_tree");
            let context =
                self_and_ancestors(node).find(|node| node.kind() == "function_item" || is_const_context(*node));
            let function = context.and_then(|context| by_start.get(&context.start_byte()).copied());
            let drops_condition = mutant.shape == Shape::Condition || mutant.operator == Operator::Operand;
            let may_change_inference = function.filter(|_| drops_condition).is_some_and(|function| {
                let find = || InferredLocals::of(nodes[function], source);
                inferred_locals.entry(function).or_insert_with(find).are_used_in(node, source)
            });
            plan.sites.push(RustSite {
                mutant: index,
                function,
                switch: SwitchKind::Inline,
                probe_position: probes::position_for(node, mutant)
                    .or(function.map(|function| ProbePosition::Before(plan.functions[function].body))),
                has_pure_operands: mutant.operator == Operator::Boundary
                    && !is_in_tokens
                    && probes::has_pure_operands(node, source),
                is_observable_condition: mutant.shape == Shape::Condition && !is_in_tokens,
            });
            let site = plan.sites.len() - 1;
            if runs_at_compile_time(node, &lazy_statics) {
                plan.sites[site].switch = SwitchKind::Unswitchable(NoSwitchReason::EvaluatedAtCompileTime);
                let constant = plan.constants.declared.iter_mut().find(|it| Some(it.item) == context.map(span_of));
                if let Some(constant) = constant.filter(|_| !is_in_tokens && !needs_body_copy(node, mutant)) {
                    constant.sites.push(site);
                }
            } else if is_in_tokens && (function.is_none() || mutant.shape == Shape::Body) {
                plan.sites[site].switch = SwitchKind::Unswitchable(NoSwitchReason::InOpaqueMacro);
            } else if is_in_tokens || may_change_inference || needs_body_copy(node, mutant) {
                plan.use_body_copy(site, mutant);
            }
        }
        for function in HashSet::<usize>::from_iter(plan.blocks.iter().map(|block| block.function)) {
            plan.functions[function].call_recording =
                call_recording::statement(nodes[function], source, &plan.single_line);
        }
        // Line coverage alone is not worth the risk of removing `const`.
        for (index, function) in plan.functions.iter_mut().enumerate() {
            function.is_instrumented =
                function.const_keyword.is_none() || plan.sites.iter().any(|site| site.function == Some(index));
        }
        plan
    }

    /// Returns the blocks of the instrumented functions, each with its probe.
    pub fn probed_blocks(&self) -> impl Iterator<Item = (&CoverageBlock, ProbeId)> {
        let blocks = self.blocks.iter().zip(self.first_block_probe..);
        blocks.filter(|(block, _)| self.functions[block.function].is_instrumented)
    }

    /// Switches a site by a copy of its function's body, or makes it unswitchable where no copy is possible.
    pub fn use_body_copy(&mut self, site: usize, mutant: &Mutant) {
        let site = &mut self.sites[site];
        let Some(function) = site.function.map(|function| &mut self.functions[function]) else {
            site.switch = SwitchKind::Unswitchable(NoSwitchReason::SwitchDoesNotCompile);
            return;
        };
        let bytes = if mutant.shape == Shape::Body { 0 } else { self.single_line.code_bytes(function.body) };
        let removes_code = matches!(mutant.shape, Shape::Body | Shape::Returned | Shape::Statement | Shape::Arm);
        site.switch = if function.has_droppable_const_argument && removes_code {
            SwitchKind::Unswitchable(NoSwitchReason::SwitchDoesNotCompile)
        } else if function.copied_bytes + bytes > MAX_COPIED_BYTES {
            SwitchKind::Unswitchable(NoSwitchReason::FunctionTooLong)
        } else {
            function.copied_bytes += bytes;
            SwitchKind::BodyCopy
        };
    }

    /// Has exactly the workspace's constants with these names evaluated at run time.
    pub fn move_constants(&mut self, names: &HashSet<String>) {
        for constant in &self.constants.declared {
            let switch = match names.contains(&constant.name) {
                true => SwitchKind::Inline,
                false => SwitchKind::Unswitchable(NoSwitchReason::EvaluatedAtCompileTime),
            };
            constant.sites.iter().for_each(|&site| self.sites[site].switch = switch.clone());
        }
        self.constants.moved.clone_from(names);
    }

    /// Leaves a function as it was written, which makes all of its mutants unswitchable.
    pub fn exclude_function(&mut self, function: usize, reason: NoSwitchReason) {
        self.functions[function].is_instrumented = false;
        for site in self.sites.iter_mut().filter(|site| site.function == Some(function)) {
            site.switch = SwitchKind::Unswitchable(reason);
        }
    }
}

impl RustFunction {
    fn new(node: Node, source: &Source) -> Self {
        let text = |node: Node| source.slice(span_of(node));
        let field = |name: &str| node.child_by_field_name(name);
        let body = field("body").expect("a function that parses has a body");
        let modifiers = child_nodes(node).find(|part| part.kind() == "function_modifiers");
        let const_keyword = modifiers
            .and_then(|modifiers| modifiers.children(&mut modifiers.walk()).find(|word| word.kind() == "const"));
        let self_type = node.parent().and_then(|items| items.parent()?.child_by_field_name("type"));
        let returns_impl_trait =
            field("return_type").into_iter().flat_map(descendants).any(|part| part.kind() == "abstract_type");
        let mut parameters = field("parameters").into_iter().flat_map(child_nodes);
        Self {
            name: field("name").map(text).unwrap_or_default().to_owned(),
            self_type: self_type.map(|type_| syntax::last_segment(text(type_)).to_owned()),
            span: span_of(node),
            body: block_contents(body),
            const_keyword: const_keyword.map(span_of),
            copy_errors_are_conclusive: !returns_impl_trait && !descendants(body).any(|it| it.kind() == "impl_item"),
            is_instrumented: true,
            call_recording: None,
            has_droppable_const_argument: const_keyword.is_some() && parameters.any(|it| may_need_drop(it, source)),
            copied_bytes: 0,
        }
    }
}

fn may_need_drop(parameter: Node, source: &Source) -> bool {
    match parameter.child_by_field_name("type") {
        Some(type_) => !matches!(type_.kind(), "primitive_type" | "reference_type" | "pointer_type"),
        None => !source.slice(span_of(parameter)).starts_with('&'),
    }
}

/// Returns whether the compiler evaluates a node. A closure or a function inside a constant runs later,
/// and so does the value of a static in one of the spans of `lazy_statics`.
fn runs_at_compile_time(node: Node, lazy_statics: &[Span]) -> bool {
    let is_lazy = |item: Node| {
        item.parent().is_some_and(|parent| {
            lazy_statics.iter().any(|it| it.contains(span_of(item)) && !it.contains(span_of(parent)))
        })
    };
    let runs_later = |node: &Node| match node.kind() {
        "static_item" => is_lazy(*node),
        kind => matches!(kind, "function_item" | "closure_expression"),
    };
    self_and_ancestors(node).take_while(|node| !runs_later(node)).any(is_const_context)
}

/// Returns whether an inline switch could compile differently from the mutant, because its original branch would
/// supply code that the mutant removes or a type that the mutant leaves open.
fn needs_body_copy(node: Node, mutant: &Mutant) -> bool {
    let passes_type_on =
        |node: &Node| matches!(node.kind(), "parenthesized_expression" | "unary_expression" | "block" | "unsafe_block");
    // Inside an `if`, a literal no longer takes its type from the cast.
    let is_cast = || {
        let outer = self_and_ancestors(node).skip(1).find(|outer| !passes_type_on(outer));
        outer.is_some_and(|outer| outer.kind() == "type_cast_expression")
    };
    match mutant.operator {
        Operator::Statement | Operator::Return | Operator::Body | Operator::Method | Operator::Jump => true,
        Operator::Literal => node.kind() == "array_expression" || mutant.original().starts_with("vec") || is_cast(),
        Operator::Negation => is_cast(),
        _ => false,
    }
}
