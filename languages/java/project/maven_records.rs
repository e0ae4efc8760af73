//! Reads what `guest/MavenRecorder.java` and `guest/TestJvmRecorder.java` have recorded during one run of Maven.
//!
//! Each execution of a goal has a folder, numbered from 0 in the build's order. It holds these properties files:
//!
//! | file | for | holds |
//! |---|---|---|
//! | `execution` | every goal | the plugin and the goal, Maven's JDK, and the variables that Surefire sets |
//! | `project` | a goal that succeeded | the module's source folders and archives |
//! | `compiler` | a goal that ran a compiler | its command line, its files, and those already in its output folder |
//! | `PROVIDER/jvm` | each provider for which a goal started a JVM | its JDK, options, working folder and module path |
//! | `PROVIDER/surefire-0` | the same | Surefire's own file for that JVM: class paths, test classes and filters |
//! | `PROVIDER/surefire-1` | the same | Surefire's own file of system properties, if there are any |
//!
//! Beside those folders, `integration-tests` exists if the reactor has any, and `invoker` if it runs the Invoker plugin.
//! `loaded` names the project's classes that the build itself has loaded, each after `javac` or `other`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::build_info::{JavaBuildInfo, JavaCompilation, TestFramework, TestJvmSpec, TestNgSettings};
use super::javac_arguments::{compilation, paths};
use super::loaded_classes::LoadedClasses;
use super::maven::InvokerUse;
use super::properties;
use super::source_sets::{JavaFileUse, files_below, java_files_below};

/// Parts of the names of the plugins that compile other JVM languages.
const OTHER_COMPILERS: &[&str] = &["kotlin", "scala", "groovy", "gmaven"];
/// Those of Surefire's settings that it passes on to TestNG, and that bear on which tests run and how.
const TESTNG_OPTIONS: &[&str] = &[
    "configfailurepolicy",
    "excludegroups",
    "groups",
    "listener",
    "listenerfactory",
    "mixed",
    "objectfactory",
    "skipfailedinvocationcounts",
    "testnames",
    "testrunfactory",
];

/// Returns all that the records show. The fields that have another source keep their defaults.
pub fn read(records: &Path) -> Result<JavaBuildInfo> {
    let first = read_file(&records.join("0"), "execution").context("Maven did not load polymut's extension")?;
    let runtime = Path::new(first.get("javaHome").context("Maven does not say which JDK it uses")?);
    // Java 8 runs in a folder inside its JDK.
    let java_home = if runtime.ends_with("jre") { runtime.with_file_name("") } else { runtime.to_owned() };
    let mut info = JavaBuildInfo { java_home, ..JavaBuildInfo::default() };
    // The last record of each module, and the modules whose main code a compiler has been seen to compile.
    let (mut modules, mut compiled) = (BTreeMap::new(), BTreeSet::new());
    let mut given_files = Vec::new();
    for folder in (0..).map(|number| records.join(number.to_string())) {
        let Some(execution) = read_file(&folder, "execution") else { break };
        let project = read_file(&folder, "project").unwrap_or_default();
        let module = value(&project, "folder").to_owned();
        info.compiles_other_languages |= OTHER_COMPILERS.iter().any(|it| value(&execution, "plugin").contains(it));
        if let Some(compiler) = read_file(&folder, "compiler") {
            let is_test = value(&execution, "goal") == "testCompile";
            compiled.extend((!is_test).then(|| module.clone()));
            add_compilation(&mut info, &mut given_files, &compiler, is_test);
        }
        let mut jvms = Vec::from_iter(files_below(&folder).filter(|file| file.ends_with("jvm")));
        jvms.sort_by_key(|file| file.metadata().and_then(|it| it.modified()).ok());
        for file in jvms {
            let jvm = test_jvm(&file.with_file_name(""), &execution);
            info.test_jvms.push(jvm.context("this version of Surefire starts its tests in an unknown way")?);
        }
        modules.insert(module, project);
    }
    for (module, project) in &modules {
        add_module(&mut info, project, compiled.contains(module));
    }
    LoadedClasses::read(records).add_to(&mut info);
    Ok(info)
}

/// Returns whether the recorded reactor runs tests after the phase `test`.
pub fn show_integration_tests(records: &Path) -> bool {
    records.join("integration-tests").exists()
}

/// Returns whether and how the recorded reactor runs the Invoker plugin.
pub fn invoker_use(records: &Path) -> Option<InvokerUse> {
    let repository = fs::read_to_string(records.join("invoker")).ok()?;
    Some(if repository.is_empty() { InvokerUse::OwnRepository } else { InvokerUse::SharedRepository(repository) })
}

/// `given_before` holds the files that javac was given in each of the compilations so far.
fn add_compilation(
    info: &mut JavaBuildInfo,
    given_before: &mut Vec<BTreeSet<PathBuf>>,
    compiler: &BTreeMap<String, String>,
    is_test: bool,
) {
    let (given, output) = (BTreeSet::from_iter(list(compiler, "file")), Path::new(value(compiler, "output")));
    let mut files = given.clone();
    // javac also compiles each file below the roots that one of the given files needs.
    for root in list::<PathBuf>(compiler, "root") {
        let has_class = |file: &PathBuf| {
            file.strip_prefix(&root).is_ok_and(|inside| output.join(inside).with_extension("class").exists())
        };
        files.extend(java_files_below(&root).filter(has_class));
    }
    let file_use = if is_test { JavaFileUse::Test } else { JavaFileUse::Main(value(compiler, "encoding").to_owned()) };
    info.source_sets.add(files.clone(), &file_use);
    // Where several runs write to one folder, a class comes from the run that is given its file. A build for Java 8
    // may give all files to the run for a module's descriptor too, and their classes then come from the last run.
    for (earlier, its_given) in info.compilations.iter_mut().zip(given_before.iter()) {
        if earlier.output == output {
            let is_split = are_split_for_descriptor(its_given, &given);
            earlier.files.retain(|file| !given.contains(file) || its_given.contains(file) && !is_split);
            files.retain(|file| given.contains(file) || !earlier.files.contains(file));
        }
    }
    let earlier_files = BTreeSet::from_iter(list(compiler, "earlier"));
    let compilation = compilation(&list(compiler, "option"));
    given_before.extend(compilation.is_some().then_some(given));
    info.compilations.extend(compilation.map(|it| JavaCompilation { files, earlier_files, ..it }));
}

