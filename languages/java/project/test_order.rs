//! Works out the order in which Surefire ran the test classes of one JVM. Its own file lists them as they were found.

use std::collections::HashMap;

use super::build_info::TestJvmSpec;

/// Sorts a JVM's test classes by Surefire's `runOrder`, and then by Maven's output, which also shows what JUnit itself
/// has reordered. A class that the output does not name keeps its place.
pub fn arrange(jvm: &mut TestJvmSpec, output: &str) {
    let classes = &mut jvm.test_classes;
    match jvm.provider_settings.get("runOrder").map(String::as_str) {
        Some("alphabetical") => classes.sort(),
        Some("reversealphabetical") => classes.sort_by(|one, other| other.cmp(one)),
        _ => {}
    }
    let mut starts = HashMap::new();
    for (place, line) in output.lines().enumerate() {
        if let Some((_, class)) = line.rsplit_once("Running ") {
            starts.entry(class.trim_end()).or_insert(place);
        }
    }
    let mut named = Vec::from_iter(classes.iter().filter(|class| starts.contains_key(class.as_str())).cloned());
    named.sort_by_key(|class| starts[class.as_str()]);
    classes.iter_mut().filter(|class| starts.contains_key(class.as_str())).zip(named).for_each(|(it, next)| *it = next);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_overrides_the_setting_for_the_classes_that_it_names() {
        let arranged = |output: &str| {
            let mut jvm = TestJvmSpec {
                test_classes: ["B", "C", "A"].map(String::from).into(),
                provider_settings: [("runOrder".to_owned(), "alphabetical".to_owned())].into(),
                ..TestJvmSpec::default()
            };
            arrange(&mut jvm, output);
            jvm.test_classes.concat()
        };
        assert_eq!([arranged(""), arranged("[INFO] Running C\r\n[INFO] Running A\n")], ["ABC", "CBA"]);
    }
}
