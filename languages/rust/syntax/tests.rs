//! Tests of the mutants that are generated for Rust code.

use super::rules::RustSyntax;
use crate::mutate::invariants::{checked_mutants, describe};

fn mutants(text: &str) -> Vec<String> {
    checked_mutants(&RustSyntax, "lib.rs", text).iter().map(describe).collect()
}

/// Returns the mutants of some statements, without those of the function around them.
fn inside(statements: &str) -> Vec<String> {
    mutants(&format!("fn f() -> ! {{ {statements} }}"))
}

/// Returns one operator's mutants, without the operator's name.
fn only(operator: &str, mut mutants: Vec<String>) -> Vec<String> {
    mutants.retain(|mutant| mutant.starts_with(operator));
    mutants.iter().map(|mutant| mutant[operator.len() + 2..].to_owned()).collect()
}

#[test]
fn operators_keep_their_operands() {
    assert_eq!(
        inside("a && b && c"),
        [
            "logical: a && b && c -> (a && b) || c",
            "operand: a && b && c -> a && b",
            "logical: a && b -> (a || b)",
            "operand: a && b -> a",
            "operand: a && b -> b"
        ]
    );
    assert_eq!(only("boundary", inside("n + a as u8 <= b")), ["n + a as u8 <= b -> (n + a as u8) < b"]);
    assert_eq!(inside("a as u8 >> b"), ["bitwise: a as u8 >> b -> (a as u8) << b"]);
    assert_eq!(inside("a**p"), ["arithmetic: a**p -> a/ *p"]);
    assert_eq!(inside("x <<= !y"), ["assignment: x <<= !y -> x >>= !y", "negation: !y -> y"]);
}

#[test]
fn a_let_in_a_condition_stays() {
    assert_eq!(inside("if let Some(a) = b {} while let Some(a) = b {}"), [""; 0]);
    assert_eq!(inside("if let A = b && /* why */ c {}"), ["condition: c -> true", "condition: c -> false"]);
    assert_eq!(only("logical", inside("if a && b && let C = d {}")), ["a && b -> (a || b)"]);
    assert_eq!(inside("while a {}"), ["condition: a -> false"]);
}

