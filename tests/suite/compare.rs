//! `polymut compare`.

use serde_json::{Value, json};

use crate::support::Repo;
use crate::support::samples::FEW;

const STRYKER: &str = r#"{ "projectRoot": "/ci/=shop", "framework": { "name": "StrykerJS" }, "files": { "a.js": { "language": "javascript",
    "mutants": [{ "status": "Killed" }, { "status": "NoCoverage" }, { "status": "Ignored" }] } } }"#;
const PIT: &str = r#"<?xml version="1.0"?><mutations><mutation detected="true" status="TIMED_OUT"/>
    <mutation detected="true" status="NON_VIABLE"/><mutation status="KILLED"/><mutation status="KILLED"/><mutation status="SURVIVED"/></mutations>"#;

/// Holds `early.json` and `late.json` of one repository, `sample.json`, and two of other tools.
pub fn with_reports() -> Repo {
    let repo = Repo::door();
    repo.judge(&[FEW, "--report=json=../early.json"]);
    repo.judge(&["--sample=3", "--report=json=../sample.json"]);
    repo.edit("test_door.py", "is_late(12)", "is_late(21)");
    repo.judge(&[FEW, "--report=json=../late.json"]);
    repo.write("../mutation.json", STRYKER);
    repo.write("../depot/target/pit-reports/mutations.xml", PIT);
    repo
}

pub const REPORTS: [&str; 6] = [
    "compare",
    "../late.json",
    "../early.json",
    "../mutation.json",
    "../depot/target/pit-reports/mutations.xml",
    "<b>|kiosk=../sample.json",
];

#[test]
fn each_repository_has_a_row_with_its_trend_and_its_marks() {
    let repo = with_reports();
    let compare = |format: &str| repo.polymut(&[&REPORTS[..], &["--format", format]].concat());
    let rows = compare("json").json();
    let row = |name: &str| rows.iter().find(|row| row["repository"] == name).unwrap();
    let figures = |row: &Value| json!([row["tool"], row["language"], row["lineCoverage"], row["score"]]);
    assert_eq!(figures(row("repo")), json!(["polymut", "python", 100.0, 100.0]));
    assert_eq!(Vec::from_iter(row("repo")["trend"].as_array().unwrap().iter().map(|run| &run["score"])), [75.0, 100.0]);
    assert_eq!(figures(row("=shop")), json!(["StrykerJS", "typescript", null, 50.0]));
    assert_eq!(figures(row("depot")), json!(["PIT", "java", null, 75.0]));
    assert_eq!(
        json!([row("<b>|kiosk")["sampled"], row("<b>|kiosk")["partial"], row("repo")["partial"]]),
        json!([true, false, true])
    );

    compare("text").assert_says("75.0% (partial) → 100.0% (partial)").assert_says("by PIT").assert_says("sampled (±");
    compare("markdown").assert_says(r"| &lt;b&gt;\|kiosk | . | python | 100.0% |");
    assert_eq!(compare("csv").assert_says("\n'=shop,.,typescript,,50.00,100.00,").stdout.lines().count(), 6);

    let apart = repo.polymut(&["compare", "a=../late.json", "b=../early.json", "--format=json"]).json();
    assert_eq!(Vec::from_iter(apart.iter().map(|row| &row["gap"])), [25.0, 0.0]);
    repo.polymut(&["compare", "door.py"]).assert_exit(2).assert_says("cannot read door.py");
}
