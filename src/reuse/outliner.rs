//! Splits one file into the parts that are compared on their own, and computes their digests.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use tree_sitter::Node;

use crate::adapter::Language;
use crate::model::{CodePart, NameScope, PartKind, Source, Span};
use crate::mutate::{self, Syntax, TextRole, descendants, self_and_ancestors, span_of};

/// The parts that every file begins with.
pub(super) const TOP_LEVEL: usize = 0;
pub(super) const TEST_TOP_LEVEL: usize = 1;
const DOCUMENTATION: usize = 2;

/// A part, with what is known only while its file is at hand.
pub(super) struct LocatedPart {
    pub part: CodePart,
    /// Where it lies. For a function this includes the header.
    pub span: Span,
    /// The pattern for the runner's names of it, if it may be a test.
    pub test_pattern: Option<String>,
}

/// One file's parts and tokens.
pub(super) struct FileOutline {
    pub parts: Vec<LocatedPart>,
    /// Each token in source order, with the index of its part. Comments are left out.
    pub tokens: Vec<(Span, usize)>,
}

/// Returns a digest of some texts that is the same on every machine.
pub(super) fn digest_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = blake3::Hasher::new();
    texts.into_iter().for_each(|text| _ = hasher.update(text.as_bytes()).update(b"\0"));
    shortened(&hasher)
}

fn shortened(hasher: &blake3::Hasher) -> u64 {
    u64::from_le_bytes(hasher.finalize().as_bytes().as_chunks().0[0])
}

/// Outlines a file. All of a file that is no source is test code.
pub(super) fn outline(language: &dyn Language, source: &Source, is_source: bool) -> FileOutline {
    let (syntax, whole) = (language.syntax(), Span::new(0, source.text.len()));
    let tree = mutate::parse(syntax, source);
    let root = tree.root_node();
    let mut splitter = FileSplitter { syntax, source, parts: Vec::new(), claims: Vec::new(), keys: HashMap::new() };
    [false, true].into_iter().for_each(|is_test| _ = splitter.add(PartKind::TopLevel, is_test, whole, Vec::new(), ""));
    let accessors = syntax.documentation_accessors().iter().map(|name| name.to_string()).collect();
    splitter.add(PartKind::Documentation, true, whole, accessors, "");
    let annotated = |span: Span| root.descendant_for_byte_range(span.start, span.end).map(|it| splitter.extent(it));
    let test_code =
        if is_source { syntax.tests(&tree, source).into_iter().filter_map(annotated).collect() } else { vec![whole] };
    let is_test_code = |node: Node| test_code.iter().any(|it: &Span| it.contains(span_of(node)));
    splitter.claims.extend(outermost(test_code.clone(), |span| *span).into_iter().map(|span| (span, TEST_TOP_LEVEL)));

    let mut declarations = syntax.declarations(root, source, &is_test_code);
    let is_fixture = |it: &&mutate::Declaration| it.scope == NameScope::Packages;
    let fixtures = Vec::from_iter(declarations.iter().filter(is_fixture).map(|it| span_of(it.node)));
    let is_in_fixture = |span: Span| fixtures.iter().any(|fixture| fixture.contains(span));
    let candidates = descendants(root).take_while(|_| !test_code.is_empty()).filter(|node| is_test_code(*node));
    let tests = candidates.filter_map(|node| (language.test_style().definition)(node, source));
    let tests = outermost(tests.filter(|it| !is_in_fixture(span_of(it.node))).collect(), |it| span_of(it.node));
    let test_nodes: HashSet<usize> = tests.iter().map(|test| test.node.id()).collect();
    declarations.retain(|declaration| !test_nodes.contains(&declaration.node.id()));

    let declared: HashSet<usize> = declarations.iter().map(|declaration| declaration.node.id()).collect();
    let runs_at_load =
        |node: &Node| !declared.contains(&node.id()) && syntax.text_role(*node, source) == TextRole::Code;
    for declaration in declarations {
        let (node, kind) = (declaration.node, PartKind::Declaration(declaration.scope));
        let (span, mut place) = (splitter.extent(node), splitter.place_of(node) + declaration.origin);
        if declaration.names.is_empty() {
            // An import that moves past a statement loads its module in another state.
            let earlier = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
            place += &earlier.filter(runs_at_load).count().to_string();
        }
        let part = splitter.add(kind, is_test_code(node), span, declaration.names, &place);
        splitter.claims.push((span, part));
    }
    for function in mutate::functions(syntax, root, source).iter().filter(|function| function.outer.is_none()) {
        let is_in_test = tests.iter().any(|test| span_of(test.node).contains(function.span));
        let node = root.descendant_for_byte_range(function.span.start, function.span.end);
        let Some(node) = node.filter(|_| !is_in_test && !is_in_fixture(function.span)) else { continue };
        let names = Vec::from_iter((!function.name.is_empty()).then(|| function.name.clone()));
        let part = splitter.add(PartKind::Function, is_test_code(node), function.span, names, &splitter.place_of(node));
        splitter.claims.push((function.body, part));
    }
    for test in tests {
        let name = test.node.child_by_field_name(syntax.node_kinds().fields.name);
        let names = Vec::from_iter(name.map(|name| source.slice(span_of(name)).to_owned()));
        let (span, place) = (splitter.extent(test.node), [test.scopes.join("\0"), test.name.clone()].concat());
        let part = splitter.add(PartKind::Function, true, span, names, &place);
        splitter.parts[part].test_pattern = Some(test.name);
        splitter.claims.push((span, part));
    }
    splitter.read_tokens(root)
}

