//! Types a message into a terminal interface, but only into its input, and only when that is empty. It also answers dialogs.

use std::cmp::Ordering;
use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{Instant, sleep};

use super::dialog::{Dialog, DialogAnswer};
use super::tmux::{Place, Screen};
use super::{Controls, Input, Obstacle};
use crate::agent::image::Image;
use crate::agent::{OWN_WORDS, Prompt, PromptText};
use crate::base::process::PaneProcess;

/// For this long after their last key, somebody at the terminal is taken to be writing still.
const WRITER_PATIENCE: Duration = Duration::from_secs(10);
const PASTE_PATIENCE: Duration = Duration::from_secs(10);
const DRAWING_PATIENCE: Duration = Duration::from_secs(2);
const TITLE_PATIENCE: Duration = Duration::from_secs(10);
const NO_COMMAND: &str = "[chat] ";

/// How one agent's input field looks on the screen, and which keys and pastes it takes.
pub struct Layout {
    /// The first line of the input begins with this, and is two columns in.
    pub prompt: &'static str,
    /// The prompt while the input holds a shell command.
    pub shell_prompt: &'static str,
    /// Whether the agent shows the terminal's cursor. Otherwise it draws its own.
    pub shows_cursor: bool,
    /// Whether the agent sets the pane's title once it is ready. Until then, a dialog may still replace its input.
    pub titles_when_ready: bool,
    /// The key that empties the input so that the writer can get it back.
    pub set_aside: &'static str,
    /// The paste that attaches an image.
    pub image: fn(&Path) -> String,
}

/// `Controls` that read the pane's screen, and paste and press keys through tmux.
pub struct Keyboard {
    layout: &'static Layout,
    place: Place,
    agent: PaneProcess,
    since: Instant,
    /// The text last seen in the input, and since when it has been unchanged.
    draft: Option<(String, Instant)>,
    /// Whether the input was empty at the last interrupt. If so, any text in it is the message that the agent put back.
    interrupted_when_empty: bool,
}

#[derive(Debug, PartialEq)]
enum Field {
    Empty,
    /// Empty, but in shell mode: whatever came next would run as a command.
    EmptyShell,
    Draft(String),
    Hidden,
}

impl Layout {
    fn field(&self, screen: &Screen) -> Field {
        // tmux drops the spaces at the end of a line.
        let opens = |line: &str, prompt: &str| format!("{line} ").starts_with(prompt);
        let lines = screen.lines.get(..=screen.row).unwrap_or_default();
        let first = lines.iter().rposition(|line| !line.is_empty() && !line.starts_with("  "));
        let Some(first) = first.filter(|_| screen.shows_cursor || !self.shows_cursor) else { return Field::Hidden };
        let is_at_start = first == screen.row && screen.column == 2;
        match (opens(&lines[first], self.prompt), opens(&lines[first], self.shell_prompt)) {
            (false, false) => Field::Hidden,
            (true, _) if is_at_start => Field::Empty,
            _ if is_at_start => Field::EmptyShell,
            _ => Field::Draft(lines[first..].join("\n")),
        }
    }
}

impl Keyboard {
    pub fn new(layout: &'static Layout, place: Place, agent: PaneProcess) -> Keyboard {
        Keyboard { layout, place, agent, since: Instant::now(), draft: None, interrupted_when_empty: false }
    }

    async fn look(&self) -> Result<(Field, Screen), Obstacle> {
        let screen = self.place.look().await.map_err(|_| Obstacle::NotReady)?;
        let is_starting = self.layout.titles_when_ready && !screen.is_titled && self.since.elapsed() < TITLE_PATIENCE;
        match self.layout.field(&screen) {
            _ if !self.agent.has_terminal(&screen.terminal) => Err(Obstacle::NotReady),
            Field::Hidden => Err(Obstacle::Dialog),
            _ if is_starting => Err(Obstacle::NotReady),
            field => Ok((field, screen)),
        }
    }

    async fn make_room(&mut self) -> Result<(), Obstacle> {
        let (key, draft, screen) = match self.look().await? {
            (Field::Empty, _) => return Ok(()),
            (Field::Draft(text), screen) => (self.layout.set_aside, text, screen),
            (_, screen) => ("BSpace", String::new(), screen),
        };
        self.draft.take_if(|(known, _)| *known != draft);
        // One look may have caught the screen half drawn.
        let is_certain = self.draft.is_some();
        let (_, unchanged_since) = self.draft.get_or_insert((draft, Instant::now()));
        if is_certain && (!screen.is_watched || unchanged_since.elapsed() > WRITER_PATIENCE) {
            self.press(key).await?;
            // The same key again would bring the draft back, or end the agent.
            self.await_field(|field| matches!(field, Field::Empty | Field::EmptyShell)).await?;
        }
        Err(Obstacle::Draft)
    }

