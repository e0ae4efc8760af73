//! How vitest's tests are written.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::adapter::test_style::{Definition, TestStyle};
use crate::model::{Source, pattern};
use crate::mutate::parts;
use crate::typescript::syntax::tree;

pub static STYLE: LazyLock<TestStyle> = LazyLock::new(|| TestStyle {
    definition,
    assertion: pattern(
        r"^(\w+\.)?(expect|assert|check|verify)\w*(\.\w+)* ?[(<]|\.should\b|^screen\.(get|find)(All)?By",
    ),
    existence: pattern(
        r"\.(toBe(Defined|Truthy)\(\)|not ?\.(toBe(Null|Undefined)\(\)|toBe\((null|undefined)\)|toThrow\w*\(\))|toBe(InstanceOf|TypeOf)\([^()]*\))$|^assert(\.\w+)?\(\w+\)$|^expect\.(has)?[aA]ssertions",
    ),
    interaction: pattern(
        r"\.to(HaveBeen|Be)\w*Called|\.toHave\w*Returned|\.mock\.(calls|results|lastCall)\b|\.to\w*Snapshot\(",
    ),
    usual_file: |source| {
        source.rsplit_once('.').map_or(source.to_owned(), |(stem, ending)| format!("{stem}.test.{ending}"))
    },
});

/// What `each` and a template fill in.
static BLANK: LazyLock<Regex> = LazyLock::new(|| pattern(r"%[a-zA-Z#$]|\$\{[^}]*\}|\$[\w.]+|\\."));

fn definition<'a>(node: Node<'a>, source: &Source) -> Option<Definition<'a>> {
    let parts = BLANK.split(title(node, source, &["it", "test"])?).map(regex::escape);
    let suites = tree::ancestors(node).filter_map(|outer| title(outer, source, &["describe", "suite"]));
    let scopes = suites.flat_map(|suite| BLANK.split(suite)).map(str::to_owned).collect();
    let expects_failure = tree::text(node.child_by_field_name("function")?, source).ends_with(".fails");
    Some(Definition { node, name: format!("> {}", parts.collect::<Vec<_>>().join(".*")), scopes, expects_failure })
}

/// The first argument of a call such as `it.each(cases)("title", …)`, without its quotes.
fn title<'a>(call: Node, source: &'a Source, names: &[&str]) -> Option<&'a str> {
    let arguments = call.child_by_field_name("arguments").filter(|_| call.kind() == "call_expression")?;
    let first = parts(arguments).next().filter(|first| matches!(first.kind(), "string" | "template_string"))?;
    let quoted = tree::text(first, source);
    names.contains(&tree::text(tree::first_link(call), source)).then(|| quoted.get(1..quoted.len() - 1))?
}

#[cfg(test)]
mod tests {
    use crate::adapter::test_style::smells;
    use crate::model::TestSmell::{AssertsNothing, AssertsOnlyExistence, ChangeDetector};

    const TESTS: &str = r#"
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
            smells(&crate::typescript::TypeScript, "a.test.ts", TESTS, &names),
            [Some(AssertsNothing), Some(AssertsOnlyExistence), Some(ChangeDetector), None, None]
        );
    }
}
