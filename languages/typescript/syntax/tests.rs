//! Tests of the mutants that small pieces of code get, and of how tests are recognised.

use super::TypeScriptSyntax;
use crate::adapter::test_style::smells;
use crate::model::TestSmell::{AssertsNothing, AssertsOnlyExistence, ChangeDetector};
use crate::mutate::invariants::{checked_mutants, describe};

fn of_file(path: &str, text: &str) -> Vec<String> {
    checked_mutants(&TypeScriptSyntax, path, text).iter().map(describe).collect()
}

fn of(text: &str) -> Vec<String> {
    of_file("a.ts", text)
}

fn of_expression(expression: &str) -> Vec<String> {
    of(&format!("const x = {expression};\n"))
}

/// Describes the mutants of one operator, without the operator's name.
fn by(operator: &str, text: &str) -> Vec<String> {
    let own = |mutant: &String| Some(mutant.strip_prefix(operator)?.strip_prefix(": ")?.to_owned());
    of(text).iter().filter_map(own).collect()
}

#[test]
fn the_loss_of_optional_chaining_is_arid_where_types_would_show_it() {
    for (old, new) in [("a?.b", "a.b"), ("a?.[b]", "a[b]"), ("a?.(b)", "a(b)")] {
        let (text, edit) = (format!("const x = {old};\n"), format!("logical: {old} -> {new}"));
        assert_eq!(of_file("a.js", &text), [edit.as_str()]);
        for path in ["a.ts", "a.tsx"] {
            assert_eq!(of_file(path, &text), [format!("{edit} [arid: optional chaining]")]);
        }
    }
    assert_eq!(by("logical", "const x = a[b]?.c;\n"), ["a[b]?.c -> a[b].c"]);
    assert_eq!(by("logical", "const x = a?.b && c;\n")[0], "a?.b && c -> a?.b || c");
}

#[test]
fn every_operator_has_its_edit_in_each_grammar() {
    let table: &[(&str, &[&str])] = &[
        ("a < b", &["boundary: a < b -> a <= b", "comparison: a < b -> a >= b"]),
        ("a === b", &["comparison: a === b -> a !== b"]),
        ("a in b", &["comparison: a in b -> !(a in b)"]),
        ("a ? b : c", &["condition: a -> true", "condition: a -> false"]),
        (
            "a && b && c",
            &[
                "logical: a && b && c -> (a && b) || c",
                "operand: a && b && c -> a && b",
                "logical: a && b -> (a || b)",
                "operand: a && b -> a",
                "operand: a && b -> b",
            ],
        ),
        ("a ?? b", &["logical: a ?? b -> a && b"]),
        ("!a", &["negation: !a -> a"]),
        ("a ** b", &["arithmetic: a ** b -> a * b"]),
        ("a >>> b", &["bitwise: a >>> b -> a << b"]),
        ("a++", &["assignment: a++ -> a--"]),
        ("a--", &["assignment: a-- -> a++"]),
        ("true ? a : b", &["literal: true -> false"]),
        ("false", &["literal: false -> true"]),
        (
            "[0xab, 0xAB, 0x9].a",
            &[
                "literal: [0xab, 0xAB, 0x9] -> []",
                "literal: 0xab -> 0xac",
                "literal: 0xAB -> 0xAC",
                "literal: 0x9 -> 0xA",
            ],
        ),
        ("a *= b", &["assignment: a *= b -> a /= b"]),
        ("9n", &["literal: 9n -> 10n"]),
        ("`a${b}`", &["literal: `a${b}` -> ``"]),
        ("{ a: [b] }", &["literal: { a: [b] } -> {}", "literal: [b] -> []"]),
        ("a.trim()", &["method: a.trim() -> a"]),
        ("Math.min(a, b)", &["method: Math.min(a, b) -> Math.max(a, b)"]),
        ("() => a", &["return: a -> null"]),
        ("() => { a(); }", &["body: { a(); } -> {}", "statement: a(); -> ;"]),
    ];
    for path in ["a.ts", "a.tsx", "a.js"] {
        for (expression, expected) in table {
            assert_eq!(of_file(path, &format!("const x = {expression};\n")), *expected, "in {path}");
        }
    }
    assert_eq!(of("while (a) throw b;"), ["condition: a -> false", "statement: throw b; -> ;"]);
}

