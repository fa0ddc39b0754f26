//! Recognises a plain yes or no, as people type it on a phone.

use crate::base::segment::simplify;

/// No plain yes or no is longer. A refusal's reason may be, and only its opening is read.
const MOST_CHARS: usize = 40;

const YES: &str = "好|好的|好滴|好嘞|好哒|好呀|可以|可|行|中|成|是|对|嗯|恩|要|准|准了|确认|确定|同意|允许|批准|通过|没问题|没毛病|没事|不要紧|别问了|不用问|\
    当然|放行|继续|执行|ok|okay|okk|k|y|yes|yeah|yep|yup|sure|fine|go|goahead|doit|please|proceed|confirm|allow|approve|approved|\
    agree|lgtm|👌|👍|✅|🆗|[ok]|[强]|[好的]|[thumbsup]";
const NO: &str = "不|不要|不用|不行|不可以|不能|不好|不是|不对|不必|不了|不许|不准|不同意|不允许|别|否|算了|取消|拒绝|no|n|nope|nah|cancel|deny|refuse|\
    reject|don't|dont|donot|notnow|notyet|❌|👎|🙅|[no]|[弱]";
/// What a person tells the agent to go ahead with, or not to do: 删吧, 别删.
const VERBS: &str = "删除|删掉|删|清空|清掉|清|跑|运行|执行|推送|推|提交|发布|发|安装|装|卸载|卸|覆盖|改|动|做|干|搞|弄|写|读|看|杀|关|重启|合并|合|\
    移|碰|来|上|用|这样|这么|那样|那么|继续|push|rm|force|reset|delete|remove|run|commit|drop|kill|touch|use|do";
const NEGATIONS: &str = "不可以|不要|不用|不能|不许|不准|不必|别|don't|dont|donot|never";
/// Words that soften or stress what follows them.
const OPENINGS: &str = "那就|那|就|先|暂时|千万|还是|你|直接|再|真的|急着|给我|请|都|全|乱";
const PARTICLES: &str = "的|吧|啊|呀|啦|哈|呢|哦|噢|喔|嘛|呗|咯|滴|哒|吖|谢谢|thanks";
/// Words that ask for a moment. They refuse only together with what is to be done first: 等等，先备份.
const WAITS: &str = "等等|等一下|等一等|等下|等会|等会儿|稍等|慢着|且慢|我想想|我看看|wait|holdon";
/// Words that begin a condition after a yes: 好，不过先备份.
const BUTS: &str = "但|不过|先|只是|前提|but|first|only";

/// What a message says to a question that can be answered with yes or no.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Said {
    Yes,
    No,
    /// It refuses what is asked as it stands, and says more: 别删，先备份; 好，但先备份.
    NoBecause,
    /// It asks for a moment.
    Wait,
}

/// Reads a message as a yes or a no. A question, such as 可以吗, is neither.
pub fn read(text: &str) -> Option<Said> {
    let is_short = text.chars().nth(MOST_CHARS).is_none();
    let opening = simplify(&text.chars().take(MOST_CHARS).collect::<String>()).replace('’', "'");
    // Variation selectors and skin tones follow an emoji.
    let opening = opening.replace(|c| matches!(c, '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}'), "");
    let clauses = opening.split([',', '.', '。', '!', '~', '、', ';', ':', '…', '\n']).map(|it| it.replace(' ', ""));
    let clauses: Vec<String> = clauses.filter(|clause| !clause.is_empty()).collect();
    let (first, whole) = (clauses.first()?, clauses.concat());
    if is_short && is_yes(&whole) {
        return Some(Said::Yes);
    }
    if is_short && is_no(&whole) {
        return Some(Said::No);
    }
    if after_any(&whole, OPENINGS).any(|rest| is_run_of(rest, WAITS)) {
        return Some(Said::Wait);
    }
    let has_condition = ends_of_runs(&whole, YES).skip(1).any(|rest| after(rest, BUTS).any(|rest| !rest.is_empty()));
    let asks = first.ends_with(['?', '吗', '么']);
    // Without punctuation, a space ends the first clause: `no 先备份`.
    let goes_on_in_chinese = |(_, rest): &(&str, &str)| !rest.trim_start().starts_with(|c: char| c.is_ascii());
    let first_word = opening.split_once(' ').filter(goes_on_in_chinese).map_or(first.as_str(), |(word, _)| word);
    let refuses = [first, first_word].into_iter().any(|it| is_no(it) || (it != whole && is_run_of(it, WAITS)));
    (!asks && (refuses || forbids(first) || (has_condition && !whole.ends_with(['?', '吗']))))
        .then_some(Said::NoBecause)
}

