//! The key that a player is known by, kept from one visit to the next.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use loam_link::PrivateKey;

/// A key, and the lock that keeps it from being used twice at once on this machine.
pub struct Identity {
    /// The secret.
    pub key: PrivateKey,
    _file: Option<File>,
}

/// Why a key file cannot be used. It is left as it is.
#[derive(Debug, thiserror::Error)]
pub enum IdentityError {
    /// The system refused.
    #[error("the key file {0:?} cannot be used: {1}")]
    File(PathBuf, io::Error),
    /// The file holds something else.
    #[error("{0:?} is no key file: restore it, or delete it to become a new player")]
    Foreign(PathBuf),
}

impl Identity {
    /// An identity that lasts no longer than this value.
    pub fn fresh() -> Self {
        Self { key: PrivateKey::generate(), _file: None }
    }

    /// The identity at `path`, which is made if it is missing. While that is in use it is the one at
    /// `path.2`, and so on, so that games tried side by side are different players.
    pub fn open(path: &Path) -> Result<Self, IdentityError> {
        let mut spares = (2..).map(|number: u32| path.with_added_extension(number.to_string()));
        let mut path = path.to_owned();
        loop {
            let failed = |error| IdentityError::File(path.clone(), error);
            let mut file = open_private(&path).map_err(failed)?;
            match file.try_lock() {
                Ok(()) => {
                    let key = read_or_make(&mut file).map_err(failed)?;
                    let key = key.ok_or(IdentityError::Foreign(path))?;
                    return Ok(Self { key, _file: Some(file) });
                }
                Err(TryLockError::WouldBlock) => path = spares.next().unwrap_or(path),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// The file is the key's 32 bytes.
fn read_or_make(file: &mut File) -> io::Result<Option<PrivateKey>> {
    let mut bytes = Vec::new();
    Read::take(&*file, 33).read_to_end(&mut bytes)?;
    if bytes.is_empty() {
        bytes.extend(PrivateKey::generate().to_bytes());
        file.write_all(&bytes)?;
        file.sync_all()?;
    }
    Ok(bytes.try_into().ok().map(PrivateKey::from_bytes))
}
