//! Java, end to end, against the real Gradle.

use crate::support::samples::ARITHMETIC;
use crate::support::{Repo, tools};

#[test]
fn gradle_names_its_source_sets_and_runs_the_tests_of_check() {
    let repo = Repo::named("repo");
    let jars = tools("java").join("junit4");
    repo.write("settings.gradle", "");
    let script = format!(
        "apply plugin: 'java'
        sourceSets.main.java.srcDirs += 'pans'
        sourceSets {{ rig {{ java.srcDirs = ['rig']; compileClasspath += test.compileClasspath; runtimeClasspath += test.runtimeClasspath }} }}
        dependencies {{ testImplementation fileTree({jars:?}) }}
        check.dependsOn tasks.register('weigh', Test) {{
            testClassesDirs = sourceSets.rig.output.classesDirs
            classpath = sourceSets.rig.runtimeClasspath
        }}"
    );
    repo.write("build.gradle", script);
    repo.write(
        "pans/Scales.java",
        "class Scales { static int net(int gross) { return gross - 2; } } // is: all-detected\n",
    );
    repo.write("rig/Load.java", "class Load { static int GROSS = 5 + 5; // is: none\n}");
    let test = "public class NetTest { @org.junit.Test public void net() { assert Scales.net(Load.GROSS) == 8; } }";
    repo.write("rig/NetTest.java", test);
    let path = format!("{}:{}", tools("gradle").join("bin").display(), std::env::var("PATH").unwrap());
    let (home, quick_start) = (tools("gradle").join("home"), "-XX:TieredStopAtLevel=1");
    let env = format!("{{ PATH = {path:?}, GRADLE_USER_HOME = {home:?}, JAVA_TOOL_OPTIONS = {quick_start:?} }}");
    repo.write("polymut.toml", format!("[[project]]\npath = \".\"\nenv = {env}\n"));
    repo.judge(&[ARITHMETIC, "--jobs=1"]).assert_says("Gradle has no fast engine");
}
