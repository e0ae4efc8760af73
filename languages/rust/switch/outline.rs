//! The functions of one file, and the form in which each of its mutants is switched.

use std::collections::HashMap;
use std::sync::Arc;

use tree_sitter::Node;

use super::flat::Flat;
use super::inference::OpenLocals;
use super::probes::{self, Anchor};
use super::steps::{self, Step};
use crate::model::{Mutant, Operator, Shape, Source, Span};
use crate::mutate::{Syntax, descendants, outwards, parts, span_of};
use crate::rust::syntax::{self, RustSyntax, attributes};

pub const AT_COMPILE_TIME: &str = "the compiler evaluates it";
pub const NO_SWITCH: &str = "no switch compiles there";
const TOO_LONG: &str = "its function is too long to copy";

/// The copies of one function may be this large together, since rustc's work on a function grows faster than its size.
const MOST_COPIED_BYTES: usize = 300_000;

pub struct Outline {
    pub source: Arc<Source>,
    pub flat: Flat,
    /// In source order.
    pub functions: Vec<Function>,
    pub sites: Vec<Site>,
    pub steps: Vec<Step>,
    /// The number of the first step's probe. The others follow.
    pub first_probe: usize,
}

pub struct Function {
    pub name: String,
    /// The name of the type whose `impl` it is in.
    pub owner: Option<String>,
    pub span: Span,
    /// Its statements: the body without its braces and inner attributes.
    pub inside: Span,
    /// The same for each of its loops.
    pub loops: Vec<Span>,
    pub const_keyword: Option<Span>,
    /// Whether a copy of its body that does not compile shows that the mutant does not.
    pub copies_prove: bool,
    /// It is left as it was written.
    pub is_bare: bool,
    /// A `const fn` may not drop an argument, but its copies would.
    may_drop_argument: bool,
    copied_bytes: usize,
}

pub struct Site {
    /// An index into the prepared mutants.
    pub mutant: usize,
    pub function: Option<usize>,
    pub form: Form,
    /// Where a copy's reach is noted.
    pub anchor: Option<Anchor>,
    pub has_plain_operands: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// An `if` around the expression.
    InPlace,
    /// A mutated copy of the function's body. Having its own locals, it infers, moves and borrows as the mutant does.
    Copy,
    Plain(&'static str),
    Unviable(String),
}

impl Outline {
    pub fn new(source: &Arc<Source>, indexes: &[usize], mutants: &[Mutant]) -> Self {
        let tree = syntax::parse(source);
        let is_function = |node: &Node| node.kind() == "function_item" && !node.has_error();
        let nodes: Vec<Node> = descendants(tree.root_node()).filter(is_function).collect();
        let by_start: HashMap<usize, usize> = nodes.iter().map(Node::start_byte).zip(0..).collect();
        let functions = nodes.iter().map(|node| Function::new(*node, source)).collect();
        let tests = RustSyntax.tests(&tree, source);
        let measured = nodes.iter().zip(0..).filter(|(node, _)| !tests.iter().any(|it| it.contains(span_of(**node))));
        let steps = measured.flat_map(|(node, function)| steps::of(*node, function)).collect();
        let flat = Flat::new(&tree, source);
        let mut outline = Self { source: source.clone(), flat, functions, sites: Vec::new(), steps, first_probe: 0 };

        let mut open_locals = HashMap::new();
        for &index in indexes {
            let mutant = &mutants[index];
            let node = syntax::node_at(&tree, mutant.span);
            let context = outwards(node).find(|node| node.kind() == "function_item" || is_const_context(*node));
            let function = context.and_then(|context| by_start.get(&context.start_byte()).copied());
            let mentions_open_local = function.filter(|_| mutant.shape == Shape::Condition).is_some_and(|function| {
                let locals = open_locals.entry(function).or_insert_with(|| OpenLocals::of(nodes[function], source));
                locals.are_named_in(node, source)
            });
            outline.sites.push(Site {
                mutant: index,
                function,
                form: Form::InPlace,
                anchor: probes::anchor(node, mutant),
                has_plain_operands: mutant.operator == Operator::Boundary && probes::has_plain_operands(node, source),
            });
            let site = outline.sites.len() - 1;
            if runs_at_compile_time(node) {
                outline.sites[site].form = Form::Plain(AT_COMPILE_TIME);
            } else if mentions_open_local || needs_copy(node, mutant) {
                outline.make_copy(site, mutant);
            }
        }
        for (index, function) in outline.functions.iter_mut().enumerate() {
            function.is_bare =
                function.const_keyword.is_some() && outline.sites.iter().all(|site| site.function != Some(index));
        }
        outline
    }

    /// The steps that have probes, each with its probe's number.
    pub fn probed_steps(&self) -> impl Iterator<Item = (&Step, usize)> {
        self.steps.iter().zip(self.first_probe..).filter(|(step, _)| !self.functions[step.function].is_bare)
    }

