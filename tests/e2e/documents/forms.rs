//! The fields and figures of a PDF.

use super::{Reader, make};

fn read(drawing: &str, page_keys: &str, further: &[&str]) -> String {
    page(drawing, page_keys, further).replace('\t', " ")
}

/// Returns the text of a PDF of one page. The further objects are numbered from 5.
pub fn page(drawing: &str, page_keys: &str, further: &[&str]) -> String {
    let fonts = "/F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/M<</Type/Font/Subtype/Type1/BaseFont/Courier>>\
        /S<</Type/Font/Subtype/Type1/BaseFont/Symbol>>/W<</Type/Font/Subtype/TrueType/BaseFont/ABCDEF+Wingdings2/Encoding/WinAnsiEncoding>>";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Count 1/Kids[3 0 R]>>",
        &format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 500]/Resources<</Font<<{fonts}>>>>/Contents 4 0 R{page_keys}>>"
        ),
        &format!("<</Length {}>>\nstream\n{drawing}\nendstream", drawing.len()),
    ];
    let file = make::pdf_of(objects.iter().chain(further).map(|object| object.as_bytes().to_vec()).collect());
    Reader::without_ocr().text("a.pdf", file).replace("[第 1 页]\n", "")
}

/// Draws each text in ten points at its x and y.
pub fn words(texts: &[(&str, u32, u32)]) -> String {
    texts.iter().map(|(text, x, y)| format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n")).collect()
}

/// Returns a field's box, whose bottom left corner is given.
fn widget(x: u32, y: u32, width: u32, keys: &str) -> String {
    format!("<</Subtype/Widget/Rect[{x} {y} {} {}]{keys}>>", x + width, y + 14)
}

#[test]
fn each_value_stands_once_beside_its_label() {
    let labels = words(&[
        ("Name:", 20, 400),
        ("Amount:", 150, 400),
        ("Rate: __________ Tax: __________", 20, 370),
        ("City", 20, 340),
        ("Approved:", 20, 310),
        ("Printed:", 20, 280),
        ("7.25", 72, 280),
    ]);
    let annotations = [
        widget(60, 397, 80, "/FT/Tx/V<FEFF5F204E09>"),
        widget(200, 397, 150, "/Parent 5 0 R"),
        widget(47, 367, 55, "/FT/Tx"),
        widget(126, 367, 55, "/FT/Tx/V(-0.5)"),
        widget(60, 337, 80, "/FT/Ch/V(sh)/Opt[[(bj)(Beijing)][(sh)(Shanghai)]]"),
        widget(200, 337, 80, "/FT/Tx/F 2/V(hidden)"),
        widget(70, 277, 80, "/FT/Tx/V(7.25)"),
    ];
    let note = "<</Subtype/FreeText/Rect[80 307 250 321]/Contents(99.50)>>";
    let text = read(&labels, &format!("/Annots[{} 6 0 R]", annotations.concat()), &["<</FT/Tx/V(4821.50)>>", note]);
    assert_eq!(text, "Name: 张三 Amount: 4821.50\nRate: ____ Tax: -0.5\nCity Shanghai\nApproved: 99.50\nPrinted: 7.25");
}

#[test]
fn only_the_chosen_boxes_are_ticked() {
    let labels = words(&[("Cash", 40, 400), ("Card", 120, 400), ("Receipt", 40, 370), ("Urgent", 120, 370)]);
    let annotations = [
        widget(20, 397, 14, "/Parent 5 0 R/AS/Off/AP<</N<</cash null>>>>"),
        widget(100, 397, 14, "/Parent 5 0 R/AS/card/AP<</N<</card 5 0 R>>>>"),
        widget(20, 367, 14, "/FT/Btn/V/Yes"),
        widget(100, 367, 14, "/FT/Btn/V/Off"),
    ];
    let text = read(&labels, &format!("/Annots[{}]", annotations.concat()), &["<</FT/Btn/Ff 32768/V/card>>"]);
    assert_eq!(text, "☐ Cash ☑ Card\n☑ Receipt ☐ Urgent");
}

#[test]
fn a_field_without_a_value_gives_what_is_drawn_in_it() {
    let drawing = words(&[("12.75", 2, 3)]);
    let picture = format!(
        "<</Subtype/Form/BBox[0 0 80 14]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>/Length {}>>\nstream\n{drawing}\nendstream",
        drawing.len()
    );
    let annotations = format!("/Annots[{}]", widget(60, 397, 80, "/FT/Tx/AP<</N 5 0 R>>"));
    assert_eq!(read(&words(&[("Total:", 20, 400)]), &annotations, &[&picture]), "Total: 12.75");
}

#[test]
fn a_form_that_lies_sideways_is_read_upright() {
    let labels = format!("0 1 -1 0 400 0 cm {}", words(&[("Net:", 20, 300), ("Tax:", 20, 270)]));
    let field = |x: u32, value| format!("<</Subtype/Widget/FT/Tx/V({value})/Rect[{x} 60 {} 140]>>", x + 14);
    let keys = format!("/Rotate 90/Annots[{}{}]", field(89, "1.50"), field(119, "2.50"));
    assert_eq!(read(&labels, &keys, &[]), "Net: 1.50\nTax: 2.50");
}

#[test]
fn numbers_that_stand_close_get_no_decimal_point() {
    let cells = words(&[("12", 20, 400), ("50", 40, 400)]);
    assert_eq!(read(&format!("{cells}BT /M 10 Tf 20 370 Td (3.25) Tj ET"), "", &[]), "12 50\n3.25");
    assert_eq!(read(&(cells + &words(&[("12.50", 20, 370)])), "", &[]), "12 50\n12.50");
}

#[test]
fn an_exponent_does_not_join_its_number() {
    let moved = "BT /M 10 Tf 20 400 Td (Limit 10) Tj /M 7 Tf 48 4 Td (5) Tj /M 10 Tf 4.2 -4 Td ( each) Tj ET";
    assert_eq!(read(moved, "", &[]), "Limit 10⁵ each");
    let risen = "BT /M 10 Tf 20 400 Td (2.5 x 10) Tj /M 7 Tf 4 Ts (-3) Tj /M 10 Tf 0 Ts ( mol) Tj ET";
    assert_eq!(read(risen, "", &[]), "2.5 x 10⁻³ mol");
    let smaller = "BT /M 10 Tf 20 400 Td (Price 10) Tj /M 7 Tf (5) Tj ET";
    assert_eq!(read(smaller, "", &[]), "Price 105");
}

#[test]
fn a_symbol_font_gives_its_signs() {
    let dose = "BT /M 10 Tf 20 400 Td (50) Tj /S 10 Tf (m) Tj /M 10 Tf (g at 4) Tj /S 10 Tf (\\260) Tj ET\n";
    assert_eq!(read(dose, "", &[]), "50μg at 4°");
    assert_eq!(read(&(words(&[("Ready", 20, 400)]) + "BT /W 10 Tf 54 400 Td (R) Tj ET"), "", &[]), "Ready ☑");
}
