//! Reads the encoding that a Python file declares, as PEP 263 describes.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// A declaration counts on the first line, or on the second if the first is blank or a comment.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\A(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
        .expect("the pattern is valid")
});

/// Standard names of encodings, each with the names and aliases of Python's codecs for it, without punctuation.
const CODECS: &[(&str, &str)] = &[
    ("utf-8", "utf8 utf u8 utf8sig utf8ucs2 utf8ucs4 cp65001"),
    ("iso-8859-1", "latin1 latin l1 8859 iso8859 iso88591 iso885911987 isoir100 cp819 ibm819 csisolatin1"),
    ("iso-8859-2", "latin2 l2 iso88592 iso885921987 isoir101 csisolatin2"),
    ("iso-8859-3", "latin3 l3 iso88593 iso885931988 isoir109 csisolatin3"),
    ("iso-8859-4", "latin4 l4 iso88594 iso885941988 isoir110 csisolatin4"),
    ("iso-8859-5", "cyrillic iso88595 iso885951988 isoir144 csisolatincyrillic"),
    ("iso-8859-6", "arabic asmo708 ecma114 iso88596 iso885961987 isoir127 csisolatinarabic"),
    ("iso-8859-7", "greek greek8 ecma118 elot928 iso88597 iso885971987 isoir126 csisolatingreek"),
    ("iso-8859-8", "hebrew iso88598 iso885981988 isoir138 csisolatinhebrew"),
    ("iso-8859-9", "latin5 l5 iso88599 iso885991989 isoir148 csisolatin5"),
    ("iso-8859-10", "latin6 l6 iso885910 iso8859101992 isoir157 csisolatin6"),
    ("iso-8859-13", "latin7 l7 iso885913"),
    ("iso-8859-14", "latin8 l8 iso885914 iso8859141998 isoceltic isoir199"),
    ("iso-8859-15", "latin9 l9 iso885915"),
    ("iso-8859-16", "latin10 l10 iso885916 iso8859162001 isoir226"),
    ("windows-874", "cp874 874 ms874 windows874 thai iso885911 iso8859112001 tis620 tis6200 isoir166"),
    ("ibm866", "cp866 866 ibm866 csibm866"),
    ("koi8-r", "koi8r cskoi8r"),
    ("koi8-u", "koi8u"),
    ("macintosh", "macroman macintosh"),
    ("x-mac-cyrillic", "maccyrillic"),
    ("shift_jis", "shiftjis sjis csshiftjis xmacjapanese cp932 932 ms932 mskanji windows31j"),
    ("euc-jp", "eucjp ujis"),
    ("iso-2022-jp", "iso2022jp csiso2022jp"),
    ("euc-kr", "euckr korean ksc5601 ksc56011987 ksx1001 xmackorean cp949 949 ms949 uhc"),
    ("gbk", "gbk 936 cp936 ms936 gb2312 gb23121980 gb231280 chinese euccn eucgb2312cn isoir58 csiso58gb231280"),
    ("gb18030", "gb18030 gb180302000"),
    ("big5", "big5 big5tw csbig5 big5hkscs hkscs cp950 950 ms950"),
];

/// Returns the standard name of the encoding that a file declares, or the declared name if there is no standard one.
pub fn declared_encoding(content: &[u8]) -> Option<String> {
    let declared = String::from_utf8_lossy(&DECLARATION.captures(content)?[1]).to_lowercase().replace('_', "-");
    // Python's tokenizer ignores whatever follows these names, such as the `-unix` that Emacs adds.
    let starts_with = |name: &str| format!("{declared}-").starts_with(&format!("{name}-"));
    let codec = match declared.replace(['-', '.'], "") {
        _ if starts_with("utf-8") => "utf8".to_owned(),
        _ if ["latin-1", "iso-8859-1", "iso-latin-1"].into_iter().any(starts_with) => "latin1".to_owned(),
        codec => codec,
    };
    let code_page = codec.trim_start_matches("cp").trim_start_matches("windows");
    match CODECS.iter().find(|(_, names)| names.split(' ').any(|name| name == codec)) {
        Some((standard, _)) => Some((*standard).to_owned()),
        None if code_page.parse().is_ok_and(|page: u16| (1250..=1258).contains(&page)) => {
            Some(format!("windows-{code_page}"))
        }
        // An ASCII file can be edited in any encoding that Python accepts for source code.
        None => (!content.is_ascii()).then_some(declared),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_counts_only_in_a_comment_at_the_top() {
        for (text, counts) in [
            ("# -*- coding: latin-1 -*-\n", true),
            ("#!/usr/bin/python\r\n  # vim: set fileencoding=latin-1 :", true),
            ("\r# coding=latin-1\rx = 1", true),
            ("# coding: latin-1\n# coding: utf-8\n", true),
            ("x = 1\n# coding: latin-1\n", false),
            ("#\r#\r# coding: latin-1\r", false),
            ("x = 'coding: latin-1'\n", false),
        ] {
            assert_eq!(declared_encoding(text.as_bytes()).as_deref(), counts.then_some("iso-8859-1"), "{text:?}");
        }
    }

    #[test]
    fn pythons_names_become_standard_ones() {
        let standard = |name: &str, rest: &str| declared_encoding(format!("# coding: {name}\n{rest}").as_bytes());
        for (name, expected) in [
            ("Latin_1-unix", "iso-8859-1"),
            ("iso-8859-15", "iso-8859-15"),
            ("UTF_8-dos", "utf-8"),
            ("1251", "windows-1251"),
            ("cp1252", "windows-1252"),
            ("s_jis", "shift_jis"),
            ("cp437", "cp437"),
        ] {
            assert_eq!(standard(name, "'é'").as_deref(), Some(expected), "{name}");
        }
        assert_eq!(standard("cp437", "'e'"), None);
        assert!(CODECS.iter().all(|(name, _)| encoding_rs::Encoding::for_label(name.as_bytes()).is_some()));
    }
}
