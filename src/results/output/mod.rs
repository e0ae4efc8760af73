//! The files that polymut writes: where they go, and the rule that they never replace a file of the user's.

mod atomic;
mod folder;
mod names;
mod overwriting;
mod own_files;

pub use atomic::write_atomically;
pub use folder::{OutFolder, read_report, remove_default_folder, report_at};
pub use names::{DEFAULT_FOLDER, PAGE_FILE};
pub use overwriting::check_report_file;
pub use own_files::{is_run_output, own_file_test};