/// Returns the items that lie inside no other, in source order.
fn outermost<T>(mut items: Vec<T>, span: impl Fn(&T) -> Span) -> Vec<T> {
    items.sort_by_key(|item| (span(item).start, Reverse(span(item).end)));
    items.dedup_by(|inner, outer| span(outer).contains(span(inner)));
    items
}

/// Collects a file's parts, and then gives each token to the innermost part that claims it.
struct FileSplitter<'a> {
    syntax: &'a dyn Syntax,
    source: &'a Source,
    parts: Vec<LocatedPart>,
    /// The spans whose tokens belong to a part. They may nest.
    claims: Vec<(Span, usize)>,
    /// How often each identity has occurred.
    keys: HashMap<u64, usize>,
}

impl FileSplitter<'_> {
    /// Adds a part, and returns its index. Parts with the same kind, names and `place` are told apart by their order.
    fn add(&mut self, kind: PartKind, is_test_code: bool, span: Span, names: Vec<String>, place: &str) -> usize {
        let role = format!("{kind:?} {is_test_code} {names:?}");
        let identity = digest_of([self.source.path.as_str(), &role, place]);
        let occurrences = self.keys.entry(identity).or_default();
        let key = identity.wrapping_add(*occurrences as u64);
        *occurrences += 1;
        let part = CodePart { file: 0, key, digest: 0, kind, is_test_code, names };
        self.parts.push(LocatedPart { part, span, test_pattern: None });
        self.parts.len() - 1
    }

    /// Returns the span of a node with its annotations, and with the statement that only wraps it.
    fn extent(&self, node: Node) -> Span {
        let kinds = self.syntax.node_kinds();
        let node = node.parent().filter(|parent| kinds.expression_statements.contains(*parent)).unwrap_or(node);
        let is_annotation = |it: &Node| kinds.annotations.contains(*it);
        let earlier = std::iter::successors(node.prev_sibling(), Node::prev_sibling);
        let attached = earlier.take_while(|it| is_annotation(it) || kinds.comments.contains(*it));
        let first = attached.filter(is_annotation).last().unwrap_or(node);
        Span::new(first.start_byte(), node.end_byte())
    }

    /// Returns the headers of the classes and modules around a node.
    fn place_of(&self, node: Node) -> String {
        let body = self.syntax.node_kinds().fields.body;
        let header = |outer: Node| Some(Span::new(outer.start_byte(), outer.child_by_field_name(body)?.start_byte()));
        let headers = self_and_ancestors(node).skip(1).filter_map(header);
        let end = |header: Span| self.source.slice(header).lines().next().unwrap_or_default();
        headers.flat_map(|header| end(header).split_whitespace()).collect()
    }

    fn read_tokens(mut self, root: Node) -> FileOutline {
        self.claims.sort_by_key(|&(span, part)| (span.start, Reverse(span.end), part));
        let mut reader = TokenReader {
            source: self.source,
            parts: &self.parts,
            claims: &self.claims,
            open: Vec::new(),
            hashers: self.parts.iter().map(|_| None).collect(),
            tokens: Vec::new(),
            end: 0,
        };
        let (mut cursor, mut parents) = (root.walk(), Vec::<u16>::new());
        loop {
            let node = cursor.node();
            let role = self.syntax.text_role(node, self.source);
            if role == TextRole::Code && !is_one_token(node) && cursor.goto_first_child() {
                parents.push(node.kind_id());
                continue;
            }
            reader.read(span_of(node), role, (parents.len(), parents.last().copied().unwrap_or_default()));
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    reader.read_gap(self.source.text.len());
                    let TokenReader { hashers, tokens, .. } = reader;
                    let digests = hashers.iter().map(|hasher| hasher.as_deref().map_or(0, shortened));
                    self.parts.iter_mut().zip(digests).for_each(|(located, digest)| located.part.digest = digest);
                    return FileOutline { parts: self.parts, tokens };
                }
                parents.pop();
            }
        }
    }
}

