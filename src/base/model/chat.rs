//! People, and the chats and bindings through which they reach us.

use serde::{Deserialize, Serialize};
use tinystr::TinyAsciiStr;

use super::{ChatId, CrewId, PersonId, Secret, SessionId, Time};

/// The name under which a channel's chats are stored. Each channel declares its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ChannelKind(TinyAsciiStr<16>);

impl ChannelKind {
    /// Personal WeChat. It is declared here because the store has tables for its logins, and so needs its name.
    pub const WEIXIN: ChannelKind = ChannelKind::named("weixin");
    /// WeCom. It is declared here because the store has tables for its members, and so needs its name.
    pub const WECOM: ChannelKind = ChannelKind::named("wecom");
    /// The web page, which has one chat for each session that it writes to.
    pub const WEB: ChannelKind = ChannelKind::named("web");

    /// Makes one in a constant, where a name that does not fit stops the build.
    pub const fn named(name: &str) -> ChannelKind {
        match TinyAsciiStr::try_from_str(name) {
            Ok(name) => ChannelKind(name),
            Err(_) => panic!("a channel's name has at most 16 ASCII characters"),
        }
    }
}

impl std::fmt::Display for ChannelKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A person's relation to this installation, which decides their rights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Owner,
    /// Someone whom the owner has let into a WeCom chat.
    Member,
    Guest,
}

/// Someone who talks to wecrew, with the role that decides their rights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Person {
    pub id: PersonId,
    pub role: Role,
}

/// A private or group chat on one channel, with its crew and its current session.
#[derive(Clone, Debug, PartialEq)]
pub struct Chat {
    pub id: ChatId,
    pub channel: ChannelKind,
    /// The channel's own id for the chat, which `/id` shows. In a private chat it is the user's id.
    pub address: String,
    pub name: String,
    /// Someone chose the name. Otherwise it follows the workspace.
    pub is_named: bool,
    /// Whose chat it is. In a group it is a stand-in with a member's rights, and each message names its own speaker.
    pub person: Person,
    pub is_group: bool,
    pub crew: CrewId,
    pub session: SessionId,
    /// What the channel wants echoed in a reply; it came with the newest message.
    pub reply_token: Option<Secret>,
}

impl Chat {
    /// Whether it is one of the web page's chats. Such a chat never changes its session.
    pub fn is_page(&self) -> bool {
        self.channel == ChannelKind::WEB
    }
}

/// Names that other people's chats are not given, as they would be taken for the owner's.
pub const CHAT_ALIASES: [&str; 3] = ["wechat", "wecom", "default"];

/// A person's admission to one WeCom chat.
#[derive(Clone, Debug, PartialEq)]
pub struct Membership {
    pub user: String,
    /// The group's id, or else `user`.
    pub address: String,
    pub approves: bool,
    /// Their turns there run unconfined.
    pub trusted: bool,
}

/// How much of a running turn a chat is shown, where the channel can show it live.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verbosity {
    /// Only the words of the answer.
    Off,
    Brief,
    Full,
}

/// The WeChat credentials that a scan of the QR code yields.
#[derive(Clone, Debug, PartialEq)]
pub struct Login {
    pub user_id: String,
    pub bot_id: String,
    pub token: Secret,
    /// The server's address. If absent, the configured one is used.
    pub base_url: Option<String>,
}

/// The link between one person's WeChat login and their chat. The chat outlives the login, so history survives a new
/// bot id.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub chat: ChatId,
    pub login: Login,
    pub cursor: String,
    /// The server has refused the token.
    pub expired: bool,
    pub last_poll_at: Option<Time>,
}

/// Whom a new binding is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Newcomer {
    Owner,
    Guest { name: Option<String>, may_run_unconfined: bool },
}

/// The settings of a guest's crew. A guest is someone other than the owner with a WeChat binding of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guest {
    /// The owner has agreed that their agents run unconfined, on a computer that cannot confine them.
    pub may_run_unconfined: bool,
}

// The arguments of the agent tool for online documents. Their comments go into every prompt.
#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
pub struct UseDocuments {
    /// Leave out to list the tools.
    pub tool: Option<String>,
    /// Leave out to see the tool's schema.
    pub arguments: Option<serde_json::Map<String, serde_json::Value>>,
}
