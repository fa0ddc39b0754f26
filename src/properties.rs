//! What must hold of our parsers whatever they are given. The test tries garbled samples; `WECREW_TEST_SEED` picks others.
//! `tests/fuzz` gives the same properties to libFuzzer.

use std::path::Path;

use crate::agent;
use crate::base::model::{Login, Mode, Name, Rule, Secret, Time, ToolEffect, ToolUse};
use crate::chat::{channel, delivery};
use crate::language;
use crate::policy::approval;
use crate::work::task;

struct Property {
    check: fn(&str),
    /// Well-formed inputs, to begin from.
    samples: &'static [&'static str],
}

const ALL: [Property; 7] = [
    Property {
        check: channel_frames,
        samples: &[
            r#"{"msgs":[{"message_id":7,"from_user_id":"u","to_user_id":"b","create_time_ms":1,"message_type":1,"item_list":[{"type":1,"text_item":{"text":"你好"},"ref_msg":{"message_item":{"type":1,"msg_id":"3"},"partial_text":{"start":"你","end":"好","startindex":0,"endindex":0}}},{"type":4,"file_item":{"file_name":"a.pdf","len":"9","media":{"aes_key":"AA==","encrypt_query_param":"x"}}}]}]}"#,
            r#"{"msgid":"m","chattype":"group","chatid":"g","from":{"userid":"u"},"create_time":1,"msgtype":"text","text":{"content":"@小助手 你好"},"quote":{"msgtype":"mixed","mixed":{"msg_item":[{"msgtype":"image","image":{"url":"x","aeskey":"k"}}]}}}"#,
        ],
    },
    Property {
        check: agent_frames,
        samples: &[
            r#"{"type":"message_end","message":{"role":"assistant","content":[{"type":"text","text":"好"}],"usage":{"input":1,"output":2,"cost":{"total":0.1}}}}"#,
            r#"{"type":"assistant","message":{"id":"m","model":"x","content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"ls"}}]}}"#,
            r#"{"method":"turn/completed","params":{"threadId":"t","turn":{"id":"1","status":"failed","error":{"message":"429"}}}}"#,
            "<p>哪个</p><label><input type=radio name=a value=1>甲</label><select name=b><option>乙</select><card name=c>",
        ],
    },
    Property {
        check: commands_and_names,
        samples: &[
            "/session new 周报 每周汇总",
            "／todo redo #3 再改改",
            ".docs补一下目录",
            "看下这个报错 .api。",
            "/new .docs codex",
            "/wx bind —own",
            "k7q 1",
        ],
    },
    Property {
        check: times,
        samples: &[
            "每个工作日晚上9:30 看一下日志",
            "每隔两小时",
            "every Monday at 9am",
            "*/15 9-18 * * 1-5",
            "明年2月28日零点半",
        ],
    },
    Property {
        check: media_instructions,
        samples: &["加速 1.5 倍然后截取 0:10 到 1分20秒", "去掉前三秒再转成 gif", "trim the last 5s and mute"],
    },
    Property {
        check: shell_commands,
        samples: &[
            "cd a && rm -rf \"$HOME\"/{b,c}* | tee <(echo `id`) 2>&1",
            "for x in 1 2; do sudo -u a sh -c 'git push -f'; done <<EOF\n${a:-$((1+2))}\nEOF",
        ],
    },
    Property {
        check: answers,
        samples: &[
            "# 标题\n\n- **一**。二！\n\n```rust\nfn a() {}\n```\n| a | b |\n|---|---|\n| 👩‍👩‍👧 | [x](http://a) |\n**RESULT:** 好\nNEED：呢",
        ],
    },
];

/// A fuzzer's input: the first byte picks the property, and the rest is the text.
pub fn check(input: &[u8]) {
    if let Some((which, text)) = input.split_first() {
        (ALL[usize::from(*which) % ALL.len()].check)(&String::from_utf8_lossy(text));
    }
}

/// Writes each sample as such an input.
pub fn sow(corpus: &Path) {
    for (which, Property { samples, .. }) in (0u8..).zip(ALL) {
        for (number, sample) in samples.iter().enumerate() {
            let input = [&[which], sample.as_bytes()].concat();
            std::fs::write(corpus.join(format!("sample-{which}-{number}")), input).expect("a folder to write in");
        }
    }
}

fn channel_frames(text: &str) {
    let login = Login { user_id: "u".into(), bot_id: "b".into(), token: Secret::new("t"), base_url: None };
    let earlier_text = &|_: &str| Some("你好你好".to_owned());
    let reader = channel::weixin::parse::Reader { login: &login, now: Time(5), is_backlog: true, earlier_text };
    assert!(reader.messages(text.as_bytes()).iter().all(|message| message.written_at <= Time(5)));
    if let Ok(body) = serde_json::from_str(text) {
        use channel::wecom::parse;
        let _ = (
            parse::id(&body),
            parse::source(&body),
            parse::click(&body),
            parse::message(&body, Some("小助手"), Time(5)),
        );
    }
}

