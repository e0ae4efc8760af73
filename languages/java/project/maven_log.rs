//! Reads from the output of `mvn -X test` how Maven compiles each module and how Surefire starts its tests.
//!
//! The log shows the command lines that the plugins really use, so no pom has to be interpreted. This is the only
//! file that knows its format. It relies on these lines:
//!
//! | line | gives |
//! |---|---|
//! | `Java version: …, runtime: PATH`, or `Java home: PATH` | the JDK |
//! | `[INFO] --- PLUGIN:VERSION:GOAL …` | the start of one goal's output, and the compilers of other languages |
//! | `[DEBUG] -d OUTPUT -classpath …` | javac's options |
//! | `Forking command line: …` | the tests' JVM, and the two properties files that configure it |
//! | `Setting environment variable [NAME]=[VALUE]` | that JVM's variables |
//! | `Running CLASS` | the test classes, if the properties files do not list them |
//! | `Tests run: …, Time elapsed` | the number of cases in one test class |
//!
//! Class paths, system properties and test filters come from the properties files, which `-X` makes Surefire keep.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::build_info::{JavaBuildInfo, JavaCompilation, TestJvmSpec};
use super::properties;
use crate::model::pattern;

/// The options of javac that only lint, name an output folder, or describe a module.
/// Instrumented code is compiled on the class path, and not as a module.
const DROPPED_OPTIONS: &[&str] =
    &["-s", "-h", "-Werror", "-deprecation", "--module-version", "--patch-module", "--add-reads", "--add-modules"];
const DROPPED_PREFIXES: &[&str] = &["-Xlint", "-Xdoclint", "-Xplugin:ErrorProne", "-Xep", "-J"];

static CLASS_SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+), Time elapsed"));
static OTHER_COMPILER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\] --- \S*(kotlin|scala|groovy|gmaven)"));

/// Returns all that the log shows. The fields that have another source keep their defaults.
pub fn read(log: &str) -> Result<JavaBuildInfo> {
    let runtime = log.lines().find_map(|line| line.split_once(", runtime: ").or(line.split_once("Java home: ")));
    let runtime = Path::new(runtime.context("Maven does not say which JDK it uses")?.1.trim());
    let unskipped = |found: regex::Captures| Some(found[1].parse::<usize>().ok()? - found[2].parse::<usize>().ok()?);
    let mut info = JavaBuildInfo {
        java_home: if runtime.ends_with("jre") { runtime.with_file_name("") } else { runtime.to_owned() },
        counted_cases: CLASS_SUMMARY.captures_iter(log).filter_map(unskipped).sum(),
        compiles_other_languages: OTHER_COMPILER.is_match(log),
        ..JavaBuildInfo::default()
    };
    for goal_log in log.split("] --- ") {
        let options = goal_log.lines().find_map(|line| line.split_once("[DEBUG] -d "));
        info.compilations.extend(options.map(|(_, options)| read_compilation(&format!("-d {options}"))));
        if let Some((_, rest)) = goal_log.split_once("Forking command line: ") {
            let jvm = read_test_jvm(rest.lines().next().unwrap_or_default(), goal_log);
            info.test_jvms.push(jvm.context("this version of Surefire starts its tests in an unknown way")?);
        }
    }
    Ok(info)
}

/// Reads javac's options. The line has no quotes, so an option's value is all that comes before the next dash.
fn read_compilation(line: &str) -> JavaCompilation {
    let mut compilation = JavaCompilation::default();
    for option in format!(" {}", line.trim()).split(" -").skip(1).map(|option| format!("-{option}")) {
        let (name, value) = option.split_once(' ').unwrap_or((&option, ""));
        match name {
            "-d" => compilation.output = value.into(),
            "-sourcepath" => compilation.source_roots = paths(value),
            "-classpath" | "--module-path" => compilation.class_path.extend(paths(value)),
            "-encoding" => compilation.encoding = value.to_owned(),
            _ if DROPPED_OPTIONS.contains(&name) || DROPPED_PREFIXES.iter().any(|it| name.starts_with(it)) => {}
            _ => compilation.options.extend([name, value].into_iter().filter(|it| !it.is_empty()).map(Into::into)),
        }
    }
    compilation
}

