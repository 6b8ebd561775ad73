//! Coming and going: importing another tool's folder, suggesting a test, and uninstalling.

pub mod import;
pub mod test_command;
pub mod uninstall;
