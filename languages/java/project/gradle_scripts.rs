//! Finds the folders that a Gradle script of either DSL names, without running it.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

/// Matches a comment, a string, a word, or a character that opens or ends something.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)//[^\n]*|/\*.*?\*/|""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|[\n;,=(){}\[\]]"#)
});
/// Matches a variable at the start of a path, such as `${rootDir}/`.
static BASE_VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\$(\{[^}]*\}|[\w.]+)/"));

/// What a statement does with a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GradleVerb {
    IncludeBuild,
    Include,
    IncludeFlat,
    /// It makes the folder that of a project or of sources.
    SetFolder,
}

/// A string in a script that may be a folder.
#[derive(Debug, PartialEq, Eq)]
pub struct GradleMention {
    /// The path, relative to the script's folder or to its build's. It is `None` if the script computes it.
    pub path: Option<String>,
    pub verb: Option<GradleVerb>,
    /// Whether it lies in a branch that may not be taken.
    pub is_conditional: bool,
    /// Whether it lies in `pluginManagement`.
    pub is_for_plugins: bool,
}

/// A statement that is being read, or whose block is.
#[derive(Default)]
struct GradleStatement {
    verb: Option<GradleVerb>,
    has_path: bool,
    is_conditional: bool,
    is_for_plugins: bool,
    open_brackets: usize,
}

/// Returns the strings of a script, and an entry with no path for each `includeBuild` of a computed folder.
pub fn mentions(script: &str) -> Vec<GradleMention> {
    let (mut found, mut outer, mut statement, mut previous) = (Vec::new(), Vec::new(), GradleStatement::default(), "");
    let tokens = TOKEN.find_iter(script).map(|token| token.as_str()).filter(|token| !token.starts_with('/'));
    for token in tokens.chain([";"]) {
        let is_continued = statement.open_brackets > 0
            || matches!(previous, "," | "=")
            || statement.is_conditional && statement.verb.is_none() && matches!(previous, ")" | "else");
        match token {
            "\n" if is_continued => continue,
            "\n" | ";" | "{" | "}" => {
                if statement.verb == Some(GradleVerb::IncludeBuild) && !statement.has_path {
                    found.push(statement.mention(None, &outer));
                }
                let ended = GradleStatement { verb: None, ..std::mem::take(&mut statement) };
                match token {
                    "{" => outer.push(ended),
                    "}" => statement.open_brackets = outer.pop().map_or(0, |it| it.open_brackets),
                    _ => {}
                }
            }
            "(" | "[" => statement.open_brackets += 1,
            ")" | "]" => statement.open_brackets = statement.open_brackets.saturating_sub(1),
            "if" | "else" | "switch" | "when" => statement.is_conditional = true,
            "pluginManagement" => statement.is_for_plugins = true,
            "includeBuild" => statement.verb = Some(GradleVerb::IncludeBuild),
            "include" => statement.verb = Some(GradleVerb::Include),
            "includeFlat" => statement.verb = Some(GradleVerb::IncludeFlat),
            "projectDir" if statement.verb.is_some() => {}
            "projectDir" | "source" | "srcDir" | "srcDirs" | "setSrcDirs" => {
                statement.verb = Some(GradleVerb::SetFolder)
            }
            _ if token.starts_with(['"', '\'']) => {
                let path = path_in(token.trim_matches(['"', '\'']), statement.verb);
                statement.has_path |= path.is_some();
                found.extend(path.map(|path| statement.mention(Some(path), &outer)));
            }
            _ => {}
        }
        previous = token;
    }
    found
}

impl GradleStatement {
    fn mention(&self, path: Option<String>, outer: &[Self]) -> GradleMention {
        let any = |has: fn(&Self) -> bool| outer.iter().chain([self]).any(has);
        GradleMention {
            path,
            verb: self.verb,
            is_conditional: any(|it| it.is_conditional),
            is_for_plugins: any(|it| it.is_for_plugins),
        }
    }
}

/// Returns the relative path that a string stands for, unless it depends on a variable other than a folder's.
fn path_in(text: &str, verb: Option<GradleVerb>) -> Option<String> {
    let base = BASE_VARIABLE.find(text).map_or("", |variable| variable.as_str());
    let rest = &text[base.len()..];
    let path = match verb {
        Some(GradleVerb::Include) => rest.trim_start_matches(':').replace(':', "/"),
        Some(GradleVerb::IncludeFlat) => format!("../{rest}"),
        _ if base.contains(".parent") => format!("../{rest}"),
        _ => rest.replace("\\\\", "/"),
    };
    (!path.contains('$') && !path.starts_with('/')).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shows the mentions that have a verb. `?` marks a conditional one, and `!` one for plugins.
    fn shown(script: &str) -> String {
        let show = |it: GradleMention| {
            let marks = "?".repeat(it.is_conditional.into()) + &"!".repeat(it.is_for_plugins.into());
            Some(format!("{:?} {}{marks}", it.verb?, it.path.as_deref().unwrap_or("*")))
        };
        Vec::from_iter(mentions(script).into_iter().filter_map(show)).join(", ")
    }

    #[test]
    fn folders_are_found_in_both_dsls_and_not_in_comments() {
        let script = "// includeBuild 'old'\r\ninclude ':a:b',\r\n  'c' /* 'd' */\r\nurl = 'https://x'; includeFlat 'e'
            includeBuild(\"$rootDir/../f\") { dependencySubstitution { substitute(module(\"g\")) } }
            java.setSrcDirs(listOf(\n\"${rootDir.parent}/h\"\n))";
        assert_eq!(shown(script), "Include a/b, Include c, IncludeFlat ../e, IncludeBuild ../f, SetFolder ../h");
    }

    #[test]
    fn conditions_plugins_and_computed_folders_are_told_apart() {
        let script =
            "pluginManagement { includeBuild 'a' }\nif (local) { includeBuild 'b' }\nif (local)\n includeBuild 'c'
            includeBuild 'd'\nrootDir.eachDir { includeBuild \"libs/$it\" }";
        assert_eq!(shown(script), "IncludeBuild a!, IncludeBuild b?, IncludeBuild c?, IncludeBuild d, IncludeBuild *");
    }
}
