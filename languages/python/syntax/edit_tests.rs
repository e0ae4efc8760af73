//! What counts as changed after an edit.

use crate::model::Source;
use crate::python::Python;
use crate::reuse::cannot_weaken_tests;
use crate::reuse::testing::EditedProject;

const SOURCE: &str = r#""""Fares."""
from math import ceil
from orm import Model

RATE = 3

def fare(km):
    """Rounds up.

    >>> fare(1)
    3
    """
    if km:
        km = ceil(km)
    return km * RATE  # cents

def label(km):
    return "a\n \nb" + str(km)

def usage(command):
    return command.__doc__

class Ticket(Model):
    def price(self):
        return fare(1)
"#;
const TESTS: &str = "from fares import fare\n\ndef check(km):\n    assert fare(km)\n
@pytest.mark.slow\ndef test_short():\n    check(1)\n\ndef test_long():\n    assert fare(9) == 27\n";
const CONFTEST: &str = "import pytest\n\n@pytest.fixture\ndef city():\n    return 'Lyon'\n";

#[test]
fn code_that_runs_at_import_counts_for_its_whole_module() {
    let sample = EditedProject {
        language: &Python,
        files: &[
            ("fares.py", SOURCE),
            ("test_a.py", TESTS),
            ("test_b.py", "def test_other(): pass\n"),
            ("conftest.py", CONFTEST),
        ],
        tests: &[
            ("fares.py", "doctest"),
            ("test_a.py", "a::test_short"),
            ("test_a.py", "a::test_long"),
            ("test_b.py", "b::test_other"),
        ],
    };
    sample.check(&[
        ("# cents", "# in cents\n\n", ""),
        ("km * RATE", "km  *  RATE", ""),
        ("km * RATE", "km + RATE", "fare"),
        ("    return km *", "        return km *", "fare"),
        (r"\n \n", r"\n  \n", "label"),
        ("    3\n", "    4\n", "doctest, fare, usage"),
        ("Fares.", "Prices.", "doctest, usage"),
        ("RATE = 3", "RATE = 4", "top level"),
        ("from math", "from numpy", "fare, top level"),
        ("from math import ceil\nfrom orm import Model", "from orm import Model\nfrom math import ceil", "top level"),
        ("from math import ceil", "from math import ceil\nimport plugin", "top level"),
        ("def label(km)", "def label(km, unit=None)", "label"),
        ("def label(km)", "def label(km, unit=load())", "top level"),
        ("def label", "def str(x): pass\ndef label", "label, str"),
        ("def label", "@route\ndef label", "label, top level"),
        ("    def price", "    def save(self): pass\n    def price", "save, top level"),
        ("== 27", "> 9", "a::test_long"),
        ("mark.slow", "mark.xfail", "a::test_short"),
        ("assert fare(km)", "assert km", "a::test_long, a::test_short"),
        ("import fare\n", "import fare\npatch()\n", "a::test_long, a::test_short, b::test_other, doctest"),
        ("'Lyon'\n", "'Lyon'\n@pytest.fixture\ndef town(): pass\n", ""),
        ("'Lyon'\n", "'Lyon'\n@pytest.fixture\ndef event_loop(): pass\n", "all tests"),
        ("'Lyon'\n", "'Lyon'\n@pytest.fixture(autouse=True)\ndef town(): pass\n", "all tests"),
        ("'Lyon'", "'Nice'", "all tests"),
        ("import pytest\n", "import pytest\nfrom fakes.stub import stub\n", "all tests"),
    ]);
}

#[test]
fn only_a_new_fixture_that_nothing_names_cannot_weaken_the_tests() {
    let is_harmless = |addition: &str| {
        let versions =
            [CONFTEST.to_owned(), format!("{CONFTEST}{addition}")].map(|text| Source::new("conftest.py", text));
        cannot_weaken_tests(&Python, versions, &["patches.py"], &|name| name == "user")
    };
    let additions = [
        "import json\n@pytest.fixture(scope='session')\ndef data():\n    return json.loads('1')\n",
        "@pytest.fixture\ndef user(): pass\n",
        "@pytest.fixture\ndef city(): pass\n",
        "def pytest_runtest_call(): pass\n",
        "import patches\n@pytest.fixture\ndef clock(): patches.clock()\n",
        "collect_ignore = ['test_a.py']\n",
        "from fakes import db\n@pytest.fixture\ndef rows(db): pass\n",
    ];
    assert_eq!(additions.map(is_harmless), [true, false, false, false, false, false, false]);

    let doctests = ["2", "..."].map(|result| Source::new("test_a.py", format!("'>>> 1 + 1\\n{result}'\n")));
    assert!(!cannot_weaken_tests(&Python, doctests, &[], &|_| false));
}
