//! The names by which shared rules recognise parts of a syntax tree. Each language gives those of its own grammar.

use tree_sitter::Node;

/// A set of node kinds, named as the grammar names them.
#[derive(Clone, Copy)]
pub struct KindSet(pub &'static [&'static str]);

impl KindSet {
    /// The set for a construct that the language does not have.
    pub const NONE: Self = Self(&[]);

    /// Returns whether a node is of one of these kinds.
    pub fn contains(self, node: Node) -> bool {
        self.0.contains(&node.kind())
    }
}

/// A grammar's names for the nodes that skip comments, equivalent mutants, triage keys and `polymut tests` go by.
pub struct NodeKinds {
    /// Comments. Triage keys leave them out, so a change to this set changes users' keys.
    pub comments: KindSet,
    /// Statements, declarations and clauses. A triage key covers the innermost one around its mutant, so a change to
    /// this set changes users' keys.
    pub statements: KindSet,
    /// The blocks in which every child counts as a statement, whatever its kind. A change to this set changes keys too.
    pub statement_lists: KindSet,
    /// All blocks whose children run one after another.
    pub blocks: KindSet,
    /// The statements that only wrap an expression.
    pub expression_statements: KindSet,
    /// Expressions in parentheses.
    pub parentheses: KindSet,
    /// The statements and expressions that choose between two branches.
    pub conditionals: KindSet,
    /// The nodes inside which a condition that was checked outside is not relied on. Every loop and function must be
    /// among them, and listing more only means that fewer mutants are skipped.
    pub loops_and_functions: KindSet,
    /// The nodes that can be an assertion, or a call to a helper that makes one.
    pub calls: KindSet,
    /// Classes, which have a name and a body but are not functions.
    pub classes: KindSet,
    /// The annotations that can stand between a skip comment and the declaration that it applies to.
    pub annotations: KindSet,
    /// The text with which such an annotation starts, where its kind does not tell.
    pub annotation_prefix: Option<&'static str>,
    /// The children of a declaration that hold its annotations.
    pub annotation_lists: KindSet,
    /// The nodes in which a comment must be wrapped in some places, as it is in braces in JSX.
    pub comment_wrappers: KindSet,
    pub fields: FieldNames,
    pub keywords: KeywordNames,
}

/// A grammar's names for the children of its nodes.
pub struct FieldNames {
    /// The name of a function or variable.
    pub name: &'static str,
    /// The body of a function or loop. Triage keys leave it out.
    pub body: &'static str,
    /// The value that a variable is declared with.
    pub value: &'static str,
    /// The operator of a binary expression.
    pub operator: &'static str,
    /// The condition of an `if`.
    pub condition: &'static str,
    /// The first branch of an `if`. Triage keys leave it out.
    pub consequence: &'static str,
    /// The `else` branch of an `if`.
    pub alternative: &'static str,
}

/// The words of a language by which equivalent mutants are recognised.
pub struct KeywordNames {
    /// The keywords that leave a block early.
    pub exits: &'static [&'static str],
    /// The starts of the statements which say that they cannot be reached.
    pub impossible: &'static [&'static str],
    /// The text that starts an `else` branch.
    pub else_prefix: &'static str,
    /// The text that stands before a returned value.
    pub return_prefix: &'static str,
    /// The names by which a method refers to its own object.
    pub receivers: &'static [&'static str],
    /// The usual names of a method that says whether two objects are equal.
    pub equality_methods: &'static [&'static str],
}
