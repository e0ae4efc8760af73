//! The character encodings in which source files are saved.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding, UTF_8};

/// Names that Python, Java or an editor use and the WHATWG list lacks, without punctuation, each with a listed name.
const ALIASES: &[(&str, &str)] = &[
    ("utf8sig", "utf-8"),
    ("u8", "utf-8"),
    ("utf", "utf-8"),
    ("cp65001", "utf-8"),
    ("latin", "latin1"),
    ("88591", "latin1"),
    ("646", "ascii"),
    ("usascii", "ascii"),
    ("latin9", "iso-8859-15"),
    ("iso885916", "iso-8859-16"),
    ("macroman", "macintosh"),
    ("maccyrillic", "x-mac-cyrillic"),
    ("cp874", "windows-874"),
    ("cp932", "shift_jis"),
    ("shiftjis", "shift_jis"),
    ("eucjp", "euc-jp"),
    ("cp936", "gbk"),
    ("ms936", "gbk"),
    ("euccn", "gbk"),
    ("cp949", "euc-kr"),
    ("ms949", "euc-kr"),
    ("euckr", "euc-kr"),
    ("cp950", "big5"),
    ("ms950", "big5"),
];

/// The encoding of a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceEncoding {
    /// ISO-8859-1, in which each byte is its own code point. The WHATWG list gives that name to windows-1252.
    Latin1,
    Whatwg(&'static Encoding),
}

impl SourceEncoding {
    /// The encoding of a file that declares none.
    pub const UTF_8: Self = Self::Whatwg(UTF_8);

    /// Looks an encoding up by a name that a file or a build declares, such as `latin_1` or `Cp1252`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_lowercase().replace('_', "-");
        // Emacs appends the kind of line end, and Python accepts that.
        let name = ["-unix", "-dos", "-mac"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
        let bare = name.replace('-', "");
        let alias = ALIASES.iter().find(|(alias, _)| *alias == bare).map(|(_, listed)| *listed);
        let mut labels = [name, &bare].into_iter().chain(alias);
        let encoding = labels.find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))?;
        let is_latin1 = encoding == encoding_rs::WINDOWS_1252 && !bare.contains("1252");
        Some(if is_latin1 { Self::Latin1 } else { Self::Whatwg(encoding) })
    }

    /// Returns the encoding's standard name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Latin1 => "ISO-8859-1",
            Self::Whatwg(encoding) => encoding.name(),
        }
    }

    /// Decodes a file's content, and keeps any byte-order mark. The error holds the text before the first invalid byte.
    pub(super) fn decode(self, content: &[u8]) -> Result<String, String> {
        let Self::Whatwg(encoding) = self else { return Ok(encoding_rs::mem::decode_latin1(content).into_owned()) };
        let mut decoder = encoding.new_decoder_without_bom_handling();
        let capacity = decoder.max_utf8_buffer_length_without_replacement(content.len());
        let mut text = String::with_capacity(capacity.unwrap_or_default());
        let (result, _) = decoder.decode_to_string_without_replacement(content, &mut text, true);
        text.shrink_to_fit();
        if result == DecoderResult::InputEmpty { Ok(text) } else { Err(text) }
    }

    /// Encodes a text.
    pub(super) fn encode(self, text: &str) -> Cow<'_, [u8]> {
        match self {
            Self::Latin1 => text.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect(),
            Self::Whatwg(encoding) => encoding.encode(text).0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_encoding_is_found_by_the_names_of_python_and_java() {
        let cases = [
            ("ISO-8859-1", &["latin-1", "latin_1", "ISO8859_1", "iso-8859-1", "8859_1", "US-ASCII"][..]),
            ("UTF-8", &["utf8", "UTF-8", "utf_8_sig", "utf-8-unix"]),
            ("windows-1252", &["Cp1252", "windows-1252"]),
            ("ISO-8859-15", &["iso8859_15", "latin9"]),
            ("Shift_JIS", &["shift_jis", "MS932", "cp932"]),
            ("EUC-JP", &["euc_jp"]),
        ];
        for (standard, names) in cases {
            for name in names {
                assert_eq!(SourceEncoding::named(name).map(SourceEncoding::name), Some(standard), "{name}");
            }
        }
        assert_eq!(SourceEncoding::named("rot13"), None);
    }

    #[test]
    fn each_byte_of_latin1_is_its_own_code_point() {
        let bytes = Vec::from_iter(0..=u8::MAX);
        let text = SourceEncoding::Latin1.decode(&bytes).unwrap();
        assert!(text.chars().map(u32::from).eq(0..256));
        assert_eq!(SourceEncoding::Latin1.encode(&text), bytes);
    }
}
