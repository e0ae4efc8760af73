//! Parses every source file below a folder and does nothing else: the floor for `polymut list`.

use tree_sitter::Parser;

fn main() -> anyhow::Result<()> {
    let folder = std::env::args().nth(1).ok_or_else(|| anyhow::anyhow!("name the folder to parse"))?;
    let mut parser = Parser::new();
    for file in ignore::Walk::new(folder) {
        let path = file?.into_path();
        let grammar = match path.extension().and_then(|ending| ending.to_str()) {
            Some("rs") => tree_sitter_rust::LANGUAGE,
            Some("py") => tree_sitter_python::LANGUAGE,
            Some("ts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Some("java") => tree_sitter_java_orchard::LANGUAGE,
            _ => continue,
        };
        parser.set_language(&grammar.into())?;
        std::hint::black_box(parser.parse(std::fs::read(path)?, None));
    }
    Ok(())
}
