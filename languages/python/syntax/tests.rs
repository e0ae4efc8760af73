//! Tests the mutants of small programs, and the invariants of all mutants on generated programs.

use super::grammar::PythonSyntax;
use crate::mutate::invariants::{checked_mutants, describe};

/// Describes the mutants whose description starts with one of these prefixes.
fn mutants(text: &str, starts: &[&str]) -> Vec<String> {
    let all = checked_mutants(&PythonSyntax, "a.py", text);
    all.iter().map(describe).filter(|shown| starts.iter().any(|start| shown.starts_with(start))).collect()
}

/// Describes the mutants of the default operators that are not skipped.
fn judged(text: &str) -> Vec<String> {
    checked_mutants(&PythonSyntax, "a.py", text)
        .iter()
        .filter(|mutant| mutant.skip.is_none() && mutant.operator.is_default())
        .map(describe)
        .collect()
}

#[test]
fn each_link_of_a_chain_of_comparisons_is_a_site() {
    let expected = [
        "boundary: a < b not in c is not d -> a <= b not in c is not d",
        "comparison: a < b not in c is not d -> a >= b not in c is not d",
        "comparison: a < b not in c is not d -> a < b in c is not d",
        "comparison: a < b not in c is not d -> a < b not in c is d",
    ];
    assert_eq!(judged("x = a < b not in c is not d\n"), expected);
}

#[test]
fn operators_keep_their_operands() {
    let expected = [
        "logical: a and b and c -> (a and b) or c",
        "operand: a and b and c -> a and b",
        "logical: a and b -> (a or b)",
        "operand: a and b -> a",
        "operand: a and b -> b",
    ];
    assert_eq!(judged("x = a and b and c\n"), expected);
    assert_eq!(judged("x = -a ** b\n"), ["negation: -a ** b -> a ** b", "arithmetic: a ** b -> (a * b)"]);
    assert_eq!(judged("x //= y\n"), ["assignment: x //= y -> x *= y", "statement: x //= y -> pass"]);
}

#[test]
fn misread_code_is_mutated_as_python_reads_it() {
    assert_eq!(judged("x = a ^ b & c\n"), ["bitwise: a ^ b & c -> a & (b & c)", "bitwise: b & c -> (b | c)"]);
    assert_eq!(judged("x = f(*a + b), [*c.strip() + d]\n").len(), 4);
    assert_eq!(mutants("x = [*a + b]\n", &["arithmetic"]), ["arithmetic: a + b -> a - b"]);
    assert_eq!(mutants("def f():\n g()\n return *a + b, c\n", &["return"]), ["return: *a + b, c -> None"]);
    assert_eq!(
        mutants("x = y % await a ** b\n", &["arithmetic: await"]),
        ["arithmetic: await a ** b -> (await a * b)"]
    );
    assert_eq!(judged("type(a).n = 1\n"), ["statement: type(a).n = 1 -> pass", "literal: 1 -> 2"]);
}

#[test]
fn the_syntax_of_python_3_15_is_parsed() {
    for code in [
        "lazy import json\nif c:\n    lazy  from . import d\n    lazy = a + b\n",
        "x = [*c for c in a + b]\n",
        "x = f(*[a + b] for c in d), g(*c, **d), (*c, d)\n",
        "x = {**{c: a + b} for c in d}, {**c}, {*c.d for c in e}\n",
        "x = t'{a + b!r:>{c}} d' t'e'\n",
        "try: c\nexcept D, E, F: a + b\n",
        "try: c\nexcept* D, E: a + b\n",
        "def f[T = int, *U = *tuple[int], **P = [str]](): return a + b\n",
    ] {
        let source = std::sync::Arc::new(crate::model::Source::new("a.py", code));
        assert_eq!(crate::mutate::mutate(&PythonSyntax, &source).unwrap().unparsed, [], "{code}");
        assert_eq!(mutants(code, &["arithmetic"]), ["arithmetic: a + b -> a - b"], "{code}");
    }
}

#[test]
fn every_kind_of_condition_is_forced() {
    let text = "if a: pass\nelif b: pass\nwhile c: pass\nx = [p if d else q for p in r if e]\n";
    let forced: Vec<String> = mutants(text, &["condition"]).iter().map(|it| it.replace("condition: ", "")).collect();
    let expected =
        "a -> True, a -> False, b -> True, b -> False, c -> False, d -> True, d -> False, e -> True, e -> False";
    assert_eq!(forced.join(", "), expected);
}