    /// Waits until the input is as wanted. A screen that is being drawn can look like anything, so only an obstacle
    /// that stays counts.
    async fn await_field(&self, is_wanted: impl Fn(&Field) -> bool) -> Result<Field, Obstacle> {
        let (began, mut last_seen) = (Instant::now(), Instant::now());
        loop {
            match self.look().await {
                Ok((field, _)) if is_wanted(&field) => return Ok(field),
                Ok(_) if began.elapsed() > PASTE_PATIENCE => return Err(Obstacle::NotReady),
                Ok(_) => last_seen = Instant::now(),
                Err(obstacle) if last_seen.elapsed() > DRAWING_PATIENCE => return Err(obstacle),
                Err(_) => {}
            }
            sleep(Duration::from_millis(25)).await;
        }
    }

    async fn pastes(
        &self,
        Prompt { text, images }: &Prompt,
        escape: &(dyn Fn(&PromptText) -> String + Sync),
    ) -> Vec<String> {
        let (mut pastes, mut text) = (Vec::new(), text.clone());
        for image in images {
            // Should the agent not take it, the path stays in the input as text.
            let has_sign = image.file_name().is_some_and(|name| name.to_string_lossy().contains(['@', '$']));
            match Image::read(image).await {
                Ok(_) if has_sign => text.add(Image::left_out(image, "a terminal would misread its name")),
                Ok(_) => pastes.push(without_keys(&(self.layout.image)(image))),
                Err(error) => text.add(Image::left_out(image, error)),
            }
        }
        let text = escape(&text);
        // Claude Code marks a paste of several lines as quoted material, which a short message must not become.
        let (words, notes) = text.split_at(text.rfind(&format!("\n\n{OWN_WORDS}")).unwrap_or(text.len()));
        pastes.push(harmless(words));
        pastes.extend((!notes.is_empty()).then(|| harmless(notes)));
        pastes
    }

    /// Moves a dialog's pointer to an option, a step at a time. Returns `None` if the dialog has gone or does not follow.
    async fn point_at(&self, asked: &Dialog, label: &str) -> Option<()> {
        let same = async || self.dialog().await.filter(|now| now.heading == asked.heading);
        // A long list scrolls under the pointer, so the option is found again at each step.
        let mut now = same().await.filter(|now| now.is_same_as(asked))?;
        for _ in 0..=asked.options.len() {
            match now.options.iter().position(|option| option == label)?.cmp(&now.highlighted) {
                Ordering::Equal => return Some(()),
                Ordering::Less => self.press("Up").await.ok()?,
                Ordering::Greater => self.press("Down").await.ok()?,
            }
            let began = Instant::now();
            now = loop {
                sleep(Duration::from_millis(50)).await;
                match same().await {
                    Some(next) if next != now => break next,
                    _ if began.elapsed() > PASTE_PATIENCE => return None,
                    _ => {}
                }
            };
        }
        None
    }

    async fn press(&self, key: &str) -> Result<(), Obstacle> {
        self.place.press(key).await.map_err(|_| Obstacle::NotReady)
    }
}

#[async_trait]
impl Controls for Keyboard {
    async fn is_ready(&self) -> bool {
        self.look().await.is_ok()
    }

    async fn enter(&mut self, input: Input<'_>) -> Result<(), Obstacle> {
        self.make_room().await?;
        let pastes = match input {
            Input::Message(prompt, escape) => self.pastes(prompt, escape).await,
            Input::Compact => vec!["/compact ".to_owned()],
        };
        for paste in pastes {
            let before = self.await_field(|_| true).await?;
            self.place.paste(&paste).await.map_err(|_| Obstacle::NotReady)?;
            // Should a dialog have opened meanwhile, Enter would answer it.
            self.await_field(|field| *field != before).await?;
        }
        self.press("Enter").await
    }

    async fn interrupt(&mut self) {
        let field = self.look().await.map(|(field, _)| field);
        self.interrupted_when_empty = field == Ok(Field::Empty);
        if field != Err(Obstacle::NotReady) {
            let _ = self.press("Escape").await;
        }
    }

    async fn tidy_up(&mut self) {
        if self.interrupted_when_empty && matches!(self.look().await, Ok((Field::Draft(_), _))) {
            let _ = self.press("C-c").await;
            let _ = self.await_field(|field| *field == Field::Empty).await;
        }
    }

