//! A script's text, and its bytecode.

use std::sync::{Arc, OnceLock};

use mlua::chunk::Compiler;
use serde::{Deserialize, Serialize};

use crate::library::REPLACED_BUILTINS;

const MAX_SOURCE_BYTES: usize = 1 << 20;

/// Luau source that returns a table of functions. Saves hold it as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Script {
    /// What errors call the script.
    pub name: String,
    /// The script's text.
    pub source: Arc<str>,
}

/// A script that is ready to be called, on any thread.
pub struct Compiled {
    /// The script's name and text.
    pub script: Script,
    /// A cache for [`Visit::function_names`](crate::Visit::function_names).
    pub functions: OnceLock<Option<Vec<String>>>,
    /// The bytecode, which is empty if the script does not compile.
    pub(crate) bytecode: Vec<u8>,
    pub(crate) number: u64,
}

impl Script {
    /// Why the script does not compile, if it does not.
    pub fn syntax_error(&self) -> Option<String> {
        bytecode_of(self).err()
    }
}

impl Compiled {
    /// Compiles `script`, and gives any syntax error too. A script with one is broken for every call.
    /// `number` tells this script's [failures](crate::FailureSite) from those of others.
    pub fn new(script: Script, number: u64) -> (Self, Option<String>) {
        let (bytecode, error) = match bytecode_of(&script) {
            Ok(bytecode) => (bytecode, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        (Self { script, functions: OnceLock::new(), bytecode, number }, error)
    }

    /// Whether the script has no syntax error.
    pub fn has_compiled(&self) -> bool {
        !self.bytecode.is_empty()
    }
}

fn bytecode_of(Script { name, source }: &Script) -> Result<Vec<u8>, String> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(format!("{name}:1: a script is at most {MAX_SOURCE_BYTES} bytes long"));
    }
    let compiler = Compiler::new().set_disabled_builtins(REPLACED_BUILTINS);
    compiler.compile(source.trim_start_matches('\u{feff}')).map_err(|error| match error {
        mlua::Error::SyntaxError { message, .. } => format!("{name}:{message}"),
        other => format!("{name}:1: {other}"),
    })
}