#[test]
fn literals_are_emptied_in_their_own_kind() {
    let expected = [
        "literal: rb'a' -> b''",
        "literal: \"a\" 'b' -> \"\"",
        "literal: f\"{d['k']}\" -> \"\"",
        "literal: 'k' -> ''",
        "literal: {a} -> set()",
        "literal: True -> False",
    ];
    assert_eq!(judged("x = rb'a', \"a\" 'b', f\"{d['k']}\", '', {a}, [ ], True\n"), expected);
}

#[test]
fn only_what_declares_nothing_is_deleted() {
    let text = "def f(a):\n b = c\n b = d\n a = d\n e.b, a = d\n g, a = d\n del a[b]\n raise E\n";
    let deleted = ["b = d", "a = d", "e.b, a = d", "del a[b]", "raise E"].map(|it| format!("statement: {it} -> pass"));
    assert_eq!(mutants(text, &["statement"]), deleted);
    assert_eq!(judged("match a:\n case b: pass\n"), [""; 0]);
    assert_eq!(judged("match a:\n case {'k': b}: pass\n case c: pass\n").len(), 2);
}

#[test]
fn a_body_keeps_its_docstring_and_its_kind() {
    let body = |text| mutants(text, &["body"]);
    assert_eq!(body("def f() -> int:\n 'Doc.'\n return a # so\n # end\n"), ["body: return a -> return 0"]);
    assert_eq!(
        body("def f() -> bool: return a\n"),
        ["body: return a -> return False", "body: return a -> return True"]
    );
    assert_eq!(body("def f() -> list[a] | None: return a\n"), ["body: return a -> return None"]);
    assert_eq!(body("def f(): yield a\n"), ["body: yield a -> yield from ()"]);
    assert_eq!(body("async def f(): yield a\n"), ["body: yield a -> return; yield"]);
    assert_eq!(
        body("def f(): g(); g()\ndef h(): ...\ndef i(): raise NotImplementedError\n"),
        ["body: g(); g() -> pass"]
    );
}

#[test]
fn well_known_calls_are_dropped_or_swapped() {
    let expected = [
        "method: a.strip() -> a",
        "method: sorted(a, key=b) -> list(a)",
        "method: abs(a or b) -> (a or b)",
        "method: filter(f, a) -> a",
        "method: min(a) -> max(a)",
    ];
    let text = "x = a.strip(), sorted(a, key=b), abs(a or b), filter(f, a), min(a), copy.copy(a), sorted(*a)\n";
    assert_eq!(mutants(text, &["method"]), expected);
}

#[test]
fn types_docstrings_and_exports_have_no_mutants() {
    let text = "'Doc.'\nimport typing as t\nfrom typing import overload\n__all__ = ['a']\nT = t.TypeVar('T')\n\
        K = t.Literal[1]\nU: t.TypeAlias = a | b\nx: a | b = t.cast('a', y)\nif t.TYPE_CHECKING:\n z = 1\n\
        @overload\ndef f(a: 'b' = 1): ...\nwith a as (b, c): pass\n";
    assert_eq!(mutants(text, &[""]), [""; 0]);
    assert_eq!(mutants("TYPE_CHECKING = False\nif TYPE_CHECKING:\n z = 1\n", &[""]), [""; 0]);
}

#[test]
fn arid_code_goes_by_the_api_and_not_by_names() {
    let text = "import logging, asyncio\nfrom time import sleep as nap\nfrom prometheus_client import Counter\n\
        self.out = logging.getLogger('a')\nself.out.info('b', 1)\nnap(2)\nawait asyncio.sleep(3)\n\
        hits = Counter('c')\nhits.labels('d').inc()\nlogger.info(4)\nsleep(n)\n";
    let expected = [
        "statement: self.out = logging.getLogger('a') -> pass",
        "statement: logger.info(4) -> pass",
        "literal: 4 -> 5",
        "statement: sleep(n) -> pass",
    ];
    assert_eq!(judged(text), expected);
}

#[test]
fn the_text_of_an_error_is_arid() {
    let text = "assert a, 'b'\nm = f'c{d + 1}'\nraise E(m, 'e %s' % f, why='g'.format(2), code=404)\n";
    assert_eq!(judged(text)[1..], ["literal: 404 -> 405"]);
}

