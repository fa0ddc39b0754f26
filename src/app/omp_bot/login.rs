//! Takes over the login that PyPI's wechatbot-sdk stored, so that its users need not scan again.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;
use serde_json::{Map, Value};

use crate::base::model::{ChannelKind, Login, Newcomer, Secret};
use crate::base::paths::user_home;
use crate::base::text::Lang;
use crate::store::{self, Store};

/// Stores that login as the owner's, unless the home has had a WeChat chat already.
pub fn take_over_login(store: &Store, lang: Lang) -> store::Result<()> {
    if store.chats()?.iter().all(|chat| chat.channel != ChannelKind::WEIXIN) {
        match stored_login(&user_home()) {
            Ok(None) => {}
            Ok(Some(login)) => {
                store.save_login(&login, &Newcomer::Owner)?;
                println!("{}", lang.old_login_taken());
            }
            Err(error) => eprintln!("{}", lang.old_login_unusable(&format!("{error:#}"))),
        }
    }
    Ok(())
}

/// Reads the SDK's credentials file. Returns `None` if there is no such file.
fn stored_login(user_home: &Path) -> anyhow::Result<Option<Login>> {
    let path = user_home.join(".wechatbot/credentials.json");
    let json = match std::fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let fields: Map<String, Value> =
        serde_json::from_str(&json).ok().with_context(|| format!("{} is not a JSON object", path.display()))?;
    let text = |name: &str| fields.get(name)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    // The library writes the first spelling and reads both.
    let field = |camel, snake| text(camel).or_else(|| text(snake));
    let lacks = |name| format!("{} has no {name}", path.display());
    Ok(Some(Login {
        token: Secret::new(text("token").with_context(|| lacks("token"))?),
        user_id: field("userId", "user_id").with_context(|| lacks("userId"))?,
        bot_id: field("accountId", "account_id").unwrap_or_default(),
        base_url: field("baseUrl", "base_url"),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_spellings_and_names_what_is_missing() {
        let home = tempfile::tempdir().unwrap();
        assert_eq!(stored_login(home.path()).unwrap(), None);
        std::fs::create_dir(home.path().join(".wechatbot")).unwrap();
        let read = |json: &str| {
            std::fs::write(home.path().join(".wechatbot/credentials.json"), json).unwrap();
            stored_login(home.path())
        };
        let base_url = Some("https://a.test".into());
        let login = Some(Login { user_id: "u".into(), bot_id: "b".into(), token: Secret::new("t"), base_url });
        assert_eq!(
            read(r#"{"token":"t","baseUrl":"https://a.test","accountId":"b","userId":"u","savedAt":null}"#).unwrap(),
            login
        );
        assert_eq!(read(r#"{"token":"t","base_url":"https://a.test","account_id":"b","user_id":"u"}"#).unwrap(), login);
        assert!(read(r#"{"token":"t"}"#).unwrap_err().to_string().ends_with("credentials.json has no userId"));
    }
}