    async fn dialog(&self) -> Option<Dialog> {
        let screen = self.place.look().await.ok()?;
        let hides_input = self.agent.has_terminal(&screen.terminal) && self.layout.field(&screen) == Field::Hidden;
        hides_input.then(|| Dialog::on(&screen.lines))?
    }

    async fn answer_dialog(&mut self, dialog: &Dialog, answer: DialogAnswer) {
        let is_ready = match answer {
            DialogAnswer::Option(index) => self.point_at(dialog, &dialog.options[index]).await.is_some(),
            DialogAnswer::Enter | DialogAnswer::Escape => self.dialog().await.is_some_and(|now| now.is_same_as(dialog)),
        };
        if is_ready {
            let _ = self.press(if answer == DialogAnswer::Escape { "Escape" } else { "Enter" }).await;
        }
    }

    async fn is_watched(&self) -> bool {
        self.place.look().await.is_ok_and(|screen| screen.is_watched)
    }
}

/// Removes control characters but for line breaks and tabs. An escape could end the paste, and what followed would be
/// keys.
fn without_keys(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.chars().filter(|letter| !letter.is_control() || matches!(letter, '\n' | '\t')).collect()
}

/// Returns a paste that the agent cannot take for a command. Leading spaces would not stop one, so it may get a prefix.
/// The space at the end keeps Enter from taking a completion or a new line.
fn harmless(text: &str) -> String {
    let text = without_keys(text);
    let first = text.chars().find(|letter| letter.is_alphanumeric() || letter.is_ascii_punctuation());
    let is_plain = first.is_some_and(|first| first.is_alphanumeric() || "[(\"'<>".contains(first));
    let quits = ["exit", "quit"].iter().any(|word| text.trim().eq_ignore_ascii_case(word));
    format!("{}{} ", if is_plain && !quits && !may_be_path(text.trim()) { "" } else { NO_COMMAND }, text.trim())
}

/// Whether the text may be an image's path. Codex attaches the image if a whole paste is its path, which may be
/// relative, quoted or a `file:` address.
fn may_be_path(text: &str) -> bool {
    let is_quoted = text.starts_with(['"', '\'']) && text.ends_with(['"', '\'']);
    let is_one_word = is_quoted || shlex::split(text).is_some_and(|words| words.len() == 1);
    let plain = text.replace(['"', '\'', '\\'], "").to_ascii_lowercase();
    let endings = [".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".ico", ".avif"];
    plain.starts_with("file:") || is_one_word && endings.iter().any(|ending| plain.contains(ending))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::claude::terminal as claude;
    use crate::agent::codex::terminal as codex;

    #[test]
    fn no_message_can_be_a_command_or_a_key() {
        for text in ["!rm x", " \n/model", "\u{200b}/clear", "\x1b!ls", "exit", ":q", "# remember", "& job", ""] {
            assert!(harmless(text).starts_with(NO_COMMAND), "{text:?}");
        }
        for text in ["a.png", "\"/my home/a.PNG\"", "a.p'n'g # x", "file:///a.pn%67"] {
            assert!(harmless(text).starts_with(NO_COMMAND), "{text:?}");
        }
        assert_eq!(harmless("open a.png"), "open a.png ");
        assert_eq!(harmless("看 a/b\r\n\x1b[201~\r!ls @a"), "看 a/b\n[201~\n!ls @a ");
    }

    #[test]
    fn tells_a_free_input_from_everything_else() {
        let draft = |text: &str| Field::Draft(text.into());
        for (layout, text, column, shows_cursor, expected) in [
            (&claude::LAYOUT, "──\n❯\u{a0}Try this", 2, false, Field::Empty),
            (&claude::LAYOUT, "──\n❯\u{a0}a\n\n  b", 3, false, draft("❯\u{a0}a\n\n  b")),
            (&claude::LAYOUT, "──\n!\u{a0}", 2, false, Field::EmptyShell),
            (&claude::LAYOUT, "❯ earlier\n──\n  ❯ 1. Yes", 2, false, Field::Hidden),
            (&claude::LAYOUT, "❯ a shell's prompt", 2, true, Field::Hidden),
            (&codex::LAYOUT, "› Ask Codex", 2, true, Field::Empty),
            (&codex::LAYOUT, "!", 2, true, Field::EmptyShell),
            (&codex::LAYOUT, "› 1. Trust", 2, false, Field::Hidden),
        ] {
            let lines: Vec<String> = text.lines().map(str::to_owned).collect();
            let screen = Screen { row: lines.len() - 1, lines, column, shows_cursor, ..Screen::default() };
            assert_eq!(layout.field(&screen), expected, "{text}");
        }
    }
}
