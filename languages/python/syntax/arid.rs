//! Finds arid code and type expressions by the API that they use, under whatever name a file has imported it.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::RegexSet;
use tree_sitter::Node;

use super::tree::walk;
use crate::model::{Operator, Skip, Source, name_of};
use crate::mutate::{Region, RegionEffect, child_nodes, span_of};

/// What to do with a call of a known function.
#[derive(Clone, Copy)]
enum PythonCallRule {
    /// The whole call is arid code of this kind.
    Arid(&'static str),
    /// The call's text arguments are messages.
    Message,
    /// The call defines a type.
    Type,
    /// The call's first argument is a type.
    Cast,
}

/// Patterns for the qualified name of the called function. In such a name, `()` stands for an earlier call.
const CALLS: &[(&str, PythonCallRule)] = &[
    (
        r"^(logging|structlog|loguru)\.(.*\.)?(trace|debug|info|success|warn|warning|error|exception|critical|fatal|log|getLogger|get_logger|getChild|basicConfig|isEnabledFor)$",
        PythonCallRule::Arid("logging"),
    ),
    (r"^traceback\.print_(exc|exception|stack)$", PythonCallRule::Arid("logging")),
    (r"^(time|asyncio|trio|anyio|gevent)\.sleep$", PythonCallRule::Arid("sleep")),
    (
        r"^(prometheus_client|statsd|datadog\.(statsd|DogStatsd|dogstatsd)|opentelemetry\.metrics)\b",
        PythonCallRule::Arid("metrics"),
    ),
    (r"^functools\.lru_cache$", PythonCallRule::Arid("capacity")),
    (r"^warnings\.warn$", PythonCallRule::Message),
    (r"^typing\.(TypeVar|TypeVarTuple|ParamSpec|NewType|TypedDict|TypeAliasType)$", PythonCallRule::Type),
    (r"^typing\.cast$", PythonCallRule::Cast),
];

static CALL_PATTERNS: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(CALLS.iter().map(|(pattern, _)| pattern)).expect("valid patterns"));

/// The modules whose objects are tracked through assignments.
const TRACKED_MODULES: &[&str] =
    &["logging", "structlog", "loguru", "prometheus_client", "statsd", "datadog", "opentelemetry"];

/// Returns the parts of a file that are arid, or that hold types and so get no mutants.
pub fn regions(root: Node, source: &Source) -> Vec<Region> {
    let mut finder = PythonAridFinder { source, origins: HashMap::new(), regions: Vec::new() };
    let mut uses = Vec::new();
    walk(root, |node| {
        match node.kind() {
            "import_statement" | "import_from_statement" => finder.record_import(node),
            "assignment" | "typed_parameter" | "typed_default_parameter" => {
                finder.record_binding(node);
                uses.push(node);
            }
            "call" | "subscript" | "if_statement" | "decorator" | "raise_statement" => {
                uses.push(node);
            }
            _ => {}
        }
        true
    });
    for node in uses {
        finder.inspect(node);
    }
    if name_of(&source.path) == "__main__.py" {
        let is_call =
            |it: &Node| it.kind() == "expression_statement" && it.child(0).is_some_and(|it| it.kind() == "call");
        let effect = RegionEffect::SkipOperator(Operator::Statement, Skip::Arid("launcher"));
        let launch = child_nodes(root).next_back().filter(is_call);
        finder.regions.extend(launch.map(|launch| Region { span: span_of(launch), effect }));
    }
    finder.regions
}

/// Resolves a file's names to their origins, and collects its regions.
struct PythonAridFinder<'a> {
    source: &'a Source,
    /// For each local name or attribute, the qualified name of its value.
    origins: HashMap<&'a str, String>,
    regions: Vec<Region>,
}

