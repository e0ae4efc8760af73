//! The four-language example of the README.

use std::process::Command;

use crate::support::{Repo, tools};

const VALIDATE: &str = "
    const { schema } = await import('mutation-testing-report-schema');
    const { Ajv } = await import('ajv');
    const validate = new Ajv({ strict: false, validateFormats: false }).compile(schema);
    const report = JSON.parse((await import('node:fs')).readFileSync(process.argv[1]));
    if (!validate(report)) throw new Error(JSON.stringify(validate.errors));";

fn meets_the_schema(repo: &Repo, report: &str) -> Result<(), String> {
    let mut node = Command::new("node");
    node.args(["--input-type=module", "-e", VALIDATE]).arg(repo.root.join(report)).current_dir(tools("schema"));
    let output = node.output().unwrap();
    output.status.success().then_some(()).ok_or(String::from_utf8(output.stderr).unwrap())
}

#[test]
fn one_run_judges_four_languages_on_the_fast_engine_and_writes_a_valid_report() {
    let repo = Repo::example();
    let run = repo.judge(&["--verify=4"]);

    let projects = run.report["polymut"]["projects"].as_array().unwrap();
    let languages: Vec<_> = projects.iter().map(|project| project["language"].as_str().unwrap()).collect();
    assert_eq!(languages, ["typescript", "rust", "python", "java"]);
    assert!(projects.iter().all(|project| (30.0..100.0).contains(&project["score"].as_f64().unwrap())));
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "fast"), "{}", run.stdout);
    for (boundary, untried) in [
        ("station.bikes > riders", "station.bikes == riders"),
        ("minutes >= 720", "minutes == 720 (minutes was 60 to 1440)"),
        ("kilometres > 800", "kilometres == 800 (kilometres was 50 to 1200)"),
        ("rides > 3", "rides == 3 (rides was 5)"),
    ] {
        let survivor = run.mutant(boundary);
        assert_eq!(survivor.diagnosis, "never-infected");
        assert!(survivor.advice.contains(untried), "{survivor:#?}");
    }
    assert!(run.mutant("721").advice.ends_with("Add a case that tells a limit of 720 from 721."));
    run.assert_says("4 mutants judged again with the plain engine: 0 disagreements");

    assert_eq!(meets_the_schema(&repo, ".polymut/report.json"), Ok(()));
    repo.write("wrong.json", run.report.to_string().replace("\"Survived\"", "\"Alive\""));
    assert!(meets_the_schema(&repo, "wrong.json").unwrap_err().contains("allowed values"));
}
