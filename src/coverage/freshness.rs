//! Detects coverage that was measured on another version of a source. File times tell nothing after a checkout.

use crate::model::{LineCoverage, Source};

/// Returns the evidence that this coverage is stale, or `None` if it fits the source.
pub fn staleness(lines: &LineCoverage, source: &Source) -> Option<String> {
    let (count, (last, _)) = (source.line_count(), lines.iter().next_back()?);
    if last > count {
        return Some(format!("it has coverage for line {last} of {}, which ends at line {count}", source.path));
    }
    let is_no_code = |line: usize| {
        let text = source.line_text(line).trim_start_matches('\u{feff}').trim();
        text.is_empty()
            || text.starts_with("//")
            || text.starts_with("# ")
            || text.starts_with("/*") && text.ends_with("*/")
    };
    // Some tools count every line of a file or of a function, so only the ends of each range of lines are checked.
    let lists_all = lines.iter().count() == count;
    let is_an_end = |line: usize| !lines.contains(line - 1) || !lines.contains(line + 1);
    let line = lines.iter().map(|(line, _)| line).find(|&line| !lists_all && is_an_end(line) && is_no_code(line))?;
    Some(format!("it has coverage for line {line} of {}, which holds no code", source.path))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn staleness_of(lines: &[usize]) -> Option<String> {
        let source = Source::new("a.rs", "// Fares.\nfn a() {\n\n    b();\n}\n\nfn b() {}\n");
        staleness(&lines.iter().map(|&line| (line, true)).collect(), &source)
    }

    #[test]
    fn figures_fit_whether_or_not_their_tool_counts_blank_lines() {
        for lines in [&[2, 4, 7][..], &[2, 3, 4, 5, 7], &[1, 2, 3, 4, 5, 6, 7]] {
            assert_eq!(staleness_of(lines), None);
        }
    }

    #[test]
    fn only_a_whole_line_of_comment_is_no_code() {
        let fits = |line: &str| {
            staleness(&[(2, true)].into_iter().collect(), &Source::new("a", format!("a\n{line}\nb\n"))).is_none()
        };
        assert_eq!(["# a", "  /* a */", "/* a */ b", "b /* a */", "#[a]"].map(fits), [false, false, true, true, true]);
    }

    #[test]
    fn figures_of_lines_that_have_moved_or_gone_do_not() {
        assert_eq!(staleness_of(&[2, 8]).unwrap(), "it has coverage for line 8 of a.rs, which ends at line 7");
        assert!(staleness_of(&[2, 3, 5]).unwrap().contains("line 3"));
        assert_eq!(staleness_of(&[1, 2, 3, 4, 6]).unwrap(), "it has coverage for line 1 of a.rs, which holds no code");
    }
}
