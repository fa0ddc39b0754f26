//! OpenDocument texts.

use super::{converted, converted_contract};
use crate::documents::{Reader, make};

fn odt(styles: &str, body: &str, manifest: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content><office:automatic-styles>{styles}</office:automatic-styles>\
         <office:body><office:text>{body}</office:text></office:body></office:document-content>"
    );
    let manifest = format!("<manifest:manifest>{manifest}</manifest:manifest>");
    let kind = "application/vnd.oasis.opendocument.text";
    make::zip(&[("mimetype", kind), ("content.xml", &content), ("META-INF/manifest.xml", &manifest)])
}

#[test]
fn an_odt_reads_like_the_docx_that_it_was_saved_from() {
    let body = converted_contract().replace("ⁿ (", "ⁿ(");
    let expected = format!("页眉\n{body}\n框里的话\n含税\nComment (Li): 待核对");
    assert_eq!(Reader::without_ocr().text("a.odt", converted("contract.odt")), expected);
}

#[test]
fn a_list_starts_anew_unless_it_continues_another() {
    let style = r#"<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="A"
        style:num-prefix="(" style:num-suffix=")"/></text:list-style>"#;
    let list = |more| {
        format!(
            r#"<text:list text:style-name="L" {more}><text:list-item><text:p>x</text:p></text:list-item></text:list>"#
        )
    };
    let body = ["xml:id='a'", "text:continue-numbering='true'", "", "text:continue-list='a'"].map(list).concat();
    assert_eq!(Reader::without_ocr().text("a.odt", odt(style, &body, "")), "(A) x\n(B) x\n(A) x\n(C) x");
}

#[test]
fn repeated_cells_are_written_out_up_to_the_limit() {
    let table = |count: u32| {
        let body = format!(
            r#"<table:table><table:table-row table:number-rows-repeated="{count}"><table:table-cell
            table:number-columns-repeated="{count}"><text:p>7</text:p></table:table-cell></table:table-row></table:table>"#
        );
        odt("", &body, "")
    };
    let reader = Reader::without_ocr();
    assert_eq!(reader.text("a.odt", table(2)), "7\t7\n7\t7");
    reader.refuses("a.odt", table(1_000_000), "文字超过 32 MB");
}

#[test]
fn an_odt_with_a_password_is_refused() {
    let entry = "<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>";
    Reader::without_ocr().refuses("a.odt", odt("", "", entry), "已加密");
}
