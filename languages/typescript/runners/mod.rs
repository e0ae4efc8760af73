//! The test runners, one in each folder, and the code that they share.
//!
//! Both engines run vitest, Jest, mocha and `node --test`. Any other `test` script runs on the plain engine.

mod addon;
mod arguments;
mod built_imports;
mod direct;
mod fast;
mod jest;
mod mocha;
mod node;
mod node_test;
mod results;
mod script;
mod test_names;
mod vitest;

pub use addon::extension_uses;
pub use jest::JestRunner;
pub use mocha::MochaRunner;
pub use node::NodeSuite;
pub use node_test::NodeTestRunner;
pub use script::TestScriptRunner;
pub use vitest::VitestRunner;
