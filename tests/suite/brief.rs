//! `polymut brief`, and the short loop that follows it.

use serde_json::json;

use crate::support::Repo;

#[test]
fn a_brief_opens_with_the_rules_and_groups_the_survivors_of_one_cause() {
    let repo = Repo::till();
    repo.polymut(&["brief"]).assert_exit(2).assert_says("`polymut run` writes one");
    let survivors = repo.judge(&[]).mutants().into_iter().filter(|mutant| mutant.fate() == "undetected").count();
    let briefs = repo.polymut(&["brief", "--json"]).json();
    assert_eq!(briefs.iter().map(|it| 1 + it["sameCause"].as_array().unwrap().len()).sum::<usize>(), survivors);
    assert_eq!(briefs.iter().filter(|it| it["function"] == "refund").count(), 1);

    let notify = &repo.polymut(&["brief", "till.py:8-9", "--json"]).json()[0];
    assert_eq!(
        json!([notify["file"], notify["diagnosis"], notify["tests"], notify["testFile"], notify["code"]]),
        json!([
            "till.py",
            "unnoticed",
            ["test_till.py::test_notify"],
            "test_till.py",
            "def notify(outbox, text):\n    outbox.append(text)\n"
        ])
    );
    let text = repo.polymut(&["brief", "--limit=2"]).stdout;
    assert!(text.starts_with("# Rules") && text.matches("Which requirement would this break?").count() == 2, "{text}");

    repo.triage(notify["id"].as_str().unwrap(), "not-actionable", "nobody reads it");
    assert!(repo.polymut(&["brief", "--json"]).json().iter().all(|it| it["id"] != notify["id"]));
}

#[test]
fn checking_again_can_be_limited_to_ids_and_names_the_new_killer() {
    let repo = Repo::door();
    let first = repo.judge(&[]);
    repo.write(
        "test_late.py",
        "from door import is_late\n\ndef test_closing():\n    assert is_late(22) and not is_late(21)\n",
    );
    let id = first.mutant("22").id;
    let run = repo.judge(&["--survivors", &id[..8]]);
    run.assert_says(&format!("1 survivor, now 0.\n  {id}  door.py:6  killed by test_late.py::test_closing"));
    assert_eq!(run.mutant("hour >= 21").status, "Survived");
    repo.polymut(&["run", "--survivors", "--id=ffffff"]).assert_exit(2).assert_says("no mutant `ffffff`");
    repo.judge(&["--survivors", "door.py"]).assert_says("1 survivor, now 0.");
}