#[test]
fn a_function_returns_the_empty_value_of_its_declared_type() {
    let table: &[(&str, &[&str])] = &[
        ("function f(): number", &["a -> 0"]),
        ("function f(): string", &["a -> \"\""]),
        ("function f(a): a is B", &["a -> true", "a -> false"]),
        ("function f(): B[]", &["a -> []"]),
        ("async function f(): Promise<number>", &["a -> 0"]),
        ("function f(): Promise<number>", &["a -> null"]),
        ("function f(): void", &[]),
    ];
    for (head, expected) in table {
        assert_eq!(by("return", &format!("{head} {{ return a; }}")), *expected, "{head}");
    }
}

#[test]
fn types_imports_and_literals_that_are_syntax_have_no_mutants() {
    for text in [
        "'use client';",
        "import a from 'a' with { type: 'json' };\nexport * from 'b';",
        "const a = require('a'), b = import('b'), c = new URL('./c', import.meta.url);",
        "type A = 'a' | 1 | -1 | true;\ninterface B { 'b': 2 }\ndeclare const c = 3;",
        "let a: Array<'a'>, b = c as 'd';",
        "const a = tag`text`;",
        "if (import.meta.vitest) { test('a', () => expect(1 + 1).toBe(2)); }",
        "class A extends B { constructor() { super(); } }",
        "using a = b();",
        "module.exports = a;",
    ] {
        assert_eq!(of(text), [""; 0], "{text}");
    }
    assert_eq!(by("literal", "const a = { 'key': b, 1: c };"), ["{ 'key': b, 1: c } -> {}"]);
    assert_eq!(of_file("a.jsx", "const a = <b c=\"d\" e={1}>text</b>;"), ["literal: 1 -> 2"]);
}

#[test]
fn type_syntax_does_not_regroup_an_expression() {
    assert_eq!(of_expression("a + b!.c!.d"), ["arithmetic: a + b!.c!.d -> a - b!.c!.d"]);
    assert_eq!(of_expression("!a!.b"), ["negation: !a!.b -> a!.b"]);
    assert_eq!(of_expression("a * f<T>(b)"), ["arithmetic: a * f<T>(b) -> a / f<T>(b)"]);
    assert_eq!(by("comparison", "x = a && b as T === c;"), ["b as T === c -> b as T !== c"]);
    assert_eq!(by("boundary", "x = a < b.c || a > (d);"), ["a < b.c -> a <= b.c", "a > (d) -> a >= (d)"]);
    assert_eq!(of_expression("f<T>`a`"), [""; 0]);
}

#[test]
fn valid_code_that_the_grammar_rejects_keeps_its_mutants() {
    for line in [
        "export type * from 'a';",
        "interface A<in out T> {}",
        "f<typeof import('m')>;",
        "class A { static accessor b; }",
    ] {
        assert_eq!(of(&format!("{line}\nconst x = !a;")), ["negation: !a -> a"], "{line}");
    }
}

#[test]
fn an_edit_does_not_join_its_neighbours() {
    assert_eq!(by("logical", "let x = a\nb && c && d\n")[1], "b && c -> ;(b || c)");
    assert_eq!(by("arithmetic", "x = a+-b;"), ["a+-b -> a- -b"]);
    assert_eq!(by("boundary", "x = a as T <= b;"), ["a as T <= b -> (a as T) < b"]);
    assert_eq!(by("boundary", "f(a <= b, c > (d));")[0], "a <= b -> (a < b)");
}

#[test]
fn a_case_stays_if_another_uses_what_it_declares() {
    let text = "switch (a) { case b: let c; case d: return c; }";
    assert_eq!(by("statement", text), ["case d: return c; -> "]);
}

