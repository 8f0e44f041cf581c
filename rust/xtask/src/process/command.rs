//! Finding a program, and running it to its end.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

/// Ways to run a command to its end, where anything but success is an error that names it.
pub trait CommandExt {
    fn run(&mut self) -> Result<()>;

    /// Runs the command with all its output sent to standard error, which leaves standard output to
    /// results.
    fn run_aside(&mut self) -> Result<()>;

    /// Runs the command and returns its standard output, trimmed. Nothing is shown.
    fn read(&mut self) -> Result<String>;
}

impl CommandExt for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        ensure!(status.success(), "{}", failed(self, status));
        Ok(())
    }

    fn run_aside(&mut self) -> Result<()> {
        self.stdout(std::io::stderr()).run()
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stdin(Stdio::null()).output();
        let output = output.with_context(|| cannot_start(self))?;
        ensure!(
            output.status.success(),
            "{}\n{}",
            failed(self, output.status),
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

/// Every file on PATH that is called `program`, in order.
pub fn on_path(program: &str) -> Vec<PathBuf> {
    let mut name = PathBuf::from(program);
    if name.extension().is_none() {
        name.set_extension(env::consts::EXE_EXTENSION);
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join(&name))
        .filter(|file| file.is_file())
        .collect()
}

pub(super) fn cannot_start(command: &Command) -> String {
    format!("cannot start `{}`", command.get_program().display())
}

fn failed(command: &Command, status: ExitStatus) -> String {
    let program = Path::new(command.get_program()).file_name();
    format!("`{}` failed ({status})", program.unwrap_or_default().display())
}
