//! Finds the script blocks of Vue and Svelte components, so that only they are parsed.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::{Source, pattern};

/// The text that ends a script block, even inside a string.
pub const SCRIPT_END: &str = "</script";

/// A comment, a tag, or the brace that opens one of Svelte's expressions. An attribute's value may hold a `>`.
static MARKUP_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)<!--.*?-->|\{|<(?<closes>/?)(?<name>[\w:-]+)(?<attributes>(?:"[^"]*"|'[^']*'|[^"'>{])*)>"#)
});

/// The code of one `<script>` element.
struct ScriptBlock<'a> {
    code: Range<usize>,
    attributes: &'a str,
}

impl<'a> ScriptBlock<'a> {
    /// Returns an attribute's value, which is empty if it has none.
    fn attribute(&self, name: &str) -> Option<&'a str> {
        static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([^\s=]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S+))?"#));
        let found = ATTRIBUTE.captures_iter(self.attributes).find(|found| &found[1] == name)?;
        Some(found.get(2).map_or("", |value| value.as_str().trim_matches(['"', '\''])))
    }

    /// Returns the extension that the code would have in a file of its own, or `None` for another language.
    fn extension(&self) -> Option<&'static str> {
        match self.attribute("lang").or(self.attribute("type")).unwrap_or("js").trim_start_matches("text/") {
            "js" | "jsx" | "javascript" | "module" => Some("js"),
            "ts" | "typescript" => Some("ts"),
            "tsx" => Some("tsx"),
            _ => None,
        }
    }
}

/// Returns whether a file is a Vue or Svelte component.
pub fn is_component(path: &str) -> bool {
    path.ends_with(".vue") || path.ends_with(".svelte")
}

/// Returns the extension that says which language a file's code is in. For a component, its scripts say that.
pub fn code_extension(source: &Source) -> &str {
    if !is_component(&source.path) {
        return source.path.rsplit('.').next().unwrap_or_default();
    }
    // Each of `js`, `ts` and `tsx` includes the one before it.
    script_blocks(source).iter().filter_map(ScriptBlock::extension).max().unwrap_or("js")
}

/// Returns a file's text with a component's markup and styles blanked out. Every byte of code keeps its offset.
pub fn code_of(source: &Source) -> String {
    if !is_component(&source.path) {
        return source.text.clone();
    }
    let blank = |range: Range<usize>| source.text[range].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    let mut code = String::new();
    for (index, block) in script_blocks(source).into_iter().enumerate() {
        code.extend(blank(code.len()..block.code.start));
        if index > 0 {
            // This keeps the second script from continuing the first one's last statement.
            code.replace_range(code.len() - "\n{}".len().., "\n{}");
        }
        match block.extension() {
            Some(_) => code.push_str(&source.text[block.code]),
            // A syntax error has the block reported as unparsed.
            None => code.replace_range(code.len() - 1.., ")"),
        }
    }
    code.extend(blank(code.len()..source.text.len()));
    code
}

/// Returns the component's own scripts. One inside the markup belongs to the page that is rendered.
fn script_blocks(source: &Source) -> Vec<ScriptBlock<'_>> {
    let (text, is_vue) = (source.text.as_str(), source.path.ends_with(".vue"));
    let (mut blocks, mut at, mut depth) = (Vec::new(), 0, 0_usize);
    while let Some(token) = MARKUP_TOKEN.captures_at(text, at) {
        at = token.get_match().end();
        match token.name("name").map(|name| name.as_str()) {
            None if !is_vue && &token[0] == "{" => at += expression_length(&text[at..]).unwrap_or(0),
            None => {}
            Some(_) if token["attributes"].ends_with('/') => {}
            Some(name) if name == if is_vue { "template" } else { "svelte:head" } => {
                depth = if is_closing(&token) { depth.saturating_sub(1) } else { depth + 1 };
            }
            // At the top of a Vue file, any other block holds text that is not markup.
            Some(name) if !is_closing(&token) && (is_vue && depth == 0 || matches!(name, "script" | "style")) => {
                let Some(length) = text[at..].find(&format!("</{name}")) else { break };
                let attributes = token.name("attributes").map_or("", |found| found.as_str());
                let block = ScriptBlock { code: at..at + length, attributes };
                let is_data = block.attribute("type").is_some() && block.extension().is_none();
                blocks.extend((name == "script" && depth == 0 && !is_data).then_some(block));
                at += length;
            }
            Some(_) => {}
        }
    }
    blocks
}

fn is_closing(tag: &Captures) -> bool {
    !tag["closes"].is_empty()
}

/// Returns the length of one of Svelte's expressions, from after its opening brace to after its closing one.
fn expression_length(text: &str) -> Option<usize> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"[{}]|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|`(\\.|[^`\\])*`"#));
    let mut depth = 1;
    let closing = TOKEN.find_iter(text).find(|token| {
        depth += i32::from(token.as_str() == "{") - i32::from(token.as_str() == "}");
        depth == 0
    });
    closing.map(|closing| closing.end())
}
