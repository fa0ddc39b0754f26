//! The three forms of a diff: text, a picture and a Word file.

use std::fs;

use docx_rs::DocumentChild;

use crate::components::cache;
use crate::support::{bot::Bot, ilink::Kind, sandbox::Agent, wecom::Office};

/// The order that has the agent copy in the files that `stage` has prepared.
const APPLY: &str = "run cp -R ~/next/. .";

fn bot() -> Bot {
    let bot = Bot::with(Agent::Omp).config("approval.mode = 'off'");
    bot.llm.take_orders();
    bot
}

/// Writes a file's old text into the workspace, and its new text where `APPLY` finds it.
fn stage(bot: &Bot, name: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) {
    let next = bot.sandbox.home.join("next");
    fs::create_dir_all(&next).unwrap();
    fs::create_dir_all(&bot.workspace).unwrap();
    fs::write(bot.workspace.join(name), old).unwrap();
    fs::write(next.join(name), new).unwrap();
}

fn numbered(count: usize) -> String {
    (0..count).map(|number| format!("\tstep({number})\n")).collect()
}

/// Stages a small change that has all that Markdown would spoil, and returns how its lines must arrive.
fn stage_markup(bot: &Bot) -> String {
    let code = |word| format!("    def __init__(*a, **b):\n\t\tx = `{word}` < 2*a*3\n```\n{}{word}\n", "y".repeat(900));
    stage(bot, "__init__.py", code("old"), code("new"));
    let lines = [
        "__init__.py +2 -2\n@ 第 1 行\n      def __init__(*a, **b):",
        "- \t\tx = `old` < 2*a*3\n+ \t\tx = `new` < 2*a*3\n  \\`\\`\\`",
        &format!("- …{0}old\n+ …{0}new", "y".repeat(30)),
    ];
    lines.join("\n")
}

#[track_caller]
fn assert_fenced(message: &str, lines: &str) {
    let parts: Vec<&str> = message.split("```").collect();
    assert!(parts.len() == 3 && parts[0].is_empty() && parts[1].contains(lines), "{message}");
}

#[test]
fn a_short_diff_reaches_wechat_in_a_code_block_as_it_is() {
    let bot = bot().log_in();
    let lines = stage_markup(&bot);
    let gbk = |text| encoding_rs::GBK.encode(text).0;
    stage(&bot, "a.c", gbk("  // 计算订单的总价\r\n"), gbk("  // 计算订单的折扣\r\n"));
    bot.exchange(APPLY, "改了 2 个文件");
    let message = bot.phone.ask("/diff");
    assert_fenced(&message, &lines);
    assert_fenced(&message, "-   // 计算订单的总价\n+   // 计算订单的折扣\n");
}

#[test]
fn wecom_gets_a_code_block_and_a_picture_too() {
    let Office { owner, bot, wecom: _wecom } = &Office::open(bot().config("weixin.enabled = false"));
    let lines = stage_markup(bot);
    stage(bot, "steps.go", "", numbered(70));
    owner.say(APPLY);
    owner.expect("改了 2 个文件");
    assert_fenced(&owner.ask("/diff init"), &lines);
    owner.say("/diff");
    assert_eq!(image::load_from_memory(&owner.expect_kind("image").bytes).unwrap().width(), 1080);
}

#[test]
fn a_longer_diff_comes_as_a_picture_that_shows_its_text() {
    let bot = bot().env("WECREW_COMPONENTS", cache("components")).log_in();
    let code = |words, name| {
        let filler = "item, ".repeat(200);
        format!("def total(order):\n    # {words}\n    key = 'sk-0123456789abcdefghij'\n    send({filler}{name})\n")
    };
    stage(&bot, "订单.py", code("计算订单的总价", "customer"), code("计算会员的折扣", "supplier"));
    stage(&bot, "steps.go", "", numbered(55));
    bot.exchange(APPLY, "改了 2 个文件");
    bot.phone.say("/diff");
    let png = bot.phone.expect_media(Kind::Image).bytes;
    assert_eq!(image::load_from_memory_with_format(&png, image::ImageFormat::Png).unwrap().width(), 1080);
    assert!(bot.phone.ask("/ping").starts_with("pong"), "the picture comes alone");
    if cfg!(target_os = "linux") {
        let mapped = fs::read_to_string(format!("/proc/{}/maps", bot.pid())).unwrap();
        assert!(!mapped.contains("/fonts/"), "no font stays in memory: {mapped}");
    }

    fs::write(bot.sandbox.home.join("diff.png"), png).unwrap();
    let read: String = bot.cli(&["files", "text", "diff.png"], "").stdout.split_whitespace().collect();
    for words in ["改了2个文件", "订单.py", "计算订单的总价", "计算会员的折扣", "customer", "supplier", "step(54)"]
    {
        assert!(read.contains(words), "{words} is not in {read}");
    }
    assert!(!read.contains("abcdef"), "{read}");
}

#[test]
fn a_diff_that_is_too_high_for_a_picture_keeps_its_indentation_in_word() {
    let bot = bot().log_in();
    stage(&bot, "steps.go", "", format!("    *a* __b__\n{}", numbered(200)));
    bot.exchange(APPLY, "+201");
    bot.phone.say("/diff");
    let document = docx_rs::read_docx(&bot.phone.expect_media(Kind::File).bytes).unwrap().document;
    let text = |child: &DocumentChild| if let DocumentChild::Paragraph(it) = child { it.raw_text() } else { "".into() };
    let text: String = document.children.iter().map(text).collect();
    assert!(text.contains("+     *a* __b__\n+ \tstep(0)\n") && text.contains("step(199)"), "{text}");
}

#[test]
fn a_terminal_gets_plain_text_or_the_word_file() {
    let bot = bot().log_in();
    stage(&bot, "a.py", "    old\n", "    new\n");
    stage(&bot, "steps.go", "", numbered(70));
    bot.cli(&["chat"], APPLY);
    let short = bot.cli(&["chat"], "/diff a.py").stdout;
    assert!(short.contains("\n-     old\n+     new") && !short.contains("```"), "{short}");
    let long = bot.cli(&["chat"], "/diff").stdout;
    assert!(long.contains(".docx"), "{long}");
}
