//! Reads a command line of javac.

use std::path::PathBuf;

use super::build_info::JavaCompilation;

/// The options of javac that only lint, name an output folder, or describe a module.
/// Instrumented code is compiled on the class path, and not as a module.
const DROPPED_OPTIONS: &[&str] =
    &["-h", "-Werror", "-deprecation", "--module-version", "--patch-module", "--add-reads", "--add-modules"];
const DROPPED_PREFIXES: &[&str] = &["-Xlint", "-Xdoclint", "-Xplugin:ErrorProne", "-Xep", "-J"];

/// Reads javac's command line, which must start with `-d`. Returns `None` for that of another compiler.
pub fn compilation(arguments: &[String]) -> Option<JavaCompilation> {
    let mut compilation = JavaCompilation::default();
    for option in arguments.chunk_by(|_, next| !next.starts_with('-')) {
        // Any further words after one of the paths are source files.
        let (name, value) = (option[0].as_str(), option.get(1).map_or("", String::as_str));
        match name {
            "-d" => compilation.output = value.into(),
            "-s" => compilation.generated_sources = Some(value.into()),
            "-sourcepath" => {}
            "-classpath" | "--module-path" => compilation.class_path.extend(paths(value)),
            "-encoding" => compilation.encoding = value.to_owned(),
            _ if DROPPED_OPTIONS.contains(&name) || DROPPED_PREFIXES.iter().any(|it| name.starts_with(it)) => {}
            _ => compilation.options.extend(option.iter().filter(|word| !word.is_empty()).cloned()),
        }
    }
    (arguments.first()? == "-d").then_some(compilation)
}

/// Returns the entries of a class path.
pub fn paths(list: &str) -> Vec<PathBuf> {
    std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };

    #[test]
    fn a_compilation_keeps_paths_with_spaces_and_dashes_whole_and_loses_its_lints() {
        let line = "-d|/a -b/out|-classpath|/a -b/out:/x.jar:|-sourcepath|/a -b/src:|/a -b/src/A.java|-s|/gen|-g|\
                    --release|17|-Xlint:all|-Werror|-Aname=one two";
        let line = line.replace(":/", &format!("{SEPARATOR}/")).replace(":|", &format!("{SEPARATOR}|"));
        let compilation = compilation(&Vec::from_iter(line.split('|').map(str::to_owned))).unwrap();
        assert_eq!(compilation.output, Path::new("/a -b/out"));
        assert_eq!(compilation.class_path, ["/a -b/out", "/x.jar"].map(PathBuf::from));
        assert_eq!(compilation.options, ["-g", "--release", "17", "-Aname=one two"]);
    }

    #[test]
    fn the_command_line_of_another_compiler_is_not_taken_for_that_of_javac() {
        assert!(compilation(&["-cp", "/x.jar", "-d", "/out"].map(String::from)).is_none());
    }
}