#[test]
fn arid_code_goes_by_the_api_and_not_by_the_name() {
    let is_arid = |text: &str| of(text).iter().all(|mutant| mutant.contains("[arid: "));
    assert!(is_arid("console.warn('low', a + 1);"));
    assert!(is_arid("import pino from 'pino';\nconst log = pino();\nlog.info('a');"));
    assert!(is_arid("await new Promise((done) => setTimeout(done, 100));"));
    assert!(is_arid("import assert from 'node:assert';\nassert.ok(a > 1);"));
    assert!(!is_arid("import log from './ledger';\nlog.info('a');"));
    assert_eq!(
        of("throw new Error('no');"),
        ["statement: throw new Error('no'); -> ;", "literal: 'no' -> '' [arid: message]"]
    );
}

#[test]
fn strykers_comments_skip_their_mutators_for_a_line_or_a_range() {
    let text = "// Stryker disable next-line ArithmeticOperator: rounding\nconst a = b + 1;\n\
        // Stryker disable all\nconst c = !d;\n// Stryker restore all\nconst e = !f;\n";
    let expected = [
        "arithmetic: b + 1 -> b - 1 [skipped: rounding]",
        "literal: 1 -> 2",
        "negation: !d -> d [skipped: Stryker disable]",
        "negation: !f -> f",
    ];
    assert_eq!(of(text), expected);
}

#[test]
fn current_syntax_is_parsed_whole() {
    let untyped = [
        "for (using x of a) g(x);",
        "for (await using x of a) g(x); for await (await using y of a) g(y);",
        "for (using x = a(); b;) g(x);",
        "{ using x = a(), y = b(); await using z = c(); }",
        "import a from 'a' with { type: 'json' }; import 'b' with { type: 'css' };",
        "import a from 'a' assert { type: 'json' }; export * from 'b' with { type: 'json' };",
        "import defer * as a from 'a'; import source b from 'b'; c = import.defer('c');",
        "class A { accessor x = 1; static accessor #y = 2; @d accessor z; }",
        "const using = 1, accessor = 2; g(using, accessor); accessor.x = using + 1;",
        "const abstract = 1; abstract.x = 2; for (const using of a) g(using);",
        "let a = 1\nin_stock = 2",
    ];
    let typed = [
        "{ using x: R = a(); await using y: R = a(), z = b(); }",
        "abstract class A { private accessor x = 1; static override accessor y: T; abstract accessor z: T; }",
        "const a = { b: 1 } satisfies B, c = [1] as const satisfies D;",
        "function f<const T>(a: T) {} class A<const T, in out U> { m<const V extends X>() {} }",
        "export type * as a from 'a'; import type { B } from 'b' with { 'resolution-mode': 'import' };",
        "const a = styled.b<{ c?: boolean; d: { e: F } }>`g`, h = styled(I)<J & {\n  k: 1;\n}>`${l}`;",
        "let a: import('a').B<C>;",
        "let a: [B, import('a').C[]];",
        "interface A {\n  b?: B\n  in_reply_to?: C\n}",
    ];
    let in_each = |paths: [&'static str; 2], lines: &[&'static str]| {
        Vec::from_iter(lines.iter().flat_map(|line| paths.map(|path| (path, *line))))
    };
    let elements = [
        "a = <a href='?a&b'>R & D {b & c}</a>;",
        r#"a = <a href="/?utm_source=b&utm_medium=c-d&utm_campaign=e-f25&utm_content=g">b</a>;"#,
        "a = <label class={b} for='c'><track default /></label>;",
    ];
    let jsx = in_each(["a.jsx", "a.tsx"], &elements);
    let mut files = [in_each(["a.js", "a.ts"], &untyped), in_each(["a.ts", "a.tsx"], &typed), jsx].concat();
    files.retain(|(path, line)| {
        let source = std::sync::Arc::new(crate::model::Source::new(*path, *line));
        !crate::mutate::mutate(&TypeScriptSyntax, &source).unwrap().unparsed.is_empty()
    });
    assert_eq!(files, []);
    assert_eq!(by("method", "for (await using x of a.slice(1)) g(x);"), ["a.slice(1) -> a"]);
    assert_eq!(by("statement", "{ using x: R = a(); g(x); }"), ["g(x); -> ;"]);
}