#[test]
fn literals_change_in_expressions_alone() {
    assert_eq!(only("literal", inside("(-128, t.0, 0.5, true)")), ["-128 -> -129", "0.5 -> 1.5", "true -> false"]);
    assert_eq!(
        only("literal", inside(r##"(br#"a"#, "b", r"", vec![a], vec![ ], &[a])"##)),
        [r##"br#"a"# -> b"""##, r#""b" -> """#, "vec![a] -> vec![]", "[a] -> []"]
    );
    assert_eq!(inside(r#"let a: [u8; 4] = b::<3>(stringify!(1 + 2)); match a { 1..=2 | -3 => a, "x" => a }"#), [""; 0]);
}

#[test]
fn statements_and_arms_are_deleted_where_that_can_compile() {
    assert_eq!(
        inside("a(); b = c; d()?; #[cfg(unix)] e(); let f = g();"),
        ["statement: a(); -> ", "statement: b = c; -> ", "statement: d()?; -> ", "statement: e(); -> ();"]
    );
    assert_eq!(inside("match a { A => b, B => c, _ => c } match a { A => b, B => c }"), ["statement: A => b, -> "]);
    assert_eq!(mutants("items!(a);"), [""; 0]);
}

#[test]
fn a_function_gives_the_empty_values_of_its_type() {
    let bodies =
        |signature: &str| only("body", mutants(&format!("{signature} {{ a }}"))).join(" ").replace("{ a } -> ", "");
    assert_eq!(bodies("fn f()"), "{}");
    assert_eq!(bodies("fn f() -> io::Result<bool>"), "{ Ok(false) } { Ok(true) }");
    assert_eq!(bodies("fn f() -> (Option<T>, &'a str, Vec<T>)"), r#"{ (None, "", Vec::new()) }"#);
    assert_eq!(bodies("fn f() -> fmt::Result"), "{ Ok(()) }");
    assert_eq!(bodies("fn f() -> Own"), "{ Default::default() }");
    assert_eq!(only("body", mutants("impl Default for Own { fn default() -> Self { Own(a) } }")), [""; 0]);
    assert_eq!(bodies("pub const fn f() -> Own") + &bodies("fn f() -> impl Copy"), "");
    assert_eq!(only("return", mutants("fn f() -> u8 { let g = || return a; return b; c }")), ["b -> 0", "c -> 0"]);
}

#[test]
fn known_methods_are_dropped_or_swapped() {
    assert_eq!(
        inside("(a.trim(), b.any(f), cmp::min(a, b), c.take())"),
        ["method: a.trim() -> a", "method: b.any(f) -> b.all(f)", "method: cmp::min(a, b) -> cmp::max(a, b)"]
    );
}

#[test]
fn tests_have_no_mutants() {
    for attribute in ["test", "tokio::test(flavor = \"x\")", "cfg(test)", "cfg(all(unix, test))"] {
        assert_eq!(mutants(&format!("#[{attribute}]\n// why\n#[inline] fn f() {{ a + b }}")), [""; 0]);
    }
    assert_eq!(mutants("mod m { #![cfg(test)] fn f() { a + b } }"), [""; 0]);
    assert_eq!(mutants("#[cfg(not(test))] const A: u8 = a + b;").len(), 1);
}

#[test]
fn markers_skip_their_item() {
    for marker in ["#[mutants::skip]", "#[cfg_attr(test, mutants::skip)]", "// polymut: skip slow\n#[inline]"] {
        let found = mutants(&format!("{marker}\nfn f() {{ a + b }}\nfn g() -> ! {{ c + d }}"));
        assert_eq!(found.iter().map(|mutant| mutant.contains("[skipped")).collect::<Vec<_>>(), [true, true, false]);
    }
}

#[test]
fn arid_code_is_recognised_by_its_api() {
    let arid = [
        "log::info!(\"a\");",
        "warn!(\"a\");",
        "debug_assert!(a);",
        "#[cfg(debug_assertions)] check(a + 1);",
        "counter!(\"a\").increment(1);",
        "std::thread::sleep(a * 2);",
        "tokio::time::sleep(a).await;",
        "use std::thread::sleep; sleep(a);",
        "Vec::with_capacity(a + 1)",
        "a.reserve(b.len() + 1);",
        "a.encode_utf8(&mut [0; 4])",
        "let mut line_buffer = [0; 1024];",
        "assert_eq!(a, 1);",
        "a.ok_or_else(|| Fault::Config(\"no such key\".into()))",
        "a.expect(\"b\")",
        "Err(\"a\".into())",
        "io::Error::new(a, \"b\")",
    ];
    for code in arid {
        let found = inside(code);
        assert!(!found.is_empty() && found.iter().all(|mutant| mutant.contains("[arid")), "{code}: {found:?}");
    }
    for code in [
        "sleep(a);",
        "Bits::with_capacity(1)",
        "seats.reserve(2);",
        "let mut buf = [0; 8];",
        "macro_rules! error { () => {} } error!();",
    ] {
        let found = inside(code);
        assert!(!found.is_empty() && found.iter().all(|mutant| !mutant.contains("[arid")), "{code}: {found:?}");
    }
}

#[test]
fn debugging_text_hashes_help_and_idle_boundaries_are_arid() {
    let kinds = |mutants: Vec<String>| {
        mutants.iter().map(|it| it.split_once(" [").map(|it| it.1.to_owned())).collect::<Vec<_>>()
    };
    assert!(kinds(mutants("impl Display for KeyError { fn fmt() { a(); } }")).iter().all(Option::is_some));
    assert!(kinds(mutants("pub fn f() { assert!(a); }")).iter().all(Option::is_none));
    assert_eq!(kinds(mutants("impl fmt::Debug for A { fn fmt() { a(); } }")), vec![Some("arid: debugging]".into()); 2]);
    assert_eq!(kinds(mutants("impl Hash for A { fn hash() { a(); } }")), vec![Some("arid: hash]".into()); 2]);
    assert_eq!(kinds(inside("let a = b.max_term_width(80).required(true);")), [Some("arid: message]".into()), None]);
    assert_eq!(kinds(inside(r#"let a = b.help("c").long("d");"#)), [Some("arid: message]".into()), None]);
    for code in [
        "if a != b { return a < b; }",
        "if a == b { return; } let c = a < b;",
        "let c = if a < b { b } else { a };",
        "if a < b { /* too small */ a = b; }",
    ] {
        assert_eq!(only("boundary", inside(code)), ["a < b -> a <= b [arid: idle boundary]"]);
    }
}

#[test]
fn the_loss_of_an_impossible_branch_and_another_spelling_of_a_value_are_arid() {
    let conditions = only("condition", inside("let c = if a { b } else { unreachable!() };"));
    assert_eq!(conditions, ["a -> true [arid: assertion]", "a -> false"]);
    assert_eq!(only("condition", inside("if a { unreachable!() }")), ["a -> true", "a -> false [arid: assertion]"]);
    assert_eq!(only("statement", inside("unreachable!();")), ["unreachable!(); ->  [arid: assertion]"]);
    let is_arid = |body| mutants(&format!("fn new() -> Self {{ {body} }}"))[0].ends_with("[arid: same value]");
    assert_eq!(["Self::default()", "Self::empty()"].map(is_arid), [true, false]);
}

#[test]
fn only_a_guard_that_aborts_when_a_count_runs_out_is_arid() {
    for (code, is_arid) in [
        ("if a > usize::MAX / 2 { std::process::abort(); }", true),
        ("match a { b if b > usize::MAX / 2 => {\n// Leaked.\nabort();\n} _ => c }", true),
        ("match a { b if b > isize::MAX / 2 => abort(), _ => c }", true),
        ("if a > 9 / 2 { abort(); }", false),
        ("if a > usize::MAX / 2 { task.abort(); }", false),
        ("if a > usize::MAX / 2 { abort() } else { b }", false),
    ] {
        let [division] = &only("arithmetic", inside(code))[..] else { panic!("{code}") };
        assert_eq!(division.ends_with("[arid: exhaustion]"), is_arid, "{code}");
    }
}

#[test]
fn the_arguments_of_a_macro_are_mutated_where_they_parse_as_rust() {
    let sums = |mutants: Vec<String>| only("arithmetic", mutants).join(", ").replace(" -> a - b", "");
    for code in [
        "vec![a + b; n]",
        "write!(f, \"{x}\", x = a + b)",
        "matches!(c, A | B if d(a + b))",
        "own! { let c = a + b; c }",
        "outer!(inner![a + b])",
        "thread_local!(static A: u8 = a + b);",
        "let c = cfg_select! { unix => a + b, _ => { d } };",
        "cfg_if! { if #[cfg(unix)] { c } else { a + b } } d();",
    ] {
        assert_eq!(sums(inside(code)), "a + b", "{code}");
    }
    for code in [
        "lazy_static! { static ref A: u8 = a + b; }",
        "impl A { wrap! { fn f() { a + b } } }",
        "cfg_if::cfg_if! { if #[cfg(a)] { const A: u8 = a + b; } else { #[test] fn f() { c + d } } }",
    ] {
        assert_eq!(sums(mutants(code)), "a + b", "{code}");
    }
    assert_eq!(inside("let a = (html!(<a b=1 + 2>), format!(\"c {}\", &d), matches!(e, 1 | 2));"), [""; 0]);
    assert_eq!(mutants("#[cfg(test)] wrap! { fn f() {} fn g() { a + b } } table!(1 + 2);"), [""; 0]);
    assert_eq!(only("literal", inside("own!(vec![a])")), ["vec![a] -> vec![]"]);
}

#[test]
fn arid_rules_and_markers_hold_inside_macros() {
    for code in [
        "info!(\"{}\", a + b)",
        "own!(log::warn!(\"{}\", a + b))",
        "assert!(c(a + b))",
        "panic!(\"{}\", a + b)",
        "ensure!(c, \"{}\", a + b)",
        "c.map_err(|_| format!(\"{}\", a + b))",
        "\n// polymut: skip\nown! { c();\n\na + b }",
        "own! {\n// polymut: skip\nlet c =\na + b; }",
    ] {
        let [sum] = &only("arithmetic", inside(code))[..] else { panic!("{code}") };
        assert!(sum.starts_with("a + b -> a - b ["), "{code}: {sum}");
    }
}

#[test]
fn a_mutant_in_a_macro_takes_no_id_from_one_outside() {
    let last_id = |text: &str| checked_mutants(&RustSyntax, "lib.rs", text).pop().unwrap().id;
    assert_eq!(last_id("fn f() -> ! { (own!(a + b), a + b) }"), last_id("fn f() -> ! { (c, a + b) }"));
}

#[test]
fn current_syntax_parses() {
    for code in [
        "fn f() { if let Some(a) = b && a > 1 && let Ok(c) = d {} match a { Some(b) if let Ok(c) = b => d } }",
        "unsafe extern \"C\" { pub safe fn f(); safe static A: u8; unsafe static B: u8; fn g(a: u8, rest: ...); }",
        "fn f<'r#a, T>() -> impl Sized + use<'r#a, T> { (&raw const a, &raw mut b, async move |c| c, c\"d\") }",
        "fn f() { let a: [u8; _] = [0; _]; let b = for<'a> |c: &'a u8| c; str![\"d\"]; try!(e); own!(f ~ g); }",
        "fn f() { let A { #[cfg(b)] c, .. } = d; let e = (#[cfg(b)] 1, 2); let g = |#[cfg(b)] h: u8| 1; }",
        "[1 + 1, 4]\n",
        "struct A<T> where T: B; fn f(a: &(dyn 'static + B)) where (): Sized {}",
        "fn f() { match a { B::<T> { c } => 1, <T as D>::E => 2 } }",
    ] {
        let source = std::sync::Arc::new(crate::model::Source::new("lib.rs", code));
        assert_eq!(crate::mutate::mutate(&RustSyntax, &source).unwrap().unparsed, [], "{code}");
    }
}

#[test]
fn the_grammar_has_every_name_that_shared_rules_go_by() {
    crate::mutate::invariants::assert_node_kinds_exist(&RustSyntax, &["a.rs"]);
}

#[test]
fn the_optional_operators_have_their_edits() {
    let of = |body: &str| {
        crate::mutate::invariants::optional_replacements(&super::RustSyntax, "a.rs", &format!("fn f() {{ {body} }}"))
    };
    assert_eq!(of("x[a..b.len()]; 0..=n; ..c; 'a'..'z';"), ["a + 1", "b.len() - 1", "n - 1", "c - 1"]);
    assert_eq!(of("'a: for x in y { break 'a; break; continue }"), ["continue", "break"]);
    assert_eq!(of(r#"Regex::new(r"\w+");"#), [r#"r"\w""#]);
}

#[test]
fn checks_of_the_platform_and_of_an_allocation_are_arid() {
    let all = inside("if mem::size_of::<usize>() < 8 {} if p.is_null() { handle_alloc_error(layout); }");
    assert!(all.len() > 4 && all.iter().all(|it| it.contains("[arid: ")), "{all:#?}");
}

#[test]
fn placeholder_functions_and_conditions_that_only_log_are_arid() {
    assert_eq!(mutants("fn f() { todo!() }"), ["body: { todo!() } -> {} [arid: placeholder]"]);
    assert_eq!(
        only("condition", inside("if a { warn!(\"a\"); } else { info!(\"b\") }"))[0],
        "a -> true [arid: logging]"
    );
    assert_eq!(only("condition", inside("if a { warn!(\"a\"); } else { b() }"))[0], "a -> true");
    assert_eq!(only("condition", inside("if a? { warn!(\"a\"); }"))[0], "a? -> true");
}
