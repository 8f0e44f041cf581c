//! Running the `loam` program.

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// Its exit code, and all that it printed.
pub fn loam(folder: &TempDir, arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_loam"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

pub fn info(folder: &TempDir, save: &str) -> Value {
    serde_json::from_str(&loam(folder, &format!("info {save} --json")).1).unwrap()
}

pub fn assert_fails(folder: &TempDir, arguments: &str, words: &str) {
    let (code, said) = loam(folder, arguments);
    assert!(code == 1 && said.contains(words), "`{arguments}` gave {code}: {said}");
}