#[test]
fn pragmas_cover_a_line_a_statement_a_block_or_a_range() {
    let text = "a = 1 # pragma: no mutate\nb = [\n 2,\n] # pragma: no cover, no mutate\nc = 3\n\
        def f(): # pragma: no mutate block\n return 4\nd = 5\n# pragma: no mutate start\ne = 6\n\
        # pragma: no mutate end\ng = 7\n# polymut: skip tuned by hand\nh = 8\n";
    assert_eq!(judged(text), ["literal: 3 -> 4", "literal: 5 -> 6", "literal: 7 -> 8"]);
}

fn expression(random: &mut fastrand::Rng, depth: usize) -> String {
    const ATOMS: &[&str] = &["a", "größe", "7", "0.5", "'é'", "True", "[a]", "f'{a}'"];
    const FORMS: &[&str] = &[
        "$ + $",
        "$ ** $",
        "$ // $",
        "$ ^ $ & $",
        "$ | $",
        "($ <= $ < $)",
        "($ is not $)",
        "($ and $ or $)",
        "(not $)",
        "-$",
        "($ if $ else $)",
        "(lambda: $)",
        "[*a + $]",
        "sorted($)",
        "($).strip()",
        "{$: $}",
        "($ # so\n< $)",
    ];
    let forms = if depth == 0 { ATOMS } else { FORMS };
    filled(forms[random.usize(..forms.len())], || expression(random, depth - 1))
}

fn filled(form: &str, mut part: impl FnMut() -> String) -> String {
    form.chars().map(|letter| if letter == '$' { part() } else { letter.to_string() }).collect()
}

