//! The mutation operators, by the names that users and reports know.

use serde::{Deserialize, Serialize};

/// A kind of mutation.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Operator {
    /// `<` ↔ `<=`, `>` ↔ `>=`
    Boundary,
    /// Negate a comparison: `==` ↔ `!=`, `<` → `>=`, `is` ↔ `is not`, `in` ↔ `not in`
    Comparison,
    /// A condition becomes true or false; a loop's only false
    Condition,
    /// `&&` ↔ `||`, `??` → `&&`, `?.` → `.`
    Logical,
    /// Drop `!`, `not`, `~` or a unary minus
    Negation,
    /// `+` ↔ `-`, `*` ↔ `/`; `%`, `//` and `**` → `*`
    Arithmetic,
    /// `&` ↔ `|`, `^` → `&`, `<<` ↔ `>>`
    Bitwise,
    /// `+=` ↔ `-=` and their kin, `++` ↔ `--`
    Assignment,
    /// Flip a boolean, n → n + 1, empty a string or a collection
    Literal,
    /// Delete a call, a reassignment, a `throw` or `raise`, a match arm or a case
    Statement,
    /// Return the type's empty value
    Return,
    /// Replace a function's whole body
    Body,
    /// Drop `trim`, `sort`, `filter` and the like; swap `min` with `max`, `any` with `all`
    Method,
    /// Remove one operand of `&&` or `||`
    Operand,
    /// Drop an optional argument (off by default)
    Argument,
    /// Narrow a range or a slice by one at either end (off by default)
    Range,
    /// `break` ↔ `continue` (off by default)
    Jump,
    /// Drop an anchor or a quantifier from a regular expression (off by default)
    Regex,
}

impl Operator {
    /// Returns whether the operator is used unless `--operator` or `polymut.toml` chooses others.
    pub fn is_default(self) -> bool {
        !matches!(self, Self::Argument | Self::Range | Self::Jump | Self::Regex)
    }

    /// Returns the operators that are used by default.
    pub fn defaults() -> Vec<Self> {
        <Self as clap::ValueEnum>::value_variants().iter().copied().filter(|it| it.is_default()).collect()
    }

    /// Returns whether the operator is as old as the formats, so that every stored report and mutant id allows for it.
    pub fn is_in_every_version(self) -> bool {
        self <= Self::Method
    }

    /// Returns the operator as `--operator` and the report spell it. The name is part of each mutant's id.
    pub fn name(self) -> &'static str {
        match self {
            Self::Boundary => "boundary",
            Self::Comparison => "comparison",
            Self::Condition => "condition",
            Self::Logical => "logical",
            Self::Negation => "negation",
            Self::Arithmetic => "arithmetic",
            Self::Bitwise => "bitwise",
            Self::Assignment => "assignment",
            Self::Literal => "literal",
            Self::Statement => "statement",
            Self::Return => "return",
            Self::Body => "body",
            Self::Method => "method",
            Self::Operand => "operand",
            Self::Argument => "argument",
            Self::Range => "range",
            Self::Jump => "jump",
            Self::Regex => "regex",
        }
    }
}
