//! Writes the statement by which a function records a call of itself, through `guest/calls.rs`.
//!
//! The function calls itself again, and so gets its result without any change to its body.

use tree_sitter::Node;

use super::single_line::SingleLineText;
use crate::adapter::function_key;
use crate::model::Source;
use crate::mutate::{child_nodes, descendants, span_of};
use crate::rust::project::shim::RUNTIME_CRATE as RT;
use crate::rust::syntax::last_segment;

/// Returns the statement, or `None` for a function that cannot call itself with its own arguments.
pub fn statement(function: Node, source: &Source, single_line: &SingleLineText) -> Option<String> {
    let text = |node: Node| single_line.slice(span_of(node));
    let (name, result) = (text(function.child_by_field_name("name")?), function.child_by_field_name("return_type"));
    let modifiers =
        child_nodes(function).find(|part| part.kind() == "function_modifiers").map(text).unwrap_or_default();
    let is_opaque =
        result.into_iter().flat_map(descendants).any(|it| matches!(it.kind(), "abstract_type" | "never_type"));
    let parameters = Vec::from_iter(child_nodes(function.child_by_field_name("parameters")?));
    let names: Vec<String> = parameters.iter().map(|it| parameter_name(*it).map(text)).collect::<Option<_>>()?;
    let owner = owner_path(function, &text)?;
    let may_shadow = |item: Node| match item.kind() {
        "use_declaration" => text(item).contains(&name) || text(item).contains('*'),
        _ => item.child_by_field_name("name").is_some_and(|it| text(it) == name),
    };
    let is_shadowed = names.contains(&name) || child_nodes(function.child_by_field_name("body")?).any(may_shadow);
    if modifiers.contains("async") || is_opaque || owner.is_empty() && is_shadowed {
        return None;
    }

    let generics = function.child_by_field_name("type_parameters").into_iter().flat_map(child_nodes);
    let generics =
        generics.filter(|it| it.kind() != "lifetime_parameter").filter_map(|it| it.child_by_field_name("name"));
    let call = format!("{owner}{name}::<{}>({})", Vec::from_iter(generics.map(text)).join(","), names.join(","));
    let call = if modifiers.contains("unsafe") { format!("unsafe {{ {call} }}") } else { call };
    let shown = |value: &str| format!("{RT}::Shown(&{value}).printable()");
    let arguments = Vec::from_iter(names.iter().filter(|name| *name != "self").map(|name| shown(name))).join(",");

    let is_output = |(parameter, _): &(&Node, &String)| {
        let type_ = parameter.child_by_field_name("type").unwrap_or(**parameter);
        text(type_).starts_with('&') && child_nodes(type_).any(|part| part.kind() == "mutable_specifier")
    };
    let outputs = Vec::from_iter(parameters.iter().zip(&names).filter(is_output));
    // Any other result, or a named lifetime, may keep such an object borrowed.
    let is_released = result.is_none_or(|type_| type_.kind() == "primitive_type")
        && outputs.iter().all(|(parameter, _)| !text(**parameter).contains("&'"));
    let object = |(_, name): &(&Node, &String)| format!("polymut_call.object({});", shown(name));
    let objects: String = outputs.iter().filter(|_| is_released).map(object).collect();
    let ending = match result {
        _ if !is_released && !outputs.is_empty() => "outputs",
        None => "ends",
        Some(_) => "returns",
    };
    let key = function_key(&source.path, &name);
    Some(format!(
        "if unsafe {{ {RT}::PENDING_CALLS }} && {RT}::should_record() {{ \
         let polymut_call = {RT}::Call::begin({key}, \"{name}\", &[{arguments}]); let polymut_result = {call}; \
         {objects} polymut_call.end(\"{ending}\", {}); return polymut_result; }}",
        shown("polymut_result")
    ))
}

/// Returns the variable that holds a parameter's whole value, if there is one.
fn parameter_name(parameter: Node) -> Option<Node> {
    let pattern = match parameter.kind() {
        "self_parameter" => child_nodes(parameter).next_back()?,
        _ => parameter.child_by_field_name("pattern")?,
    };
    matches!(pattern.kind(), "identifier" | "self").then_some(pattern)
}

/// Returns the text before a function's name in a call of it, or `None` if it is a destructor.
fn owner_path(function: Node, text: &impl Fn(Node) -> String) -> Option<String> {
    let owner = function.parent().and_then(|items| items.parent());
    let Some(owner) = owner.filter(|owner| matches!(owner.kind(), "impl_item" | "trait_item")) else {
        return Some(String::new());
    };
    match owner.child_by_field_name("trait").map(text) {
        Some(trait_) => (last_segment(&trait_) != "Drop").then(|| format!("<Self as {trait_}>::")),
        None => Some("Self::".to_owned()),
    }
}
