//! Gives a confined agent the owner's choice of models and providers, and nothing else of the owner's settings.
//!
//! Each backend reads the owner's settings for it, and writes the crew's own. There every provider has the
//! relay's address and the crew's token, while its real address and key become an `Endpoint` that stays in the daemon.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};

use crate::policy::relay::{Endpoint, Key, Lease};

/// Environment variables, by name.
pub type Variables = BTreeMap<String, String>;

/// A crew's settings for its models, while they are being written.
pub struct Sharing<'a> {
    lease: &'a Lease,
    /// The crew's HOME, in which its agents may have put links anywhere.
    pub home: Dir,
    /// Whether the owner lends their subscriptions.
    pub lends_logins: bool,
    endpoints: Vec<Endpoint>,
}

/// Returns the daemon's variables that are not empty, over those of these `.env` files. An earlier file counts first.
pub fn variables(files: impl IntoIterator<Item = PathBuf>) -> Variables {
    let own = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let texts = files.into_iter().flat_map(|file| crate::base::disk::read(&file));
    let in_files = texts.flat_map(|text| dotenvy::from_read_iter(io::Cursor::new(text)).flatten());
    let all: Vec<_> = own.chain(in_files).filter(|(_, value)| !value.is_empty()).collect();
    all.into_iter().rev().collect()
}

/// Returns an empty value for a file that is missing or is not JSON.
pub fn read_json(file: &Path) -> serde_json::Value {
    std::fs::read(file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

impl<'a> Sharing<'a> {
    pub(super) fn begin(home: &Path, lease: &'a Lease, lends_logins: bool) -> io::Result<Self> {
        Ok(Sharing {
            lease,
            home: Dir::open_ambient_dir(home, ambient_authority())?,
            lends_logins,
            endpoints: Vec::new(),
        })
    }

    /// Points the crew's lease at the endpoints that have been taken in.
    pub(super) fn finish(self) {
        self.lease.lead_to(self.endpoints);
    }

    /// Takes an endpoint in, and returns the address that stands for it.
    pub fn relay(&mut self, mut endpoint: Endpoint) -> String {
        while self.endpoints.iter().any(|other| other.name == endpoint.name) {
            endpoint.name.push('-');
        }
        if let Some(Key::Text(key)) = &endpoint.key {
            crate::base::redact::remember(key);
        }
        let address = self.lease.address() + &endpoint.path();
        self.endpoints.push(endpoint);
        address
    }

    pub fn token(&self) -> String {
        self.lease.token.expose().to_owned()
    }

    /// Replaces a file of the crew's HOME at once, as another of its agents may be reading it.
    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        self.home.create_dir_all(Path::new(name).parent().unwrap_or(Path::new(".")))?;
        let draft = format!("{name}.{}", fastrand::u64(..));
        self.home.open_with(&draft, OpenOptions::new().write(true).create_new(true))?.write_all(text.as_bytes())?;
        self.home.rename(&draft, &self.home, name).inspect_err(|_| drop(self.home.remove_file(&draft)))
    }

    /// Whether the crew's HOME has a small file with these words. A pipe in its place holds up nothing.
    pub fn has_in_file(&self, name: &str, words: &str) -> bool {
        use cap_std::fs::OpenOptionsExt;
        let file = self.home.open_with(name, OpenOptions::new().read(true).custom_flags(nix::libc::O_NONBLOCK));
        file.and_then(|file| io::read_to_string(io::Read::take(file, 1 << 16))).is_ok_and(|text| text.contains(words))
    }
}