fn is_yes(words: &str) -> bool {
    // A verb alone is an order of its own, so it needs its 吧 or 直接.
    let is_go_ahead = |words: &str| {
        let verb = words.strip_suffix('吧').or(words.strip_prefix("直接")).map(|verb| verb.trim_end_matches('了'));
        verb.is_some_and(|verb| after_any(verb, OPENINGS).any(|verb| after(verb, VERBS).any(str::is_empty)))
    };
    after_any(words, OPENINGS).any(|rest| is_run_of(rest, YES)) || ends_of_runs(words, YES).any(is_go_ahead)
}

fn is_no(words: &str) -> bool {
    after_any(&words.replace('了', ""), OPENINGS).any(|rest| is_run_of(rest, NO))
        || after_any(words, OPENINGS).any(|rest| is_run_of(rest, NO))
}

/// Whether the clause begins by forbidding something, as 先别删 does and 别忘了 does not.
fn forbids(clause: &str) -> bool {
    let negated = after_any(clause, OPENINGS).flat_map(|rest| after(rest, NEGATIONS));
    // After a bare 不 the verb must stand alone, as it begins many other words: 不干净, 不用担心.
    let mut bare = after_any(clause, OPENINGS).flat_map(|rest| after(rest, "不")).flat_map(|rest| after(rest, VERBS));
    negated.flat_map(|rest| after_any(rest, OPENINGS)).any(|rest| after(rest, VERBS).next().is_some())
        || bare.any(|rest| matches!(rest, "" | "了" | "吧" | "了吧"))
}

/// Whether the text is one or more of the words, each perhaps with particles: 好的好的, 嗯可以啊.
fn is_run_of(text: &str, words: &str) -> bool {
    !text.is_empty() && ends_of_runs(text, words).any(str::is_empty)
}

/// Returns what is left after each run of the words at the start of the text, beginning with the whole text.
fn ends_of_runs<'a>(text: &'a str, words: &str) -> impl Iterator<Item = &'a str> {
    reachable(text, |rest| after(rest, words).flat_map(|rest| after_any(rest, PARTICLES)).collect())
}

/// Returns what is left after any number of the words at the start of the text, beginning with the whole text.
fn after_any<'a>(text: &'a str, words: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    reachable(text, |rest| after(rest, words).collect())
}

fn reachable<'a>(text: &'a str, next: impl Fn(&'a str) -> Vec<&'a str>) -> std::vec::IntoIter<&'a str> {
    let (mut found, mut done) = (vec![text], 0);
    while let Some(rest) = found.get(done).copied() {
        for rest in next(rest) {
            found.extend((!found.contains(&rest)).then_some(rest));
        }
        done += 1;
    }
    found.into_iter()
}

/// Returns what is left after each of the words that the text begins with.
fn after<'a>(text: &'a str, words: &str) -> impl Iterator<Item = &'a str> {
    words.split('|').filter_map(move |word| text.strip_prefix(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(texts: &str, expected: Option<Said>) {
        for text in texts.split('|') {
            assert_eq!(read(text), expected, "{text}");
        }
    }

    #[test]
    fn a_yes_in_any_dress() {
        check(
            "好|好的|好的。|可以|行|行吧|ok|OK!|Ｙ|y|yes|Yes please|嗯嗯|好的好的|好啊~|可以的，谢谢|嗯，删吧|那就删了吧|跑吧|不要紧，删吧|别问了直接删|確認|go ahead|👍🏻|[OK]",
            Some(Said::Yes),
        );
    }

    #[test]
    fn a_no_with_or_without_its_reason() {
        check(
            "不|不要|不用了|不用了谢谢|别|先别|算了|算了吧|不行不行|no|No.|n|no, thanks|don’t|还是不要了吧",
            Some(Said::No),
        );
        check(
            "别删，先备份|别删先备份|先不删了|先别推|千万别动那个目录|不要用 rm，用 trash|不行，那是生产库|no, back it up first|don't delete that|\
             等等，先备份|好，但先备份|好的，不过先备份一下|ok but back it up|不 先跑测试|no 先备份",
            Some(Said::NoBecause),
        );
    }

    #[test]
    fn a_wait_a_question_or_other_work_is_neither() {
        check("等等|先等等|等下|慢着|稍等哈", Some(Said::Wait));
        check(
            "可以先不删吗|可以吗|行？|好了没|好了|可以了|删|删吧，然后跑测试|别忘了写测试|别的文件呢|不错|不干净|不用担心|不能删吗|\
             no such file 是啥意思|no such file|note this|okta 登录挂了|是不是该备份|要不要备份|行不行|谢谢|吧|。",
            None,
        );
    }
}
