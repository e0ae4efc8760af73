//! Golden files for tests. `UPDATE=1` rewrites them.

use std::path::{Path, PathBuf};

fn place(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(file)
}

pub fn read(file: &str) -> String {
    std::fs::read_to_string(place(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
}

#[track_caller]
pub fn assert_file_holds(file: &str, text: &str) {
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(place(file), text).unwrap();
    }
    let expected = read(file);
    assert!(
        expected == text,
        "{file} differs. If that is meant, run with UPDATE=1.\n{}",
        diffy::create_patch(&expected, text)
    );
}
