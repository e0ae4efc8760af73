//! Recognises JUnit's tests, and the assertions of JUnit, AssertJ, Hamcrest and Mockito.

use std::sync::LazyLock;

use tree_sitter::Node;

use crate::adapter::test_style::{Definition, TestStyle, named_definition};
use crate::model::{Source, pattern};
use crate::mutate::span_of;

/// The patterns by which `polymut tests` reads Java tests.
pub static TEST_STYLE: LazyLock<TestStyle> = LazyLock::new(|| TestStyle {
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
