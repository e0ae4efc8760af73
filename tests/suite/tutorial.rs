//! Follows `docs/tutorial.md`, and checks that polymut prints what it shows.

use crate::support::Repo;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

/// Returns the tutorial's code blocks in this language.
fn blocks<const N: usize>(language: &str) -> [&'static str; N] {
    let blocks = TUTORIAL.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let chosen: Vec<&str> = blocks.filter(|(label, _)| *label == language).map(|(_, text)| text).collect();
    chosen.try_into().unwrap()
}

#[test]
fn the_tutorial_shows_real_output() {
    let ([source, tests, new_tests], [first_output, second_output]) = (blocks("python"), blocks(""));
    let repo = Repo::with_files(&[("shipping.py", source), ("test_shipping.py", tests), ("pytest.ini", "")]);
    let first = repo.polymut(&["run"]);
    first_output.lines().for_each(|line| _ = first.assert_says(line));
    assert_eq!(first.mutants().len(), 13);
    repo.polymut(&["show", "47329b"]).assert_exit(0);

    repo.write("test_shipping.py", [tests, new_tests].join("\n\n"));
    let second = repo.polymut(&["run", "--survivors"]);
    second_output.lines().for_each(|line| _ = second.assert_says(line));
}
