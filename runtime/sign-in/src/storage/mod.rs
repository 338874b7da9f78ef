//! Where sign-ins are kept, and the key that they are kept under.

mod embedded;
#[cfg(feature = "redis")]
mod redis;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use toolsmith_authorization::{Key, Store, random_text};
use toolsmith_engine::{Secret, StartError};

use embedded::Embedded;

const DATABASE_FILE: &str = "sign-ins.redb";
const KEY_FILE: &str = "sign-ins.key";
/// What the database's one lasting record is sealed under.
const KEY_CHECK: &str = "key check";

/// A store with its key. Clones share it.
#[derive(Clone, Debug)]
pub struct Storage {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) key: Key,
}

impl Storage {
    /// The embedded database in `folder`, which is made if it is missing. Its key is the folder's
    /// key file. If there is none, it is `given`, or else a new key file.
    pub fn in_folder(folder: &Path, given: Option<&Secret>) -> Result<Self, StartError> {
        let fail = |why: &dyn std::fmt::Display| {
            StartError::new(format!("--data {}: {why}", folder.display()))
        };
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(|error| fail(&error))?;
        // The database is opened first, since its lock keeps a second server from making a key too.
        let database = Embedded::open(&folder.join(DATABASE_FILE)).map_err(|why| fail(&why.0))?;
        let check = database.key_check().map_err(|why| fail(&why.0))?;
        let secret = match (fs::read_to_string(folder.join(KEY_FILE)), given) {
            (Ok(text), _) => text.trim_start_matches('\u{feff}').trim().to_owned(),
            (Err(error), _) if error.kind() != ErrorKind::NotFound => {
                return Err(fail(&format!("{KEY_FILE}: {error}")));
            }
            (_, Some(given)) => given.expose().to_owned(),
            (_, None) if check.is_some() => {
                return Err(fail(&format!(
                    "the key of its sign-ins is missing: restore {KEY_FILE} or set TOOLSMITH_CONFIRM_KEY, \
                     or delete {DATABASE_FILE} to sign everybody out"
                )));
            }
            (_, None) => {
                make_key_file(folder).map_err(|error| fail(&format!("{KEY_FILE}: {error}")))?
            }
        };
        let key = Key::new(secret.as_bytes()).map_err(|why| fail(&why))?;
        match check {
            Some(check) if key.open(KEY_CHECK, &check).is_some() => {}
            Some(_) => {
                return Err(fail(&format!(
                    "its sign-ins were made with another key: restore that one, or delete \
                     {DATABASE_FILE} to sign everybody out"
                )));
            }
            None => {
                let check = key.seal(KEY_CHECK, b"").map_err(|why| fail(&why))?;
                database.set_key_check(&check).map_err(|why| fail(&why.0))?;
            }
        }
        Ok(Self { store: Arc::new(database), key })
    }

    /// The Redis at `url`, for the replicas of the server with this name. It is first contacted
    /// when it is needed.
    #[cfg(feature = "redis")]
    pub fn in_redis(url: &Secret, server_name: &str, key: &Secret) -> Result<Self, StartError> {
        let store = Arc::new(redis::Redis::new(url, server_name)?);
        Ok(Self { store, key: Key::new(key.expose().as_bytes())? })
    }
}

/// Opens a file that only its owner can read, and makes it if it is missing.
fn private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

fn make_key_file(folder: &Path) -> io::Result<String> {
    let half = || random_text().map_err(io::Error::other);
    let (secret, draft) = (half()? + &half()?, folder.join(format!("{KEY_FILE}.new")));
    let mut file = private_file(&draft)?;
    file.set_len(0)?;
    writeln!(file, "{secret}")?;
    file.sync_all()?;
    fs::rename(draft, folder.join(KEY_FILE))?;
    // The database is about to depend on the file, so its name must outlast a power cut too.
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(secret)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_opens_only_with_its_own_key_and_for_one_server() {
        let folder = tempfile::tempdir().unwrap();
        let (path, other) = (folder.path().join("data"), Secret::from("k".repeat(32)));
        let error = |given| Storage::in_folder(&path, given).unwrap_err().to_string();
        let first = Storage::in_folder(&path, None).unwrap();
        assert!(error(None).ends_with("another server has it open: replicas share --redis-url"));
        drop(first);
        #[cfg(unix)]
        for (name, mode) in [("", 0o700), (KEY_FILE, 0o600), (DATABASE_FILE, 0o600)] {
            use std::os::unix::fs::MetadataExt;
            assert_eq!(fs::metadata(path.join(name)).unwrap().mode() & 0o777, mode);
        }
        Storage::in_folder(&path, Some(&other)).expect("the key file comes first");

        let key = Secret::from(fs::read_to_string(path.join(KEY_FILE)).unwrap().trim());
        fs::remove_file(path.join(KEY_FILE)).unwrap();
        assert!(error(None).contains("the key of its sign-ins is missing"));
        assert!(error(Some(&other)).contains("made with another key"));
        Storage::in_folder(&path, Some(&key)).unwrap();
        assert!(!path.join(KEY_FILE).exists());
    }
}
