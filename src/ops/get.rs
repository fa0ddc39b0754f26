//! `/get` sends a file of this computer to the chat.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{
    Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Reply, Right, Topic, blocking, later,
};
use crate::base::config::masking::remember_secrets;
use crate::base::config::{Home, LiveConfig};
use crate::base::model::{Caller, OWNER_CREW, OutFile, Outbound, Post, Purpose};
use crate::base::paths::{expand_tilde, tidy_path, user_home, without_dots};
use crate::base::redact::{credential_files, redact_known};
use crate::base::text::{Lang, Words, file_size, inline_code};
use crate::chat::delivery::SendQueue;
use crate::chat::spool::Spool;
use crate::language::slash::non_empty;
use crate::work::session::Sessions;

/// How much of a file's beginning is searched for known secrets.
const SEARCHED_BYTES: u64 = 8 << 20;
/// How many entries of folders are looked at for names near a missing one.
const MOST_SEEN: usize = 20_000;
const MOST_SUGGESTED: usize = 5;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["get"],
    topic: Topic::Files,
    help: Words { zh: "/get 路径 把电脑上的文件发过来", en: "/get PATH send a file from the computer" },
    forms: "`/get PATH`",
    manual: "[Sends a file](../guides/sessions.md#use-the-computer-directly) of the computer, unless it holds \
             credentials. Owner only, in private.",
    parse: Parser::Args(|rest| Some(Get(non_empty(rest)?).into())),
});

/// A path as it was typed.
#[derive(Debug)]
pub struct Get(String);

impl Operation for Get {
    type Uses = (Arc<Sessions>, Arc<SendQueue>, Spool, Home, LiveConfig, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (sessions, send_queue, spool, home, config, lang): Self::Uses) -> OpResult {
        let (folder, chat) = (sessions.conversation(caller.session)?.workspace, caller.chat.id);
        let session = caller.session;
        let fetcher = Fetcher { folder, home, spool, most_bytes: config.get().files.max_bytes(), lang };
        later(async move {
            let file = blocking(lang, move || fetcher.fetch(&self.0)).await?;
            let file = match file {
                Ok(file) => file,
                Err(Unsent { why, near }) => return Ok(Reply::list(why, session, near)),
            };
            send_queue.post(chat, &Post { content: Outbound::File(file), ..Post::text(Purpose::Reply, "") })?;
            Ok(Reply::default())
        })
    }
}

/// Why a file is not sent, with the files that may have been meant, each with the command that gets it.
struct Unsent {
    why: String,
    near: Vec<(String, String)>,
}

impl From<String> for Unsent {
    fn from(why: String) -> Unsent {
        Unsent { why, near: Vec::new() }
    }
}

/// Copies a file into the spool, or says why not. All of it blocks.
struct Fetcher {
    /// The session's folder, from which a relative path starts.
    folder: PathBuf,
    home: Home,
    spool: Spool,
    most_bytes: u64,
    lang: Lang,
}

