//! Tests of the mutants that small Java texts get, and of how Java tests are recognised.

use super::grammar::JavaSyntax;
use crate::adapter::test_style::smells;
use crate::model::TestSmell::{AssertsNothing, AssertsOnlyExistence, ChangeDetector};
use crate::mutate::invariants::{checked_mutants, describe};

fn of_file(text: &str) -> Vec<String> {
    checked_mutants(&JavaSyntax, "A.java", text).iter().map(describe).collect()
}

fn of_members(members: &str) -> Vec<String> {
    of_file(&format!("class A {{\n{members}\n}}\n"))
}

fn of_statements(statements: &str) -> Vec<String> {
    of_members(&format!("A() {{\n{statements}\n}}"))
}

fn of_expression(expression: &str) -> Vec<String> {
    of_members(&format!("Object a = {expression};"))
}

#[test]
fn every_operator_has_its_edit() {
    let table: &[(&str, &[&str])] = &[
        ("a < b", &["boundary: a < b -> a <= b", "comparison: a < b -> a >= b"]),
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
        ("~a", &["negation: ~a -> a"]),
        ("a % b", &["arithmetic: a % b -> a * b"]),
        ("a >>> b", &["bitwise: a >>> b -> a << b"]),
        ("a++", &["assignment: a++ -> a--"]),
        ("0xFFL", &["literal: 0xFFL -> 0x100L"]),
        ("\"\"\"\n  text\"\"\"", &["literal: \"\"\"\n  text\"\"\" -> \"\""]),
        ("List.of(a)", &["literal: List.of(a) -> List.of()"]),
        ("new int[] {a}", &["literal: new int[] {a} -> new int[] {}"]),
        ("a.trim()", &["method: a.trim() -> a"]),
        ("Math.min(a, b)", &["method: Math.min(a, b) -> Math.max(a, b)"]),
    ];
    for (expression, expected) in table {
        assert_eq!(of_expression(expression), *expected);
    }
    assert_eq!(of_statements("while (a) b();"), ["condition: a -> Boolean.FALSE", "statement: b(); -> ;"]);
}

#[test]
fn a_method_gives_the_empty_value_of_its_type() {
    let table = [
        ("long", "0"),
        ("Long", "0L"),
        ("String", "\"\""),
        ("java.util.Optional<A>", "java.util.Optional.empty()"),
        ("Set<A>", "java.util.Collections.emptySet()"),
        ("List<A>[]", "null"),
    ];
    for (written, empty) in table {
        assert_eq!(of_members(&format!("{written} f() {{ return a; }}")), [format!("return: a -> {empty}")]);
    }
    assert_eq!(of_members("int f() { int a; return a; }")[0], "body: { int a; return a; } -> { return 0; }");
    assert_eq!(of_members("List<A> f() { return List.of(); }"), [""; 0]);
    assert_eq!(of_members("A f() { return () -> { return a; }; }"), ["return: () -> { return a; } -> null"]);
}

#[test]
fn edits_that_cannot_compile_are_not_made() {
    assert_eq!(of_expression("a + \"\" + b"), [""; 0]);
    assert_eq!(of_expression("-2147483648"), [""; 0]);
    assert_eq!(of_members("final int a; int b; A(int c) { a = c; b = c; }"), ["statement: b = c; -> ;"]);
    assert_eq!(of_expression("switch (a) { case B -> b(); case C -> c(); }"), [""; 0]);
    assert_eq!(of_statements("a.trim();"), ["statement: a.trim(); -> ;"]);
}

#[test]
fn a_case_is_deleted_but_the_default_stays() {
    let expected = ["statement: case B -> b(); -> ", "statement: b(); -> {}"];
    assert_eq!(of_statements("switch (a) { case B -> b(); default -> {} }"), expected);
}

#[test]
fn a_name_in_parentheses_is_no_cast_and_signs_do_not_fuse() {
    assert_eq!(of_expression("(a.b) - c"), ["arithmetic: (a.b) - c -> (a.b) + c"]);
    assert_eq!(of_expression("(int) -c"), ["negation: -c -> c"]);
    assert_eq!(of_expression("a+-b"), ["arithmetic: a+-b -> a- -b", "negation: -b -> b"]);
}

