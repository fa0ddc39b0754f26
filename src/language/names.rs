//! Finds the `.name` that a message is addressed to.

use super::slash::{self, Fit};
use crate::base::model::Name;

/// Dotfiles, file extensions and the like. A message that begins with one is about it, unless a session has that name.
const NOT_NAMES: &str = "agents android apk aws babelrc bak bash_history bash_profile bashrc bat bin browserslistrc c cache \
    cargo cc class claude clang-format cn codex com condarc conf config cpp cs css csv cursor cursorignore cursorrules dart db \
    devcontainer dll dmg doc docker dockerignore docx ds_store editorconfig env envrc eslintignore eslintrc exe flake8 gif git \
    gitattributes gitconfig github gitignore gitkeep gitlab gitmodules gnupg go gradle gz h hpp htaccess html husky idea ini \
    inputrc io ipynb jar java jpeg jpg js json jsx kt kube local lock log m2 md mjs mov mp3 mp4 net netrc next node-version \
    npm npmignore npmrc nuxt nvm nvmrc oh-my-zsh omp pdf pem php png ppt pptx prettierignore prettierrc profile proto py pyc \
    pylintrc pypirc pytest_cache python-version rar rb rs ruby-version rustup scss sh so sql ssh stylelintrc svg svn swift tar \
    terraform tmp toml tool-versions trash ts tsx txt venv vim vimrc vscode vue wecrew xls xlsx xml yaml yarn yarnrc yml zip \
    zprofile zshenv zshrc";

/// A message that is addressed to a session, split into the session's name and the rest.
#[derive(Debug, PartialEq)]
pub struct Call {
    pub name: Name,
    /// The message without the name.
    pub rest: String,
}

/// Finds the name in a message. Only one at the very start may be a name that is not `known`.
pub fn call(text: &str, known: impl Fn(&str) -> bool, fit: fn(&str) -> Fit) -> Option<Call> {
    let text = slash::trim(text);
    // A huge word is no name, and is not looked up.
    let known = |name: &str| name.chars().nth(2 * Name::MAX_CHARS).is_none() && known(name);
    let (name, rest) =
        leading(text, &known).or_else(|| after_command(text, &known, fit)).or_else(|| trailing(text, &known, fit))?;
    Some(Call { name: Name::parse(name)?, rest })
}

/// Returns the name of the session that signed a chat message, as `.name:` on its first line.
pub fn signature(bubble: &str) -> Option<&str> {
    let (name, rest) = word(bubble.trim_start().strip_prefix('.')?);
    (!name.is_empty() && rest.starts_with(':')).then_some(name)
}

fn leading<'a>(text: &'a str, known: &impl Fn(&str) -> bool) -> Option<(&'a str, String)> {
    const BETWEEN: [char; 4] = [':', '：', ',', '，'];
    let body = text.strip_prefix(['.', '．', '。'])?;
    let (whole, after) = word(body);
    // Chinese follows a Latin name without a space: `.docs补一下目录`.
    let latin = &whole[..whole.find(|c: char| !c.is_ascii()).unwrap_or(whole.len())];
    let has_more = after.starts_with(char::is_whitespace);
    let splits = !latin.is_empty() && !known(whole) && (!has_more || known(latin) || is_usual(latin));
    let name = if splits { latin } else { whole };
    let rest = &body[name.len()..];
    let stands_apart = name != whole || rest.is_empty() || has_more || rest.starts_with(BETWEEN);
    // A Chinese keyboard gives `。` for the dot, but so does a stray full stop.
    let may_be_new = !text.starts_with('。') && !is_usual(name) && name.starts_with(char::is_alphabetic);
    let rest = rest.trim_start().trim_start_matches(BETWEEN).trim_start();
    (stands_apart && (known(name) || may_be_new)).then(|| (name, rest.to_owned()))
}

