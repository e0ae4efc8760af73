//! What counts as changed after an edit.

use crate::java::Java;
use crate::reuse::testing::EditedProject;

const SOURCE: &str = "package a;\nimport java.util.List;\n@Service class Fares implements Tariff {
  static final int RATE = 3;\n  int calls;\n  /** Rounds up. */\n  public int fare(int km) { return km * RATE; }
  public List<String> zones() { return null; }\n  private int half(int km) { return km / 2; }\n}\n";
const TESTS: &str = "package a;\nclass FaresTest {\n  @BeforeEach void setUp() { reset(); }
  @Test void near() { check(1); }\n  @Test void far() { check(9); }\n}\n";

#[test]
fn what_a_framework_may_find_counts_for_all() {
    let sample = EditedProject {
        language: &Java,
        files: &[("Fares.java", SOURCE), ("FaresTest.java", TESTS), ("Base.java", "class Base { int a; }")],
        tests: &[("FaresTest.java", "a.FaresTest#near"), ("FaresTest.java", "a.FaresTest#far")],
    };
    sample.check(&[
        ("Rounds up.", "Rounds.", ""),
        ("km / 2", "km / 3", "half"),
        ("RATE = 3", "RATE = 4", "fare"),
        ("int calls;", "long calls;", "top level"),
        ("java.util.List", "java.awt.List", "top level"),
        ("  private int", "  public int getZone() { return 1; }\n  private int", "getZone, top level"),
        ("  private int", "  private int third() { return 1; }\n  private int", "fare, half, third, zones"),
        ("check(9)", "check(8)", "a.FaresTest#far"),
        ("reset()", "clear()", "a.FaresTest#far, a.FaresTest#near"),
        ("int a;", "int b;", "all tests"),
    ]);
}
