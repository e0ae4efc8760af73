//! Recognises the survivors in routine code: accessors, conventional methods, and precautions.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{FunctionResult, MutantResult, Operator, Status, pattern};

/// Code that releases a resource, writes out a buffer or makes a copy.
static PRECAUTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(await )?[\w$.?]+\.(close|flush|copy)\(\)\??;?$"));
/// A statement that refuses a null, or that only wraps an exception which its function may not throw.
static ROUTINE_THROW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^throw new (NullPointerException\(|(Runtime|IllegalState|UncheckedIO)Exception\((e|ex|cause|\w*[eE]xception)\);$)",
    )
});
/// A statement that leaves a field without a value.
static EMPTY_FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(self|this)\.\w+(: .+)? = (None|null|undefined);?$"));
/// A statement that gives a field the value that it starts with in Java.
static DEFAULT_FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^this\.\w+ = (null|false|0);$"));
/// A body that only returns a field, stores an argument in one, or says that its method is not supported.
static TRIVIAL_BODY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\{?\s*((return )?&?(this\.|self\.)?(?<returned>[\pL_#]\w*)|(this|self)\.[\w#]+ = \w+",
        r"|throw new UnsupportedOperationException\(.*\));?\s*\}?$"
    ))
});
/// The methods that a language expects of many classes, whether or not the program uses them.
const CONVENTIONAL_METHODS: &[&str] = &["equals", "eq", "__eq__", "__ne__", "toString", "__str__"];
/// The methods whose result is only a hint for an allocation.
const HINT_METHODS: &[&str] = &["size_hint", "__length_hint__"];

/// Returns whether a survivor lies in routine code. `function` is the function around it.
pub(super) fn is_boilerplate(mutant: &MutantResult, function: Option<&FunctionResult>) -> bool {
    let (code, name) = (mutant.original(), function.map_or("", |it| &it.name));
    let is_java_constructor = mutant.source.path.ends_with(".java") && name.starts_with(char::is_uppercase);
    let is_routine = match mutant.operator {
        Operator::Statement if is_java_constructor && DEFAULT_FIELD.is_match(code) => true,
        Operator::Statement if EMPTY_FIELD.is_match(code) => matches!(name, "__init__" | "constructor"),
        Operator::Statement if ROUTINE_THROW.is_match(code) => true,
        Operator::Statement | Operator::Return | Operator::Method => PRECAUTION.is_match(code),
        _ => false,
    };
    let is_trivial =
        || CONVENTIONAL_METHODS.contains(&name) || function.is_some_and(|it| is_accessor(mutant.source.slice(it.body)));
    is_routine || HINT_METHODS.contains(&name) || mutant.verdict.status == Status::NoCoverage && is_trivial()
}

/// Returns whether a body is trivial. One that returns a fixed answer is not, since that answer is a decision.
fn is_accessor(body: &str) -> bool {
    let is_answer = |it: regex::Match| matches!(it.as_str(), "true" | "false" | "True" | "False");
    TRIVIAL_BODY.captures(body).is_some_and(|it| !it.name("returned").is_some_and(is_answer))
}
