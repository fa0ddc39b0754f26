//! Spreadsheets read as a person sees them.

use std::io::{Cursor, Read};

use super::{Reader, assert_has, make};

/// Returns a workbook made for these tests. LibreOffice 7.4 saved the reports, and xlwt wrote `by-script.xls`.
fn workbook(name: &str) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(include_bytes!("workbooks.zip"))).unwrap();
    let mut content = Vec::new();
    archive.by_name(name).unwrap().read_to_end(&mut content).unwrap();
    content
}

fn one_row(cells: &str) -> String {
    format!(r#"<sheetData><row r="1">{cells}</row></sheetData>"#)
}

fn ods(rows: &str) -> Vec<u8> {
    let content = format!(r#"<office:document-content><table:table table:name="表">{rows}"#);
    make::zip(&[("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), ("content.xml", &content)])
}

const END_OF_ODS: &str = "</table:table></office:document-content>";

#[test]
fn one_report_reads_alike_in_every_format() {
    let reader = Reader::without_ocr();
    for name in ["report.xlsx", "report.xls", "report.ods"] {
        let phrases = [
            "[工作表 表]\n报表标题\n部门\t姓名\t上半年\t上半年\n\t\t一月\t二月\n",
            "销售部\t甲\t500\t1\n销售部\t乙\t(merged) 500\t2\n",
            "\tx_x000D_y\tTRUE\t#DIV/0!\n",
            "10⁵ H₂O\t~~100~~120\t~~300~~\t~~作废~~\n",
            "9:00\t37:30\t12.3万\t000123\t3/8/2026",
            "\nB4: 批注 二行\n第一行 A&B <c>\n第二行 12\n34\n",
            "[工作表 藏]\n[Hidden sheet]\n\t\t秘",
        ];
        assert_has(&reader.text(name, workbook(name)), &phrases);
    }
}

#[test]
fn strings_lose_their_escapes_and_phonetic_guides() {
    let strings = r#"<si><t>甲_x000D_&#10;乙</t></si><si><t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh></si>"#;
    let inline = r#"<is><r><rPr><strike/></rPr><t>8</t></r><r><t>9</t></r><rPh><t>ク</t></rPh></is>"#;
    let cells = format!(r#"<c r="B1" t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="inlineStr">{inline}</c>"#);
    let book = make::xlsx_of("", "", strings, &one_row(&cells));
    assert_eq!(Reader::without_ocr().text("a.xlsx", book), "[工作表 表]\n\t甲 乙\t東京\t~~8~~9");
}

#[test]
fn dates_count_from_the_workbook_s_epoch() {
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="31"/></cellXfs>"#;
    let cells = r#"<c s="1"><v>44627</v></c><c s="1" t="d"><v>2026-03-09T00:00:00</v></c>"#;
    let book = make::xlsx_of(r#"<workbookPr date1904="1"/>"#, styles, "", &one_row(cells));
    assert_eq!(Reader::without_ocr().text("a.xlsx", book), "[工作表 表]\n2026年3月8日\t2026年3月9日");
}

#[test]
fn a_formula_without_a_result_is_given_with_a_warning() {
    let reader = Reader::without_ocr();
    let shared = r#"<c><f t="shared" si="0" ref="A1:B1">A2*2</f><v></v></c><c><f t="shared" si="0"/></c>"#;
    let zero = one_row("<c><f>SUM(A2:A3)</f><v>0</v></c>");
    let cell = r#"<table:table-row><table:table-cell table:formula="of:=SUM([.A2:.A3])"/></table:table-row>"#;
    let books = [
        (make::xlsx_of("", "", "", &one_row(shared)), "=A2*2\t=B2*2"),
        (make::xlsx_of(r#"<calcPr fullCalcOnLoad="1"/>"#, "", "", &zero), "=SUM(A2:A3)"),
        (workbook("by-script.xls"), "5\t=A1*2\tx"),
        (ods(&format!("{cell}{END_OF_ODS}")), "=SUM(A2:A3)"),
    ];
    for (book, row) in books {
        let ran = reader.run("book", book);
        assert!(ran.stdout.lines().last() == Some(row) && ran.stderr.contains("只存了公式"), "{ran:?}");
    }

    let computed = one_row(r#"<c t="str"><f>""</f><v/></c><c><f>1-1</f><v>0</v></c>"#);
    assert_eq!(reader.text("a.xlsx", make::xlsx_of("", "", "", &computed)), "[工作表 表]\n\t0");
}

#[test]
fn a_small_file_cannot_ask_for_endless_cells() {
    let reader = Reader::without_ocr();
    let merge = r#"<mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>"#;
    let book = make::xlsx_of("", "", "", &(one_row("<c><v>7</v></c>") + merge));
    assert_eq!(reader.text("a.xlsx", book), "[工作表 表]\n7");

    let repeated = |rows: u32, columns: u32| {
        ods(&format!(
            r#"<table:table-row table:number-rows-repeated="{rows}"><table:table-cell office:value="7" table:number-columns-repeated="{columns}"/></table:table-row>{END_OF_ODS}"#
        ))
    };
    assert_eq!(reader.text("a.ods", repeated(2, 2)), "[工作表 表]\n7\t7\n7\t7");
    reader.refuses("a.ods", repeated(1_000_000, 16_000), "32 MB");
}

#[test]
fn an_ods_file_that_is_cut_short_is_read_with_a_warning() {
    let row = "<table:table-row><table:table-cell><text:p>还在</text:p></table:table-cell></table:table-row>";
    let ran = Reader::without_ocr().run("a.ods", ods(row));
    assert!(ran.stdout.contains("还在") && ran.stderr.contains("只读出了一部分"), "{ran:?}");
}

#[test]
fn tick_boxes_units_in_the_margin_and_red_figures_are_read() {
    let run = |font: &str, text: &str| format!(r#"<r><rPr><rFont val="{font}"/></rPr><t>{text}</t></r>"#);
    let strings =
        format!("<si>{}</si>", [run("Wingdings 2", "£"), run("宋体", "是"), run("Wingdings 2", "R")].concat());
    let margin = "<headerFooter><oddHeader>&amp;C&amp;A&amp;R单位：千元</oddHeader><oddFooter>第 &amp;P 页</oddFooter></headerFooter>";
    let book = make::xlsx_of("", "", &strings, &(one_row(r#"<c r="A1" t="s"><v>0</v></c>"#) + margin));
    let reader = Reader::without_ocr();
    assert_eq!(reader.text("a.xlsx", book), "[工作表 表]\n☐是☑\n单位：千元");

    let cell = |shown| {
        format!(
            r#"<table:table-cell office:value-type="float" office:value="-12"><text:p>{shown}</text:p></table:table-cell>"#
        )
    };
    let row = format!("<table:table-row>{}</table:table-row>{END_OF_ODS}", ["12", "-12", "(12)"].map(cell).concat());
    assert_eq!(reader.text("a.ods", ods(&row)), "[工作表 表]\n-12\t-12\t(12)");
}
