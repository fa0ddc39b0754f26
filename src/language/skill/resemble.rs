//! Notices a message that seems meant for another session.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Situation;
use super::message::{Message, head};
use crate::base::segment::{jieba, simplify};

/// How much of a message is looked at. It names its topic early on, and what is pasted after may mention anything.
const OPENING_CHARS: usize = 60;

/// Words of everyday work, which tell nothing about where a message belongs.
const COMMONPLACE: &str = "default main master dev test tests testing tmp temp new old work code bug bugs fix debug app \
    project projects task tasks chat session file files data run build review help the and for with this that from \
    about into all any write make use add please can you your our are not 默认 测试 开发 工作 代码 项目 任务 临时 问题 文件 \
    会话 对话 聊天 日常 其他 数据 修改 修复 处理 相关 专门 用来 用于 负责 内容 东西 事情 功能 帮忙 一下 一个 这个 那个 今天 \
    所有 各种 生成 整理 编写 检查 看看 需要 可以 使用 进行 以及 我们 公司";

/// The one other session whose name is in the message, or whose description shares two telling words with it.
pub fn resembled_session(text: &str, situation: &Situation) -> Option<String> {
    if situation.sessions.iter().all(|(name, about)| name == situation.current || name == "default" && about.is_empty())
    {
        return None;
    }
    let message = Message::new(head(text.trim(), OPENING_CHARS));
    let words = telling_words(&message);
    let likeness = |name: &str, about: &str| {
        let (name, about) = (simplify(name), simplify(about));
        let shared = words.iter().filter(|word| mentions(&about, word)).count();
        // A name such as 前端重构 is several of jieba's words.
        let is_named = words.contains(name.as_str())
            || name.chars().count() > 2
                && message.find(&name).any(|atoms| is_prose(&message, &atoms))
                && is_telling(&name);
        shared + 2 * usize::from(is_named)
    };
    let mut alike: Vec<(usize, &String)> =
        situation.sessions.iter().map(|(name, about)| (likeness(name, about), name)).filter(|(n, _)| *n >= 2).collect();
    alike.sort_unstable_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
    let (most, name) = *alike.first()?;
    let is_clear = alike.get(1).is_none_or(|(next, _)| *next < most);
    (is_clear && alike.iter().all(|(_, name)| *name != situation.current)).then(|| name.clone())
}

fn telling_words<'a>(message: &'a Message) -> BTreeSet<&'a str> {
    let mut words: Vec<Range<usize>> =
        (0..message.atoms.len()).filter(|&at| message.atom(at).is_ascii()).map(|at| at..at + 1).collect();
    if !message.simple.is_ascii() {
        let cut = jieba().cut(&message.simple, true);
        let chinese = cut.iter().filter(|token| !token.word.is_ascii());
        words.extend(chinese.filter_map(|token| message.atoms_at(token.byte_start..token.byte_end)));
    }
    let prose = words.iter().filter(|atoms| is_prose(message, atoms));
    prose.map(|atoms| message.simple_text(atoms)).filter(|word| is_telling(word)).collect()
}

/// Whether the atoms are a word of the sentence, and not of a path, a domain, a file's ending (`封面.ppt`) or the name of a
/// folder (`docs目录`).
fn is_prose(message: &Message, atoms: &Range<usize>) -> bool {
    let before = &message.simple[..message.atoms[atoms.start].simple.start];
    let after = message.simple[message.atoms[atoms.end - 1].simple.end..].trim_start();
    let names_file = ["目录", "文件", "folder", "dir", "file"].iter().any(|word| after.starts_with(word));
    !message.is_in_path(atoms) && !names_file && (!before.ends_with('.') || before.ends_with(".."))
}

fn is_telling(word: &str) -> bool {
    word.chars().filter(|c| c.is_alphabetic()).count() >= if word.is_ascii() { 3 } else { 2 }
        && !COMMONPLACE.split(' ').any(|commonplace| commonplace == word)
}

fn mentions(about: &str, word: &str) -> bool {
    if word.is_ascii() {
        about.split(|c: char| !c.is_ascii_alphanumeric()).any(|other| other == word)
    } else {
        about.contains(word)
    }
}