#[test]
fn current_syntax_is_mutated() {
    let rule = of_expression("switch (a) { case B.C(final var c, _) when c -> c + d; }");
    assert_eq!(rule, ["condition: c -> true", "condition: c -> false", "arithmetic: c + d -> c - d"]);
    assert_eq!(of_expression("!(a instanceof B.C(var c))").len(), 1);
    assert_eq!(of_members("A(int a) { int b = -a; this(b); }"), ["negation: -a -> a"]);
    assert_eq!(of_file("import module java.base;\nint f() { return a; }"), ["return: a -> 0"]);
}

#[test]
fn a_logger_is_known_by_its_type_and_not_by_its_name() {
    let class = "class A { Logger x; A() { x.info(a); } }";
    assert_eq!(of_file(&format!("import org.slf4j.Logger;\n{class}")), ["statement: x.info(a); -> ; [arid: logging]"]);
    assert_eq!(of_file(&format!("import sawmill.Logger;\n{class}")), ["statement: x.info(a); -> ;"]);
}

#[test]
fn sleeps_capacities_and_messages_are_arid() {
    assert_eq!(of_statements("Thread.sleep(a);"), ["statement: Thread.sleep(a); -> ; [arid: sleep]"]);
    assert_eq!(of_expression("new ArrayList<>(8)"), ["literal: 8 -> 9 [arid: capacity]"]);
    let thrown = of_statements("throw new Refusal(String.format(\"no\", find(\"key\")));");
    assert_eq!(thrown[1..], ["literal: \"no\" -> \"\" [arid: message]", "literal: \"key\" -> \"\""]);
}

#[test]
fn annotations_are_not_mutated_and_markers_are_honoured() {
    assert_eq!(of_members("@Size(max = 3) int a; static final long serialVersionUID = 1L;"), [""; 0]);
    assert_eq!(of_members("@Generated int f() { return a; }"), [""; 0]);
    assert_eq!(of_members("@DoNotMutate int f() { return a; }"), ["return: a -> 0 [skipped: @DoNotMutate]"]);
    assert_eq!(
        of_members("// polymut: skip tuned\nint a = 1;\nint b = 2;"),
        ["literal: 1 -> 2 [skipped: tuned]", "literal: 2 -> 3"]
    );
}

fn random_expression(random: &mut fastrand::Rng, depth: usize) -> String {
    const LEAVES: &[&str] = &["a", "(b)", "7", "1.5f", "true", "\"é\"", "c[0]", "i++"];
    const OPERATORS: &[&str] = &["+", "-", "*", "%", "<=", "==", "&&", "||", "&", "|", "^", "<<", ">>>"];
    if depth == 0 {
        return LEAVES[random.usize(..LEAVES.len())].to_owned();
    }
    let [one, other] = [(); 2].map(|()| random_expression(random, depth - 1));
    match random.usize(..8) {
        0 => format!("!({one})"),
        1 => format!("({one} ? {other} : a)"),
        2 => format!("Math.max({one}, {other})"),
        3 => format!("(long) {one}"),
        _ => format!("{one} {} {other}", OPERATORS[random.usize(..OPERATORS.len())]),
    }
}

#[test]
fn generated_programs_keep_the_laws() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..30 {
        let [one, other, third] = [(); 3].map(|()| random_expression(&mut random, 2));
        let method = format!("int f() {{\n  if ({one}) a += {other};\n  for (; b; i++) g();\n  return {third};\n}}");
        assert!(of_members(&method).len() > 6);
    }
}