#[test]
fn call_signatures_need_no_semicolons() {
    let text = "type A = {\n  (): B<S>\n  <U>(u: U): U\n\n  <T>(): <M>(m: M) => T\n}\ninterface C {\n  (): void\n  <U>(u: U): U\n}\n";
    let source = std::sync::Arc::new(crate::model::Source::new("a.ts", text));
    assert_eq!(crate::mutate::mutate(&TypeScriptSyntax, &source).unwrap().unparsed, []);
}

#[test]
fn a_boundary_that_no_input_can_test_is_arid() {
    let idle = [
        "if (a !== b) return a < b",
        "if (a === b) return 0; else return b > a",
        "if (a === b) { return 0 } return a < b",
        "if (a === b) throw c; return a < b",
        "for (;;) { if (a === b) continue; c = a < b }",
        "for (;;) { if (a === b) break; c = a < b }",
        "x = a < b ? a : b",
        "if (a > b) b = a",
        "if (a > b) { c = b } else { c = a }",
    ];
    let live = [
        "if (a !== b) { a++; return a < b }",
        "if (a !== b) while (a < b) a++",
        "if (a !== c) return a < b",
        "if (a !== b) f(); else return a < b",
        "if (a === b) return a < b",
        "if (c) f(); else return a < b",
        "if (a > b) c = a",
        "f(a < b, a, b)",
        "x = a < b ? a : c",
        "x = a < b ? ca : cb",
        "if (a > b) { c = b } else { d = a }",
        "if (a === b) f(); return a < b",
        "if (a === b) breakEven = true; return a < b",
        "if (a === b) { return_code = 1 } return a < b",
    ];
    for code in idle.into_iter().chain(live) {
        let [boundary] = &by("boundary", &format!("function f() {{ {code} }}"))[..] else { panic!("{code}") };
        assert_eq!(boundary.ends_with("[arid: idle boundary]"), idle.contains(&code), "{code}");
    }
}

#[test]
fn a_helper_that_only_logs_is_arid() {
    let is_arid = |name: &str, last: &str| {
        by("arithmetic", &format!("function {name}() {{ const a = b + c; {last} }}"))[0].ends_with("[arid: logging]")
    };
    assert!(is_arid("logTotal", "console.log(a)") && is_arid("_log_total", "console.log(a)"));
    for name in [
        "log",
        "logIn",
        "log_out",
        "logOn",
        "logOff",
        "logOrThrow",
        "logThenSave",
        "logAndSave",
        "login",
        "logicalSum",
        "showLog",
    ] {
        assert!(!is_arid(name, "console.log(a)"), "{name}");
    }
    assert!(is_arid("logTotal", "console.log(a); console.log(b) } function f() { console.log(c)"));
    assert!(!is_arid("logTotal", "ledger.push(a)") && !is_arid("logTotal", "const d = Symbol('d')"));
    for more in [
        "return a",
        "ledger.push(a)",
        "this.owed += a",
        "owed = a",
        "count++",
        "throw a",
        "const r = db.insert(a)",
        "if (save(a)) {}",
    ] {
        assert!(!is_arid("logHours", &format!("console.log(a); {more}")), "{more}");
    }
}

#[test]
fn only_the_key_of_a_shared_symbol_matters() {
    assert_eq!(of_expression("Symbol('a')"), ["literal: 'a' -> '' [arid: debugging]"]);
    assert_eq!(of_expression("Symbol.for('a')"), ["literal: 'a' -> ''"]);
}

