//! Recognises the files and folders that hold keys, tokens and logins.

use std::path::{Path, PathBuf};

use crate::base::system_folders::{beneath, usual_form};

/// Files and folders of credentials, relative to the user's home.
const IN_HOME: &str = ".ssh .gnupg .aws .azure .kube .oci .aliyun .tccli .password-store .docker/config.json .npmrc .yarnrc.yml \
    .config/gcloud .config/gh/hosts.yml .config/glab-cli .config/hub .config/op .config/rclone .config/doctl \
    .config/git/credentials .config/github-copilot .config/sops .config/containers/auth.json .local/share/keyrings \
    .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties \
    .terraform.d/credentials.tfrc.json .cache/huggingface/token .huggingface/token .ossutilconfig .cos.conf .s3cfg \
    .claude.json .claude/.credentials.json .claude/settings.json .codex/auth.json .omp/agent/agent.db \
    .omp/agent/auth.json .omp/agent/models.yml .pi/agent/auth.json .gemini/oauth_creds.json .qwen/oauth_creds.json \
    .qwen/settings.json .kimi-code/config.toml .kimi-code/credentials .codebuddy/models.json .codebuddy/settings.json \
    .claude-internal/.credentials.json .claude-internal/settings.json .local/share/opencode/auth.json \
    .config/google-chrome .config/chromium .config/microsoft-edge .config/BraveSoftware .mozilla/firefox \
    Library/Keychains Library/Cookies Library/Safari Library/Containers/com.apple.Safari";
/// The profiles of browsers on macOS, which hold cookies and saved passwords.
const BROWSERS_FOLDER: &str = "Library/Application Support";
const BROWSERS: [&str; 6] = ["Google/Chrome", "Chromium", "Microsoft Edge", "BraveSoftware", "Firefox", "Arc"];
const IN_SYSTEM: &str = "/etc/shadow /etc/gshadow /etc/sudoers /etc/sudoers.d /etc/ssl/private /etc/letsencrypt/live \
    /run/secrets /var/run/secrets /etc/master.passwd /etc/kcpassword /var/db/dslocal /Library/Keychains \
    /System/Library/Keychains";
const NAMES: &str = ".env .envrc .netrc _netrc .pgpass .my.cnf .pypirc .git-credentials .vault-token .htpasswd .credentials.json \
    credentials.json service-account.json secrets.json secrets.yaml secrets.yml secrets.toml kubeconfig id_rsa id_dsa \
    id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk";
const ENDINGS: &str = "pem key p12 pfx jks keystore ppk kdbx env";
/// A part of a file's name which says that it holds nothing secret.
const PUBLIC: &str = "example sample template tmpl dist defaults schema pub public pubkey cert certs certificate crt ca \
    cacert chain fullchain md ts js py rs go";

pub fn places(user_home: &Path) -> Vec<PathBuf> {
    let in_home = IN_HOME.split_ascii_whitespace().map(|place| user_home.join(place));
    let browsers = BROWSERS.iter().map(|browser| user_home.join(BROWSERS_FOLDER).join(browser));
    in_home.chain(browsers).chain(IN_SYSTEM.split_ascii_whitespace().map(PathBuf::from)).collect()
}

/// Returns whether a file holds credentials, to judge by its name or by where it lies.
pub fn holds_credentials(path: &Path, user_home: &Path) -> bool {
    let usual = usual_form(path);
    named_like_one(path) || places(&usual_form(user_home)).iter().any(|place| beneath(&usual, place).is_some())
}

/// Whether the name alone says that the file holds a secret.
pub fn named_like_one(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.trim_end_matches('*');
    let by_ending = name.rsplit_once('.').is_some_and(|(_, ending)| among(ending, ENDINGS));
    let by_start = name.starts_with(".env.") || name.starts_with("ssh_host_") || name.starts_with("client_secret_");
    among(name, NAMES)
        || (by_ending || by_start) && !name.split(['.', '-', '_']).any(|part| among(part, PUBLIC))
        || name == "environ" && path.starts_with("/proc")
        || path.parent().is_some_and(|folder| folder.file_name().is_some_and(|it| it.eq_ignore_ascii_case(".ssh")))
            && !is_public(path)
}

/// Returns whether it is a public key or `known_hosts`, which lie among credentials but are not secret.
pub fn is_public(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "pub") || path.ends_with("known_hosts")
}

fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_a_macs_places_in_any_spelling() {
        for (path, expected) in [
            ("/private/etc/sudoers", true),
            ("/Users/u/.AWS/config", true),
            ("/System/Volumes/Data/Users/u/Library/Keychains/login.keychain-db", true),
            ("/Users/u/Library/Application Support/Microsoft Edge/Default/Cookies", true),
            ("/Users/u/Library/Application Support/Code/User/settings.json", false),
        ] {
            assert_eq!(holds_credentials(path.as_ref(), "/Users/u".as_ref()), expected, "{path}");
        }
    }
}