#[test]
fn hashes_debugging_text_and_guards_against_instances_are_arid() {
    for (member, kind) in [
        ("public int hashCode() { return 31 * a; }", " [arid: hash]"),
        (r#"public String toString() { return "A{" + a; }"#, " [arid: debugging]"),
        (r#"public String toString() { return new ToStringBuilder(this).build(); }"#, " [arid: debugging]"),
        ("private A() { throw new Error(); }", " [arid: assertion]"),
    ] {
        let mutants = of_members(member);
        assert!(!mutants.is_empty() && mutants.iter().all(|mutant| mutant.ends_with(kind)), "{mutants:?}");
    }
    for (class, is_arid) in [("LateException", true), ("Mail", false)] {
        let built = of_members(&format!(r#"class {class} {{ void addMessage() {{ a = "late"; }} }}"#));
        assert_eq!(built.iter().any(|it| it.ends_with("[arid: message]")), is_arid, "{built:?}");
        let joined =
            of_members(&format!("class {class} {{ String createMessage(int a) {{ b.append(a); return c; }} }}"));
        assert_eq!(joined.iter().all(|it| it.ends_with("[arid: message]")), is_arid, "{joined:?}");
    }
    let supplied = of_members(r#"void f() { a.orElseThrow(() -> new IOException("no " + b)); }"#);
    assert!(supplied.contains(&r#"literal: "no " -> "" [arid: message]"#.to_owned()), "{supplied:?}");
    assert!(of_members(r#"public String toString() { return a + "." + b; }"#).iter().all(|it| !it.contains("arid")));
}

#[test]
fn standard_error_is_a_log_and_standard_output_is_not() {
    assert!(of_statements(r#"System.err.println("a" + b);"#).iter().all(|it| it.ends_with("[arid: logging]")));
    assert_eq!(of_statements("System.out.println(b);"), ["statement: System.out.println(b); -> ;"]);
}

#[test]
fn only_the_loss_of_the_identity_shortcut_in_equals_is_arid() {
    let shortcuts = |name: &str, code: &str| {
        let mutants = of_members(&format!("boolean {name}(Object o) {{ {code} return f(o); }}"));
        Vec::from_iter(mutants.into_iter().filter(|it| it.ends_with("[arid: shortcut]")))
    };
    assert_eq!(shortcuts("equals", "if (this == o) return true;"), ["condition: this == o -> false [arid: shortcut]"]);
    assert_eq!(shortcuts("equals", "if (o == this) { return true; }").len(), 1);
    for (name, live) in [
        ("holds", "if (this == o) return true;"),
        ("equals", "if (a == o) return true;"),
        ("equals", "if (this == o) return false;"),
        ("equals", "if (this == o || b) return true;"),
    ] {
        assert_eq!(shortcuts(name, live), [""; 0], "{name}: {live}");
    }
}

#[test]
fn a_marker_among_annotations_covers_the_whole_declaration() {
    let mutants = of_members("@A\n// polymut: skip a\n@B\nint f() {\nreturn b;\n}");
    assert_eq!(mutants, ["return: b -> 0 [skipped: a]"]);
}

const TESTS: &str = r#"
class FareTest {
  void agree(int a, int b) { assertEquals(a, b); }
  @Test void smoke() { fare(1); }
  @Test void some() { assertNotNull(fare(1)); assertThat(fare(2)).isNotNull(); }
  @Test void spy() { sell(till); verify(till, times(2)).ring(3); }
  @Test void exact() { agree(fare(1), 3); }
  @Test(expected = Error.class) public void refuses() { fare(0); }
}
"#;

#[test]
fn each_test_is_found_by_its_runners_name_and_read_with_its_helpers() {
    let names = ["FareTest#smoke", "FareTest#some", "FareTest#spy", "FareTest#exact", "FareTest#refuses"];
    assert_eq!(
        smells(&crate::java::Java, "FareTest.java", TESTS, &names),
        [Some(AssertsNothing), Some(AssertsOnlyExistence), Some(ChangeDetector), None, None]
    );
}

#[test]
fn the_grammar_has_every_name_that_shared_rules_go_by() {
    crate::mutate::invariants::assert_node_kinds_exist(&JavaSyntax, &["A.java"]);
}

#[test]
fn the_optional_operators_have_their_edits() {
    let of = |body: &str| {
        crate::mutate::invariants::optional_replacements(
            &super::JavaSyntax,
            "A.java",
            &format!("class A {{ void f() {{ {body} }} }}"),
        )
    };
    assert_eq!(of("x = a.substring(b, c);"), ["a.substring(b)", "b + 1", "c - 1"]);
    assert_eq!(of("while (a) { switch (b) { case 1: break; } break; }"), ["continue;"]);
    assert_eq!(of(r#"x = a.matches("\\d+\\*");"#), [r#""\\d\\*""#]);
}

#[test]
fn a_null_check_that_stands_alone_is_arid() {
    assert_eq!(of_statements("requireNonNull(a);"), ["statement: requireNonNull(a); -> ; [arid: assertion]"]);
    assert_eq!(of_statements("b = requireNonNull(a);"), ["statement: b = requireNonNull(a); -> ;"]);
    assert_eq!(of_statements("requireNonNull(a.put(b));"), ["statement: requireNonNull(a.put(b)); -> ;"]);
    assert_eq!(of_statements("rules.checkNotNull(a);"), ["statement: rules.checkNotNull(a); -> ;"]);
}
