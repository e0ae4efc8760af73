//! Rewrites one macro call as ordinary Rust of the same length, so that the parser sees the code in its arguments.

use tree_sitter::{Node, Parser};

use super::grammar_gaps::{self, overwrite};
use crate::model::{Source, Span};
use crate::mutate::span_of;

/// The macros whose arguments are data, or are read by the compiler itself.
const DATA_MACROS: &[&str] = &[
    "addr_of",
    "addr_of_mut",
    "asm",
    "cfg",
    "compile_error",
    "concat",
    "env",
    "global_asm",
    "include",
    "include_bytes",
    "include_str",
    "naked_asm",
    "offset_of",
    "option_env",
    "parse_quote",
    "parse_quote_spanned",
    "quote",
    "quote_spanned",
    "stringify",
];
/// The macros that declare statics whose values are computed on first use.
pub const LAZY_STATIC_MACROS: &[&str] = &["lazy_static", "thread_local"];
/// The depth of syntax beyond which a call is left closed, since some code walks trees by recursion.
const MAX_DEPTH: u32 = 200;

/// A macro call whose arguments parse as Rust.
pub struct MacroCall {
    /// The macro's path as it is written, such as `std::vec`.
    pub path: String,
    pub span: Span,
    /// The arguments with their delimiters.
    pub tokens: Span,
    pub form: MacroForm,
    /// The text that stands for the whole call.
    pub(super) rewritten: Vec<u8>,
}

/// What a macro's arguments are.
#[derive(PartialEq, Eq)]
pub enum MacroForm {
    /// Expressions, which are parsed as the arguments of a function.
    Expressions,
    /// Statements, which are parsed as a block.
    Statements,
    /// Items, which are parsed as if they stood in place of the call.
    Items,
    /// The branches of `cfg_if!` or `cfg_select!`, each with the `cfg(…)` under which it is compiled.
    /// They are parsed as items, or else as the branches of an `if` or a `match`.
    Branches(Vec<(Span, String)>),
}

impl MacroCall {
    /// Reads a `macro_invocation`. Returns `None` if its arguments are not Rust, or have nothing to mutate.
    pub fn read(node: Node, source: &Source, parser: &mut Parser) -> Option<Self> {
        let path = source.slice(span_of(node.child_by_field_name("macro")?));
        let name = path.rsplit("::").next()?.trim();
        let token_tree = node.children(&mut node.walk()).find(|part| part.kind() == "token_tree")?;
        let all_tokens = Vec::from_iter(token_tree.children(&mut token_tree.walk()).filter(|it| !it.is_extra()));
        let [opening, tokens @ .., _] = &all_tokens[..] else { return None };
        let is_inert = |token: &Node| {
            matches!(token.kind(), "identifier" | "self" | "," | "." | "::")
                || token.kind() == "string_literal" && name != "vec"
        };
        if DATA_MACROS.contains(&name) || node.has_error() || tokens.iter().all(is_inert) {
            return None;
        }
        let statement = node.parent().filter(|parent| parent.kind() == "expression_statement").unwrap_or(node);
        let among = statement.parent()?.kind();
        let is_item = matches!(among, "source_file" | "declaration_list");
        let call = CallRewriter { source, name, span: span_of(node), delimited: span_of(token_tree), tokens };
        let candidates = match name {
            "cfg_if" | "cfg_select" => vec![call.as_branches(is_item)?],
            _ if is_item || among == "block" && LAZY_STATIC_MACROS.contains(&name) => vec![call.as_items()],
            _ if among == "block" && opening.kind() == "{" => vec![call.as_statements(), call.as_expressions()],
            _ => vec![call.as_expressions(), call.as_statements()],
        };
        let (form, rewritten) = candidates.into_iter().find(|(form, text)| {
            let before: &[u8] = if is_item || *form == MacroForm::Items { b"mod m {" } else { b"fn f() {" };
            is_valid(parser, &[before, text, b"}"].concat())
        })?;
        Some(Self { path: path.to_owned(), span: call.span, tokens: call.delimited, form, rewritten })
    }