    /// Where no copy will do, the plain engine gets the mutant.
    pub fn make_copy(&mut self, site: usize, mutant: &Mutant) {
        let site = &mut self.sites[site];
        let Some(function) = site.function.map(|function| &mut self.functions[function]) else {
            site.form = Form::Plain(NO_SWITCH);
            return;
        };
        let is_body = mutant.shape == Shape::Body;
        let bytes = if is_body { 0 } else { self.flat.length(function.inside) };
        let drops_code = matches!(mutant.shape, Shape::Body | Shape::Returned | Shape::Statement | Shape::Arm);
        site.form = if function.may_drop_argument && drops_code {
            Form::Plain(NO_SWITCH)
        } else if function.copied_bytes + bytes > MOST_COPIED_BYTES {
            Form::Plain(TOO_LONG)
        } else {
            function.copied_bytes += bytes;
            Form::Copy
        };
    }

    pub fn leave_bare(&mut self, function: usize, reason: &'static str) {
        self.functions[function].is_bare = true;
        for site in self.sites.iter_mut().filter(|site| site.function == Some(function)) {
            site.form = Form::Plain(reason);
        }
    }
}

impl Function {
    fn new(node: Node, source: &Source) -> Self {
        let text = |node: Node| source.slice(span_of(node));
        let field = |name: &str| node.child_by_field_name(name);
        let body = field("body").expect("a function that parses has a body");
        let modifiers = parts(node).find(|part| part.kind() == "function_modifiers");
        let const_keyword = modifiers
            .and_then(|modifiers| modifiers.children(&mut modifiers.walk()).find(|word| word.kind() == "const"));
        let is_own = |inner: &Node| {
            !runs_at_compile_time(*inner)
                && outwards(*inner).find(|outer| outer.kind() == "function_item") == Some(node)
        };
        let loops = descendants(body).filter(|inner| LOOPS.contains(&inner.kind())).filter(is_own);
        let owner = node.parent().and_then(|items| items.parent()?.child_by_field_name("type"));
        let is_opaque =
            field("return_type").into_iter().flat_map(descendants).any(|part| part.kind() == "abstract_type");
        let mut parameters = field("parameters").into_iter().flat_map(parts);
        Self {
            name: field("name").map(text).unwrap_or_default().to_owned(),
            owner: owner.map(|type_| syntax::last_name(text(type_)).to_owned()),
            span: span_of(node),
            inside: inside(body),
            loops: loops.filter_map(|inner| inner.child_by_field_name("body")).map(inside).collect(),
            const_keyword: const_keyword.map(span_of),
            copies_prove: !is_opaque && !descendants(body).any(|inner| inner.kind() == "impl_item"),
            is_bare: false,
            may_drop_argument: const_keyword.is_some() && parameters.any(|it| may_need_dropping(it, source)),
            copied_bytes: 0,
        }
    }
}

pub const LOOPS: &[&str] = &["loop_expression", "while_expression", "for_expression"];

pub fn inside(block: Node) -> Span {
    // A label may come first.
    let opening = block.children(&mut block.walk()).find(|part| part.kind() == "{");
    let start = attributes::within(block).last().or(opening.as_ref()).map_or(block.start_byte(), Node::end_byte);
    Span::new(start, block.end_byte() - 1)
}

fn may_need_dropping(parameter: Node, source: &Source) -> bool {
    match parameter.child_by_field_name("type") {
        Some(type_) => !matches!(type_.kind(), "primitive_type" | "reference_type" | "pointer_type"),
        None => !source.slice(span_of(parameter)).starts_with('&'),
    }
}

pub fn is_const_context(node: Node) -> bool {
    matches!(node.kind(), "const_item" | "static_item" | "enum_variant" | "const_block")
        || node.parent().is_some_and(|parent| parent.child_by_field_name("length") == Some(node))
}

/// A closure or a function in a constant runs later.
fn runs_at_compile_time(node: Node) -> bool {
    let is_code = |node: &Node| matches!(node.kind(), "function_item" | "closure_expression");
    outwards(node).take_while(|node| !is_code(node)).any(is_const_context)
}

/// Code that a mutant removes, or a type that it leaves open, must not be filled in by the switch's other arm.
fn needs_copy(node: Node, mutant: &Mutant) -> bool {
    let passes_type_on =
        |node: &Node| matches!(node.kind(), "parenthesized_expression" | "unary_expression" | "block" | "unsafe_block");
    // Inside an `if`, a literal no longer takes its type from the cast.
    let is_cast = || {
        let outer = outwards(node).skip(1).find(|outer| !passes_type_on(outer));
        outer.is_some_and(|outer| outer.kind() == "type_cast_expression")
    };
    match mutant.operator {
        Operator::Statement | Operator::Return | Operator::Body | Operator::Method => true,
        Operator::Literal => matches!(node.kind(), "array_expression" | "macro_invocation") || is_cast(),
        Operator::Negation => is_cast(),
        _ => false,
    }
}
