//! RTF files.

use super::{converted, converted_contract};
use crate::documents::{Reader, make};

const HEADER: &str = r"{\rtf1\ansi\ansicpg936\deff0{\fonttbl{\f0\fcharset134 \'cb\'ce\'cc\'e5;}{\f1\fcharset136 PMingLiU;}
{\f2\fcharset0 Arial;}{\f3\fcharset2 Wingdings 2;}}{\info{\title secret}}{\*\generator x;}";

fn text(body: &str) -> String {
    Reader::without_ocr().text("a.doc", format!("{HEADER}{body}}}"))
}

#[test]
fn an_rtf_reads_like_the_docx_that_it_was_saved_from() {
    // LibreOffice saves neither the text box nor the states of the tick boxes.
    let body = converted_contract().replace("☒同意☐反对", "同意反对");
    let expected = format!("页眉\n{body}\n含税\nComment (Li): 待核对");
    assert_eq!(Reader::without_ocr().text("a.rtf", converted("contract.rtf")), expected);
}

#[test]
fn bytes_are_read_by_the_character_set_of_their_font() {
    let body = r"\'c4\'e3\'ba
\'c3{\f1 \'b3\\\'a5\\}{\f2  caf\'e9 }{\f3 R}{\uc2\u20013\'d6\'d0}\u-10179?\u-8704?{\*\data\bin2 }}}\{1\}";
    assert_eq!(text(body), "你好許功 café ☑中😀{1}");
    assert_eq!(Reader::without_ocr().text("a.rtf", r"{\rtf1\ansi \'c4\'e3\'ba\'c3}"), "你好");
}

#[test]
fn a_list_without_drawn_labels_is_counted() {
    let lists = r"{\*\listtable{\list{\listlevel\levelnfc39\levelstartat3{\leveltext\'03\'b5\'da\'00\'cc\'f5;}}\listid7}}
{\*\listoverridetable{\listoverride\listid7\ls1}}";
    assert_eq!(text(&format!(r"{lists}\pard\ls1 a\par b\par\pard c")), "第三条 a\n第四条 b\nc");
}

#[test]
fn a_note_does_not_look_like_its_mark() {
    let body = r"x{\super 2{\footnote 30 days}{\*\atnauthor Li}{\*\annotation why}}";
    assert_eq!(text(body), "x²\n30 days\nComment (Li): why");
}

#[test]
fn a_tick_box_gives_its_state() {
    let tick_box =
        |state| format!(r"{{\field{{\*\fldinst FORMCHECKBOX {{\*\formfield{{\fftype1{state}}}}}}}{{\fldrslt}}}}");
    assert_eq!(text(&(tick_box(r"\ffres25\ffdefres1") + &tick_box(r"\ffres0"))), "☒☐");
}

#[test]
fn an_embedded_workbook_is_read_in_its_place() {
    let mut storage = cfb::CompoundFile::create(std::io::Cursor::new(Vec::new())).unwrap();
    let book = make::xlsx(&[("表", "rent\t800")]);
    std::io::copy(&mut &book[..], &mut storage.create_stream("Package").unwrap()).unwrap();
    let data = hex::encode(storage.into_inner().into_inner());
    assert_eq!(text(&format!(r"costs{{\object{{\*\objdata 0105{data}}}}}\par end")), "costs\nrent\t800\nend");
}

#[test]
fn an_rtf_that_is_cut_short_or_too_deep_is_read_in_part() {
    let deep = format!("{HEADER}kept{}lost{}}}", "{".repeat(100_000), "}".repeat(100_000));
    for content in [format!(r"{HEADER}kept{{\b\'c"), deep] {
        let ran = Reader::without_ocr().run("a.rtf", content);
        assert!(ran.stdout.starts_with("kept") && ran.stderr.contains("只读出了一部分"), "{ran:?}");
    }
}
