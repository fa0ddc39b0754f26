//! The keys and logins that omp's `/login` keeps in omp's own database, which is only read.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;

use crate::base::model::Secret;

/// A key or login token that omp has stored for one provider.
pub struct OmpCredential {
    pub secret: Secret,
    /// It is a subscription's token, and not a key.
    pub is_login: bool,
    /// The provider's address for this account, if it is not the usual one.
    pub url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    #[serde(alias = "access", alias = "token")]
    key: String,
    #[serde(alias = "baseUrl")]
    enterprise_url: Option<String>,
}

/// Returns a provider's key if there is one, and else its login.
pub fn omp_credential(database: &Path, provider: &str) -> Option<OmpCredential> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    let sql = "SELECT credential_type = 'oauth', data FROM auth_credentials
               WHERE provider = ? AND disabled_cause IS NULL ORDER BY 1, id";
    let (is_login, data): (bool, String) = connection.query_row(sql, [provider], |row| row.try_into()).ok()?;
    let stored: Stored = serde_json::from_str(&data).ok()?;
    // Alibaba's plans keep an address and the key together, as JSON in the key's place.
    let Stored { key, enterprise_url } = serde_json::from_str(&stored.key).unwrap_or(stored);
    Some(OmpCredential { secret: Secret::new(key), is_login, url: enterprise_url })
}
