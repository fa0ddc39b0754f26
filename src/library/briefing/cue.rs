//! Reads from a message's wording what it wants of the user's files. It does no I/O.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::segment::simplify;

/// What a message's wording shows: what it asks of the files, and whether it points at one or is a question.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cue {
    pub wish: Wish,
    /// It speaks of a document, as in 这份合同 or "the PDF".
    pub points_at_a_file: bool,
    pub is_question: bool,
}

/// The kind of request that a message makes of the files.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Wish {
    /// It asks which files were sent, as in "What have I sent?".
    Uploads,
    /// It asks about pictures, as in "What does the picture say?".
    Pictures,
    /// It needs all of a document, as a summary does. `bare` is set if it names nothing else that could be meant.
    Whole { bare: bool },
    #[default]
    Other,
}

const PICTURE: &str = r"图片?|截图|截屏|照片|\b(?:image|picture|photo|screenshot)s?\b";
const DOCUMENT: &str = "文件|文档|附件|资料|材料|合同|协议|报告|报表|论文|文章|简历|方案|手册|说明书|表格|财报|年报|纪要|标书|课件|幻灯片|\
    pdf|word|ppt|excel|docx?|xlsx?";
const ENGLISH_DOCUMENT: &str = "file|document|doc|attachment|upload|contract|agreement|report|paper|article|resume|cv|proposal|\
    manual|spreadsheet|sheet|slides|deck|pdf";
const WHOLE: &str = "总结|概括|归纳|摘要|概述|概要|梳理|提炼|大意|要点|重点|主要内容|全文|通读|[讲说写](?:了|的是?)?些?(?:什么|啥)|关于什么|\
    风险|有没有坑|有(?:什么|啥|没有|哪些)(?:问题|漏洞|错别字|不足|建议)|审[一查阅核]|校对|润色|翻译|点评|评价|分析|解读|写得怎么样|看看|看一?下|读一?[下遍]|\
    summar|overview|tl;?dr|gist|(?:key|main) (?:points|ideas)|takeaways|risks?|review|proofread|translate|analy[sz]e|about\\??$";
/// Words that add nothing to "summarise".
const FILLER: &str = "帮我|帮忙|给我|麻烦|请|你|把|再|先|简单|大概|详细|地|一下|下|它|这个|这|里面|都|是|内容|有|什么|啥|哪些|的|成?[中英]文|吧|呢|吗|啊|谢谢|\
    \\b(?:please|can|could|you|it|this|that|for|me|the|what|are|is|give|an?|any|briefly|into|to|english|chinese)\\b|summar[a-z]*";

struct Patterns {
    uploads: Regex,
    pictures: Regex,
    whole: Regex,
    filler: Regex,
    pointer: Regex,
    question: Regex,
    noun: Regex,
    own_subject: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let pattern = |text: &str| Regex::new(text).expect("a fixed pattern");
    let just_sent = "刚才?|之前|前面|上面|今天|昨天|都|给你|一共";
    Patterns {
        uploads: pattern(&format!(
            r"^(?:我|{just_sent})+(?:发|上?传)(?:给你)?[了过的]*是?(?:些?什么|啥|哪些|几[个份张])(?:{DOCUMENT}|{PICTURE}|东西|内容)?[\s?了吗呢啊来着]*$|^你?收到[了我的]*(?:什么|哪些|{DOCUMENT})|what (?:files? )?(?:did|have) i (?:just )?(?:sen[dt]|upload)"
        )),
        pictures: pattern(&format!(
            r"(?:{PICTURE})[里上中]面?[的是都]?(?:[说写讲有是][了的着是]*些?(?:什么|啥)|文字|字|内容)|(?:这|那|刚才?)[的发张个些几]*(?:{PICTURE})[是说写讲]|(?:what|text|read)\b.*\b(?:the|this|that|these|my) (?:{PICTURE})"
        )),
        whole: pattern(WHOLE),
        filler: pattern(&format!("{FILLER}|{WHOLE}")),
        pointer: pattern(&format!(
            r"[这那该][份篇]|(?:[这那该][个张些本]?|刚才?发?的?|[发传]给?你?的那?个?|根据|按照)\s?(?:{DOCUMENT})|(?:^|[\s,在])(?:{DOCUMENT})\s?(?:[里中]|的?第|[说讲提]|写[了的着])|文[中里]|附件|第\s?\d+\s?页|\b(?:this|that|the|my|attached|uploaded) (?:{ENGLISH_DOCUMENT})\b"
        )),
        noun: pattern(&format!(r"{DOCUMENT}|\b(?:{ENGLISH_DOCUMENT})\b")),
        own_subject: pattern(
            r"https?://|\w/[\w./-]*\.[a-z]|```|(?:日志|代码|报错|log|code|error)\s?:\s*\S|编译|\bcompile",
        ),
        question: pattern(
            r"\?|什么|啥|哪|谁|多少|多[久长大高远]|几|何|怎[么样]|是否|是不是|有没有|[吗呢]\W*$|^(?:what|who|whose|when|where|which|why|how|is|are|was|were|did|does|do)\b",
        ),
    }
});

