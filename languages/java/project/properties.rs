//! Reads a file that Java's `Properties.store` wrote.

use std::collections::BTreeMap;

/// Returns the entries of such a file. Hand-written properties files have more syntax than this understands.
pub fn read(text: &str) -> BTreeMap<String, String> {
    text.lines().filter(|line| !line.starts_with('#')).filter_map(entry).collect()
}

/// Reads `KEY=VALUE`. The text is collected as UTF-16, since each `\u` escape holds one such unit.
fn entry(line: &str) -> Option<(String, String)> {
    let mut halves: Vec<Vec<u16>> = vec![Vec::new()];
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        let unit = match letter {
            '=' => {
                halves.push(Vec::new());
                continue;
            }
            '\\' => match letters.next()? {
                'u' => u16::from_str_radix(&letters.by_ref().take(4).collect::<String>(), 16).ok()?,
                'n' => 10,
                'r' => 13,
                't' => 9,
                'f' => 12,
                escaped => escaped as u16,
            },
            plain => plain as u16,
        };
        halves.last_mut()?.push(unit);
    }
    let [key, value] = &halves[..] else { return None };
    Some((String::from_utf16_lossy(key), String::from_utf16_lossy(value)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_are_undone() {
        let read = super::read("#comment\na\\ b=x\\=\\u00E9\\uD83E\\uDD50\\n\nempty=\n");
        assert_eq!(Vec::from_iter(read), [("a b".into(), "x=é🥐\n".into()), ("empty".into(), String::new())]);
    }
}