#[test]
fn each_operator_sign_has_its_replacement() {
    let table = [
        ("boundary", "< <=, <= <, > >=, >= >"),
        ("comparison", "< >=, <= >, > <=, >= <, == !=, != ==, === !==, !== ==="),
        ("logical", "&& ||, || &&, ?? &&"),
        ("arithmetic", "+ -, - +, * /, / *, % *, ** *"),
        ("bitwise", "& |, | &, ^ &, << >>, >> <<, >>> <<"),
        ("assignment", "+= -=, -= +=, *= /=, /= *=, %= *=, **= *=, &= |=, |= &=, ^= &=, <<= >>=, >>= <<=, >>>= <<="),
        ("assignment", "&&= ||=, ||= &&=, ??= &&="),
    ];
    for (operator, pairs) in table {
        for (old, new) in pairs.split(", ").filter_map(|pair| pair.split_once(' ')) {
            assert_eq!(by(operator, &format!("f(a {old} b)")), [format!("a {old} b -> a {new} b")]);
        }
    }
}

#[test]
fn a_swap_keeps_the_grouping_in_a_chain_of_operators() {
    assert_eq!(by("bitwise", "f(a & b ^ c)"), ["a & b ^ c -> (a & b) & c", "a & b -> (a | b)"]);
    assert_eq!(by("bitwise", "f(a | b | c)"), ["a | b | c -> (a | b) & c", "a | b -> (a & b)"]);
    assert_eq!(by("logical", "f(a || b || c)"), ["a || b || c -> (a || b) && c", "a || b -> (a && b)"]);
    assert_eq!(by("logical", "f(a ?? b ?? c)"), ["a ?? b ?? c -> (a ?? b) && c", "a ?? b -> (a && b)"]);
}

#[test]
fn a_marker_passes_over_braces_in_jsx_and_over_decorators() {
    let skipped = |text: &str| {
        let mutants = of_file("a.tsx", text).into_iter().filter(|it| it.starts_with("arithmetic"));
        Vec::from_iter(mutants.map(|it| it.contains("[skipped")))
    };
    assert_eq!(skipped("<p>\n  {/* polymut: skip */}\n\n  {\n a + b}\n  {c + d}\n</p>"), [true, false]);
    assert_eq!(skipped("class A {\n// polymut: skip\n@b\nf() {\na + b }\ng() { c + d } }"), [true, false]);
}

#[test]
fn a_marker_outweighs_arid_code_and_covers_what_starts_on_its_line() {
    assert_eq!(by("literal", "console.log(1) // polymut: skip a\n"), ["1 -> 2 [skipped: a]"]);
    assert_eq!(by("arithmetic", "x = a + // polymut: skip a\n  b")[0].rsplit(' ').next(), Some("a]"));
}

const TEST_FILE: &str = r#"
const agree = (a, b) => expect(a).toBe(b);
it("works", () => { fare(1); });
it("gives one", async () => { await expect(buy()).resolves.toBeDefined(); });
it("rings", () => { expect(till.ring).toHaveBeenCalledTimes(2); expect(fare(1)).toMatchSnapshot(); });
describe("fare", () => {
  it("works", () => agree(fare(1), 3));
  it.each([1, 2])("of %i km", (km) => { expect(fare(km)).toBeGreaterThan(2); });
});
"#;

#[test]
fn each_test_is_found_by_its_runners_name_and_read_with_its_helpers() {
    let names = [
        "a.test.ts > works",
        "a.test.ts > gives one",
        "a.test.ts > rings",
        "a.test.ts > fare > works",
        "a.test.ts > fare > of 2 km",
    ];
    assert_eq!(
        smells(&crate::typescript::TypeScript, "a.test.ts", TEST_FILE, &names),
        [Some(AssertsNothing), Some(AssertsOnlyExistence), Some(ChangeDetector), None, None]
    );
}

#[test]
fn the_grammar_has_every_name_that_shared_rules_go_by() {
    crate::mutate::invariants::assert_node_kinds_exist(&TypeScriptSyntax, &["a.js", "a.ts", "a.tsx"]);
}

