//! Pictures: those that are turned, unclear or very long, and those inside documents.

use std::{
    fs,
    io::{Cursor, Read},
};

use image::{
    ImageFormat, RgbImage,
    imageops::{blur, rotate90, rotate180, rotate270},
};

use crate::components::cache;
use crate::documents::make::{self, Page, paragraph};
use crate::support::{
    bot::{Bot, Ran},
    llm::Part,
    sandbox::Agent,
};

const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const END_OF_DOCX: &str = "</w:body></w:document>";
/// The header of a metafile, which is all that a reader looks at.
const EMF: &[u8] = b"\x01\0\0\0\x6c\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0 EMF";

fn with_ocr(agent: Agent) -> Bot {
    Bot::with(agent).env("WECREW_COMPONENTS", cache("components"))
}

fn read(bot: &Bot, name: &str, content: &[u8]) -> Ran {
    fs::write(bot.sandbox.home.join(name), content).unwrap();
    bot.cli(&["files", "text", name], "")
}

/// Returns the lines that are not blank, of a file that must be read without a warning.
#[track_caller]
fn text(bot: &Bot, name: &str, content: &[u8]) -> String {
    let ran = read(bot, name, content);
    assert!(ran.code == Some(0) && ran.stderr.is_empty(), "{name}: {ran:?}");
    ran.stdout.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn png(picture: &RgbImage) -> Vec<u8> {
    make::encode(picture, ImageFormat::Png)
}

fn sign(words: &str) -> Vec<u8> {
    png(&make::picture(320, 96, &[(words, 20, 30)]))
}

/// Adds parts to an Office file. Each is the part that refers to it, the kind of that relationship, its path and its
/// content. A relationship has the id `p` followed by the position of its entry here.
fn with_parts(file: Vec<u8>, parts: &[(&str, &str, &str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).unwrap();
    let mut files = std::collections::BTreeMap::new();
    for index in 0..archive.len() {
        let (mut member, mut content) = (archive.by_index(index).unwrap(), Vec::new());
        member.read_to_end(&mut content).unwrap();
        files.insert(member.name().to_owned(), content);
    }
    for (index, (parent, kind, path, content)) in parts.iter().enumerate() {
        let (folder, name) = parent.rsplit_once('/').unwrap();
        let empty =
            r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"></Relationships>"#;
        let list = files.entry(format!("{folder}/_rels/{name}.rels")).or_insert(empty.into());
        let entry = format!(r#"<Relationship Id="p{index}" Type="{RELATIONSHIPS}/{kind}" Target="/{path}"/></"#);
        *list = String::from_utf8_lossy(list).replace("</", &entry).into();
        files.insert(path.to_string(), content.to_vec());
    }
    make::zip(&files.into_iter().collect::<Vec<_>>())
}

fn blip(index: usize) -> String {
    format!(r#"<a:blip xmlns:a="a" xmlns:r="{RELATIONSHIPS}" r:embed="p{index}"/>"#)
}

/// A Word file with these words, and then these pictures.
fn illustrated(words: &str, pictures: &[&[u8]]) -> Vec<u8> {
    let drawing = |index| format!("<w:p><w:r><w:drawing>{}</w:drawing></w:r></w:p>", blip(index));
    let body = paragraph(words) + &(0..pictures.len()).map(drawing).collect::<String>() + END_OF_DOCX;
    let paths: Vec<String> = (0..pictures.len()).map(|index| format!("word/media/{index}.png")).collect();
    let parts = paths.iter().zip(pictures).map(|(path, picture)| ("word/document.xml", "image", &path[..], *picture));
    with_parts(make::docx(&body, ""), &parts.collect::<Vec<_>>())
}

#[test]
fn a_picture_or_a_scan_is_read_whichever_way_up_it_is() {
    let bot = with_ocr(Agent::None);
    let cells = [("季度采购清单", 20, 20), ("螺丝", 20, 90), ("1", 160, 90), ("69.00", 260, 90)];
    let page =
        make::picture(400, 220, &[&cells[..], &[("螺母", 20, 150), ("6", 160, 150), ("908", 260, 150)]].concat());
    let words = "季度采购清单\n螺丝\t1\t69.00\n螺母\t6\t908";
    for turned in [rotate90(&page), rotate180(&page), rotate270(&page)] {
        assert_eq!(text(&bot, "photo.jpg", &make::encode(&turned, ImageFormat::Jpeg)), words);
    }
    let scan = rotate270(&make::picture(600, 600, &[("双方签字盖章后生效", 40, 200), ("一式两份", 40, 260)]));
    let pdf = make::pdf(&[Page { text: "", scan: Some(&scan) }]);
    assert_eq!(text(&bot, "scan.pdf", &pdf), "[第 1 页]\n双方签字盖章后生效\n一式两份");
}

#[test]
fn vertical_chinese_is_read_from_the_right() {
    let columns = ["今年招收新生三百名", "学费每年八千六百元", "逾期不候"];
    let letters: Vec<(String, u32, u32)> = (0..)
        .zip(columns)
        .flat_map(|(x, column)| (0..).zip(column.chars()).map(move |(y, it)| (it.into(), 150 - x * 55, 80 + y * 33)))
        .collect();
    let mut placed: Vec<_> = letters.iter().map(|(letter, x, y)| (letter.as_str(), *x, *y)).collect();
    placed.push(("招生简章", 50, 16));
    let read = text(&with_ocr(Agent::None), "notice.png", &png(&make::picture(220, 400, &placed)));
    assert_eq!(read, format!("招生简章\n{}", columns.join("\n")));
}

#[test]
fn a_line_that_runs_through_a_very_wide_picture_stays_whole() {
    let line = "这一句话横跨两块图的接缝而不应被切断或者重复";
    let wide = make::picture(2600, 120, &[("起点", 20, 40), (line, 1000, 40), ("终点", 2500, 40)]);
    assert_eq!(text(&with_ocr(Agent::None), "wide.png", &png(&wide)), format!("起点\t{line}\t终点"));
}

#[test]
fn unclear_words_bring_a_warning_and_junk_is_withheld() {
    let bot = with_ocr(Agent::None);
    let mut page =
        make::picture(480, 200, &[("出租方将三楼房屋租给承租方", 20, 30), ("续租须提前两个月告知对方", 20, 120)]);
    let blurred = blur(&page, 5.0);
    let ran = read(&bot, "blurred.png", &png(&blurred));
    assert!(ran.code == Some(1) && ran.stdout.is_empty() && ran.stderr.contains("看不清"), "{ran:?}");

    image::imageops::replace(&mut page, &image::imageops::crop_imm(&blurred, 0, 100, 480, 100).to_image(), 0, 100);
    let ran = read(&bot, "half.png", &png(&page));
    assert!(ran.stdout == "出租方将三楼房屋租给承租方\n" && ran.stderr.contains("可能读错或漏读"), "{ran:?}");
}

#[test]
fn the_pictures_of_a_word_file_are_read_or_counted() {
    let (receipt, icon) = (sign("实付三万元"), png(&RgbImage::new(32, 32)));
    let file = illustrated("付款凭证", &[&receipt, &icon, &receipt, EMF]);
    let (bot, bare) = (with_ocr(Agent::None), Bot::with(Agent::None));
    let ran = read(&bot, "a.docx", &file);
    assert_eq!(ran.stdout.split_whitespace().collect::<String>(), "付款凭证[Picture,byOCR:实付三万元]");
    assert!(ran.stderr.lines().count() == 1 && ran.stderr.contains("1 张图片没有读：是 EMF"), "{ran:?}");
    let ran = read(&bare, "a.docx", &file);
    assert!(ran.stdout == "付款凭证\n" && ran.stderr.contains("1 张图片没有读。发送 /install ocr"), "{ran:?}");

    let scan = illustrated("", &[&make::encode(&make::picture(320, 96, &[("只有扫描件", 20, 30)]), ImageFormat::Tiff)]);
    assert_eq!(text(&bot, "scan.docx", &scan), "[Picture, by OCR: 只有扫描件]");
    assert!(read(&bare, "scan.docx", &scan).stderr.contains("需要 OCR"));
    assert!(read(&bot, "drawing.docx", &illustrated("", &[EMF])).stderr.contains("只有图片"));
}

#[test]
fn a_pictures_words_go_with_its_slide_or_sheet() {
    let bot = with_ocr(Agent::None);
    let (slide, picture) = ("ppt/slides/slide1.xml", sign("增长四成"));
    let shapes = format!(
        r#"<p:sld xmlns:p="p"><p:cSld><p:spTree><p:pic><p:blipFill>{}</p:blipFill></p:pic></p:spTree></p:cSld></p:sld>"#,
        blip(0)
    );
    let deck = with_parts(
        make::pptx(&[("开场", ""), ("", ""), ("结论", "")]),
        &[(slide, "image", "ppt/media/a.png", &picture), ("ppt/unused.xml", "slide", slide, shapes.as_bytes())],
    );
    let slides = "[第 1 张幻灯片]\n开场\n[第 2 张幻灯片]\n[Picture, by OCR: 增长四成]\n[第 3 张幻灯片]\n结论";
    assert_eq!(text(&bot, "a.pptx", &deck), slides);

    let (drawing, anchors) = ("xl/drawings/a.xml", format!("<wsDr>{}</wsDr>", blip(0)));
    let book = with_parts(
        make::xlsx(&[("收入", "一月"), ("支出", "房租")]),
        &[
            (drawing, "image", "xl/media/a.png", &picture),
            ("xl/worksheets/sheet0.xml", "drawing", drawing, anchors.as_bytes()),
        ],
    );
    assert_eq!(text(&bot, "a.xlsx", &book), "[工作表 收入]\n一月\n[Picture, by OCR: 增长四成]\n[工作表 支出]\n房租");
}

/// The files were made with python-docx, python-pptx and openpyxl, and saved by LibreOffice 7.4.
#[test]
fn pictures_are_found_in_old_office_files_opendocument_and_rtf() {
    let bot = with_ocr(Agent::None);
    let mut archive = zip::ZipArchive::new(Cursor::new(include_bytes!("documents/illustrated.zip"))).unwrap();
    let (first, second) = ("[Picture, by OCR: 实付三万元]", "[Picture, by OCR: 增长四成]");
    let letter = format!("证据一\n{first}\n证据二\n{second}\n以上");
    let deck = format!("[第 1 张幻灯片]\n开场\n{first}\n[第 2 张幻灯片]\n{second}\n[第 3 张幻灯片]\n结论");
    let book = format!("[工作表 收入]\n一月\n{first}\n[工作表 图]\n{second}\n[工作表 支出]\n房租");
    let files = [
        ("letter.docx", &letter),
        ("letter.odt", &letter),
        ("letter.rtf", &letter),
        ("letter.doc", &format!("证据一\n证据二\n以上\n{first}\n{second}")),
        ("talk.ppt", &deck),
        ("talk.odp", &deck),
        ("book.xls", &book),
        ("book.ods", &book),
    ];
    for (name, expected) in files {
        let mut content = Vec::new();
        archive.by_name(name).unwrap().read_to_end(&mut content).unwrap();
        assert_eq!(&text(&bot, name, &content), expected, "{name}");
    }
}

#[test]
fn a_picture_in_rtf_may_be_binary() {
    let picture = sign("收据两千元");
    let rtf = [format!(r"{{\rtf1 Paid{{\pict\pngblip\bin{} ", picture.len()).as_bytes(), &picture, b"}\\par}"].concat();
    assert_eq!(text(&with_ocr(Agent::None), "a.rtf", &rtf), "Paid\n[Picture, by OCR: 收据两千元]");
}

#[test]
fn a_picture_within_a_cell_of_wps_stays_in_its_row() {
    let (list, picture) = ("xl/cellimages.xml", sign("发票八百元"));
    let cells = format!(r#"<cellImages><pic><cNvPr id="2" name="ID_0A1B"/>{}</pic></cellImages>"#, blip(0));
    let book = with_parts(
        make::xlsx(&[("报销", "张三\t=DISPIMG(\"ID_0A1B\",1)\t已批\n李四")]),
        &[(list, "image", "xl/media/a.png", &picture), ("xl/workbook.xml", "cellImage", list, cells.as_bytes())],
    );
    let rows = "[工作表 报销]\n张三\t[Picture, by OCR: 发票八百元]\t已批\n李四";
    assert_eq!(text(&with_ocr(Agent::None), "a.xlsx", &book), rows);
}

#[test]
fn many_pictures_do_not_keep_a_documents_text_waiting() {
    let bot = with_ocr(Agent::None).log_in();
    let mut pictures: Vec<Vec<u8>> = (0..12).map(|more| png(&RgbImage::new(160 + more, 40))).collect();
    pictures.push(sign("仓库在三号楼"));
    bot.phone.file("相册.docx", &illustrated("现场照片", &pictures.iter().map(Vec::as_slice).collect::<Vec<_>>()));
    assert!(bot.phone.expect("已保存 相册.docx").text.contains("已读入 4 字"));
    bot.phone.expect("已用 OCR 读入 相册.docx");
    assert!(bot.phone.ask("/find 仓库").contains("仓库在三号楼"));
}

#[test]
fn a_long_screenshot_reaches_every_agent_in_strips() {
    let (tall, wide) = (RgbImage::new(200, 4000), RgbImage::new(2600, 100));
    for agent in [Agent::Omp, Agent::Claude, Agent::Codex, Agent::Acp] {
        let bot = Bot::with(agent).log_in();
        bot.phone.photo(&png(&tall));
        bot.phone.file("宽图.png", &png(&wide));
        bot.phone.say("这是什么");
        let request = bot.llm.expect("这是什么");
        assert_eq!(request.images, 3 + 2, "{}", request.last_user_text);
        assert!(request.last_user_text.contains("切成 3 段") && !request.last_user_text.contains("OCR"));
    }
}

#[test]
fn a_question_right_behind_a_long_screenshot_gets_its_words() {
    let bot = with_ocr(Agent::Omp).log_in();
    bot.llm.script(|_| vec![Part::text("好的")]);
    bot.phone.photo(&png(&make::picture(300, 2800, &[("聊天记录", 20, 30), ("尾款五万二千元", 20, 2600)])));
    bot.phone.say("还差多少钱");
    let request = bot.llm.expect("还差多少钱");
    assert!(request.images == 2 && request.last_user_text.contains("尾款五万二千元"), "{}", request.last_user_text);
}
