//! The HTML pages, in headless Chromium.

use serde_json::Value;

use crate::compare::{REPORTS, with_reports};
use crate::support::Repo;
use crate::support::samples::TILL;

#[test]
fn a_reader_filters_selects_and_follows_links_and_code_stays_text() {
    let repo = Repo::till();
    let hostile = "# <!-- </script><img src=x onerror=alert(1)> 😀\n";
    repo.write("till.py", format!("\u{feff}{TILL}{hostile}").replace('\n', "\r\n"));
    repo.write("Till.kt", "");
    repo.judge(&[]);
    repo.drive("page.cjs", &["report"]);
}

#[test]
fn filters_steps_and_back_work_on_a_desktop_and_on_a_phone() {
    let repo = Repo::till();
    let rate = |number| format!("def rate_{number}(amount):\n    return amount > {number}\n\n\n");
    repo.write("a_module_with_quite_a_long_name_and_one_that_no_test_imports.py", String::from_iter((0..60).map(rate)));
    repo.judge(&[]);
    repo.drive("page.cjs", &["navigation"]);
}

#[test]
#[ignore = "slow"]
fn a_report_of_a_hundred_thousand_mutants_opens_and_filters() {
    let repo = Repo::till();
    let mut report = repo.judge(&[]).report;
    let (mut file, mut ids) = (report["files"]["till.py"].take(), 0..);
    let mutants = file["mutants"].as_array().unwrap().clone();
    file["mutants"] = mutants.into_iter().cycle().take(100).collect();
    let copy = |number| {
        let mut copy = file.clone();
        copy["mutants"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|it| it["id"] = format!("{:012x}", ids.next().unwrap()).into());
        (format!("part{}/till{number}.py", number % 10), copy)
    };
    report["files"] = Value::Object((0..1000).map(copy).collect());
    repo.write(".polymut/report.json", report.to_string());
    repo.polymut(&["report", "--format=html", "-o", ".polymut/report.html"]).assert_exit(0);
    repo.drive("page.cjs", &["large"]);
}

#[test]
fn a_comparison_plots_each_project() {
    let repo = with_reports();
    repo.polymut(&[&REPORTS[..], &["--format=html", "-o", ".polymut/report.html"]].concat()).assert_exit(0);
    repo.drive("page.cjs", &["comparison"]);
    let names = Vec::from_iter((0..9).map(|number| format!("WAREHOUSE-MANAGEMENT-{number}=../early.json")));
    let arguments = ["compare", "--format=html", "-o", ".polymut/report.html", "../late.json"];
    repo.polymut(&Vec::from_iter(arguments.into_iter().chain(names.iter().map(String::as_str)))).assert_exit(0);
    repo.drive("page.cjs", &["crowdedComparison"]);
}
