//! Shares the owner's keys with a confined ACP agent, through the relay. As wecrew does not know the agent, it uses the
//! customary variables.

use crate::agent::{claude, codex};
use crate::policy::guest::credentials::{Sharing, Variables, variables};
use crate::policy::relay::{Endpoint, Key};

/// For each provider: the variable for its key, the variable for its address, and its default address.
const CUSTOMARY: [(&str, &str, &str); 4] = [
    ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", claude::credentials::URL),
    ("OPENAI_API_KEY", "OPENAI_BASE_URL", codex::credentials::URL),
    ("DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "https://api.deepseek.com"),
    ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
];

pub fn share(sharing: &mut Sharing) -> Variables {
    let (owners, mut shared) = (variables([]), Variables::new());
    for (key_name, url_name, usual_url) in CUSTOMARY {
        let url = owners.get(url_name).map_or(usual_url, String::as_str);
        if let Some(endpoint) =
            owners.get(key_name).and_then(|key| Endpoint::new(key_name, "", url, Some(Key::text(key))))
        {
            shared.extend([(url_name.to_owned(), sharing.relay(endpoint)), (key_name.to_owned(), sharing.token())]);
        }
    }
    shared
}
