//! Reading documents, through `wecrew files text`.

mod forms;
pub mod make;
mod pdf_tables;
mod sheets;
mod slides;
mod word;

use std::{
    fs,
    io::{Cursor, Read},
    path::Path,
    thread,
};

use image::ImageFormat;
use nix::sys::signal::Signal;

use self::make::{Page, paragraph};
use crate::support::{
    bot::{Bot, Ran},
    processes::{self, Process},
    sandbox::Agent,
    wait::{PATIENCE, poll},
};

pub const END_OF_DOCX: &str = "</w:body></w:document>";

pub struct Reader(Bot);

impl Reader {
    pub fn without_ocr() -> Reader {
        let bot = Bot::with(Agent::None);
        let nowhere = bot.sandbox.path("no-components");
        Reader(bot.env("WECREW_COMPONENTS", nowhere))
    }

    pub fn with_ocr() -> Reader {
        let components = Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/components");
        Reader(Bot::with(Agent::None).env("WECREW_COMPONENTS", components))
    }

    pub fn run(&self, name: &str, content: impl AsRef<[u8]>) -> Ran {
        fs::write(self.0.sandbox.home.join(name), content).unwrap();
        self.0.cli(&["files", "text", "--", name], "")
    }

    /// Without blank lines.
    #[track_caller]
    pub fn text(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let ran = self.run(name, content);
        assert!(ran.code == Some(0) && ran.stderr.is_empty(), "{name}: {ran:?}");
        ran.stdout.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub fn refuses(&self, name: &str, content: impl AsRef<[u8]>, cause: &str) {
        assert_refused(&self.run(name, content), cause);
    }
}

#[track_caller]
fn assert_refused(ran: &Ran, cause: &str) {
    assert!(ran.code == Some(1) && ran.stdout.is_empty() && ran.stderr.contains(cause), "{cause}: {ran:?}");
}

#[track_caller]
pub fn assert_has(text: &str, phrases: &[&str]) {
    assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{phrases:?} are not all in:\n{text}");
}

fn text_page(text: &str) -> Page<'_> {
    Page { text, scan: None }
}

/// Small files made for these tests with LibreOffice 7.4. The password of the locked ones is `secret`.
pub fn fixture(name: &str) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(include_bytes!("documents/saved-by-libreoffice.zip"))).unwrap();
    let mut content = Vec::new();
    archive.by_name(name).unwrap().read_to_end(&mut content).unwrap();
    content
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let reader = Reader::without_ocr();
    let text = "姓名,金额,备注\n张伟,1200,第三季度的差旅费\n    李娜,86.5,café";
    let windows = text.replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{windows}").encode_utf16().flat_map(bytes).collect();
    let forms: [(&str, Vec<u8>, &str); 6] = [
        ("plain.csv", text.into(), ""),
        ("-bom 表.csv", format!("\u{feff}{windows}").into(), ""),
        ("old-mac", text.replace('\n', "\r").into(), ""),
        ("gbk.xls", encoding_rs::GBK.encode(&windows).0.into(), "已按 GBK 读取"),
        ("little.txt", utf16(u16::to_le_bytes), "已按 UTF-16LE 读取"),
        ("big.md", utf16(u16::to_be_bytes), "已按 UTF-16BE 读取"),
    ];
    for (name, content, warning) in forms {
        let ran = reader.run(name, content);
        assert_eq!(ran.stdout.trim_end(), text, "{name}");
        assert!(ran.stderr.contains(warning) && ran.stderr.is_empty() == warning.is_empty(), "{name}: {ran:?}");
    }
    assert_eq!(reader.text("build.log", "\x1b[1;31m错误\x1b[0m: 超\0时"), "错误: 超时");
    for text in ["BMW,宝马,a text that begins like a bitmap", "let header = \"%PDF-1.4\";", "<template>源码</template>"]
    {
        assert_eq!(reader.text("source.vue", text), text);
    }
}

