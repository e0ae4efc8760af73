//! Tests that each switch behaves as its mutant does, by compiling both with esbuild and running them in Node.

mod programs;

use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::switches::{InstrumentedModule, instrument};
use crate::model::{Mutant, Source};
use crate::mutate::invariants::checked_mutants;
use crate::mutate::mutate;
use crate::system;
use crate::typescript::syntax::TypeScriptSyntax;

fn switched(text: &str) -> (Vec<Mutant>, InstrumentedModule) {
    let source = Arc::new(Source::new("a.ts", text));
    let mutants = mutate(&TypeScriptSyntax, &source).unwrap().mutants;
    let switched = instrument(&source, &Vec::from_iter(mutants.iter().enumerate()), Some(mutants.len()), &|module| {
        module == "dayjs"
    });
    (mutants, switched)
}

#[track_caller]
fn assert_switches_behave(texts: impl Iterator<Item = String>) {
    let case = |text: String| {
        let (mutants, switched) = switched(&text);
        assert!(!mutants.is_empty() && switched.unswitchable.is_empty(), "{:?} in:\n{text}", switched.unswitchable);
        let variants = (0..).zip(mutants.iter().map(Mutant::mutated_text)).chain([(-1, text)]);
        json!({ "switched": switched.text, "variants": Vec::from_iter(variants) })
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(std::io::BufWriter::new(&file), &Vec::from_iter(texts.map(case))).unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut node = system::Command::unconfined("node");
    node.arg(root.join("languages/typescript/instrument/tests/compare.cjs"));
    node.arg(root.join("target/tools/vitest4/node_modules/esbuild")).arg(file.path());
    let differences = system::stdout_of(node).unwrap();
    assert!(differences.is_empty(), "{differences:.6000}");
}

#[test]
fn in_random_programs_every_switch_behaves_as_its_mutant() {
    assert_switches_behave((0..40).map(programs::program));
}

#[test]
fn in_random_programs_every_mutant_is_lawful() {
    for seed in 100..110 {
        assert!(!checked_mutants(&TypeScriptSyntax, "a.ts", &programs::program(seed)).is_empty());
    }
}

#[test]
fn switches_fit_where_the_syntax_is_tight() {
    let bodies = [
        "if(c)a=1;else(log)(a);return!a",
        "let x = log\n-a < 0 && log(1)\n!c && log(x === log)\n",
        "log(a+-b, a- -b, a<=b, b>(c))",
        "return a < o.n || a > (b)",
        "outer: for (const x of [1, 2]) inner: for (;;) { log(x); if (x < 2) continue outer; break outer }",
        "class A { constructor(public n = 1) { log(n) } get m() { return this.n + 1 } static k = 2 }\nlog(new A().m + A.k)",
        "function* g() { yield a + 1; return b }\nlog([...g()].length)",
        "const tag = <T,>(s: any) => s[0]\nlog(tag<string>`x` + 1)",
        "log(a as number <= b, <number>a + b)",
        "log(a /* one */ + // two\n b) // three\nreturn ( // four\n a > b\n)",
        "const { n = 1, ...rest } = o;[a, b] = [b, a + n]; c ||= 4; c ??= 5",
        "switch (a) { case 2: { const x = 1; log(x) } case log(3): log(4); break; default: }",
    ];
    assert_switches_behave(bodies.iter().map(|body| format!("function main() {{{body}}}")));
}

#[test]
fn an_edit_that_is_not_valid_in_its_place_gets_no_switch() {
    let (mutants, switched) = switched("const empty = () => !{ a }.a");
    let suspects = Vec::from_iter(switched.unswitchable.iter().map(|(index, _)| mutants[*index].replacement.as_str()));
    assert_eq!(suspects, ["{ a }.a"]);
}

#[test]
fn the_values_of_an_enum_get_no_switch() {
    let (_, switched) = switched("enum Size { Small = 1 }");
    assert_eq!(switched.unswitchable, [(0, "an enum's values are computed at compile time")]);
}

#[test]
fn only_a_statement_that_changes_a_package_or_the_dom_has_an_external_effect() {
    let has_external_effect = |statement: &str| {
        let text = format!("import dayjs from 'dayjs';\nimport own from './own';\n{statement}");
        switched(&text).1.text.contains("__pm.externalEffect(")
    };
    for statement in [
        "dayjs.extend(utc);",
        "dayjs.zone = 1;",
        "Object.assign(dayjs, a);",
        "customElements.define(a);",
        "const { tz } = dayjs; tz.guess();",
        "const start = () => dayjs.extend(utc);",
        "import events from 'node:events'; events.defaultMaxListeners = 1;",
    ] {
        assert!(has_external_effect(statement), "{statement}");
    }
    for statement in [
        "own.extend(utc);",
        "const now = dayjs();",
        "own.zone = dayjs;",
        "a = dayjs().add(1);",
        "import fs from 'fs'; fs.rmSync(a);",
    ] {
        assert!(!has_external_effect(statement), "{statement}");
    }
}
