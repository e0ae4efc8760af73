//! Tests of what discovery makes of Maven and Gradle layouts.

use super::encoding::declared_encoding;
use super::source_sets::reads_alike;
use crate::adapter::FileListing;
use crate::model::{Omission, Source};

const TEST: &str = "import org.junit.Test;\npublic class A {\n  @Test public void a() {}\n}";

fn listing(folder: &tempfile::TempDir, files: &[(&str, &str)]) -> FileListing {
    for (file, text) in files {
        std::fs::create_dir_all(folder.path().join(file).with_file_name("")).unwrap();
        std::fs::write(folder.path().join(file), text).unwrap();
    }
    let mut files = Vec::from_iter(files.iter().map(|(file, _)| (*file).to_owned()));
    files.sort();
    FileListing { root: folder.path().to_owned(), files }
}

/// Returns `PROJECT: FILE is KIND` for each Java file that a project has.
fn discovered(files: &[(&str, &str)]) -> Vec<String> {
    let mut lines = Vec::new();
    for (path, project) in super::discover(&listing(&tempfile::tempdir().unwrap(), files)) {
        let sources =
            project.sources.iter().map(|it| (it, if project.undeclared.contains(it) { "open" } else { "main" }));
        let others =
            project.other_code.iter().map(|(it, why)| (it, if *why == Omission::TestCode { "test" } else { "other" }));
        lines.extend(sources.chain(others).map(|(file, kind)| format!("{path}: {file} is {kind}")));
    }
    lines.sort();
    lines
}

#[test]
fn maven_4_has_declared_and_discovered_subprojects() {
    let parent = |version: &str, more: &str| {
        format!("<project><modelVersion>{version}</modelVersion><packaging>pom</packaging>{more}</project>")
    };
    let owners = |top: &str| {
        let modules =
            [("a/pom.xml", ""), ("a/src/main/java/A.java", ""), ("b/pom.xml", ""), ("b/src/main/java/B.java", "")];
        let lines = discovered(&[&modules[..], &[("pom.xml", top)]].concat());
        String::from_iter(lines.iter().map(|line| &line[..1]))
    };
    assert_eq!(owners(&parent("4.1.0", "<subprojects><subproject>a</subproject></subprojects>")), ".b");
    assert_eq!(owners(&parent("4.1.0", "")), "..");
    assert_eq!(owners(&parent("4.0.0", "")), "ab");
}

#[test]
fn a_file_outside_the_known_folders_is_left_to_the_build_unless_it_holds_tests() {
    let files = [
        ("pom.xml", "<project><build><testSourceDirectory>checks</testSourceDirectory></build></project>"),
        ("checks/Helper.java", ""),
        ("extra/LoadTest.java", ""),
        ("extra/Smoke.java", TEST),
        ("src/it/demo/pom.xml", ""),
        ("src/it/demo/src/main/java/Demo.java", ""),
        ("src/main/java/test/SpeedTest.java", TEST),
        ("tool/build.gradle", ""),
        ("tool/buildSrc/src/main/java/Task.java", ""),
        ("tool/lib/Rate.java", ""),
        ("tool/src/testFixtures/java/Fake.java", ""),
    ];
    let expected = [
        ".: checks/Helper.java is test",
        ".: extra/LoadTest.java is open",
        ".: extra/Smoke.java is test",
        ".: src/it/demo/src/main/java/Demo.java is other",
        ".: src/main/java/test/SpeedTest.java is main",
        "tool: tool/buildSrc/src/main/java/Task.java is other",
        "tool: tool/lib/Rate.java is open",
        "tool: tool/src/testFixtures/java/Fake.java is test",
    ];
    assert_eq!(discovered(&files), expected);
}

#[test]
fn a_member_below_src_is_product_and_a_sample_project_there_is_not() {
    let files = [
        ("build.gradle", ""),
        ("settings.gradle", "include ':core'\nproject(':core').projectDir = file('src/libs/core')"),
        ("src/billing/build.gradle", ""),
        ("src/billing/main/Bill.java", ""),
        ("src/it/build.gradle", ""),
        ("src/it/settings.gradle", ""),
        ("src/it/src/main/java/Trial.java", ""),
        ("src/libs/core/build.gradle", ""),
        ("src/libs/core/src/main/java/Core.java", ""),
        ("src/libs/core/src/test/groovy/Helper.java", ""),
    ];
    let expected = [
        ".: src/billing/main/Bill.java is open",
        ".: src/it/src/main/java/Trial.java is other",
        ".: src/libs/core/src/main/java/Core.java is main",
        ".: src/libs/core/src/test/groovy/Helper.java is test",
    ];
    assert_eq!(discovered(&files), expected);
    let reactor = [
        ("pom.xml", "<project><modules><module>src/core</module></modules></project>"),
        ("src/core/extra/Extra.java", ""),
        ("src/core/pom.xml", ""),
    ];
    assert_eq!(discovered(&reactor), [".: src/core/extra/Extra.java is open"]);
}

/// Returns `PROJECT: FOLDER[+INCLUDED…]…` for each Gradle project, with the builds that are started for it.
fn invocations(files: &[(&str, &str)]) -> Vec<String> {
    let show = |(path, project): (String, super::JavaProject)| {
        let started = project.gradle_invocations.into_iter();
        let started =
            started.map(|it| Vec::from_iter([it.folder].into_iter().chain(it.includers.into_keys())).join("+"));
        format!("{path}: {}", Vec::from_iter(started).join(" "))
    };
    super::discover(&listing(&tempfile::tempdir().unwrap(), files)).into_iter().map(show).collect()
}