/// Returns whether white space inside a node may matter.
fn is_one_token(node: Node) -> bool {
    node.is_error() || ["string", "template", "regex", "jsx_text"].iter().any(|word| node.kind().contains(word))
}

/// Feeds tokens, in source order, to the digests of their parts.
struct TokenReader<'a> {
    source: &'a Source,
    parts: &'a [LocatedPart],
    /// The claims that have not begun.
    claims: &'a [(Span, usize)],
    /// The claims around the last token, the innermost last.
    open: Vec<(Span, usize)>,
    hashers: Vec<Option<Box<blake3::Hasher>>>,
    tokens: Vec<(Span, usize)>,
    /// The end of the last token or comment.
    end: usize,
}

impl TokenReader<'_> {
    /// Reads one token. `nesting` is its depth and its parent's kind, which stand for any layout that has a meaning.
    fn read(&mut self, span: Span, role: TextRole, nesting: (usize, u16)) {
        self.read_gap(span.start);
        self.end = self.end.max(span.end);
        if role == TextRole::Comment || span.range().is_empty() {
            return;
        }
        let owner = self.owner_at(span.start);
        // In JavaScript a line break ends such a statement, and the grammar does not always see that.
        let is_cut_off = self.tokens.last().is_some_and(|&(last, _)| {
            matches!(self.source.slice(last), "return" | "yield" | "async" | "break" | "continue")
                && self.source.text[last.end.min(span.start)..span.start].contains('\n')
        });
        let is_no_function = |part: &usize| self.parts[*part].part.kind != PartKind::Function;
        let declaring = self.open.iter().rev().map(|(_, part)| *part).find(is_no_function).unwrap_or(TOP_LEVEL);
        let parts: &[usize] = match role {
            TextRole::Code | TextRole::Comment => &[owner],
            TextRole::Documentation => &[DOCUMENTATION],
            TextRole::Docstring => &[DOCUMENTATION, owner],
            TextRole::DeclaredDocstring => &[DOCUMENTATION, declaring],
        };
        for &part in parts {
            let hasher = self.hashers[part].get_or_insert_default();
            hasher
                .update(&(nesting.0 as u32).to_le_bytes())
                .update(&nesting.1.to_le_bytes())
                .update(&[is_cut_off.into()]);
            hasher.update(self.source.slice(span).as_bytes()).update(b"\0");
        }
        self.tokens.push((span, parts[0]));
    }

    /// Reads the text before this offset that the tree leaves out, such as a component's markup.
    fn read_gap(&mut self, end: usize) {
        let gap = Span::new(self.end.min(end), end);
        let text = self.source.slice(gap);
        if !text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}').is_empty() {
            let start = gap.end - text.trim_start().len();
            self.end = end;
            self.read(Span::new(start, start + text.trim().len()), TextRole::Code, (0, 0));
        }
    }

    fn owner_at(&mut self, offset: usize) -> usize {
        let (begun, later) = self.claims.split_at(self.claims.partition_point(|(span, _)| span.start <= offset));
        self.claims = later;
        self.open.extend(begun);
        self.open.retain(|(span, _)| span.end > offset);
        self.open.last().map_or(TOP_LEVEL, |(_, part)| *part)
    }
}