/// Finds a name right after a command, as in `/new .docs codex`.
fn after_command<'a>(text: &'a str, known: &impl Fn(&str) -> bool, fit: fn(&str) -> Fit) -> Option<(&'a str, String)> {
    let (command, words) = slash::first_word(text);
    let (name, words) = slash::first_word(words);
    let (name, rest) = (name.strip_prefix(['.', '．'])?, format!("{command} {words}").trim_end().to_owned());
    (known(name) && fit(&rest) != Fit::NoCommand && takes_a_name(&rest, fit)).then_some((name, rest))
}

fn trailing<'a>(text: &'a str, known: &impl Fn(&str) -> bool, fit: fn(&str) -> Fit) -> Option<(&'a str, String)> {
    let (rest, name) = text.trim_end_matches(['。', '？', '！', '?', '!']).rsplit_once(['.', '．'])?;
    // In `config.api` the name is only an ending.
    let stands_apart = rest.ends_with(|c: char| c.is_whitespace() || "，。？！".contains(c));
    (stands_apart && known(name) && !is_usual(name) && takes_a_name(rest.trim_end(), fit))
        .then(|| (name, rest.trim_end().to_owned()))
}

/// Returns whether a name beside this message can be its address. Some commands have a session as their own argument,
/// and others would be left without theirs.
fn takes_a_name(message: &str, fit: fn(&str) -> Fit) -> bool {
    let command = slash::keyword(slash::first_word(message).0);
    !matches!(command.as_str(), "/session" | "/sessions" | "/cron") && fit(message) != Fit::Misused
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').unwrap_or(text.len()))
}

fn is_usual(name: &str) -> bool {
    let name = slash::keyword(name);
    NOT_NAMES.split_whitespace().any(|usual| usual == name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::fold;

    fn fit(text: &str) -> Fit {
        match text {
            "/cd" => Fit::Misused,
            _ if text.starts_with('/') => Fit::Command,
            _ => Fit::NoCommand,
        }
    }

    fn check(text: &str) -> Option<String> {
        let found = call(text, |name| ["api", "docs", "周报", "go"].contains(&fold(name).as_str()), fit);
        found.map(|Call { name, rest }| format!("{}|{rest}", name.as_str()))
    }

    #[test]
    fn a_name_is_found_at_either_end_and_after_a_command() {
        for (text, expected) in [
            (".docs 补一下目录", "docs|补一下目录"),
            (".docs补一下目录", "docs|补一下目录"),
            ("．ＤＯＣＳ　补一下\n目录", "DOCS|补一下\n目录"),
            ("。docs 补一下", "docs|补一下"),
            (".周报：写这周的", "周报|写这周的"),
            ("看下这个报错 .api", "api|看下这个报错"),
            ("看下这个报错，.api。", "api|看下这个报错，"),
            ("/stop .api", "api|/stop"),
            (".docs /new codex", "docs|/new codex"),
            ("/new .docs codex", "docs|/new codex"),
            (".docs 问问 .api", "docs|问问 .api"),
            (".go 跑一下测试", "go|跑一下测试"),
            (".fresh_1 hello", "fresh_1|hello"),
            (".api文档 写一份", "api|文档 写一份"),
            (".ui设计 画个图", "ui设计|画个图"),
            (".翻译", "翻译|"),
        ] {
            assert_eq!(check(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn files_paths_and_punctuation_are_no_names() {
        let long = format!(".{} x", "a".repeat(33));
        for text in [
            "a.ts",
            ".gitignore",
            "./run",
            ".env 里有什么",
            ".env里有什么",
            ".NET 怎么样",
            ".docs/a.md 看看",
            ".docs.bak 是什么",
            "...",
            ".",
            ". 好",
            ".5 倍速",
            "。好的",
            "看下 config.api",
            "看下 .unknown",
            "后缀改成 .go",
            "问 .api 一下",
            "/cd .api",
            "/session rm .api",
            "/sessions .api",
            ".foo() 报错",
            &long,
        ] {
            assert_eq!(check(text), None, "{text}");
        }
        assert_eq!([signature(".周报:\n好了"), signature(".a → .b"), signature("x")], [Some("周报"), None, None]);
    }
}
