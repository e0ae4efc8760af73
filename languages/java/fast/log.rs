//! Reads from Maven's debug log how it compiles each module and how Surefire starts its tests.
//! So no pom needs interpreting.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::properties;
use crate::model::pattern;

/// Options of javac that only lint, name its output, or describe a module. Switched code is compiled as no module.
const DROPPED_OPTIONS: &[&str] =
    &["-s", "-h", "-Werror", "-deprecation", "--module-version", "--patch-module", "--add-reads", "--add-modules"];
const DROPPED_PREFIXES: &[&str] = &["-Xlint", "-Xdoclint", "-Xplugin:ErrorProne", "-Xep", "-J"];

static TESTS_OF_CLASS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+), Time elapsed"));
static OTHER_COMPILER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\] --- \S*(kotlin|scala|groovy|gmaven)"));

pub struct Log {
    /// Of the JDK on which Maven ran.
    pub java_home: PathBuf,
    /// In Maven's order, so that each comes after those that it needs.
    pub compilations: Vec<Compilation>,
    pub forks: Vec<Fork>,
    /// Every run of a test that came to a result.
    pub tests_run: usize,
    pub compiles_other_languages: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Compilation {
    pub roots: Vec<PathBuf>,
    pub output: PathBuf,
    pub class_path: Vec<PathBuf>,
    /// Empty for the platform's.
    pub encoding: String,
    pub options: Vec<String>,
}

/// The JVM in which Surefire ran one module's tests.
#[derive(Debug, Default)]
pub struct Fork {
    pub folder: PathBuf,
    pub java: PathBuf,
    pub options: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub properties: BTreeMap<String, String>,
    /// What Surefire tells its provider.
    pub settings: BTreeMap<String, String>,
    pub class_path: Vec<PathBuf>,
    /// Surefire's own, which may bring JUnit's launcher.
    pub provider_path: Vec<PathBuf>,
    pub classes: Vec<String>,
}

impl Log {
    pub fn read(output: &str) -> Result<Self> {
        let runtime = output.lines().find_map(|line| line.split_once(", runtime: ").or(line.split_once("Java home: ")));
        let runtime = Path::new(runtime.context("Maven does not say which JDK it uses")?.1.trim());
        let count = |found: regex::Captures| Some(found[1].parse::<usize>().ok()? - found[2].parse::<usize>().ok()?);
        let mut log = Self {
            java_home: if runtime.ends_with("jre") { runtime.with_file_name("") } else { runtime.to_owned() },
            compilations: Vec::new(),
            forks: Vec::new(),
            tests_run: TESTS_OF_CLASS.captures_iter(output).filter_map(count).sum(),
            compiles_other_languages: OTHER_COMPILER.is_match(output),
        };
        for goal in output.split("] --- ") {
            let mut options = goal.lines().filter_map(|line| line.split_once("[DEBUG] -d "));
            log.compilations.extend(options.next().map(|(_, options)| Compilation::read(&format!("-d {options}"))));
            if let Some((_, rest)) = goal.split_once("Forking command line: ") {
                let fork = Fork::read(rest.lines().next().unwrap_or_default(), goal);
                log.forks.push(fork.context("this version of Surefire starts its tests in an unknown way")?);
            }
        }
        Ok(log)
    }
}

impl Compilation {
    /// The line has no quotes, so a value is whatever comes before the next dash.
    fn read(line: &str) -> Self {
        let mut compilation = Self::default();
        for option in format!(" {}", line.trim()).split(" -").skip(1).map(|option| format!("-{option}")) {
            let (name, value) = option.split_once(' ').unwrap_or((&option, ""));
            match name {
                "-d" => compilation.output = value.into(),
                "-sourcepath" => compilation.roots = paths(value),
                "-classpath" | "--module-path" => compilation.class_path.extend(paths(value)),
                "-encoding" => compilation.encoding = value.to_owned(),
                _ if DROPPED_OPTIONS.contains(&name) || DROPPED_PREFIXES.iter().any(|it| name.starts_with(it)) => {}
                _ => compilation.options.extend([name, value].into_iter().filter(|it| !it.is_empty()).map(Into::into)),
            }
        }
        compilation
    }
}

impl Fork {
    /// The command is `JAVA OPTION… START ARGUMENT…`, and its arguments name two files.
    fn read(command: &str, goal: &str) -> Option<Self> {
        let (folder, words) = folder_and_words(command, goal)?;
        let [java, rest @ ..] = &words[..] else { return None };
        let is_modular = |word: &String| word.starts_with('@') && word.contains("surefireargs");
        let start =
            rest.iter().position(|word| word == "-jar" || word.ends_with(".ForkedBooter") || is_modular(word))?;
        let (options, arguments) = rest.split_at(start);
        let home =
            arguments.iter().map(Path::new).find(|path| path.is_absolute() && path.is_dir()).unwrap_or(".".as_ref());
        let mut files = arguments.iter().filter(|word| word.ends_with("tmp") && home.join(word).is_file());
        let mut next_file = || Some(properties::read(&std::fs::read_to_string(home.join(files.next()?)).ok()?));
        let settings = next_file()?;
        let listed = |key: &str| (0..).map_while(|index| settings.get(&format!("{key}.{index}")).cloned()).collect();
        let (mut classes, class_path, provider_path): (Vec<String>, Vec<String>, Vec<String>) =
            (listed("tc"), listed("classPathUrl"), listed("surefireClassPathUrl"));
        if classes.is_empty() {
            classes =
                goal.lines().filter_map(|line| line.split_once("Running ")).map(|(_, it)| it.trim().into()).collect();
            classes.retain(|class| !class.contains(['$', ' ']));
        }
        let mut class_path: Vec<PathBuf> = class_path.into_iter().map(Into::into).collect();
        if let Some(file) = arguments.first().filter(|word| is_modular(word)) {
            let words = shlex::split(&std::fs::read_to_string(&file[1..]).ok()?)?;
            class_path.insert(0, settings.get("testClassesDirectory")?.into());
            class_path
                .extend(words.windows(2).filter(|pair| pair[0] == "--module-path").flat_map(|pair| paths(&pair[1])));
        }
        let variables = goal.lines().filter_map(|line| {
            line.split_once("Setting environment variable [")?.1.strip_suffix(']')?.split_once("]=[")
        });
        Some(Self {
            folder: folder.into(),
            java: java.into(),
            options: options.to_vec(),
            variables: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            properties: next_file().unwrap_or_default(),
            provider_path: provider_path.into_iter().map(Into::into).collect(),
            class_path,
            classes,
            settings,
        })
    }
}

/// Surefire starts `sh -c cd FOLDER && COMMAND`, or on Windows `cmd.exe /X /C "COMMAND"`.
fn folder_and_words(line: &str, goal: &str) -> Option<(String, Vec<String>)> {
    static WINDOWS_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("[^"]*"|[^\s"])+"#));
    if let Some(command) = line.trim().strip_prefix("cmd.exe /X /C \"").and_then(|rest| rest.strip_suffix('"')) {
        let setting = |name: &str| goal.lines().find_map(|line| Some(line.split_once(name)?.1.trim().to_owned()));
        let words = WINDOWS_WORD.find_iter(command).map(|word| word.as_str().replace('"', "")).collect();
        return Some((setting(") workingDirectory = ").or_else(|| setting(") basedir = "))?, words));
    }
    let words = shlex::split(line)?;
    let mut steps = words.split(|word| word == "&&");
    Some((steps.next()?.last()?.clone(), steps.next()?.to_vec()))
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
        let compilation = Compilation::read(line);
        assert_eq!(compilation.class_path, ["/a b/out", "/x.jar"].map(PathBuf::from));
        assert_eq!(compilation.roots, [PathBuf::from("/a b/src")]);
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
