//! `polymut compare`: many reports side by side, with a row for each repository and project.

mod formats;
mod history;
mod other_tools;
mod reading;
mod row;

pub use formats::ComparisonFormat;
pub use history::group_by_project;
pub use reading::read;
pub use row::ComparisonRow;
