//! Gives out and recognises the HTTP server's tokens.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;
use sha2::{Digest, Sha256};

use crate::base::model::{Secret, Shown, Time, TokenKind};
use crate::base::{disk, redact};
use crate::store::{Result, Store};

const RANDOM_BYTES: usize = 16;

/// Issues, checks and revokes access tokens. The owner's is kept in a file, and the others as digests in the store.
#[derive(Clone)]
pub struct Tokens {
    store: Store,
    /// The owner's token. It goes into the digest under which every other token is stored, so a new one ends them all.
    owner: Secret,
}

impl Tokens {
    /// Reads the owner's token from the file, or makes one if the file has none that is long enough.
    pub fn open(store: Store, file: &Path) -> anyhow::Result<Tokens> {
        let kept = match std::fs::read_to_string(file) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidData) => String::new(),
            read => read.with_context(|| format!("cannot read {}", file.display()))?,
        };
        let mut owner = Secret::new(kept.trim());
        if owner.expose().len() < 2 * RANDOM_BYTES {
            owner = new_token();
            // A file that is made anew gets mode 0600.
            let _ = std::fs::remove_file(file);
            disk::replace(file, &format!("{}\n", owner.expose()))
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        redact::remember(&owner);
        Ok(Tokens { store, owner })
    }

    pub fn issue(&self, pass: TokenKind, now: Time) -> Result<Secret> {
        if pass == TokenKind::Owner {
            return Ok(self.owner.clone());
        }
        let token = new_token();
        self.store.add_token(&self.digest("pass", token.expose()), pass, now).map(|()| token)
    }

    /// Issues a read-only token for what is shown, and returns a link with it.
    pub fn link(&self, site: &str, shown: Shown, now: Time) -> Result<String> {
        self.issue(TokenKind::Shared(shown), now).map(|token| format!("{site}/shared/{}", token.expose()))
    }

    /// Returns the token's kind if it is valid. Only digests are compared, so the time that it takes tells nothing.
    pub fn recognise(&self, token: &str, now: Time) -> Result<Option<TokenKind>> {
        let digest = self.digest("pass", token);
        if digest == self.digest("pass", self.owner.expose()) {
            return Ok(Some(TokenKind::Owner));
        }
        self.store.pass(&digest, now)
    }

    pub fn revoke(&self, token: &str) -> Result<()> {
        self.store.remove_token(&self.digest("pass", token))
    }

    /// A second secret that goes with a token, and cannot be worked out from it.
    pub fn companion(&self, token: &str) -> String {
        hex::encode(self.digest("companion", token))
    }

    pub fn is_companion(&self, token: &str, offered: &str) -> bool {
        Sha256::digest(offered) == Sha256::digest(self.companion(token))
    }

    fn digest(&self, purpose: &str, token: &str) -> [u8; 32] {
        Sha256::digest([purpose, token, self.owner.expose()].join("\n")).into()
    }
}

/// Makes a random token. Its prefix lets `redact` know one wherever it turns up.
fn new_token() -> Secret {
    let mut random = [0; RANDOM_BYTES];
    getrandom::fill(&mut random).expect("the system gives random bytes");
    Secret::new(format!("wcr-{}", hex::encode(random)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_ends_with_its_time_or_with_the_owners() {
        let (folder, store, now) = (tempfile::tempdir().unwrap(), Store::in_memory(), Time::now());
        let file = folder.path().join("token");
        let open = || Tokens::open(store.clone(), &file).unwrap();
        let login = open().issue(TokenKind::Login, now).unwrap();
        assert_eq!(redact::redact(login.expose()), "***");
        assert_eq!(open().recognise(login.expose(), now).unwrap(), Some(TokenKind::Login));
        assert_eq!(open().recognise(login.expose(), now + TokenKind::Login.lifetime()).unwrap(), None);
        std::fs::write(&file, "").unwrap();
        assert_eq!([login.expose(), ""].map(|token| open().recognise(token, now).unwrap()), [None, None]);
    }
}