/// Reads Surefire's command, which is `JAVA OPTION… MAIN ARGUMENT…`. `MAIN` is `-jar`, a class or an argument file.
/// The arguments name a folder and two files in it: the provider's settings, and the system properties.
fn read_test_jvm(command: &str, goal_log: &str) -> Option<TestJvmSpec> {
    let (folder, words) = folder_and_words(command, goal_log)?;
    let [java, rest @ ..] = &words[..] else { return None };
    let is_module_file = |word: &String| word.starts_with('@') && word.contains("surefireargs");
    let main =
        rest.iter().position(|word| word == "-jar" || word.ends_with(".ForkedBooter") || is_module_file(word))?;
    let (options, arguments) = rest.split_at(main);
    let home = arguments.iter().map(Path::new).find(|path| path.is_absolute() && path.is_dir()).unwrap_or(".".as_ref());
    let mut files = arguments.iter().filter(|word| word.ends_with("tmp") && home.join(word).is_file());
    let mut next_file = || Some(properties::read(&std::fs::read_to_string(home.join(files.next()?)).ok()?));
    let settings = next_file()?;
    let listed = |key: &str| (0..).map_while(|index| settings.get(&format!("{key}.{index}")).cloned()).collect();
    let (mut test_classes, class_path, provider_class_path): (Vec<String>, Vec<String>, Vec<String>) =
        (listed("tc"), listed("classPathUrl"), listed("surefireClassPathUrl"));
    if test_classes.is_empty() {
        let announced = goal_log.lines().filter_map(|line| line.split_once("Running "));
        test_classes = announced.map(|(_, class)| class.trim().into()).collect();
        test_classes.retain(|class| !class.contains(['$', ' ']));
    }
    let mut class_path: Vec<PathBuf> = class_path.into_iter().map(Into::into).collect();
    if let Some(file) = arguments.first().filter(|word| is_module_file(word)) {
        let words = shlex::split(&std::fs::read_to_string(&file[1..]).ok()?)?;
        class_path.insert(0, settings.get("testClassesDirectory")?.into());
        class_path.extend(words.windows(2).filter(|pair| pair[0] == "--module-path").flat_map(|pair| paths(&pair[1])));
    }
    let variables = goal_log
        .lines()
        .filter_map(|line| line.split_once("Setting environment variable [")?.1.strip_suffix(']')?.split_once("]=["));
    Some(TestJvmSpec {
        working_folder: folder.into(),
        java: java.into(),
        jvm_options: options.to_vec(),
        variables: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        system_properties: next_file().unwrap_or_default(),
        provider_class_path: provider_class_path.into_iter().map(Into::into).collect(),
        class_path,
        test_classes,
        provider_settings: settings,
    })
}

/// Returns the working folder and the words of `sh -c cd FOLDER && COMMAND`, or on Windows of
/// `cmd.exe /X /C "COMMAND"`, where the folder has to be taken from the goal's parameters.
fn folder_and_words(line: &str, goal_log: &str) -> Option<(String, Vec<String>)> {
    static WINDOWS_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("[^"]*"|[^\s"])+"#));
    if let Some(command) = line.trim().strip_prefix("cmd.exe /X /C \"").and_then(|rest| rest.strip_suffix('"')) {
        let parameter = |name: &str| goal_log.lines().find_map(|line| Some(line.split_once(name)?.1.trim().to_owned()));
        let words = WINDOWS_WORD.find_iter(command).map(|word| word.as_str().replace('"', "")).collect();
        return Some((parameter(") workingDirectory = ").or_else(|| parameter(") basedir = "))?, words));
    }
    let words = shlex::split(line)?;
    let mut commands = words.split(|word| word == "&&");
    Some((commands.next()?.last()?.clone(), commands.next()?.to_vec()))
}

fn paths(list: &str) -> Vec<PathBuf> {
    std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compilation_keeps_paths_with_spaces_whole_and_loses_its_lints() {
        let line =
            "-d /a b/out -classpath /a b/out:/x.jar: -sourcepath /a b/src: -s /gen -g --release 17 -Xlint:all -Werror";
        let compilation = read_compilation(line);
        assert_eq!(compilation.class_path, ["/a b/out", "/x.jar"].map(PathBuf::from));
        assert_eq!(compilation.source_roots, [PathBuf::from("/a b/src")]);
        assert_eq!(compilation.options, ["-g", "--release", "17"]);
    }

    #[test]
    fn a_fork_is_read_from_either_shell() {
        let unix = folder_and_words("/bin/sh -c cd '/a b' && '/j d k/java' -ea -jar b.jar", "").unwrap();
        assert_eq!(unix, ("/a b".into(), ["/j d k/java", "-ea", "-jar", "b.jar"].map(String::from).into()));
        let goal = "[DEBUG]   (s) basedir = C:\\a b\r\n";
        let windows = folder_and_words(r#"cmd.exe /X /C ""C:\j d k\java" -ea -jar b.jar""#, goal).unwrap();
        assert_eq!(windows, (r"C:\a b".into(), [r"C:\j d k\java", "-ea", "-jar", "b.jar"].map(String::from).into()));
    }
}
