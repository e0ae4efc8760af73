//! Java, end to end, against the real Gradle.

use std::fs;

use crate::support::samples::ARITHMETIC;
use crate::support::{Repo, Run, tools};

const CHART: &str = "charts/src/main/java/charts/Chart.java";

/// Writes a `polymut.toml` that gives these projects the Gradle in this folder of the tools, and more settings.
pub fn configure(repo: &Repo, projects: &[&str], gradle: &str, more: &str) {
    let path = format!("{}:{}", tools(gradle).join("bin").display(), std::env::var("PATH").unwrap());
    let env = format!("{{ PATH = {path:?}, GRADLE_USER_HOME = {:?} }}", tools("gradle").join("home"));
    let table = |project: &&str| format!("[[project]]\npath = {project:?}\nenv = {env}\n{more}\n");
    repo.write("polymut.toml", String::from_iter(projects.iter().map(table)));
}

pub fn harbour(folder: &str, gradle: &str) -> Repo {
    let repo = Repo::named(folder);
    repo.copy_fixture("java/harbour");
    configure(&repo, &["."], gradle, "");
    repo
}

fn assert_example_is_left_out(run: &Run) {
    assert!(run.mutants().iter().all(|mutant| !mutant.file.starts_with("examples/")));
    assert!(run.report.to_string().contains("it is part of an example or a benchmark"));
}

#[test]
fn subprojects_included_builds_and_test_settings_are_taken_from_gradle() {
    assert_example_is_left_out(&harbour("repo", "gradle").judge_fast(&[ARITHMETIC]));
}

#[test]
#[ignore = "slow"]
fn gradle_7_supplies_the_launcher_to_two_workers() {
    let run = harbour("repo", "gradle-7").judge(&[ARITHMETIC, "--jobs=2"]);
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "fast"), "{}", run.stderr);
}

#[test]
#[ignore = "slow"]
fn gradle_8_starts_the_tests_in_the_working_directory() {
    let repo = harbour("a -b [c]", "gradle-8");
    fs::rename(repo.root.join("berths/office"), repo.root.join("moved")).unwrap();
    configure(&repo, &["."], "gradle-8", "working-directory = \"moved\"");
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn the_plain_engine_runs_the_tests_of_an_included_build_with_the_configuration_cache() {
    let run =
        harbour("repo", "gradle").polymut(&["run", "--jobs=1", "--engine=plain", ARITHMETIC, &format!("{CHART}:9")]);
    assert_eq!(run.assert_exit(0).mutant("miles / 10").status, "Killed");
    assert!(run.report.to_string().contains("charts.ChartTest#cables"));
}

#[test]
#[ignore = "slow"]
fn a_failing_test_is_left_out_by_the_arguments_that_are_advised() {
    let repo = Repo::fixture("java/harbour/charts");
    let test = "src/test/java/charts/ChartTest.java";
    repo.write(test, repo.read(test).replace("@Category(Cloneable.class)", "").replace("== 3", "== 4"));
    configure(&repo, &["."], "gradle", "");
    let args = r#"args = ["-Ppolymut.exclude.charts.ChartTest.leftOutByItsCategory"]"#;
    repo.polymut(&["run", "--jobs=1", "--engine=plain", ARITHMETIC]).assert_exit(3).assert_says(args);
    configure(&repo, &["."], "gradle", args);
    let run = repo.polymut(&["run", "--jobs=1", ARITHMETIC]);
    assert_eq!(run.assert_exit(0).mutant("miles * 3").status, "NoCoverage");
}

#[test]
#[ignore = "slow"]
fn a_test_task_can_remove_a_variable_and_check_what_its_tests_leave() {
    let repo = Repo::fixture("java/harbour/charts");
    let actions = "test {
        environment.remove('GRADLE_USER_HOME')
        doLast { assert file('leagues.txt').text == '6' }\n}\n";
    repo.write("build.gradle", repo.read("build.gradle") + actions);
    let chart = "package charts; public class Chart {
        static int cables(int miles) { return miles * 10; } // is: fast, all-killed
        static int miles(int leagues) { return leagues * 3; } // is: plain, all-killed\n}";
    let test = r#"package charts; import java.nio.file.*; public class ChartTest {
        @org.junit.Test public void cables() { assert Chart.cables(2) == 20 && System.getenv("GRADLE_USER_HOME") == null; }
        @org.junit.Test public void miles() throws Exception {
            Files.write(Paths.get("leagues.txt"), ("" + Chart.miles(2)).getBytes());
        } }"#;
    repo.write("src/main/java/charts/Chart.java", chart);
    repo.write("src/test/java/charts/ChartTest.java", test);
    configure(&repo, &["."], "gradle", "");
    repo.judge(&["--jobs=1", ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn the_final_action_of_the_retry_plugin_leaves_survivors_to_the_fast_engine() {
    let repo = Repo::fixture("java/harbour/charts");
    let action = "package org.gradle.testretry; import org.gradle.api.*;
        public class Finish implements Action<Task> { public void execute(Task task) {} }";
    repo.write("buildSrc/build.gradle", "");
    repo.write("buildSrc/src/main/java/org/gradle/testretry/Finish.java", action);
    repo.write("build.gradle", repo.read("build.gradle") + "test.doLast(new org.gradle.testretry.Finish())\n");
    let chart = "package charts; public class Chart {
        static int cables(int miles) { return miles + 10; } // is: all-undetected\n}";
    let test = "package charts; public class ChartTest { @org.junit.Test public void cables() { Chart.cables(2); } }";
    repo.write("src/main/java/charts/Chart.java", chart);
    repo.write("src/test/java/charts/ChartTest.java", test);
    configure(&repo, &["."], "gradle", "");
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn kotlin_scripts_toolchains_testng_modules_and_shared_sources_are_judged_through_the_wrapper() {
    let repo = Repo::fixture("java/orchard");
    configure(&repo, &["crates", "press"], "gradle", "");
    for build in ["crates", "press", "stall"] {
        let jdk = format!("org.gradle.java.installations.paths={}", tools("gradle-jdk-11").display());
        repo.write(&format!("{build}/gradle.properties"), jdk);
    }
    for file in ["gradlew", "gradle/wrapper/gradle-wrapper.jar"] {
        repo.write(file, fs::read(tools("gradle-wrapper").join(file)).unwrap());
    }
    let url = format!("distributionUrl=file\\:{}", repo.outside("missing.zip").display());
    repo.write("gradle/wrapper/gradle-wrapper.properties", url);
    let installed = tools("gradle").join("home/wrapper/dists/missing");
    let _ = fs::remove_dir_all(&installed);
    let refused = repo.polymut(&["run", "--jobs=1", ARITHMETIC]);
    refused.assert_exit(3).assert_says("`gradlew` cannot download").assert_says("missing.zip");
    assert!(!refused.stderr.contains("at org.gradle"), "{}", refused.stderr);

    // The wrapper has made the folder in which it looks for this distribution.
    let folder = fs::read_dir(installed).unwrap().next().unwrap().unwrap().path();
    let distribution = tools("gradle-8").join("share/gradle-8.11.1");
    repo.shell(&format!("cp -R {distribution:?} {folder:?} && touch {:?}", folder.join("missing.zip.ok")));
    repo.judge_fast(&[ARITHMETIC]);
}