impl Fetcher {
    fn fetch(&self, typed: &str) -> Result<OutFile, Unsent> {
        let (lang, path) = (self.lang, self.path_of(typed));
        let shown = inline_code(&self.shorten(&path));
        let unreadable = |error: io::Error| Unsent::from(lang.cannot_read(&shown, &error.to_string()));
        let real = path.canonicalize().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => self.missing(&path, &shown),
            _ => unreadable(error),
        })?;
        if self.is_secret(&without_dots(&path)) || self.is_secret(&real) {
            return Err(lang.file_holds_credentials(&shown).into());
        }
        let about = real.metadata().map_err(unreadable)?;
        if about.is_dir() {
            return Err(lang.is_a_folder(&shown).into());
        } else if !about.is_file() || about.len() == 0 {
            return Err(lang.nothing_in_file(&shown).into());
        } else if about.len() > self.most_bytes {
            return Err(lang.too_large_to_send(&shown, &file_size(about.len()), &file_size(self.most_bytes)).into());
        }
        // It is opened without waiting, as it may have been swapped for a pipe.
        let file = File::options().read(true).custom_flags(nix::libc::O_NONBLOCK).open(&real).map_err(unreadable)?;
        let (mut content, mut beginning) = (file.take(self.most_bytes), Vec::new());
        content.by_ref().take(SEARCHED_BYTES).read_to_end(&mut beginning).map_err(unreadable)?;
        remember_secrets(&self.home);
        // In a picture or an archive, a short password would be found by chance.
        let text = String::from_utf8_lossy(if beginning.contains(&0) { &[] } else { &beginning });
        if redact_known(&text) != text {
            return Err(lang.file_holds_secret(&shown).into());
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.spool.keep(beginning.chain(content), name, None).map_err(unreadable)
    }

    /// Returns the path that is meant: the text as it is if there is such a file, and else without quotes or escapes.
    fn path_of(&self, typed: &str) -> PathBuf {
        const QUOTES: [char; 9] = ['"', '\'', '`', '“', '”', '‘', '’', '「', '」'];
        let whole = |text: &str| self.folder.join(expand_tilde(text.as_ref()));
        let bare = typed.trim_matches(QUOTES);
        let as_shell_word = shlex::split(typed).filter(|words| words.len() == 1).map(|words| words.concat());
        let readings = [
            Some(typed.to_owned()),
            Some(bare.to_owned()),
            as_shell_word,
            bare.strip_prefix('～').map(|rest| format!("~{rest}")),
        ];
        let found = readings.iter().flatten().map(|text| whole(text)).find(|path| path.symlink_metadata().is_ok());
        found.unwrap_or_else(|| whole(bare))
    }

    /// Whether the path is among credentials, or among wecrew's own files, which have tokens and everybody's messages.
    fn is_secret(&self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (home, root) = (&self.home, real(self.home.root()));
        let open = [
            self.folder.clone(),
            home.worktrees(OWNER_CREW),
            home.attachments(OWNER_CREW),
            home.downloads(),
            home.log_file(),
        ];
        let is_open = open
            .iter()
            .map(|place| real(place))
            .any(|place| path.starts_with(&place) && place.starts_with(&root) && place != root);
        // A folder such as `~/.ssh` is often a link to somewhere else.
        let is_credential = credential_files::holds_credentials(path, &user_home())
            || credential_files::places(&user_home()).iter().any(|place| path.starts_with(real(place)));
        path.starts_with(&root) && !is_open || is_credential && !credential_files::is_public(path)
    }

    fn missing(&self, path: &Path, shown: &str) -> Unsent {
        let item = |path: &PathBuf| (inline_code(&self.shorten(path)), format!("/get {}", path.display()));
        match self.near(path).iter().map(item).collect::<Vec<_>>() {
            near if near.is_empty() => self.lang.no_file_at(shown, &tidy_path(&self.folder)).into(),
            near => Unsent { why: self.lang.no_file_but_near(shown), near },
        }
    }

    /// Lists the files with names like the path's, in and beneath the last of its folders that exists. The nearest is first.
    fn near(&self, path: &Path) -> Vec<PathBuf> {
        let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut folders =
            std::collections::VecDeque::from_iter(path.ancestors().find(|it| it.is_dir()).map(Path::to_owned));
        let (wanted, mut seen, mut found) = (name_of(path), 0, Vec::new());
        while let Some(folder) = folders.pop_front().filter(|_| seen < MOST_SEEN) {
            for entry in folder.read_dir().into_iter().flatten().flatten().take(MOST_SEEN - seen) {
                let (path, name) = (entry.path(), name_of(&entry.path()));
                seen += 1;
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.extend((!name.starts_with('.') && name != "node_modules").then_some(path));
                } else if name.len().abs_diff(wanted.len()) < 100 {
                    let distance = strsim::osa_distance(&name, &wanted);
                    let is_near =
                        distance <= (wanted.chars().count() / 4).min(2) || wanted.len() > 2 && name.contains(&wanted);
                    found.extend(is_near.then_some((distance, path)));
                }
            }
        }
        found.sort();
        found.into_iter().map(|(_, path)| path).take(MOST_SUGGESTED).collect()
    }

    /// Returns a path as it can be typed after `/get`.
    fn shorten(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.folder).ok().filter(|inside| !inside.as_os_str().is_empty());
        inside.map_or_else(|| tidy_path(path), |inside| inside.display().to_string())
    }
}
