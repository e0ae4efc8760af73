//! Other versions of Maven, Surefire, JUnit and TestNG. Each is one module of a reactor, so that Maven starts once.

use super::{SCALES, SOURCE, TEST};
use crate::support::samples::ARITHMETIC;
use crate::support::{Repo, tools};

const JUNIT_4: &str = "junit:junit:4.13.2";
/// The test in the category `Heavy` would notice the mutant that must survive.
const JUNIT_4_TEST: &str = "import org.junit.*; public class ScalesTest {
  @Test public void weights() { assert Scales.net(10) == 8 && Scales.tare(10) > 0; }
  @Test @org.junit.experimental.categories.Category(Heavy.class) public void heavy() { assert Scales.tare(1) == 4; }
}
interface Heavy {}";
const JUPITER_TEST: &str = r#"import org.junit.jupiter.api.*; class ScalesTest {
  @Test void weights() { assert Scales.net(10) == 8 && Scales.tare(10) > 0; }
  @Test @Tag("Heavy") void heavy() { assert Scales.tare(1) == 4; }
}"#;

fn dependencies(coordinates: &[&str]) -> String {
    let element = |artifact: &&str| {
        let [group, name, version] = Vec::from_iter(artifact.split(':'))[..] else { panic!("{artifact}") };
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version></dependency>"
        )
    };
    format!("<dependencies>{}</dependencies>", String::from_iter(coordinates.iter().map(element)))
}

/// Writes a module of [`SCALES`] that leaves out the group `Heavy`. `providers` are Surefire's own dependencies.
fn write_module(repo: &Repo, name: &str, surefire: &str, (libraries, providers): (&[&str], &[&str]), test: &str) {
    // With a provider for each framework, TestNG must not run the JUnit tests too.
    let runs_junit = providers.is_empty();
    let (libraries, providers) = (dependencies(libraries), dependencies(providers));
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>
        <properties><maven.compiler.release>17</maven.compiler.release></properties>{libraries}
        <build><plugins><plugin><artifactId>maven-compiler-plugin</artifactId><version>3.14.1</version></plugin>
        <plugin><artifactId>maven-surefire-plugin</artifactId><version>{surefire}</version>{providers}<configuration>
        <excludedGroups>Heavy</excludedGroups><properties><junit>{runs_junit}</junit></properties></configuration></plugin>
        </plugins></build></project>"
    );
    repo.write(&format!("{name}/pom.xml"), pom);
    repo.write(&format!("{name}/{SOURCE}"), SCALES);
    repo.write(&format!("{name}/{TEST}"), test);
}

fn write_reactor(repo: &Repo, modules: &[&str]) {
    let modules = String::from_iter(modules.iter().map(|name| format!("<module>{name}</module>")));
    let own = "<groupId>shop</groupId><artifactId>all</artifactId><version>1</version><packaging>pom</packaging>";
    repo.write(
        "pom.xml",
        format!("<project><modelVersion>4.0.0</modelVersion>{own}<modules>{modules}</modules></project>"),
    );
}

#[test]
#[ignore = "slow"]
fn each_surefire_selects_and_runs_the_tests_of_each_junit() {
    let repo = Repo::named("repo");
    write_module(&repo, "junit4-alone", "3.6.1", (&[JUNIT_4], &[]), JUNIT_4_TEST);
    write_module(&repo, "api-alone", "3.6.1", (&["org.junit.jupiter:junit-jupiter-api:5.14.4"], &[]), JUPITER_TEST);
    write_module(&repo, "old", "2.22.2", (&["org.junit.jupiter:junit-jupiter-engine:5.3.2"], &[]), JUPITER_TEST);
    let providers =
        ["org.apache.maven.surefire:surefire-junit47:3.5.5", "org.apache.maven.surefire:surefire-testng:3.5.5"];
    write_module(&repo, "both", "3.5.5", (&[JUNIT_4, "org.testng:testng:7.11.0"], &providers), JUNIT_4_TEST);
    repo.write(
        "both/src/main/java/Pan.java",
        "class Pan { static int size = \"ab\".length() * 2; // is: all-killed\n}",
    );
    let test = "public class PanTest { @org.testng.annotations.Test public void size() { assert Pan.size == 4; } }";
    repo.write("both/src/test/java/PanTest.java", test);
    write_reactor(&repo, &["junit4-alone", "api-alone", "old", "both"]);
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn maven_4_finds_its_subprojects_and_runs_junit_6() {
    let repo = Repo::named("repo");
    write_module(&repo, "scales", "3.6.1", (&["org.junit.jupiter:junit-jupiter:6.0.1"], &[]), JUPITER_TEST);
    let own = "<groupId>shop</groupId><artifactId>all</artifactId><version>1</version><packaging>pom</packaging>";
    repo.write("pom.xml", format!(r#"<project xmlns="http://maven.apache.org/POM/4.1.0" root="true">{own}</project>"#));
    let path = format!("{}:{}", tools("maven-4/bin").display(), std::env::var("PATH").unwrap());
    repo.write("polymut.toml", format!("[[project]]\npath = \".\"\nenv = {{ PATH = {path:?} }}\n"));
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn testng_with_no_suite_file_runs_the_classes_and_groups_that_surefire_selects() {
    let repo = Repo::fixture("java/regatta");
    let pom = repo.read("pom.xml");
    for (name, testng, surefire, groups) in
        [("old", "6.14.3", "2.22.2", "offshore OR none"), ("new", "7.11.0", "3.6.1", "offshore")]
    {
        let pom = pom
            .replace("<artifactId>regatta", &format!("<artifactId>{name}"))
            .replace(
                "<surefire.suiteXmlFiles>races.xml</surefire.suiteXmlFiles>",
                &format!("<excludedGroups>{groups}</excludedGroups>"),
            )
            .replace("7.11.0", testng)
            .replace("3.5.5", surefire);
        repo.write(&format!("{name}/pom.xml"), pom);
        repo.shell(&format!("cp -R src {name}"));
    }
    repo.shell("rm -r src");
    // Surefire 3.6 runs no factory of a class that it has not selected itself.
    let race = "new/src/main/java/regatta/Race.java";
    repo.write(race, repo.read(race).replace("* 3; // is: all-killed", "* 3; // is: all-not-reached"));
    write_reactor(&repo, &["old", "new"]);
    repo.judge_fast(&[ARITHMETIC]);
}