#[test]
fn a_web_page_gives_its_words_and_rows() {
    let reader = Reader::without_ocr();
    let table = "<table><tr><th>品名<th>数量<tr><td>螺丝 &amp; 螺母<td>40</table>";
    let page = format!(
        "<!DOCTYPE html><style>p{{color:red}}</style><script>hidden()</script><h1>库存</h1><p>截至<b>周五</b></p>{table}"
    );
    assert_eq!(reader.text("page.txt", page), "库存\n截至周五\n品名\t数量\n螺丝 & 螺母\t40");
    assert_eq!(reader.text("export.xls", table), "品名\t数量\n螺丝 & 螺母\t40");
}

#[test]
fn word_files_give_tables_text_boxes_and_footnotes() {
    let reader = Reader::without_ocr();
    let body = format!(
        r#"{}<w:tbl><w:tr><w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr></w:tbl><w:p><w:r><w:pict><v:shape><v:textbox><w:txbxContent>{}</w:txbxContent></v:textbox></v:shape></w:pict></w:r><w:r><w:footnoteReference w:id="2"/></w:r></w:p>{END_OF_DOCX}"#,
        paragraph("采购合同"),
        paragraph("总价"),
        paragraph("三万元"),
        paragraph("框里的话"),
    );
    for name in ["contract.docx", "contract.doc", "contract.pdf", "contract"] {
        let text = reader.text(name, make::docx(&body, "含税"));
        assert_has(&text, &["采购合同\n", "总价\t三万元", "框里的话", "含税"]);
    }
}

#[test]
fn slides_sheets_and_pages_keep_their_places() {
    let reader = Reader::without_ocr();
    let deck = make::pptx(&[("开场", "先问好"), ("", ""), ("结论", "")]);
    assert_eq!(reader.text("talk.pptx", deck), "[第 1 张幻灯片]\n开场\n[Notes]\n先问好\n[第 3 张幻灯片]\n结论");
    let book = make::xlsx(&[("收入", "月份\t金额\n一月\t1200.5"), ("空表", ""), ("支出", "房租\t800")]);
    assert_eq!(reader.text("book.xlsx", book), "[工作表 收入]\n月份\t金额\n一月\t1200.5\n[工作表 支出]\n房租\t800");
    let report = make::pdf(&["年度报告\n营业收入增长", "", "风险提示"].map(text_page));
    assert_eq!(reader.text("report.docx", report), "[第 1 页]\n年度报告\n营业收入增长\n[第 3 页]\n风险提示");
}

#[test]
fn old_office_files_are_read() {
    let reader = Reader::without_ocr();
    assert_has(&reader.text("a.docx", fixture("letter.doc")), &["采购合同", "总价\t三万元", "框里的话", "含税"]);
    let book = reader.text("a.xls", fixture("book.xls"));
    assert_has(&book, &["[工作表 收入]\n一月\t1200.5\t2026/3/8", "待核对", "[工作表 支出]\n房租"]);
    assert_has(&reader.text("a.ppt", fixture("talk.ppt")), &["[第 1 张幻灯片]\n开场", "先问好\n[第 2 张幻灯片]\n结论"]);
}

#[test]
fn a_pdf_that_only_forbids_editing_is_read() {
    assert_has(&Reader::without_ocr().text("a.pdf", fixture("no-editing.pdf")), &["采购合同", "三万元"]);
}

#[test]
fn long_documents_are_read_to_their_ends() {
    let reader = Reader::without_ocr();
    let rows: String = (1..=12_000).map(|row| format!("第{row}行\n")).collect();
    assert_eq!(reader.text("long.xlsx", make::xlsx(&[("表", &rows)])), format!("[工作表 表]\n{}", rows.trim_end()));
    let texts: Vec<String> = (1..=2000).map(|number| format!("条款{number}")).collect();
    let pages: Vec<Page> = texts.iter().map(|text| text_page(text)).collect();
    let expected: Vec<String> = (1..).zip(&texts).map(|(number, text)| format!("[第 {number} 页]\n{text}")).collect();
    assert_eq!(reader.text("long.pdf", make::pdf(&pages)), expected.join("\n"));
}