#[test]
fn only_the_scripts_at_the_top_of_a_component_have_mutants() {
    let vue = "<!-- <script>no(1)</script> -->\n<template><template v-if=\"a > 1\">é {{ a + 1 }}</template>
        <script>no(2)</script></template>\n<docs><script>no(3)</script></docs>\n<script src=\"a.js\" />
        <script lang='ts'>first() // note</script>\n<script setup lang=\"ts\" generic=\"T extends Set<U>\">
        (b as T).second() as U\n</script>\n<style>a + b {}</style>\n";
    assert_eq!(of_file("a.vue", vue), ["statement: first() -> ;", "statement: (b as T).second() as U -> ;"]);
    let svelte = "<svelte:head><script>no(1)</script></svelte:head>\n<p on:click={() => a < b}>It's
        {@html '<script>no(2)</script>'}</p>\n<script module>first()</script><script>second()\n</script>\n";
    assert_eq!(of_file("a.svelte", svelte), ["statement: first() -> ;", "statement: second() -> ;"]);
    assert!(of_file("a.vue", "<template>{{ a + 1 }}</template>\n").is_empty());
}

#[test]
fn a_script_in_another_language_is_reported_as_unparsed() {
    let source = crate::model::Source::new("a.vue", "<script lang=\"coffee\">\na = b + 1\n</script>\n");
    let found = crate::mutate::mutate(&TypeScriptSyntax, &source.into()).unwrap();
    assert_eq!((found.mutants.len(), found.unparsed.len()), (0, 1));
}

#[test]
fn what_a_macro_or_a_rune_declares_is_not_mutated_but_its_values_are() {
    let vue = "<script setup>\ndefineOptions({ name: 'A' })\ndefineEmits(['sold'])\ndefineProps({ size: 2 })
        const open = defineModel('open')\n</script>";
    assert_eq!(of_file("a.vue", vue), ["literal: 2 -> 3"]);
    let svelte =
        "<script>\n$: twice = a * b\n$inspect(a + b)\nclass A { constructor() { this.a = $state(b) } }\n</script>";
    assert_eq!(of_file("a.svelte", svelte), ["arithmetic: a * b -> a / b", "body: { this.a = $state(b) } -> {}"]);
}

#[test]
fn the_optional_operators_have_their_edits() {
    let of = |text: &str| crate::mutate::invariants::optional_replacements(&TypeScriptSyntax, "a.ts", text);
    assert_eq!(of("x = a.slice(b, c)"), ["a.slice(b)", "b + 1", "c - 1"]);
    assert_eq!(of("for (;;) { switch (a) { case 1: break; } if (b) break; continue }"), ["continue;", "break"]);
    assert_eq!(of("a: for (;;) break a"), [""; 0]);
    assert_eq!(of(r"x = [/a{2,}\/$/g, /^/]"), [r"/a\/$/g", r"/a{2,}\//g"]);
}

#[test]
fn an_operand_that_is_an_object_stays_an_expression() {
    assert_eq!(by("operand", "f(() => a && {})"), ["a && {} -> a", "a && {} -> ({})"]);
}

#[test]
fn a_check_of_the_platform_is_arid() {
    assert!(of("if (process.env.NODE_ENV !== 'production') {}").iter().all(|it| it.ends_with("[arid: platform]")));
}

#[test]
fn a_condition_that_only_chooses_what_to_log_is_arid() {
    let is_arid = |code: &str| by("condition", code)[0].ends_with("[arid: logging]");
    for code in [
        "if (a > 1) console.log(a)",
        "if (!a.isEmpty()) { /* why */ console.log(a) } else if (b === c) { console.warn(b) } else { console.log(c) }",
    ] {
        assert!(is_arid(code), "{code}");
    }
    for code in [
        "if (a) {}",
        "if (save(a)) console.log(a)",
        "if (save (a)) console.log(a)",
        "if (a = b) console.log(a)",
        "if (a >>= 1) console.log(a)",
        "if (await a) console.log(a)",
        "if (a) { console.log(a); return }",
        "if (a) console.log(a); else save(a)",
        "if (a) console.log(a); else if (save(b)) console.log(b)",
    ] {
        assert!(!is_arid(&format!("async function f() {{ {code}; console.log(d) }}")), "{code}");
    }
}