fn agent_frames(text: &str) {
    let _ = (agent::omp::frame::Frame::parse(text), agent::claude::frame::Frame::parse(text));
    let _ = serde_json::from_str(text).map(|frame| agent::codex::frame::Incoming::read(&frame));
    let mut form = agent::omp::form::Form::parse(text);
    while form.answer(agent::AskAnswer::Option(0)).is_some() {}
}

fn commands_and_names(text: &str) {
    if let Some(crate::ops::command::Parsed::ForAgent { text: words, .. }) = crate::ops::command::parse(text) {
        assert!(text.contains(&words), "words for the agent are not altered");
    }
    if let Some(call) = language::names::call(text, |name| ["docs", "api"].contains(&name), crate::ops::command::fit) {
        assert!(!call.name.as_str().contains(['/', '.', ' ']) && call.rest.len() < text.len());
        assert!(call.name.numbered(12).as_str().chars().count() <= Name::MAX_CHARS);
    }
}

fn times(text: &str) {
    let _ = (language::time_phrase::parse(text, &Time(1_798_164_000_000).local()), language::time_phrase::split(text));
}

fn media_instructions(text: &str) {
    assert!(language::media_instruction::parse(text).is_none_or(|steps| !steps.is_empty()));
}

fn shell_commands(text: &str) {
    let rules = Vec::from_iter(approval::pattern(text).map(Rule::Deny));
    let judge = |mode, rules| {
        let [workspace, user_home, wecrew_home] = ["/home/u/work", "/home/u", "/home/u/.wecrew"].map(Path::new);
        let (readable, scratch) = (&[], &[]);
        let context = approval::CallContext {
            mode,
            workspace,
            user_home,
            wecrew_home,
            readable,
            scratch,
            guards_reads: false,
            rules,
            window: false,
            disk: &approval::BlankDisk,
            coverage: &|_| crate::base::model::Coverage::Ignored,
            has_started: &|_| false,
        };
        approval::judge(
            &ToolUse { effects: vec![ToolEffect::Shell { command: text.into(), cwd: None }], ..ToolUse::default() },
            &context,
        )
    };
    let asks = |mode| matches!(judge(mode, &[]), approval::Verdict::Ask { .. });
    assert!(asks(Mode::All) || !asks(Mode::Danger), "the stricter mode asks at least as much");
    judge(Mode::Off, &rules);
}

fn answers(text: &str) {
    let _ = (channel::weixin::markdown::render(text), task::report::need(text));
    assert!(task::report::unmarked(text).len() <= text.len());
    assert!(delivery::split::take_piece(text, 50).text.chars().count() <= 50);
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const ODD: [&str; 16] = [
        "\0",
        "\n",
        "\u{feff}",
        "\u{3000}",
        "ﬃ",
        "İ",
        "👩‍👩‍👧",
        "\u{301}",
        "-1",
        "0",
        "99999999999999999999",
        "1e999",
        "null",
        "[]",
        "\\",
        "万亿",
    ];

    fn garble(random: &mut Rng, samples: &[&str]) -> String {
        let mut text = random.choice(samples).unwrap().to_string();
        for _ in 0..random.usize(..4) {
            let span = |random: &mut Rng, text: &str| {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                start..text.floor_char_boundary(start + random.usize(..12))
            };
            let other = *random.choice(samples).unwrap();
            let new = [other[span(random, other)].to_owned(), random.choice(ODD).unwrap().into(), String::new()];
            text.replace_range(span(random, &text), &random.choice(new).unwrap());
        }
        text
    }

    #[test]
    fn the_fuzzer_begins_from_inputs_that_pass() {
        let corpus = tempfile::tempdir().unwrap();
        sow(corpus.path());
        let inputs = std::fs::read_dir(corpus.path()).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap());
        assert_eq!(inputs.inspect(|input| check(input)).count(), ALL.iter().map(|it| it.samples.len()).sum::<usize>());
    }

    #[test]
    fn every_property_holds_of_garbled_samples() {
        let mut random = Rng::with_seed(std::env::var("WECREW_TEST_SEED").map_or(1, |seed| seed.parse().unwrap()));
        for Property { check, samples } in ALL {
            for text in (0..3000).map(|_| garble(&mut random, samples)) {
                assert!(std::panic::catch_unwind(|| check(&text)).is_ok(), "{text:?}");
            }
        }
    }
}
