//! `polymut triage`, and what its decisions do to a run.

use crate::support::samples::{DOOR, DOOR_SURVIVOR, FEW};
use crate::support::{Repo, Run};

const TRIAGE_FILE: &str = "polymut-triage.toml";

impl Repo {
    /// The one command that may change the tree.
    #[track_caller]
    pub fn triage(&self, id: &str, class: &str, reason: &str) {
        let output = self.command(&["triage", id, "--as", class, "--reason", reason]).output().unwrap();
        Run::new(output, None).assert_exit(0);
    }
}

fn score(run: &Run) -> f64 {
    run.report["polymut"]["projects"][0]["score"].as_f64().unwrap()
}

#[test]
fn two_classes_leave_the_score_and_three_stay_in_it_with_a_label() {
    let repo = Repo::door();
    let id = repo.judge(&[FEW]).mutant(DOOR_SURVIVOR).id;
    for (class, expected) in [
        ("equivalent", 100.0),
        ("actionable", 75.0),
        ("not-actionable", 100.0),
        ("dead-code", 75.0),
        ("undecided", 75.0),
    ] {
        repo.triage(&id[..6], class, "we close at \"21\"");
        let run = repo.judge(&[FEW]);
        assert_eq!((score(&run), run.started_a_runner()), (expected, false));
        let label = format!("{class}: we close at \"21\"");
        if expected == 100.0 {
            assert_eq!(run.assert_says("Exclusions: 1 mutant, 1 by triage").mutant(DOOR_SURVIVOR).reason, label);
        } else {
            run.assert_says(&format!("triaged: {label}"));
        }
    }
    repo.polymut(&["triage", &id, "--as=equivalent"]).assert_exit(2).assert_says("--reason");
    repo.polymut(&["triage", &id, "--as=equivalent", "--reason= "]).assert_exit(2).assert_says("needs a reason");
    repo.polymut(&["triage"]).assert_exit(2).assert_says("needs a terminal");
}

#[test]
fn an_equivalent_is_still_run_and_is_wrong_once_a_test_kills_it() {
    let repo = Repo::door();
    repo.triage(&repo.judge(&[FEW]).mutant(DOOR_SURVIVOR).id, "equivalent", "same");
    repo.judge(&[FEW]);
    repo.edit("test_door.py", "is_late(12)", "is_late(21)");
    for flag in ["--survivors", FEW] {
        let run = repo.judge(&[flag]);
        run.assert_says("These decisions are wrong").assert_says("door.py:6: test_door.py::test_hours detects it");
        assert_eq!(run.mutant(DOOR_SURVIVOR).status, "Killed");
    }
}

#[test]
fn a_decision_outlasts_a_formatter_in_each_language_and_goes_stale_with_its_statement() {
    let sources = [
        (
            "a.py",
            "def f(n):\n    return g(n, 'x') > 7\n",
            "# Moved.\ndef f(n):\n    h()\n    return (\n        g(n, \"x\",)  # why\n        > 7\n    )\n",
        ),
        (
            "a.rs",
            "fn f(n: u8) -> bool { g(n, 'x') > 7 }",
            "// Moved.\nfn f(n: u8) -> bool {\n    g(\n        n,\n        'x',\n    ) > 7\n}\n",
        ),
        ("a.ts", "const f = n => g(n, 'x') > 7", "\r\nconst f = (n) =>\r\n  g(n, \"x\") > 7;\r\n"),
        (
            "A.java",
            "class A { void f(int n) { if (g(n) > 7) h(); } }",
            "class A {\n  void f(int n) {\n    if (g(n)\n      > 7) {\n      h();\n    }\n  }\n}\n",
        ),
    ];
    let repo = Repo::with_files(&sources.map(|(file, text, _)| (file, text)));
    repo.configure_command("! grep -q polymut a.py a.rs a.ts A.java");
    let statuses = || {
        let run = repo.judge(&["--operator=boundary,literal"]);
        let own = run.mutants().into_iter().filter(|it| it.operator == "boundary" || it.replacement == "8");
        (Vec::from_iter(own), run)
    };
    statuses().0.iter().for_each(|mutant| repo.triage(&mutant.id, "equivalent", "never 7 or 8"));
    sources.iter().for_each(|(file, _, formatted)| repo.write(file, formatted));
    assert_eq!(Vec::from_iter(statuses().0.iter().map(|it| &it.status)), ["Ignored"; 8]);

    sources.iter().for_each(|(file, ..)| repo.edit(file, "g(", "k("));
    let (mutants, run) = statuses();
    assert_eq!(Vec::from_iter(mutants.iter().map(|it| &it.status)), ["Survived"; 8]);
    assert_eq!(run.assert_says("are stale").report["polymut"]["exclusions"]["stale"].as_array().unwrap().len(), 8);
    assert!(
        repo.command(&["triage", "--prune"]).output().unwrap().status.success()
            && !repo.read(TRIAGE_FILE).contains("class")
    );
}

#[test]
fn the_triage_file_is_sorted_and_keeps_comments_and_line_endings() {
    let repo = Repo::with_files(&[("door.py", DOOR), ("arch.py", DOOR), ("pytest.ini", "")]);
    let listed = repo.polymut(&["list", "--json", "--operator=boundary"]).json();
    let id = |place: usize| listed[place]["id"].as_str().unwrap();
    repo.triage(id(2), "undecided", "first");
    let noted = repo
        .read(TRIAGE_FILE)
        .replace("[decision.", "# Ask the porter.\n[decision.")
        .replace("\"first\"", "\"first\" # soon");
    repo.write(TRIAGE_FILE, format!("\u{feff}{noted}# The end.\n").replace('\n', "\r\n"));
    [(0, "second"), (3, "third"), (2, "fourth")]
        .iter()
        .for_each(|(place, reason)| repo.triage(id(*place), "actionable", reason));

    let text = repo.read(TRIAGE_FILE);
    let order = ["version = 1\r\n", "second", "third", "# Ask the porter.\r\n[", "\"fourth\" # soon", "# The end."];
    assert!(order.map(|part| text.find(part).unwrap_or_else(|| panic!("no {part} in:\n{text}"))).is_sorted(), "{text}");

    for (damaged, message) in [
        (text.replace("version = 1", "version = 2"), "Upgrade polymut"),
        (format!("<<<<<<< HEAD\n{text}"), ":1: a merge conflict"),
    ] {
        repo.write(TRIAGE_FILE, damaged);
        repo.polymut(&["triage", id(1), "--as=undecided", "--reason=x"]).assert_exit(2).assert_says(message);
    }
}

#[test]
fn a_terminal_walks_through_the_survivors() {
    const TYPIST: &str = r#"
import os, pty, sys
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], [sys.argv[1], "triage"])
for prompt, keys in [(b"[q]uit", b"d"), (b"Why is it", b"no night shift\n"), (b"[q]uit", b"a"), (b"Enter for", b"\n"), (b"Recorded 2", b"")]:
    seen = b""
    while prompt not in seen:
        seen += os.read(terminal, 1)
    os.write(terminal, keys)
"#;
    let repo = Repo::door();
    repo.judge(&[]);
    repo.write("../typist.py", TYPIST);
    repo.shell(&format!("timeout 120 python3 ../typist.py '{}'", env!("CARGO_BIN_EXE_polymut")));
    let text = repo.read(TRIAGE_FILE);
    assert!(
        text.contains("\"dead-code\"")
            && text.contains("\"actionable\"")
            && text.matches("no night shift").count() == 2,
        "{text}"
    );
}
