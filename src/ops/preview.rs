//! `/preview` and the `preview` tool send a phone-sized picture of a page on this computer.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::common::Deliveries;
use super::{
    Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Tool, Topic, blocking, later, refuse,
};
use crate::base::config::Home;
use crate::base::model::{Caller, FileKind, Outbound, Post, Purpose};
use crate::base::process::Supervisor;
use crate::base::redact::redact;
use crate::base::text::{Lang, Words, clip, inline_code};
use crate::chat::delivery::SendQueue;
use crate::chat::spool::Spool;
use crate::language::slash::non_empty;
use crate::store::Store;
use crate::workspace::preview::{self, LocalPage, Picture};

/// The name of the picture that an agent is given, in its conversation's folder. Each replaces the one before.
const AGENTS_COPY: &str = "preview.png";

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["preview"],
    topic: Topic::Files,
    help: Words {
        zh: "/preview 端口或网址 给电脑上的页面截个图",
        en: "/preview PORT|URL a picture of a page on the computer",
    },
    forms: "`/preview PORT|URL`",
    manual: "Sends a phone-sized [picture of a page](../guides/sessions.md#use-the-computer-directly) on the computer. \
             Owner only, in private.",
    parse: Parser::Args(|rest| Some(Preview { url: non_empty(rest)? }.into())),
})
.with_tool(
    Tool::of::<Preview>(
        "preview",
        "Send the user a phone-sized screenshot of a local web page. Returns the image's path.",
    )
    .offered_if(|scope| scope.is_owners),
);

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Preview {
    /// A port or a localhost URL.
    #[serde(deserialize_with = "text_or_number")]
    url: String,
}

/// Reads a port also where a model has given it as a number.
fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    Ok(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

impl Operation for Preview {
    type Uses = (Store, Arc<Supervisor>, Arc<SendQueue>, Spool, Home, Deliveries, Lang);

    fn access(&self) -> Access {
        // Opening an address can set something going, as a link in an admin page does.
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    fn run(
        self,
        caller: &Caller,
        (store, supervisor, send_queue, spool, home, deliveries, lang): Self::Uses,
    ) -> OpResult {
        let page = LocalPage::parse(&self.url).or_else(|error| refuse(error.explain(lang)))?;
        let conversation = caller.turn.map(|turn| store.conversation(store.turn(turn)?.conversation)).transpose()?;
        let (copy, caller) = (conversation.map(|it| home.conversation_folder(&it).join(AGENTS_COPY)), caller.clone());
        later(async move {
            let picture = preview::take(&supervisor, page, caller.session).await;
            let Picture { png, status, script_error } = picture.or_else(|error| refuse(error.explain(lang)))?;
            let for_agent = copy.clone();
            let keep = move || {
                if let Some(copy) = for_agent {
                    copy.parent().map(std::fs::create_dir_all).transpose()?;
                    std::fs::write(copy, &png)?;
                }
                spool.keep(&png[..], "preview.png".into(), Some(FileKind::Image))
            };
            let file = blocking(lang, keep).await?.or_else(|error| refuse(lang.preview_failed(&error.to_string())))?;
            // An agent's picture goes as a notice, so that it does not use up the sends that the turn's answer needs.
            let purpose = if copy.is_some() { Purpose::Notice } else { Purpose::Reply };
            send_queue.post(caller.chat.id, &Post { content: Outbound::File(file), ..Post::text(purpose, "") })?;
            let mut lines = Vec::new();
            if let Some(copy) = copy {
                lines.push(deliveries.queued_for(&caller, caller.chat.id)?);
                lines.push(format!("To see it yourself, read {}", copy.display()));
            }
            lines.extend(status.filter(|status| *status >= 400).map(|status| lang.page_answered(status)));
            lines.extend(script_error.map(|error| lang.page_threw(&inline_code(&clip(&redact(&error), 200)))));
            Ok(lines.join("\n").into())
        })
    }
}