/// Returns whether one of two runs is given a module's descriptor alone, or that is all in which they differ.
fn are_split_for_descriptor(one: &BTreeSet<PathBuf>, other: &BTreeSet<PathBuf>) -> bool {
    let is_descriptor =
        |files: &BTreeSet<PathBuf>| files.len() == 1 && files.iter().all(|it| it.ends_with("module-info.java"));
    [one, other, &(one ^ other)].into_iter().any(is_descriptor)
}

/// Adds a module's source folders and archives. If no compiler has been seen at work, all files count as compiled.
fn add_module(info: &mut JavaBuildInfo, project: &BTreeMap<String, String>, has_seen_compiler: bool) {
    let main =
        if has_seen_compiler { JavaFileUse::LeftOut } else { JavaFileUse::Main(value(project, "encoding").into()) };
    for (key, file_use) in [("mainRoot", main), ("testRoot", JavaFileUse::UnusedTest)] {
        info.source_sets.add(list::<PathBuf>(project, key).iter().flat_map(|root| java_files_below(root)), &file_use);
    }
    for (archive, folder) in project.iter().filter_map(|(key, folder)| Some((key.strip_prefix("archive.")?, folder))) {
        info.archives.push(archive.into());
        if !folder.is_empty() {
            info.replace_archive(archive, folder);
        }
    }
}

fn test_jvm(folder: &Path, execution: &BTreeMap<String, String>) -> Option<TestJvmSpec> {
    let (jvm, settings) = (read_file(folder, "jvm")?, read_file(folder, "surefire-0")?);
    let (mut class_path, module_path) = (list(&settings, "classPathUrl"), paths(jvm.get("modulePath")?));
    // Surefire patches the tests into the named module. Trials find the classes of both in one list.
    if !module_path.is_empty() {
        class_path.insert(0, settings.get("testClassesDirectory")?.into());
        class_path.extend(module_path.clone());
    }
    let variable = |(key, value): (&String, &String)| Some((key.strip_prefix("variable.")?.to_owned(), value.clone()));
    let framework = framework(&settings);
    let has_suites = matches!(&framework, TestFramework::TestNg(testng) if !testng.suite_files.is_empty());
    Some(TestJvmSpec {
        working_folder: jvm.get("folder")?.into(),
        java: Path::new(jvm.get("javaHome")?).join("bin/java"),
        jvm_options: list(&jvm, "option"),
        variables: execution.iter().filter_map(variable).collect(),
        removed_variables: list(execution, "removedVariable"),
        system_properties: read_file(folder, "surefire-1").unwrap_or_default(),
        class_path,
        module_path,
        module_options: list(&jvm, "moduleOption"),
        provider_class_path: list(&settings, "surefireClassPathUrl"),
        test_classes: list(&settings, "tc"),
        is_for_one_class: settings.contains_key("forkTestSet") && !has_suites,
        framework,
        provider_settings: settings,
    })
}

/// Returns the framework that Surefire's provider runs.
fn framework(settings: &BTreeMap<String, String>) -> TestFramework {
    let testng = |skips_classes_without_tests| {
        let option = |name: &&str| Some(((*name).to_owned(), settings.get(*name)?.clone()));
        let files = (0..).map_while(|index| settings.get(&format!("testSuiteXmlFiles{index}")));
        // `-Dtest` replaces the suites.
        let suite_files = files.filter(|_| value(settings, "requestedTest").is_empty()).map(PathBuf::from).collect();
        let mut options = BTreeMap::from_iter(TESTNG_OPTIONS.iter().filter_map(option));
        options.entry("listener".into()).and_modify(|classes| classes.retain(|letter| !letter.is_whitespace()));
        TestFramework::TestNg(TestNgSettings { suite_files, options, skips_classes_without_tests })
    };
    let is_junit = |jar: &PathBuf| jar.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"junit"));
    let has_junit = list(settings, "classPathUrl").iter().any(is_junit);
    match value(settings, "providerConfiguration").rsplit('.').next() {
        // Since 3.6, Surefire runs TestNG through the platform too. That engine gets one class at a time in a trial.
        Some("JUnitPlatformProvider") if settings.contains_key("testng.version") && !has_junit => testng(true),
        Some("JUnitPlatformProvider") => TestFramework::JUnitPlatform,
        Some("JUnit4Provider" | "JUnitCoreProvider") => TestFramework::JUnit4,
        Some("TestNGProvider") => testng(false),
        _ => TestFramework::Other,
    }
}

fn read_file(folder: &Path, name: &str) -> Option<BTreeMap<String, String>> {
    fs::read_to_string(folder.join(name)).ok().map(|text| properties::read(&text))
}

fn value<'a>(properties: &'a BTreeMap<String, String>, key: &str) -> &'a str {
    properties.get(key).map_or("", String::as_str)
}

/// Returns the values of `KEY.0`, `KEY.1` and so on.
fn list<T: From<String>>(properties: &BTreeMap<String, String>, key: &str) -> Vec<T> {
    (0..).map_while(|index| properties.get(&format!("{key}.{index}"))).cloned().map(T::from).collect()
}