#[test]
fn an_included_build_is_tested_by_the_builds_that_include_it() {
    let with = |scripts: &[(&str, &str)]| {
        invocations(&[scripts, &[("lib/settings.gradle.kts", ""), ("lib/src/main/java/A.java", "")]].concat())
    };
    assert_eq!(with(&[("settings.gradle", "includeBuild 'lib'")]), [".: .+lib"]);
    assert_eq!(with(&[("settings.gradle", "rootDir.eachDir { includeBuild it }")]), [".: .+lib"]);
    assert_eq!(with(&[("settings.gradle", "// includeBuild 'lib'")]), ["lib: lib"]);
    let user = "includeBuild(\"../lib\")";
    assert_eq!(with(&[("a/settings.gradle", user), ("b/settings.gradle", user)]), ["lib: a+lib b+lib"]);
    assert_eq!(with(&[("a/settings.gradle", "if (local) includeBuild '../lib'")]), ["lib: a lib"]);
    assert_eq!(with(&[("examples/settings.gradle", user)]), ["lib: lib"]);
}

#[test]
fn a_source_folder_outside_a_build_is_tested_by_the_builds_that_compile_it() {
    let files = [
        ("a/build.gradle", "sourceSets.main.java.srcDirs += ['../loose', \"$rootDir/../b/src/main/java\"]"),
        ("b/build.gradle", ""),
        ("b/src/main/java/B.java", ""),
        ("c/build.gradle", "run.workingDir = '../b'"),
        ("loose/Loose.java", ""),
    ];
    assert_eq!(invocations(&files), ["a: a", "b: a b"]);
    assert_eq!(discovered(&files), ["a: loose/Loose.java is open", "b: b/src/main/java/B.java is main"]);
}

#[test]
fn examples_benchmarks_and_build_plugins_are_no_product_unless_it_uses_them() {
    let files = [
        ("settings.gradle", "pluginManagement { includeBuild 'conventions' }"),
        ("conventions/settings.gradle", ""),
        ("conventions/src/main/java/Plugin.java", ""),
        ("core/build.gradle", "implementation(projects.sampleStore)\ntestImplementation project(':sample-app')"),
        ("core/src/jmh/java/Speed.java", ""),
        ("core/src/main/java/com/example/Core.java", ""),
        ("demo/src/main/java/Demo.java", ""),
        ("demo/src/test/java/DemoTest.java", ""),
        ("examples/basic/src/main/java/Basic.java", ""),
        ("perf/build.gradle", "implementation libs.jmh"),
        ("perf/src/main/java/Perf.java", "import org.openjdk.jmh.annotations.Benchmark;"),
        ("sample-app/src/main/java/App.java", ""),
        ("sample-intake/src/main/java/Intake.java", ""),
        ("sample-intake/src/test/java/IntakeTest.java", ""),
        ("sample-store/src/main/java/Store.java", ""),
    ];
    let product = |files: &[(&str, &str)]| {
        let lines = discovered(files).into_iter();
        Vec::from_iter(
            lines.filter_map(|line| Some(line.strip_suffix(".java is main")?.rsplit('/').next()?.to_owned())),
        )
    };
    assert_eq!(product(&files), ["Core", "Demo", "Intake", "Store"]);
    assert_eq!(product(&[("demo/pom.xml", ""), ("demo/src/main/java/Only.java", "")]), ["Only"]);
    let reactor = [
        (
            "pom.xml",
            "<project><modules><module>core</module><module>demo</module><module>samples</module></modules></project>",
        ),
        (
            "core/pom.xml",
            "<project><dependencies><dependency><artifactId>s</artifactId></dependency></dependencies></project>",
        ),
        ("core/src/main/java/Core.java", ""),
        ("demo/pom.xml", "<project><artifactId>d</artifactId></project>"),
        ("demo/src/main/java/Demo.java", ""),
        ("samples/pom.xml", "<project><artifactId>s</artifactId></project>"),
        ("samples/src/main/java/Sample.java", ""),
    ];
    assert_eq!(product(&reactor), ["Core", "Sample"]);
}

#[test]
fn an_encoding_comes_from_a_pom_its_parent_or_a_gradle_script() {
    let properties = "<set>Cp1251</set><project.build.sourceEncoding>${set}</project.build.sourceEncoding>";
    let (folder, parent) =
        (tempfile::tempdir().unwrap(), format!("<project><properties>{properties}</properties></project>"));
    let files = [
        ("a/pom.xml", parent.as_str()),
        ("a/b/pom.xml", "<project><parent/></project>"),
        ("c/build.gradle", "// encoding = 'GBK'\ncompileJava.options.encoding = 'KOI8-R'"),
        ("d/build.gradle.kts", "tasks.compileJava { options.encoding = \"UTF-8\" }"),
    ];
    let root = listing(&folder, &files).root;
    let found = ["a/b/A.java", "c/A.java", "d/A.java", "e/A.java"].map(|it| declared_encoding(&root, it, b"// \xe9"));
    assert_eq!(found.map(Option::unwrap), ["Cp1251", "KOI8-R", "ISO-8859-1", "ISO-8859-1"]);
}

#[test]
fn a_wrong_encoding_matters_only_if_it_changes_the_code() {
    // In Shift_JIS the second byte of this character is that of a backslash.
    let read_as_latin1 = |content: &[u8]| Source::decode("A.java", content, Some("ISO-8859-1"), true).unwrap();
    assert!(!reads_alike(&read_as_latin1(b"a = \"\x95\x5c\" + b;"), "Shift_JIS"));
    assert!(["UTF-8", "KOI8-R"].iter().all(|name| reads_alike(&read_as_latin1(b"a = \"\xe9\" + b;"), name)));
}
