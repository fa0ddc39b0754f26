//! The one list of names that say that a value is secret. Masking, the settings and the approval policy all go by it.

/// A word with one of these endings marks a secret wherever it stands, as in `PGPASSWORD` and `SECRET_KEY_BASE`.
const ENDINGS: &str = "SECRET TOKEN PASSWORD PASSWD PASSPHRASE APIKEY ACCESSKEY ACCESSKEYID SECRETKEY SECRETID APPKEY \
    PRIVATEKEY AESKEY SENDKEY SSHPASS DBPASS DBPWD CREDENTIAL CREDENTIALS AUTHORIZATION";
/// These mark one only as the last word, since `PASS_COUNT` and `AUTH_MODE` are none.
const STOP_NOTICE_LIMIT: &str = "KEY PASS PWD PW PSK AUTH PAT AK SK COOKIE COOKIES SALT SESSDATA WEBHOOK";
/// After these, `KEY` marks one wherever it stands, as in `OSS_ACCESS_KEY_ID`.
const SECRET_KEYS: &str = "API ACCESS PRIVATE APP";
/// After these, `KEY` is a way to look something up, or is meant to be seen.
const OPEN_KEYS: &str = "PUBLIC PUB PUBLISHABLE PRIMARY FOREIGN SORT PARTITION CACHE CONFIG ROUTING OBJECT PROJECT ENV";
/// As the last word, these say that the value is about a secret and is not one.
const ABOUT: &str = "FILE FILES PATH DIR HOME SOCK URL URI ENDPOINT HOST PORT NAME USER USERNAME ARN REGION TYPE MODE \
    METHOD HEADER PREFIX VAR VARS HELPER COMMAND CMD STORE BACKEND PROVIDER SOURCE ALGORITHM LENGTH SIZE LIMIT BUDGET \
    COUNT USAGE TTL TIMEOUT EXPIRY EXPIRES EXPIRE EXPIRATION LIFETIME MS SECS SECONDS MINUTES HOURS DAYS AT DATE \
    ENABLED DISABLED REQUIRED DESCRIPTOR";
/// These tell one of several apart, and may follow the word that counts.
const STAGES: &str = "PROD PRODUCTION DEV TEST STAGING LOCAL OLD NEW BACKUP B64 BASE64";
/// The address of one of these usually has a password in it.
const SERVICES: &str = "DATABASE DB POSTGRES POSTGRESQL PG MYSQL MARIADB REDIS MONGO MONGODB AMQP RABBITMQ BROKER SMTP \
    CLICKHOUSE JDBC DATASOURCE";

/// What a variable holds, to judge by its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    Secret,
    /// An address of which only a part is secret, such as the password in `DATABASE_URL`.
    Login,
}

/// Whether an environment variable of this name holds a secret, in whole or in part.
pub fn is_secret_variable(name: &str) -> bool {
    // In a shell these are the current folder and a loop's variable.
    !["PWD", "KEY"].iter().any(|usual| name.eq_ignore_ascii_case(usual)) && holds(name).is_some()
}

/// Whether the whole value of a setting, a flag, a header or a parameter of this name is secret.
pub fn is_secret_name(name: &str) -> bool {
    holds(name) == Some(Holds::Secret)
}

pub fn holds(name: &str) -> Option<Holds> {
    let among = |word: &str, list: &str| list.split_ascii_whitespace().any(|listed| listed == word);
    let spaced = spaced(name);
    let mut words: Vec<&str> = spaced.split(' ').collect();
    while words.pop_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()) || among(word, STAGES)).is_some() {}
    let (last, before) = words.split_last()?;
    let last = last.trim_end_matches(|c: char| c.is_ascii_digit());
    let follows = |list| before.iter().any(|word| among(word, list));
    if among(last, "URL URI") && follows("WEBHOOK") {
        return Some(Holds::Secret);
    }
    if among(last, "URL URI") && follows(SERVICES) || last == "DSN" || last == "STRING" && follows("CONNECTION") {
        return Some(Holds::Login);
    }
    let is_marked = words.iter().chain([&last]).any(|word| ENDINGS.split(' ').any(|ending| word.ends_with(ending)))
        || words.windows(2).any(|pair| pair[1] == "KEY" && among(pair[0], SECRET_KEYS))
        || among(last, STOP_NOTICE_LIMIT)
            && !(last == "KEY" && before.last().is_some_and(|word| among(word, OPEN_KEYS)));
    (is_marked && !among(last, ABOUT) && !follows("MAX MIN")).then_some(Holds::Secret)
}

/// Returns the name in capitals with spaces between its words, whether it is written `api-key`, `apiKey` or `API_KEY`.
fn spaced(name: &str) -> String {
    let (mut words, mut is_after_small) = (String::new(), false);
    for letter in name.chars() {
        if is_after_small && letter.is_ascii_uppercase() {
            words.push(' ');
        }
        words.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { ' ' });
        is_after_small = letter.is_ascii_lowercase();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_told_from_what_only_sounds_like_one() {
        let secret = "DATABASE_URL DB_PASSWD MYSQL_PWD SMTP_PASS TENCENTCLOUD_SECRET_ID TENCENTCLOUD_SECRET_KEY \
            ALIBABA_CLOUD_ACCESS_KEY_SECRET OSS_ACCESS_KEY_ID PGPASSWORD REDIS_URL REDISCLI_AUTH DASHSCOPE_API_KEY \
            OPENAI_API_KEY_2 GH_TOKEN GITHUB_TOKEN_WORK WX_APPSECRET DINGTALK_WEBHOOK FEISHU_WEBHOOK_URL QIANFAN_AK \
            VOLC_SECRETKEY SECRET_KEY_BASE SENTRY_DSN DB_PASS_PROD DB_PASSWORD2 SSHPASS npm_config__authToken AMAP_KEY";
        let open = "PWD OLDPWD KEY SSH_AUTH_SOCK TLS_KEY_FILE API_KEY_FILE MAX_TOKENS MAX_TOKEN BYPASS COMPASS PATH \
            SSH_ASKPASS TOKENIZERS_PARALLELISM PASSWORD_STORE_DIR GIT_AUTHOR_NAME XAUTHORITY GIT_CONFIG_KEY_0 MONKEY \
            STRIPE_PUBLIC_KEY OAUTH_TOKEN_URL ANTHROPIC_BASE_URL HTTPS_PROXY GPG_KEY_ID AUTH_MODE KEYCHAIN _ 1";
        for (names, expected) in [(secret, true), (open, false)] {
            let wrong: Vec<_> = names.split(' ').filter(|name| is_secret_variable(name) != expected).collect();
            assert_eq!(wrong, [""; 0]);
        }
        assert!(["key", "pwd", "--api-key", "apiKey", "X-Api-Key", "Authorization"].into_iter().all(is_secret_name));
        assert!(!["--max-tokens", "env_key", "bearer_token_env_var", "DATABASE_URL"].into_iter().any(is_secret_name));
    }
}