#[test]
fn a_file_that_gives_no_text_is_refused_with_the_cause() {
    let reader = Reader::without_ocr();
    reader.refuses("empty.pdf", "", "是空的");
    reader.refuses("blank.txt", "\u{feff} \r\n\t", "是空的");
    reader.refuses("blank.pdf", make::pdf(&[Page::default()]), "是空的");

    let mut random = fastrand::Rng::with_seed(1);
    let junk: Vec<u8> = (0..3000).map(|_| random.u8(..)).collect();
    reader.refuses("junk.txt", &junk, "不支持这种文件格式");
    reader.refuses("wide.bin", [b"\xff\xfe", &junk[..]].concat(), "不支持这种文件格式");

    let docx = make::docx(&(paragraph("正文") + END_OF_DOCX), "");
    reader.refuses("half.docx", &docx[..docx.len() / 2], "已损坏");
    reader.refuses("half.doc", &fixture("letter.doc")[..700], "已损坏");
    reader.refuses("half.pdf", &make::pdf(&[text_page("正文")])[..100], "已损坏");
    reader.refuses("junk.pdf", [b"%PDF-1.7\n", &junk[..]].concat(), "已损坏");
    reader.refuses("junk.png", [b"\x89PNG\r\n\x1a\n", &junk[..]].concat(), "已损坏");

    for name in ["locked.pdf", "locked.docx", "locked.doc", "locked.xls"] {
        reader.refuses(name, fixture(name), "已加密");
    }
    assert_refused(&reader.0.cli(&["files", "text", "missing.txt"], ""), "打不开");
    assert_refused(&reader.0.cli(&["files", "text", "."], ""), "不是普通文件");
}

#[test]
fn what_is_left_of_a_damaged_file_is_read_with_a_warning() {
    let reader = Reader::without_ocr();
    let pdf = make::pdf(&["还在", "丢了"].map(text_page));
    let second_page = pdf.windows(7).position(|window| window == b"6 0 obj").unwrap();
    let docx = make::docx(&(paragraph("还在") + "<w:tbl><w:tr><w:tc><w:p>"), "");
    for (name, content, text) in
        [("cut.docx", &docx[..], "还在\n"), ("cut.pdf", &pdf[..second_page], "[第 1 页]\n还在\n")]
    {
        let ran = reader.run(name, content);
        assert!(ran.code == Some(0) && ran.stdout == text && ran.stderr.contains("只读出了一部分"), "{ran:?}");
    }
}

#[test]
fn files_past_the_limits_are_refused() {
    let reader = Reader::without_ocr();
    fs::File::create(reader.0.sandbox.home.join("huge.pdf")).unwrap().set_len((100 << 20) + 1).unwrap();
    assert_refused(&reader.0.cli(&["files", "text", "huge.pdf"], ""), "超过 100 MB");
    reader.refuses("wordy.txt", "a".repeat((32 << 20) + 1), "文字超过 32 MB");
    reader.refuses("thick.pdf", make::pdf(&[Page::default(); 2001]), "超过 2000 页");

    let mut docx = make::docx(END_OF_DOCX, "");
    let listing = docx.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    docx[listing + 24..][..4].copy_from_slice(&(501_u32 << 20).to_le_bytes());
    reader.refuses("swollen.docx", docx, "上限 500 MB");

    let mut bitmap = make::encode(&image::RgbImage::new(1, 1), ImageFormat::Bmp);
    bitmap[18..26].copy_from_slice(&[11_000_u32.to_le_bytes(); 2].concat());
    reader.refuses("vast.bmp", bitmap, "120 百万像素");
}

#[test]
fn pictures_are_read_in_every_format_and_upright() {
    let reader = Reader::with_ocr();
    let picture = make::picture(480, 200, &[("下午三点", 300, 32), ("会议时间", 20, 30), ("请带上合同原件", 20, 120)]);
    let formats = [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Gif, ImageFormat::Bmp];
    for content in formats.map(|format| make::encode(&picture, format)).into_iter().chain([make::photo(&picture)]) {
        assert_eq!(reader.text("picture.jpg", content), "会议时间\t下午三点\n请带上合同原件");
    }
    reader.refuses("wall.png", make::encode(&make::picture(64, 64, &[]), ImageFormat::Png), "没有文字");
    Reader::without_ocr().refuses("picture.png", make::encode(&picture, ImageFormat::Png), "wecrew install ocr");
}

