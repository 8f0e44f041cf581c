//! The key that a player is known by, kept from one visit to the next.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use loam_link::PrivateKey;
use loam_protocol::PlayerKey;

/// A key, and the lock that keeps it from being used twice at once on this machine.
#[derive(Clone)]
pub struct Identity {
    /// The secret.
    pub key: PrivateKey,
    _lock: Option<Arc<File>>,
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
        Self { key: PrivateKey::generate(), _lock: None }
    }

    /// The identity at `path`, which is made if it is missing. While that is in use it is the one at
    /// `path.2`, and so on, so that games tried side by side are different players.
    pub fn open(path: &Path) -> Result<Self, IdentityError> {
        for path in with_spares(path) {
            let failed = |error| IdentityError::File(path.clone(), error);
            if let Some(lock) = lock(&path).map_err(failed)? {
                let key = open_private(&path).and_then(|mut file| read_or_make(&mut file));
                let key = key.map_err(failed)?.ok_or(IdentityError::Foreign(path))?;
                return Ok(Self { key, _lock: Some(lock.into()) });
            }
        }
        unreachable!("no machine runs four billion games")
    }

    /// The one of the identities at `path` that is known by `key`, even if it is in use.
    pub fn find(path: &Path, key: PlayerKey) -> Option<Self> {
        let mut files = with_spares(path).map_while(|path| Some((File::open(&path).ok()?, path)));
        files.find_map(|(file, path)| {
            let secret = PrivateKey::from_bytes(read(&file).ok()?.try_into().ok()?);
            let is_wanted = secret.public_key().to_bytes() == key;
            is_wanted.then(|| Self { key: secret, _lock: lock(&path).ok().flatten().map(Arc::new) })
        })
    }

    /// What a game knows this player by.
    pub fn player_key(&self) -> PlayerKey {
        self.key.public_key().to_bytes()
    }
}

fn with_spares(path: &Path) -> impl Iterator<Item = PathBuf> {
    let spares = (2..).map(|number: u32| path.with_added_extension(number.to_string()));
    std::iter::once(path.to_owned()).chain(spares)
}

/// `None` if the key at `path` is in use. The lock is a file of its own, as Windows lets nobody
/// else read a locked file.
fn lock(path: &Path) -> io::Result<Option<File>> {
    let file = open_private(&path.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// A key file is the key's 32 bytes. One more is read, to tell a longer file from it.
fn read(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(33).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_or_make(file: &mut File) -> io::Result<Option<PrivateKey>> {
    let mut bytes = read(file)?;
    if bytes.is_empty() {
        bytes.extend(PrivateKey::generate().to_bytes());
        file.write_all(&bytes)?;
        file.sync_all()?;
    }
    Ok(bytes.try_into().ok().map(PrivateKey::from_bytes))
}
