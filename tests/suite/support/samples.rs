//! The smallest projects, for tests that are about polymut and not about a language.

use super::Repo;

/// It has four mutants under [`FEW`], of which the test notices three.
pub const DOOR: &str = "def is_open(hour):\n    return hour >= 9\n\n\ndef is_late(hour):\n    return hour > 21\n";
pub const DOOR_TEST: &str = "from door import is_late, is_open


def test_hours():
    assert is_open(9) and not is_open(8)
    assert is_late(23) and not is_late(12)
";
pub const FEW: &str = "--operator=boundary,comparison";
/// One mutant for each operator in the sources, which keeps the plain engine's share short.
pub const ARITHMETIC: &str = "--operator=arithmetic";
pub const DOOR_SURVIVOR: &str = "hour >= 21";

/// Does the work of [`DOOR_TEST`] in a few milliseconds, for a project's `command`.
pub const DOOR_CHECK: &str = "grep -q 'hour >= 9' door.py && grep -Eq 'hour >=? 21' door.py";

impl Repo {
    /// A pytest project at the root.
    pub fn door() -> Self {
        Self::with_files(&[("door.py", DOOR), ("test_door.py", DOOR_TEST), ("pytest.ini", "")])
    }

    /// A project at the root whose test is a shell command.
    pub fn door_judged_by(command: &str) -> Self {
        let repo = Self::with_files(&[("door.py", DOOR)]);
        repo.configure_command(command);
        repo
    }

    pub fn configure_command(&self, command: &str) {
        self.write("polymut.toml", format!("[[project]]\npath = \".\"\ncommand = {}\n", toml::Value::from(command)));
    }
}

/// `price` has a lax test, `notify` a test that checks nothing, `parse` only its happy path, and `refund` none.
pub const TILL: &str = r#"def price(count, is_member):
    total = count * 30
    if is_member:
        total -= 5
    return total + 2


def notify(outbox, text):
    outbox.append(text)


def parse(text):
    if not text:
        raise ValueError("empty")
    if text == "-":
        raise ValueError("a dash")
    return int(text)


def refund(paid, days):
    if days > 30 or paid < 0:
        return 0
    return paid
"#;
pub const TILL_TEST: &str = r#"from till import notify, parse, price


def test_price():
    assert price(2, True) > 0


def test_notify():
    notify([], "open")


def test_parse():
    assert parse("7") == 7
"#;

impl Repo {
    pub fn till() -> Self {
        Self::with_files(&[("till.py", TILL), ("test_till.py", TILL_TEST), ("pytest.ini", "")])
    }

    /// The README's, with a project in each language.
    pub fn example() -> Self {
        let repo = Self::fixture("example");
        repo.install_node_modules("booking", "vitest4");
        repo
    }
}