#[test]
fn generated_programs_keep_the_laws() {
    const STATEMENTS: &[&str] = &[
        "a = $",
        "a -= $; f($)",
        "if $:\n\t\treturn $\n\telse:\n\t\traise E($)",
        "while $: yield $",
        "match a:\n\t\tcase 1 if $:\n\t\t\tf()\n\t\tcase _: pass",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut count = 0;
    for statement in STATEMENTS.iter().cycle().take(25) {
        let text = format!("def f(a):\n\t{}", filled(statement, || expression(&mut random, 2)));
        count += checked_mutants(&PythonSyntax, "a.py", &text).len();
    }
    assert!(count > 300, "only {count} mutants");
}

#[test]
fn debugging_text_hashes_help_launchers_and_idle_boundaries_are_arid() {
    let class =
        "class A:\n    def __repr__(self):\n        return 'a' + b\n    def __hash__(self):\n        return b * 31\n";
    assert_eq!(
        judged(&format!("{class}a = b(help='c', stacklevel=2)\nif __name__ == '__main__':\n    main()\n")),
        [""; 0]
    );
    let boundaries = mutants("c = a if a < b else b\nd = a if a < b < e else b\n", &["boundary"]);
    assert_eq!(Vec::from_iter(boundaries.iter().map(|it| it.ends_with("[arid: idle boundary]"))), [true, false, false]);
}

#[test]
fn assertions_metadata_and_the_loss_of_an_impossible_branch_are_arid() {
    assert_eq!(judged("__documentation__ = 'a'\n"), [""; 0]);
    assert_eq!(judged("__version__ = '1.0'\n__author__, __email__ = f('a')\nassert a > 1, 'b'\n"), [""; 0]);
    let conditions = mutants("if a:\n    b = c\nelse:\n    raise AssertionError(a)\n", &["condition"]);
    assert_eq!(conditions, ["condition: a -> True [arid: assertion]", "condition: a -> False"]);
    assert_eq!(judged("raise AssertionError(a)\n"), [""; 0]);
    assert_eq!(
        mutants("if a:\n    raise AssertionError(a)\n", &["statement"]),
        ["statement: raise AssertionError(a) -> pass"]
    );
}

#[test]
fn a_body_that_only_says_that_it_is_not_implemented_is_arid() {
    for start in ["", "'''Docs.'''\n    "] {
        assert_eq!(judged(&format!("def f():\n    {start}raise NotImplementedError\n")), [""; 0]);
    }
    assert!(!judged("def f(a):\n    if a:\n        raise NotImplementedError\n").is_empty());
    assert!(
        mutants("def f():\n    g()\n    raise NotImplementedError\n", &["statement"])
            .iter()
            .all(|it| !it.contains("[arid"))
    );
}

#[test]
fn a_shortcut_in_eq_and_a_boundary_after_a_raise_are_arid() {
    let text = "def __eq__(self, a):\n    if self is a:\n        return True\n    if a == b:\n        raise c\n    return a < b\n";
    let arid = Vec::from_iter(mutants(text, &[""]).into_iter().filter(|it| it.contains("[arid")));
    assert_eq!(
        arid,
        ["condition: self is a -> False [arid: shortcut]", "boundary: a < b -> a <= b [arid: idle boundary]"]
    );
}

#[test]
fn or_becomes_and_and_a_replacement_does_not_join_the_next_word() {
    assert_eq!(judged("x = a or b\n"), ["logical: a or b -> a and b", "operand: a or b -> a", "operand: a or b -> b"]);
    assert_eq!(mutants("x = a if(b)else c\n", &["condition"]).len(), 2);
    assert!(mutants("x = a if b[c]else d\n", &["condition"])[0].ends_with("True "));
}

#[test]
fn ids_are_those_that_stored_reports_have() {
    let twins = checked_mutants(&PythonSyntax, "a.py", "x = a + b\ny = a + b\n");
    assert_eq!(Vec::from_iter(twins.iter().map(|mutant| &mutant.id)), ["91a78b4108e7", "f71327aa60f5"]);
}

#[test]
fn the_grammar_has_every_name_that_shared_rules_go_by() {
    crate::mutate::invariants::assert_node_kinds_exist(&PythonSyntax, &["a.py"]);
}

#[test]
fn the_optional_operators_have_their_edits() {
    let of = |text: &str| crate::mutate::invariants::optional_replacements(&PythonSyntax, "a.py", text);
    assert_eq!(of("f(a, b=1, c=2,)\ng(d=1,)\n"), ["f(a, c=2,)", "f(a, b=1,)", "g()"]);
    assert_eq!(
        of("x[a:b:c], x[:len(x)], x[1:n - 1], x[a * b:None]\n"),
        ["a + 1", "b - 1", "len(x) - 1", "(a * b) + 1"]
    );
    assert_eq!(of("range(n), range(a, b)\n"), ["n - 1", "a + 1", "b - 1"]);
    assert_eq!(of("while a:\n    if b: break\n    continue\n"), ["continue", "break"]);
    assert_eq!(of(r"re.search(r'^[+^]\+(?:a)*?', x)"), [r"r'[+^]\+(?:a)*?'", r"r'^[+^]\+(?:a)'"]);
}

#[test]
fn a_check_of_the_platform_is_arid() {
    assert_eq!(judged("if sys.version_info >= (3, 9):\n    import a\nb = ContextVar('b')\n"), [""; 0]);
    assert!(!judged("if sys.platform == 'a' and b:\n    import a\n").is_empty());
}

#[test]
fn an_elif_that_only_logs_is_arid_unless_it_keeps_a_later_branch_from_running() {
    let text =
        |last: &str| format!("import logging\nif a:\n    b()\nelif len(c):\n    logging.info(c)\nelse:\n    {last}\n");
    assert_eq!(mutants(&text("logging.info(d)"), &["condition: len"])[0], "condition: len(c) -> True [arid: logging]");
    assert_eq!(mutants(&text("save(d)"), &["condition: len"])[0], "condition: len(c) -> True");
}

#[test]
fn the_call_that_ends_a_main_module_is_a_launcher() {
    let of = |path| Vec::from_iter(checked_mutants(&PythonSyntax, path, "setup()\nmain(1)\n").iter().map(describe));
    assert_eq!(
        of("a/__main__.py"),
        ["statement: setup() -> pass", "statement: main(1) -> pass [arid: launcher]", "literal: 1 -> 2"]
    );
    assert_eq!(of("a/main.py")[1], "statement: main(1) -> pass");
}

#[test]
fn a_long_chain_of_branches_that_only_log_is_arid() {
    let chain: String =
        ('a'..='z').chain('A'..='Z').map(|name| format!("elif {name}:\n    logging.info({name})\n")).collect();
    let source = std::sync::Arc::new(crate::model::Source::new("a.py", format!("import logging\n{}", &chain[2..])));
    let all = crate::mutate::mutate(&PythonSyntax, &source).unwrap().mutants;
    assert!(all.len() > 100 && all.iter().all(|it| it.skip.is_some()));
}
