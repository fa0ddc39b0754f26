//! Files within files: mail, MHTML, EPUB and zip.

use std::io::{Cursor, Write};

use base64::{Engine, engine::general_purpose::STANDARD};
use encoding_rs::{BIG5, GBK};
use image::ImageFormat;
use zip::{ZipWriter, unstable::write::FileOptionsExt, write::SimpleFileOptions};

use crate::documents::{END_OF_DOCX, Reader, assert_has, fixture, make};
use crate::support::{bot::Bot, llm::Part};

const MIME: &str = "MIME-Version: 1.0\r\n";

/// Returns what was read, without blank lines, and the warnings.
#[track_caller]
fn read(name: &str, content: impl AsRef<[u8]>) -> (String, String) {
    let ran = Reader::without_ocr().run(name, content);
    assert_eq!(ran.code, Some(0), "{name}: {ran:?}");
    (ran.stdout.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"), ran.stderr)
}

fn part(headers: &str, content: impl AsRef<[u8]>) -> String {
    format!("{headers}\r\nContent-Transfer-Encoding: base64\r\n\r\n{}\r\n", STANDARD.encode(content))
}

fn multipart(kind: &str, parts: &[String]) -> String {
    let parts: String = parts.iter().map(|part| format!("--={kind}=\r\n{part}")).collect();
    format!("Content-Type: multipart/{kind}; boundary=\"={kind}=\"\r\n\r\n{parts}--={kind}=--\r\n")
}

fn attachment(kind: &str, name: &str, content: impl AsRef<[u8]>) -> String {
    let name = STANDARD.encode(GBK.encode(name).0);
    part(&format!("Content-Type: {kind}\r\nContent-Disposition: attachment; filename=\"=?gb2312?B?{name}?=\""), content)
}

fn report() -> Vec<u8> {
    make::pdf(&["封面", "营业收入"].map(|text| make::Page { text, scan: None }))
}

/// Overwrites each occurrence of some bytes with as many others.
fn patched(mut file: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    while let Some(at) = file.windows(old.len()).position(|window| window == old) {
        file[at..][..old.len()].copy_from_slice(new);
    }
    file
}

#[test]
fn a_mail_gives_its_headers_body_and_attachments() {
    let bodies = [
        part("Content-Type: text/plain; charset=gb2312", GBK.encode("原价10080").0),
        part("Content-Type: text/html; charset=gb2312", GBK.encode("<p>原价<s>100</s>80").0),
    ];
    let forwarded = "Content-Type: message/rfc822\r\n\r\nSubject: earlier\r\nContent-Type: text/plain; charset=utf-8\r\n\
        Content-Transfer-Encoding: quoted-printable\r\n\r\n=E5=90=8C=E6=\r\n=84=8F\r\n";
    let parts = [
        multipart("alternative", &bodies),
        attachment("text/csv", "名單.csv", BIG5.encode("姓名,金額\n陳大文,三千五百").0),
        attachment("application/octet-stream", "报告.pdf", report()),
        attachment("application/octet-stream", "工具.exe", [0, 1, 2, 3].repeat(50)),
        forwarded.to_owned(),
    ];
    let mail = format!(
        "Subject: =?utf-8?B?{}?=\r\nFrom: Li <li@example.test>\r\nTo: a@example.test, b@example.test\r\n\
         Date: Fri, 4 Dec 2026 09:00:00 +0800\r\n{MIME}{}",
        STANDARD.encode("报价"),
        multipart("mixed", &parts)
    );
    let expected = "Subject: 报价\nFrom: Li <li@example.test>\nTo: a@example.test, b@example.test\n\
        Date: Fri, 4 Dec 2026 09:00:00 +0800\n原价~~100~~80\n[名單.csv]\n姓名,金額\n陳大文,三千五百\n\
        [报告.pdf，第 1 页]\n封面\n[报告.pdf，第 2 页]\n营业收入\n[part-7.eml]\nSubject: earlier\n同意";
    for name in ["quote.eml", "quote.txt"] {
        let (text, warnings) = read(name, &mail);
        assert_eq!(text, expected);
        assert_has(&warnings, &["已按 GBK 读取", "名單.csv：文字不是 UTF-8 编码，已按 Big5", "工具.exe：格式不支持"]);
    }
}

#[test]
fn old_cut_and_boxed_mails_are_read() {
    let old = GBK.encode("From: 张伟 <z@example.test>\nSubject: 会议通知\n\n周五下午开会，请准时参加。\n").0;
    assert_eq!(read("old.eml", old).0, "Subject: 会议通知\nFrom: 张伟 <z@example.test>\n周五下午开会，请准时参加。");

    let whole = MIME.to_owned() + &multipart("mixed", &[part("Content-Type: text/plain", "还在这里后面丢了")]);
    let (text, warnings) = read("cut.eml", &whole[..whole.len() - "\r\n--=mixed=--\r\n".len() - 16]);
    assert!(text.ends_with("\n还在这里") && warnings.contains("只读出了一部分"), "{text} {warnings}");

    let mail = |words| format!("From a Fri Dec  4 09:00:00 2026\n{MIME}{}\n", part("Content-Type: text/plain", words));
    assert_eq!(read("Inbox", mail("第一封") + &mail("第二封")).0, "[1.eml]\n第一封\n[2.eml]\n第二封");

    let notes = "From: 张三\nTo: 李四\nSubject: 纪要\nPlace: 三楼\n正文";
    assert_eq!(Reader::without_ocr().text("notes.txt", notes), notes);
}

#[test]
fn an_encrypted_or_outlook_mail_is_refused_with_the_cause() {
    let reader = Reader::without_ocr();
    let sealed = part("Content-Type: application/pkcs7-mime; smime-type=enveloped-data", [7; 60]);
    reader.refuses("a.eml", MIME.to_owned() + &sealed, "已加密");

    // A compound file is known by the names of its streams, which are padded to 64 bytes and followed by their length.
    let entry = |name: &str| {
        let mut entry: Vec<u8> = name.encode_utf16().flat_map(u16::to_le_bytes).collect();
        entry.resize(64, 0);
        [entry, vec![name.len() as u8 * 2 + 2]].concat()
    };
    let outlook = patched(fixture("letter.doc"), &entry("WordDocument"), &entry("__properties_version1.0"));
    reader.refuses("a.msg", outlook, "另存为 .eml");
}

#[test]
fn mhtml_is_read_whatever_it_is_called() {
    let parts = [
        "Content-Location: file:///C:/a.htm\r\nContent-Transfer-Encoding: quoted-printable\r\nContent-Type: text/html\r\n\r\n\
         <link rel=3DStylesheet href=\"a.files/style.css\"><p>=E6=80=BB=E4=BB=B7<b class=3Dold>9</b>8\r\n"
            .to_owned(),
        part("Content-Location: file:///C:/a.files/style.css\r\nContent-Type: text/css", ".old{text-decoration:line-through}"),
        part("Content-Location: file:///C:/a.files/sheet2.htm\r\nContent-Type: text/html", "<table><tr><td>房租<td>800"),
        part("Content-Location: file:///C:/a.files/filelist.xml\r\nContent-Type: text/xml", "<xml>files</xml>"),
    ];
    for name in ["a.mht", "a.doc", "a.xls"] {
        let text = Reader::without_ocr().text(name, MIME.to_owned() + &multipart("related", &parts));
        assert_eq!(text, "总价~~9~~8\n[sheet2.htm]\n房租\t800");
    }
}

fn epub(encrypted: &str) -> Vec<u8> {
    let package = r#"<package><manifest><item id="a" href="text/a.xhtml"/><item id="b" href="../%E5%BA%8F.xhtml"/>
        </manifest><spine><itemref idref="b"/><itemref idref="a"/></spine></package>"#;
    let references: String =
        encrypted.split(' ').map(|path| format!(r#"<enc:CipherReference URI="{path}"/>"#)).collect();
    let chapter =
        r#"<html><head><title/><link rel="stylesheet" href="../s.css"/></head><p>10<i class="up">5</i></p></html>"#;
    make::zip(&[
        ("mimetype", "application/epub+zip"),
        ("META-INF/container.xml", r#"<container><rootfile full-path="book/content.opf"/></container>"#),
        ("META-INF/encryption.xml", &format!("<encryption>{references}</encryption>")),
        ("book/content.opf", package),
        ("book/s.css", ".up { vertical-align: super }"),
        ("book/text/a.xhtml", chapter),
        ("序.xhtml", "<h1>序言</h1>"),
    ])
}

#[test]
fn a_book_is_read_in_the_order_of_its_spine_unless_it_has_drm() {
    let reader = Reader::without_ocr();
    assert_eq!(reader.text("a.epub", epub("book/font.otf")), "[序.xhtml]\n序言\n[book/text/a.xhtml]\n10⁵");
    reader.refuses("drm.epub", epub("book/text/a.xhtml %E5%BA%8F.xhtml"), "已加密");
}

#[test]
fn a_zip_gives_its_members_and_names_those_that_it_cannot_read() {
    let contract = make::docx(&(make::paragraph("采购合同") + END_OF_DOCX), "");
    let zip = make::zip(&[
        ("AAAA/BBBB.docx", contract.clone()),
        ("__MACOSX/._a.docx", vec![0, 5, 22, 7]),
        (".DS_Store", vec![0; 9]),
        ("empty.txt", Vec::new()),
        ("half.docx", contract[..200].to_vec()),
        ("inner.zip", make::zip(&[("报告.pdf", report())])),
    ]);
    let (text, warnings) = read("all.zip", patched(zip, b"AAAA/BBBB", &GBK.encode("资料/合同").0));
    let expected =
        "[资料/合同.docx]\n采购合同\n[inner.zip/报告.pdf，第 1 页]\n封面\n[inner.zip/报告.pdf，第 2 页]\n营业收入";
    assert_eq!(text, expected);
    assert!(warnings.lines().count() == 1 && warnings.contains("half.docx：已损坏"), "{warnings}");

    let programs = (1..=7).map(|number| (format!("{number}.bin"), vec![1; 50]));
    let files: Vec<_> = programs.chain([("a.txt".into(), b"words".into())]).collect();
    assert_has(&read("a.zip", make::zip(&files)).1, &["1.bin, 2.bin, 3.bin, 4.bin, 5.bin 等 7 个文件：格式不支持"]);
    Reader::without_ocr().refuses("b.zip", make::zip(&files[..7]), "里面的文件都读不了");
}

#[test]
fn encrypted_members_are_named() {
    let zip = |open: &[&str]| {
        let (mut zip, options) = (ZipWriter::new(Cursor::new(Vec::new())), SimpleFileOptions::default());
        let locked = ("工资.txt", options.with_deprecated_encryption(b"secret").unwrap());
        for (name, options) in open.iter().map(|name| (*name, options)).chain([locked]) {
            zip.start_file(name, options).unwrap();
            zip.write_all(b"words").unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    let (text, warnings) = read("some.zip", zip(&["a.txt"]));
    assert!(text == "[a.txt]\nwords" && warnings.contains("工资.txt：已加密"), "{text} {warnings}");
    Reader::without_ocr().refuses("all.zip", zip(&[]), "需要密码");
}

#[test]
fn limits_hold_for_the_sum_of_the_members() {
    let reader = Reader::without_ocr();
    let twice = |name: &str, content: &[u8]| make::zip(&[(format!("1{name}"), content), (format!("2{name}"), content)]);
    reader.refuses(
        "thick.zip",
        twice(".pdf", &make::pdf(&[make::Page { text: "页", scan: None }; 1001])),
        "超过 2000 页",
    );
    reader.refuses("wordy.zip", twice(".txt", "a".repeat(17 << 20).as_bytes()), "文字超过 32 MB");

    let mut docx = make::docx(END_OF_DOCX, "");
    let listing = docx.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    docx[listing + 24..][..4].copy_from_slice(&(300_u32 << 20).to_le_bytes());
    reader.refuses("swollen.zip", twice(".docx", &docx), "上限 500 MB");

    let wrap = |inner, level: u8| make::zip(&[("a.txt", vec![b'0' + level]), ("z.zip", inner)]);
    let (text, warnings) = read("deep.zip", (0..6).rev().fold(Vec::new(), wrap));
    assert!(text.ends_with("[z.zip/z.zip/z.zip/a.txt]\n3"), "{text}");
    assert_has(&warnings, &["z.zip/z.zip/z.zip/z.zip：套了 3 层以上"]);
}

#[test]
fn pictures_and_scans_within_reach_ocr_or_are_counted() {
    let picture = |words| make::picture(600, 300, &[(words, 40, 100)]);
    let png = |words| make::encode(&picture(words), ImageFormat::Png);
    let page = [
        part("Content-Type: text/html", "<p>见图<img src='cid:one'>"),
        part("Content-Type: image/png\r\nContent-ID: <one>", png("会议时间")),
    ];
    let scan = make::pdf(&[make::Page { text: "", scan: Some(&picture("盖章后生效")) }]);
    let zip = make::zip(&[("scan.pdf", scan), ("photo.png", png("合同原件"))]);
    let parts = [multipart("related", &page), attachment("application/zip", "a.zip", zip)];
    let mail = MIME.to_owned() + &multipart("mixed", &parts);
    let text = Reader::with_ocr().text("a.eml", &mail);
    assert_has(&text, &["见图[", "会议时间", "[a.zip/scan.pdf，第 1 页]\n盖章后生效", "[a.zip/photo.png]", "合同原件"]);
    assert_has(&read("a.eml", &mail).1, &["有 1 页是扫描件", "2 张图片"]);
}

#[test]
fn a_zip_of_source_code_is_searchable_and_still_reaches_the_agent_as_a_file() {
    let bot = Bot::start();
    bot.llm.script(|_| vec![Part::text("好的")]);
    bot.phone.file("project.zip", &make::zip(&[("src/main.py", "# 计算违约金\nprint(1)"), (".git/HEAD", "ref: main")]));
    bot.phone.expect("已保存 project.zip");
    assert_has(&bot.phone.ask("/find 违约金"), &["project.zip", "src/main.py"]);
    bot.phone.say("解压后跑一下");
    bot.phone.expect("好的");
    assert_has(&bot.llm.requests()[0].last_user_text, &["/project.zip"]);
}

#[test]
fn a_file_that_only_the_agent_can_open_is_no_failure() {
    let bot = Bot::start();
    let binary: Vec<u8> = (0..4096u32).map(|at| (at * 7 % 256) as u8).collect();
    let files = [
        ("build.zip", make::zip(&[("app.bin", &binary)])),
        ("fixtures.zip", make::zip(&[("cut.pdf", "%PDF-1.7 and no more")])),
        ("blank.zip", make::zip(&[("pkg/__init__.py", "")])),
        ("dump.db", binary.clone()),
        ("mixed.zip", make::zip(&[("app.bin", &binary[..]), ("README.md", b"how to run it")])),
    ];
    for (name, content) in &files {
        bot.phone.file(name, content);
        let told = bot.phone.expect(&format!("已保存 {name}")).text;
        let alarms = ["没能", "不支持", "读不了", "损坏", "没有读"];
        assert!(told.contains("agent 可以") && !alarms.iter().any(|words| told.contains(words)), "{told}");
    }
    bot.phone.file("cut.zip", &files[0].1[..60]);
    assert_has(&bot.phone.expect("已保存 cut.zip").text, &["已损坏"]);

    bot.llm.script(|request| match request.tool_results.first() {
        None => {
            let path = request.last_user_text.split(['：', ' ']).find(|word| word.ends_with("/build.zip")).unwrap();
            vec![Part::bash(&format!("grep -ao app.bin {path}"))]
        }
        Some(result) => vec![Part::text(format!("里面有 {result}"))],
    });
    bot.exchange("解压看看", "里面有 app.bin");
    assert_has(&bot.llm.requests()[0].last_user_text, &files.map(|(name, _)| name));
}