    /// Returns the last part of the macro's path.
    pub fn name(&self) -> &str {
        self.path.rsplit("::").next().unwrap_or_default().trim()
    }

    /// Returns the spans of the code among the arguments.
    pub fn code(&self) -> Vec<Span> {
        match &self.form {
            MacroForm::Branches(branches) => branches.iter().map(|(code, _)| *code).collect(),
            _ => vec![interior(self.tokens)],
        }
    }
}

fn is_valid(parser: &mut Parser, text: &[u8]) -> bool {
    let tree = grammar_gaps::parse(parser, text);
    let mut cursor = tree.walk();
    while cursor.depth() <= MAX_DEPTH {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return !tree.root_node().has_error();
                }
            }
        }
    }
    false
}

/// Returns a span without its delimiters.
fn interior(delimited: Span) -> Span {
    Span::new(delimited.start + 1, delimited.end - 1)
}

/// The parts of one call, from which each way to read it is made.
struct CallRewriter<'a> {
    source: &'a Source,
    name: &'a str,
    span: Span,
    delimited: Span,
    /// The tokens between the delimiters. A group in delimiters of its own is one token.
    tokens: &'a [Node<'a>],
}

/// One branch of `cfg_if!` or `cfg_select!`.
struct CfgBranch {
    /// The tokens that hold its condition, if it has any.
    head: Option<Span>,
    /// Its own predicates, separated by commas.
    predicates: String,
    code: Span,
    has_braces: bool,
}

