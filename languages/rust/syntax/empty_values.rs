//! The empty values that replace literals, returned values and function bodies.

use tree_sitter::Node;

use crate::mutate::{Site, SiteKind, child_nodes, self_and_ancestors};

/// The value for an unknown type. Most types lack `Default`, so it is tried only as a function's whole body.
const DEFAULT_VALUE: &str = "Default::default()";

/// Returns the empty form of a string, array or `vec!` literal, or `None` if the literal is already empty.
pub fn for_literal(site: &Site) -> Option<String> {
    let text = site.text();
    let (is_empty, empty) = match (site.kind, site.node.kind()) {
        (SiteKind::String, _) => {
            let (prefix, rest) = text.split_once('"')?;
            (rest.trim_end_matches('#') == "\"", format!("{}\"\"", prefix.trim_end_matches(['r', '#'])))
        }
        (_, "array_expression") => (child_nodes(site.node).next().is_none(), "[]".to_owned()),
        _ => (text.split_once('!')?.1.split_whitespace().map(str::len).sum::<usize>() == 2, "vec![]".to_owned()),
    };
    (!is_empty).then_some(empty)
}

/// Returns the replacement for a returned value, if its function's return type has a known empty value.
pub fn for_returned(site: &Site) -> Vec<String> {
    let returns = |node: &Node| matches!(node.kind(), "function_item" | "closure_expression" | "async_block");
    let Some(parent) = site.node.parent().filter(|_| is_value(site.node)) else { return Vec::new() };
    // The `body` operator already replaces a function's only expression.
    if parent.kind() == "block" && child_nodes(parent).len() == 1 {
        return Vec::new();
    }
    let Some(type_) =
        self_and_ancestors(parent).find(returns).and_then(|function| function.child_by_field_name("return_type"))
    else {
        return Vec::new();
    };
    of_type(site, type_).into_iter().take(1).filter(|value| !value.contains(DEFAULT_VALUE)).collect()
}

/// Returns the replacements for a function's body.
pub fn for_body(site: &Site) -> Vec<String> {
    let Some(body) = site.part("body").filter(|body| child_nodes(*body).next().is_some()) else { return Vec::new() };
    let signature = &site.source.text[site.node.start_byte()..body.start_byte()];
    let is_const = signature.split_whitespace().take_while(|word| *word != "fn").any(|word| word == "const");
    let values = match site.node.child_by_field_name("return_type") {
        Some(type_) => of_type(site, type_),
        None => vec!["()".to_owned()],
    };
    let trait_ = site.node.parent().and_then(|items| items.parent()?.child_by_field_name("trait"));
    // There the value would only call itself, which every test notices.
    let defines_default = trait_.is_some_and(|it| site.text_of(it).rsplit("::").next() == Some("Default"));
    let usable = values.into_iter().filter(|value| !((is_const || defines_default) && value.contains(DEFAULT_VALUE)));
    usable.map(|value| if value == "()" { "{}".to_owned() } else { format!("{{ {value} }}") }).collect()
}

fn is_value(node: Node) -> bool {
    let kind = node.kind();
    let is_item = kind.ends_with("_item") || matches!(kind, "use_declaration" | "let_declaration" | "macro_definition");
    !node.is_extra() && !is_item && !kind.ends_with("_statement") && kind != "return_expression"
}

/// Returns simple values of a type, the emptiest first. A second one helps where tests expect exactly the first.
fn of_type(site: &Site, type_: Node) -> Vec<String> {
    let owned = |values: &[&str]| values.iter().map(|value| (*value).to_owned()).collect();
    let field = |name: &str| type_.child_by_field_name(name);
    match type_.kind() {
        "unit_type" => owned(&["()"]),
        "primitive_type" => match site.text_of(type_) {
            "bool" => owned(&["false", "true"]),
            "char" => owned(&[r"'\0'"]),
            "f32" | "f64" => owned(&["0.0", "1.0"]),
            _ => owned(&["0", "1"]),
        },
        "reference_type" => match field("type") {
            Some(_) if child_nodes(type_).any(|part| part.kind() == "mutable_specifier") => Vec::new(),
            Some(inner) if site.text_of(inner) == "str" => owned(&["\"\""]),
            Some(inner) if inner.kind() == "array_type" && inner.child_by_field_name("length").is_none() => {
                owned(&["&[]"])
            }
            _ => Vec::new(),
        },
        "tuple_type" => {
            let members: Option<Vec<String>> =
                child_nodes(type_).map(|member| of_type(site, member).into_iter().next()).collect();
            members.filter(|all| all.len() > 1).map(|all| format!("({})", all.join(", "))).into_iter().collect()
        }
        "type_identifier" | "scoped_type_identifier" | "generic_type" => {
            let path = site.text_of(field("type").unwrap_or(type_));
            match (path.rsplit("::").next().unwrap_or(path), field("type_arguments")) {
                ("Option", _) => owned(&["None"]),
                ("String" | "Vec", _) => vec![format!("{path}::new()")],
                ("Ordering", _) => vec![format!("{path}::Equal")],
                ("Result", None) => owned(&["Ok(())"]),
                ("Result", Some(arguments)) => {
                    let success = child_nodes(arguments).find(|argument| argument.kind() != "lifetime");
                    let values = success.map(|success| of_type(site, success)).unwrap_or_default();
                    values.iter().map(|value| format!("Ok({value})")).collect()
                }
                _ => owned(&[DEFAULT_VALUE]),
            }
        }
        _ => Vec::new(),
    }
}
