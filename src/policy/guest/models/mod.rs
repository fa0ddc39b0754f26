//! Gives a confined agent the owner's choice of models and providers, and nothing else of the owner's settings.
//!
//! Each agent's module reads the owner's settings for it, and writes the crew's own. There every provider has the
//! relay's address and the crew's token, while its real address and key become an `Endpoint` that stays in the daemon.

mod claude;
mod codex;
mod omp;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};

use crate::base::config::Protocol;
use crate::policy::relay::{Endpoint, Key, Lease};

/// For an agent that wecrew does not know: the variables for a key and an address, and the address without one.
const CUSTOMARY: [(&str, &str, &str); 4] = [
    ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", claude::URL),
    ("OPENAI_API_KEY", "OPENAI_BASE_URL", codex::URL),
    ("DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "https://api.deepseek.com"),
    ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
];

type Variables = BTreeMap<String, String>;

/// What is gathered while a crew's settings are written.
struct Setup<'a> {
    lease: &'a Lease,
    /// The crew's HOME, in which its agents may have put links anywhere.
    home: Dir,
    lends_logins: bool,
    endpoints: Vec<Endpoint>,
}

/// Writes the settings in a crew's HOME and points its lease at their endpoints. Returns the variables for one agent.
pub fn share(home: &Path, lease: &Lease, protocol: Protocol, lends_logins: bool) -> io::Result<Variables> {
    let home = Dir::open_ambient_dir(home, ambient_authority())?;
    let mut setup = Setup { lease, home, lends_logins, endpoints: Vec::new() };
    omp::share(&mut setup)?;
    let (for_claude, for_codex) = (claude::share(&mut setup)?, codex::share(&mut setup)?);
    let for_others = customary_variables(&mut setup);
    lease.lead_to(setup.endpoints);
    Ok(match protocol {
        Protocol::Omp => Variables::new(),
        Protocol::Claude => for_claude,
        Protocol::Codex => for_codex,
        // It may be an adapter around one of the others.
        Protocol::Acp => for_others.into_iter().chain(for_claude).chain(for_codex).collect(),
    })
}

fn customary_variables(setup: &mut Setup) -> Variables {
    let (owners, mut shared) = (variables([]), Variables::new());
    for (key_name, url_name, usual_url) in CUSTOMARY {
        let url = owners.get(url_name).map_or(usual_url, String::as_str);
        if let Some(endpoint) =
            owners.get(key_name).and_then(|key| Endpoint::new(key_name, "", url, Some(Key::text(key))))
        {
            shared.extend([(url_name.to_owned(), setup.relay(endpoint)), (key_name.to_owned(), setup.token())]);
        }
    }
    shared
}

/// Returns the daemon's variables that are not empty, over those of these `.env` files. An earlier file counts first.
fn variables(files: impl IntoIterator<Item = PathBuf>) -> Variables {
    let own = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let texts = files.into_iter().flat_map(|file| crate::base::disk::read(&file));
    let in_files = texts.flat_map(|text| dotenvy::from_read_iter(io::Cursor::new(text)).flatten());
    let all: Vec<_> = own.chain(in_files).filter(|(_, value)| !value.is_empty()).collect();
    all.into_iter().rev().collect()
}

/// Returns an empty value for a file that is missing or is not JSON.
fn read_json(file: &Path) -> serde_json::Value {
    std::fs::read(file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

impl Setup<'_> {
    /// Takes an endpoint in, and returns the address that stands for it.
    fn relay(&mut self, mut endpoint: Endpoint) -> String {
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

    fn token(&self) -> String {
        self.lease.token.expose().to_owned()
    }

    /// Replaces a file of the crew's HOME at once, as another of its agents may be reading it.
    fn write(&self, name: &str, text: &str) -> io::Result<()> {
        self.home.create_dir_all(Path::new(name).parent().unwrap_or(Path::new(".")))?;
        let draft = format!("{name}.{}", fastrand::u64(..));
        self.home.open_with(&draft, OpenOptions::new().write(true).create_new(true))?.write_all(text.as_bytes())?;
        self.home.rename(&draft, &self.home, name).inspect_err(|_| drop(self.home.remove_file(&draft)))
    }

    /// Whether the crew's HOME has a small file with these words. A pipe in its place holds up nothing.
    fn has_in_file(&self, name: &str, words: &str) -> bool {
        use cap_std::fs::OpenOptionsExt;
        let file = self.home.open_with(name, OpenOptions::new().read(true).custom_flags(nix::libc::O_NONBLOCK));
        file.and_then(|file| io::read_to_string(io::Read::take(file, 1 << 16))).is_ok_and(|text| text.contains(words))
    }
}