impl<'a> PythonAridFinder<'a> {
    fn text(&self, node: Node) -> &'a str {
        self.source.slice(span_of(node))
    }

    fn record_import(&mut self, import: Node) {
        let module = import.child_by_field_name("module_name").map(|module| self.text(module));
        for imported in import.children_by_field_name("name", &mut import.walk()) {
            let name = self.text(imported.child_by_field_name("name").unwrap_or(imported));
            let alias = imported.child_by_field_name("alias").map(|alias| self.text(alias));
            // `import a.b` binds `a`.
            let name = if alias.is_none() { name.split('.').next().unwrap_or(name) } else { name };
            let origin = module.map_or_else(|| name.to_owned(), |module| format!("{module}.{name}"));
            self.origins.insert(alias.unwrap_or(name), origin.replace("typing_extensions", "typing"));
        }
    }

    fn record_binding(&mut self, binding: Node) {
        let origin_of = |field| self.origin(binding.child_by_field_name(field)?);
        let origin = origin_of("right").or_else(|| origin_of("type"));
        let origin =
            origin.filter(|origin| origin.split('.').next().is_some_and(|module| TRACKED_MODULES.contains(&module)));
        if let (Some(target), Some(origin)) = (binding.named_child(0), origin) {
            self.origins.insert(self.text(target), origin);
        }
    }

    fn origin(&self, node: Node) -> Option<String> {
        let origin_of = |field| self.origin(node.child_by_field_name(field)?);
        match node.kind() {
            "identifier" => self.origins.get(self.text(node)).cloned(),
            "attribute" => self.origins.get(self.text(node)).cloned().or_else(|| {
                Some(format!("{}.{}", origin_of("object")?, self.text(node.child_by_field_name("attribute")?)))
            }),
            "call" => Some(origin_of("function")? + "()"),
            "boolean_operator" => origin_of("right"),
            "type" => self.origin(node.named_child(0)?),
            _ => None,
        }
    }

    fn inspect(&mut self, node: Node) -> Option<()> {
        let stands_for =
            |part: Option<Node>, name| part.and_then(|part| self.origin(part)).is_some_and(|it| it == name);
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "call" => self.inspect_call(node)?,
            "subscript" if self.origin(field("value")?)?.starts_with("typing.") => self.exclude(node),
            "assignment" if stands_for(field("type"), "typing.TypeAlias") => self.exclude(node),
            "decorator" if stands_for(node.named_child(0), "typing.overload") => self.exclude(node.parent()?),
            "if_statement" if stands_for(field("condition"), "typing.TYPE_CHECKING") => {
                self.exclude(field("condition")?);
                self.exclude(field("consequence")?);
            }
            "raise_statement" => self.skip_messages(child_nodes(node).next()?, node)?,
            _ => {}
        }
        Some(())
    }

    fn inspect_call(&mut self, call: Node) -> Option<()> {
        let name = self.origin(call.child_by_field_name("function")?)?;
        let (_, rule) = CALLS[CALL_PATTERNS.matches(&name).iter().next()?];
        match rule {
            PythonCallRule::Arid(kind) => {
                self.skip(call.parent().filter(|outer| outer.kind() == "await").unwrap_or(call), kind)
            }
            PythonCallRule::Message => self.skip_messages(call, call.parent()?)?,
            PythonCallRule::Type => self.exclude(call),
            PythonCallRule::Cast => self.exclude(child_nodes(call.child_by_field_name("arguments")?).next()?),
        }
        Some(())
    }

    /// Marks a call's text arguments as arid, including one that the previous statement assigns to a variable.
    fn skip_messages(&mut self, call: Node, statement: Node) -> Option<()> {
        let before = statement.prev_named_sibling().and_then(|before| before.named_child(0));
        let named = before
            .filter(|before| before.kind() == "assignment")
            .and_then(|before| before.child_by_field_name("left").zip(before.child_by_field_name("right")));
        for argument in child_nodes(call.child_by_field_name("arguments")?) {
            let is_keyword = argument.kind() == "keyword_argument";
            let value = if is_keyword { argument.child_by_field_name("value")? } else { argument };
            let value = named.filter(|(name, _)| self.text(*name) == self.text(value)).map_or(value, |(_, it)| it);
            if is_text(value) {
                self.skip(value, "message");
            }
        }
        Some(())
    }

    fn skip(&mut self, node: Node, kind: &'static str) {
        self.regions.push(Region { span: span_of(node), effect: RegionEffect::Skip(Skip::Arid(kind)) });
    }

    fn exclude(&mut self, node: Node) {
        self.regions.push(Region { span: span_of(node), effect: RegionEffect::Exclude });
    }
}

/// Returns whether a node is a string, or is built from one by `+`, `%` or a method such as `format`.
fn is_text(node: Node) -> bool {
    match node.kind() {
        "string" | "concatenated_string" => true,
        "binary_operator" | "parenthesized_expression" => child_nodes(node).any(is_text),
        "call" | "attribute" => node.named_child(0).is_some_and(is_text),
        _ => false,
    }
}
