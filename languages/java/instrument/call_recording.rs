//! Rewrites an instrumented file so that its methods and constructors record their calls, through `CallLog.java`.

use tree_sitter::Node;

use crate::adapter::function_key;
use crate::java::syntax::tree::{self, FUNCTIONS, descendants, field_text};
use crate::model::Span;
use crate::mutate::{SpanWrapper, child_nodes, span_of};

/// Returns the text of the file at this path with the recording added.
pub fn with_recording(path: &str, text: &str) -> String {
    let (tree, mut wraps) = (tree::parse(text), SpanWrapper::default());
    for node in descendants(tree.root_node()) {
        if is_recorded(node) {
            record_calls(&mut wraps, node, path, text);
        } else if node.kind() == "return_statement" {
            record_result(&mut wraps, node, text);
        }
    }
    wraps.apply(text).text
}

/// The nesting order of the texts that wrap one span, from the outermost in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RecordingLayer {
    Call,
    Result,
}

fn is_recorded(node: Node) -> bool {
    let has_statements = || node.child_by_field_name("body").is_some_and(|body| body.byte_range().len() > 2);
    matches!(node.kind(), "method_declaration" | "constructor_declaration") && !node.has_error() && has_statements()
}

fn record_calls(wraps: &mut SpanWrapper<RecordingLayer>, member: Node, path: &str, text: &str) -> Option<()> {
    let (name, body) = (field_text(member, "name", text)?, member.child_by_field_name("body")?);
    let name_of = |parameter: Node| {
        let declarator = || child_nodes(parameter).find(|part| part.kind() == "variable_declarator");
        field_text(parameter, "name", text).or_else(|| field_text(declarator()?, "name", text))
    };
    let arguments =
        Vec::from_iter(child_nodes(member.child_by_field_name("parameters")?).filter_map(name_of)).join(", ");
    let prologue = child_nodes(body).find(|statement| statement.kind() == "explicit_constructor_invocation");
    let statements = Span::new(prologue.map_or(body.start_byte() + 1, |it| it.end_byte()), body.end_byte() - 1);
    let (made, receiver) = match member.kind() {
        "constructor_declaration" => ("$call.returned(this);", "null"),
        _ => ("", if tree::has_modifier(member, "static") { "null" } else { "this" }),
    };
    let (class, key) = ("polymut.guest.CallLog", function_key(path, name));
    let opening = format!(
        " {class} $call = new {class}({key}, \"{name}\", new java.lang.Object[] {{{arguments}}}); {made} try {{"
    );
    let closing = format!(
        "}} catch (java.lang.Throwable $thrown) {{ $call.threw($thrown); throw $thrown; }} finally {{ $call.end({receiver}); }}"
    );
    (!statements.range().is_empty()).then(|| _ = wraps.wrap(statements, RecordingLayer::Call, opening, closing))
}

/// Turns `return x;` into a block that keeps `x` in a variable of the method's type.
fn record_result(wraps: &mut SpanWrapper<RecordingLayer>, statement: Node, text: &str) -> Option<()> {
    let method = tree::enclosing(statement, FUNCTIONS).filter(|it| is_recorded(*it))?;
    let (keyword, type_) = (statement.child(0)?, child_nodes(statement).next().and(field_text(method, "type", text))?);
    let dimensions = field_text(method, "dimensions", text).unwrap_or_default();
    wraps.wrap(span_of(statement), RecordingLayer::Result, "{ /*", " $call.returned($result); return $result; }");
    wraps.wrap(span_of(keyword), RecordingLayer::Result, "", format!("*/ {type_}{dimensions} $result = "));
    Some(())
}
