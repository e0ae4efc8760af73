//! How JUnit's tests are written, with AssertJ, Hamcrest and Mockito.

use std::sync::LazyLock;

use tree_sitter::Node;

use crate::adapter::test_style::{Definition, TestStyle, named_definition};
use crate::model::{Source, pattern};
use crate::mutate::span_of;

pub static STYLE: LazyLock<TestStyle> = LazyLock::new(|| TestStyle {
    definition,
    assertion: pattern(r"^(\w+\.)*(assert|verify|check|expect|fail|then)\w*\(|\.andExpect\w*\("),
    existence: pattern(
        r"^(\w+\.)*(assert(NotNull|DoesNotThrow|InstanceOf)\(|assertTrue\([^=<>&|]*( != null|\.isPresent\(\))\)$)|^(\w+\.)*assertThat\((\w|\.|\(\w*\))*(\) ?\.is(NotNull|Present|NotEmpty)\(\)|, (is\()?notNullValue\(\)\)+)$",
    ),
    interaction: pattern(r"^(\w+\.)*(verify(No\w*|ZeroInteractions)?\(|then\(.*\.should)|[sS]napshot\b"),
    usual_file: |source| source.replacen("src/main/", "src/test/", 1).replace(".java", "Test.java"),
});

fn definition<'a>(node: Node<'a>, source: &Source) -> Option<Definition<'a>> {
    let is_method = node.kind() == "method_declaration";
    let found = is_method.then(|| named_definition(node, source, &["class_declaration"], "#NAME"))??;
    let modifiers = node.child(0).map_or("", |first| source.slice(span_of(first)));
    Some(Definition { expects_failure: modifiers.contains("expected"), ..found })
}

#[cfg(test)]
mod tests {
    use crate::adapter::test_style::smells;
    use crate::model::TestSmell::{AssertsNothing, AssertsOnlyExistence, ChangeDetector};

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
}