pub fn read(message: &str) -> Cue {
    // What a long message is about shows in its opening.
    let (text, patterns) =
        (simplify(message[..message.floor_char_boundary(600)].trim()).replace("文件夹", "目录"), &*PATTERNS);
    let remainder = patterns.filler.replace_all(&text, "");
    let wish = if patterns.uploads.is_match(&text) {
        Wish::Uploads
    } else if patterns.pictures.is_match(&text) {
        Wish::Pictures
    } else if patterns.whole.is_match(&text) {
        Wish::Whole { bare: !remainder.contains(char::is_alphanumeric) }
    } else {
        Wish::Other
    };
    // As in 总结一下合同: besides the request there is only a kind of document.
    let names_only_a_kind = wish == Wish::Whole { bare: false }
        && !patterns.noun.replace_all(&remainder, "").contains(char::is_alphanumeric);
    let points_at_a_file =
        (names_only_a_kind || patterns.pointer.is_match(&text)) && !patterns.own_subject.is_match(&text);
    Cue { wish, points_at_a_file, is_question: patterns.question.is_match(&text) }
}

/// Whether the file's name has the kind of document that the message speaks of, as 合同 or "pdf".
pub fn is_of_its_kind(message: &str, file: &str) -> bool {
    let (message, file) = (simplify(&message[..message.floor_char_boundary(600)]), simplify(file));
    let mut kinds = PATTERNS.noun.find_iter(&message).map(|kind| kind.as_str());
    kinds.any(|kind| !["文件", "文档", "file", "document", "doc"].contains(&kind) && file.contains(kind))
}

/// Whether the message has the file's name, or a part before the ending that is too long to be there by chance.
pub fn names(message: &str, file: &str) -> bool {
    let (message, file) = (simplify(message), simplify(file));
    let stem = file.rsplit_once('.').map_or(&*file, |(stem, _)| stem);
    message.contains(&file) && file.contains('.') || (stem.len() >= 9 && message.contains(stem))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(messages: &[&str], wish: Wish, points_at_a_file: bool) {
        for message in messages {
            let cue = read(message);
            assert_eq!((cue.wish, cue.points_at_a_file), (wish, points_at_a_file), "{message}");
        }
    }

    #[test]
    fn asking_what_was_sent() {
        check(
            &["我发了什么", "我刚才给你发了啥？", "我都上傳了哪些文件", "What did I just send?"],
            Wish::Uploads,
            false,
        );
        check(
            &["图片里说了什么", "截图上的文字", "这张图是什么意思", "what does the screenshot say"],
            Wish::Pictures,
            false,
        );
    }

    #[test]
    fn asking_about_all_of_a_document() {
        let bare =
            ["总结一下", "帮我概括下重点吧", "讲了什么？", "翻译成英文", "有什么风险", "Summarize it please", "tl;dr"];
        check(&bare, Wish::Whole { bare: true }, false);
        check(
            &[
                "这份合同有什么风险",
                "看看刚发的 PDF",
                "review the contract",
                "总结一下合同",
                "帮我总结文件",
                "合同有什么风险",
            ],
            Wish::Whole { bare: false },
            true,
        );
        check(
            &["总结一下今天的提交", "review the pull request", "这次上线有什么风险"],
            Wish::Whole { bare: false },
            false,
        );
    }

    #[test]
    fn ordinary_work_has_no_cue() {
        check(
            &[
                "跑一下测试",
                "压缩这个文件夹",
                "论文写完了吗",
                "配置文件里加一个超时",
                "把图片压缩的代码改成异步",
                "发了什么请求导致 500",
            ],
            Wish::Other,
            false,
        );
        check(&["这个文件为什么编译不过"], Wish::Other, false);
        let elsewhere =
            ["看看这个文件 src/main.rs 有什么问题", "分析一下这份日志：panic at 3", "看一下这篇 https://a.test/b"];
        check(&elsewhere, Wish::Whole { bare: false }, false);
        check(&["合同里违约金是多少", "第 3 页的数字对吗"], Wish::Other, true);
    }

    #[test]
    fn a_file_is_named_in_full_or_by_a_telling_stem() {
        assert!(names("看下採購合同", "采购合同.docx") && names("open A.md", "a.md"));
        assert!(is_of_its_kind("这份合同有什么风险", "采购合同2026.txt") && !is_of_its_kind("这份合同", "员工手册.md"));
        assert!(!names("run the test", "test.txt") && !names("把数据导出", "数据.csv"));
    }
}