#[test]
fn a_long_screenshot_gives_each_line_once() {
    let lines: Vec<String> = (1..=25).map(|number| format!("第{number}条消息")).collect();
    // Every eighth line lies across a cut between strips.
    let placed: Vec<_> = (1..).zip(&lines).map(|(n, line)| (line.as_str(), 20 + n % 2 * 120, n * 160 - 14)).collect();
    let screenshot = make::encode(&make::picture(360, 5120, &placed), ImageFormat::Png);
    assert_eq!(Reader::with_ocr().text("chat.png", screenshot), lines.join("\n"));
}

#[test]
fn scanned_pages_are_read_among_text_pages_once_ocr_is_there() {
    let scan = make::picture(600, 600, &[("双方签字盖章后生效", 40, 200)]);
    let scanned = Page { text: "", scan: Some(&scan) };
    let mixed = make::pdf(&[text_page("合同正文"), Page { text: "扫描软件创建", ..scanned }, text_page("附件")]);
    let text = Reader::with_ocr().text("mixed.pdf", &mixed);
    assert_eq!(text, "[第 1 页]\n合同正文\n[第 2 页]\n双方签字盖章后生效\n扫描软件创建\n[第 3 页]\n附件");

    let reader = Reader::without_ocr();
    let ran = reader.run("mixed.pdf", &mixed);
    assert!(ran.code == Some(0) && ran.stdout.contains("附件") && ran.stderr.contains("有 1 页是扫描件"), "{ran:?}");
    reader.refuses("scan.pdf", make::pdf(&[scanned]), "/install ocr");
}

/// Reads a file that takes a while, and lets `act` at the worker once it is frozen.
fn disturb(reader: &Reader, act: impl FnOnce(&Process) + Send) -> Ran {
    let slow = make::pdf(&[text_page(&"写得很满的一页纸\n".repeat(25)); 2000]);
    let home = &reader.0.sandbox.home;
    let is_worker = |process: &Process| process.command.split(' ').nth(1) == Some("--reading-worker");
    thread::scope(|scope| {
        scope.spawn(|| {
            let worker = poll(PATIENCE, || processes::with_home(home).into_iter().find(is_worker)).unwrap();
            worker.signal(Signal::SIGSTOP);
            act(&worker);
        });
        reader.run("slow.pdf", slow)
    })
}

#[test]
fn a_worker_that_is_killed_or_crashes_is_a_clear_error() {
    let reader = Reader::without_ocr();
    assert_refused(&disturb(&reader, |worker| worker.signal(Signal::SIGKILL)), "读取被中断");
    let crash =
        |worker: &Process| [Signal::SIGABRT, Signal::SIGCONT].into_iter().for_each(|signal| worker.signal(signal));
    assert_refused(&disturb(&reader, crash), "已损坏");
}

#[test]
fn a_worker_that_runs_out_of_memory_says_so() {
    let reader = Reader::without_ocr();
    fs::write(reader.0.sandbox.home.join("a.txt"), "a".repeat(30 << 20)).unwrap();
    // Room for the file, but not for its text beside it.
    let arguments = ["-c", r#"ulimit -d 55000 && exec "$0" files text a.txt"#, env!("CARGO_BIN_EXE_wecrew")];
    let ran = reader.0.sandbox.command("sh").args(arguments).output().unwrap();
    assert_eq!(ran.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&ran.stderr), &["内存超过"]);
}

#[test]
fn a_stuck_worker_does_not_outlive_the_command() {
    let reader = Reader::without_ocr();
    let home = &reader.0.sandbox.home;
    let ran = disturb(&reader, |_| {
        let command = processes::with_home(home).into_iter().find(|process| process.command.contains("files text"));
        command.unwrap().signal(Signal::SIGKILL);
    });
    assert_eq!(ran.code, None);
    reader.0.wait_until("nothing to be left running", || reader.0.processes().is_empty());
}