impl CallRewriter<'_> {
    /// Returns the call's text with these spans blanked out, and then these texts put at their offsets.
    fn edited(&self, blanked: &[Span], inserted: &[(usize, &str)]) -> Vec<u8> {
        let (mut text, start) = (self.source.slice(self.span).as_bytes().to_vec(), self.span.start);
        blanked.iter().for_each(|span| overwrite(&mut text, Span::new(span.start - start, span.end - start), b' '));
        inserted.iter().for_each(|(at, new)| text[at - start..][..new.len()].copy_from_slice(new.as_bytes()));
        text
    }

    /// Returns the span of the path and its `!`.
    fn head(&self) -> Span {
        Span::new(self.span.start, self.delimited.start)
    }

    fn as_expressions(&self) -> (MacroForm, Vec<u8>) {
        let find = |kind: &str| self.tokens.iter().find(|token| token.kind() == kind);
        let bang = self.span.start + self.source.slice(self.head()).find('!').unwrap_or_default();
        let mut inserted = vec![(bang, " "), (self.delimited.start, "("), (self.delimited.end - 1, ")")];
        inserted.extend(find(";").filter(|_| self.name == "vec").map(|semicolon| (semicolon.start_byte(), ",")));
        let pattern = find(",").filter(|_| self.name == "matches").map(|comma| {
            let guard =
                self.tokens.iter().find(|token| token.kind() == "if" && token.start_byte() > comma.start_byte());
            Span::new(comma.end_byte(), guard.map_or(self.delimited.end - 1, Node::end_byte))
        });
        (MacroForm::Expressions, self.edited(pattern.as_slice(), &inserted))
    }

    fn as_statements(&self) -> (MacroForm, Vec<u8>) {
        let braces = [(self.delimited.start, "{"), (self.delimited.end - 1, "}")];
        (MacroForm::Statements, self.edited(&[self.head()], &braces))
    }

    fn as_items(&self) -> (MacroForm, Vec<u8>) {
        // The last static of `thread_local!` needs no semicolon.
        let delimiters = [(self.delimited.start, " "), (self.delimited.end - 1, ";")];
        (MacroForm::Items, self.edited(&[self.head()], &delimiters))
    }

    fn as_branches(&self, is_item: bool) -> Option<(MacroForm, Vec<u8>)> {
        let is_if = self.name == "cfg_if";
        let branches = if is_if { self.branches_of_if()? } else { self.branches_of_select()? };
        let text = if is_item {
            let mut text = self.edited(&[self.span], &[(self.span.end - 1, ";")]);
            for CfgBranch { code, .. } in branches.iter().filter(|branch| branch.has_braces) {
                let place = code.start - self.span.start..code.end - self.span.start;
                text[place].copy_from_slice(self.source.slice(*code).as_bytes());
            }
            text
        } else {
            // The expression starts where the call does, so that a probe before it is outside the call.
            let keyword = if is_if { "try" } else { "match c" };
            let heads = || branches.iter().filter_map(|branch| branch.head);
            let mut inserted =
                vec![(self.span.start, keyword), (self.delimited.start, "{"), (self.delimited.end - 1, "}")];
            inserted.extend(heads().map(|head| (head.start, "c")));
            self.edited(&Vec::from_iter(heads().chain([self.head()])), &inserted)
        };
        let with_condition = |(index, branch): (usize, &CfgBranch)| {
            let earlier = branches[..index].iter().map(|earlier| format!("not({})", earlier.predicates));
            let all = Vec::from_iter(earlier.chain((!branch.predicates.is_empty()).then(|| branch.predicates.clone())));
            (
                branch.code,
                if let [only] = &all[..] { format!("cfg({only})") } else { format!("cfg(all({}))", all.join(", ")) },
            )
        };
        Some((MacroForm::Branches(branches.iter().enumerate().map(with_condition).collect()), text))
    }

    /// Reads `if #[cfg(…)] {…} else if #[cfg(…)] {…} else {…}`.
    fn branches_of_if(&self) -> Option<Vec<CfgBranch>> {
        let branch = |tokens: &[Node]| {
            let (body, before) = tokens.split_last().filter(|(body, _)| self.has_braces(body))?;
            let (head, predicates) = match before {
                [.., hash, attribute] if hash.kind() == "#" => {
                    let predicates = attribute.children(&mut attribute.walk()).find(|it| it.kind() == "token_tree")?;
                    let has_several = predicates.children(&mut predicates.walk()).any(|it| it.kind() == ",");
                    let text = self.source.slice(interior(span_of(predicates)));
                    let text = if has_several { format!("all({text})") } else { text.to_owned() };
                    (Some(Span::new(hash.start_byte(), attribute.end_byte())), text)
                }
                _ => (None, String::new()),
            };
            Some(CfgBranch { head, predicates, code: interior(span_of(*body)), has_braces: true })
        };
        self.tokens.split_inclusive(|token| self.has_braces(token)).map(branch).collect()
    }

    /// Reads `predicate => {…}` and `predicate => expression,`.
    fn branches_of_select(&self) -> Option<Vec<CfgBranch>> {
        let span_of_all = |tokens: &[Node]| Some(Span::new(tokens.first()?.start_byte(), tokens.last()?.end_byte()));
        let (mut branches, mut rest) = (Vec::new(), self.tokens);
        while !rest.is_empty() {
            let arrow = rest.iter().position(|token| token.kind() == "=>")?;
            let (head, after) = (span_of_all(&rest[..arrow])?, &rest[arrow + 1..]);
            let has_braces = self.has_braces(after.first()?);
            let length = if has_braces { 1 } else { after.iter().take_while(|token| token.kind() != ",").count() };
            let body = span_of_all(&after[..length])?;
            let predicates = Some(self.source.slice(head)).filter(|text| *text != "_").unwrap_or_default().to_owned();
            let code = if has_braces { interior(body) } else { body };
            branches.push(CfgBranch { head: Some(head), predicates, code, has_braces });
            rest = &after[length..];
            rest = &rest[usize::from(rest.first().is_some_and(|token| token.kind() == ","))..];
        }
        Some(branches)
    }

    fn has_braces(&self, token: &Node) -> bool {
        token.kind() == "token_tree" && self.source.slice(span_of(*token)).starts_with('{')
    }
}
