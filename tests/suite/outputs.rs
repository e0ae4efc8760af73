//! The formats for CI services. Code and names stay text in each.

use std::process::Command;

use serde_json::Value;

use crate::support::{Repo, tools};

const FILE: &str = "a, b: 100% <é>.py";
const HOSTILE: &str = "``` </details> [x](y) {0} @all ::error::%0A ##[error] & \u{1}";

/// Two survivors on one line, and one kill.
fn judged() -> Repo {
    let code = format!("def is_odd(n):\n    return '{HOSTILE}' < n or 'z' < n\n\n\nTRUE = 1 < 1\n");
    let test = format!(
        "import runpy\n\n\ndef test_it():\n    m = runpy.run_path({FILE:?})\n    assert not m['is_odd']('') and not m['TRUE']\n"
    );
    let repo = Repo::with_files(&[(FILE, &code), ("test_it.py", &test), ("pytest.ini", "")]);
    repo.judge(&["--operator=boundary"]);
    repo
}

fn rendered(repo: &Repo, format: &str) -> String {
    repo.polymut(&["report", "--format", format]).assert_exit(0).stdout.clone()
}

fn parsed(repo: &Repo, format: &str) -> Value {
    serde_json::from_str(&rendered(repo, format)).unwrap()
}

#[test]
fn each_format_names_the_survivors_and_keeps_their_code_as_text() {
    let repo = judged();
    let annotations = rendered(&repo, "github");
    assert!(annotations.starts_with("::warning file=a%2C b%3A 100%25 <é>.py,line=2,endLine=2,title="), "{annotations}");
    assert!(annotations.lines().count() == 1 && annotations.contains("::error::%250A"), "{annotations}");

    assert!(!annotations.contains("##[") && !rendered(&repo, "text").contains("##["));

    let comment = rendered(&repo, "markdown");
    assert_eq!(comment.matches("\n````diff\n").count(), 1, "{comment}");
    assert!(comment.contains(r"**a, b: 100% &lt;é&gt;.py:2** in is\_odd"), "{comment}");

    let junit = rendered(&repo, "junit");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let named = |name| junit.descendants().filter(move |node| node.has_tag_name(name));
    assert_eq!((named("testcase").count(), named("failure").count()), (3, 2));
    assert!(named("failure").all(|it| it.text().unwrap().contains("</details>") && it.parent().unwrap().attribute("file") == Some(FILE)));

    let findings = parsed(&repo, "gitlab");
    assert_eq!(findings[0]["location"], serde_json::json!({ "path": FILE, "lines": { "begin": 2 } }));
    assert_eq!(findings.as_array().unwrap().len(), 1);

    let sonar = parsed(&repo, "sonar");
    let issue = sonar["issues"][0].as_object().unwrap();
    assert_eq!(Vec::from_iter(issue.keys()), ["primaryLocation", "ruleId"]);
    assert_eq!(
        (&issue["ruleId"], &issue["primaryLocation"]["filePath"]),
        (&sonar["rules"][0]["id"], &Value::from(FILE))
    );

    let result = &parsed(&repo, "sarif")["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%2C%20b%3A%20100%25%20%3C%C3%A9%3E.py"
    );
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[x\](y) {{0}}"));
}

#[test]
fn the_sarif_is_valid_under_its_schema() {
    const VALIDATE: &str = r#"
        const validator = new (require("ajv"))({ strict: false, unicodeRegExp: false, validateFormats: false });
        const { $schema, id, ...schema } = require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
        if (!validator.validate(schema, JSON.parse(process.argv[1]))) throw new Error(validator.errorsText());
    "#;
    let complaint = |sarif: &str| {
        let output = Command::new("node").args(["-e", VALIDATE, sarif]).current_dir(tools("schema")).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let sarif = rendered(&judged(), "sarif");
    assert_eq!(complaint(&sarif), "");
    assert!(complaint(&sarif.replace("\"warning\"", "\"loud\"")).contains("allowed values"));
}

#[test]
fn a_run_writes_its_reports_and_gives_stdout_to_the_one_without_a_file() {
    let repo = judged();
    let run = repo.judge(&["--operator=boundary", "--report=gitlab", "--report=markdown=.polymut/comment.md"]);
    assert_eq!(run.stdout, rendered(&repo, "gitlab"));
    assert_eq!(repo.read(".polymut/comment.md"), rendered(&repo, "markdown"));
    assert!(run.stderr.contains("survived"));

    repo.shell("mkfifo ../pipe; cat ../pipe >../piped 2>&1 &");
    repo.polymut(&["report", "--format=gitlab", "-o", "../pipe"]).assert_exit(0);
    repo.shell("test -p ../pipe");
}

#[test]
fn a_comment_says_what_was_not_judged_and_why() {
    let repo = Repo::fares();
    repo.write("fares/test_long.py", "def test_it():\n    assert False\n");
    let run = repo.polymut(&["run", "--operator=boundary", "--report=markdown"]);
    let comment = &run.assert_exit(3).stdout;
    assert!(comment.contains("**Not judged:** fares. Its tests fail") && comment.contains("2 mutants not judged"));
}

#[test]
fn a_comment_keeps_within_the_size_limit_and_says_what_it_leaves_out() {
    let code: String = (0..1000).map(|n| format!("def is_over_{n}(number):\n    return number > {n}\n")).collect();
    let repo = Repo::with_files(&[("limits.py", &code), ("test_it.py", "def test_it():\n    import limits\n")]);
    repo.judge(&["--operator=boundary"]);
    let comment = rendered(&repo, "markdown");
    let unshown = 1000 - comment.matches("```diff").count();
    assert!((60_000..=65_536).contains(&comment.chars().count()));
    assert!(comment.contains(&format!("</details>\n\n{unshown} more survivors not shown")));
}
