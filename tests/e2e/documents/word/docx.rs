//! docx files.

use super::CONTRACT;
use crate::documents::{Reader, make};

const STRUCK: &str = "<w:strike/>";
const HEADING: &str = r#"<w:pStyle w:val="Heading1"/>"#;

fn run(text: &str, properties: &str) -> String {
    format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>")
}

fn plain(text: &str) -> String {
    run(text, "")
}

fn paragraph(content: &[String], properties: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr>{}</w:p>", content.concat())
}

fn numbered(list: u32, depth: u32) -> String {
    format!(r#"<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list}"/></w:numPr>"#)
}

fn item(text: &str, list: u32, depth: u32) -> String {
    paragraph(&[plain(text)], &numbered(list, depth))
}

fn font(name: &str) -> String {
    format!(r#"<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>"#)
}

fn field(instruction: &str, form: &str, result: &str) -> String {
    let mark = |kind, inner| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>"#);
    let instruction = format!("<w:r><w:instrText>{instruction}</w:instrText></w:r>");
    [mark("begin", form), instruction, mark("separate", ""), plain(result), mark("end", "")].concat()
}

/// Each cell is its content and its properties.
fn table(rows: &[&[(&str, &str)]]) -> String {
    let cell = |(content, properties): &(&str, &str)| {
        let content = if content.starts_with('<') { content.to_string() } else { make::paragraph(content) };
        format!("<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>")
    };
    let rows = rows.iter().map(|row| format!("<w:tr>{}</w:tr>", row.iter().map(cell).collect::<String>()));
    format!("<w:tbl>{}</w:tbl>", rows.collect::<String>())
}

/// Lists 1 to 5 have definitions of their own. List 6 starts list 2 anew, and list 7 continues list 5.
fn numbering() -> (&'static str, String) {
    let symbol = format!("<w:rPr>{}</w:rPr>", font("Symbol"));
    let definitions: [&[(&str, &str, u32, &str)]; 5] = [
        &[
            ("chineseCountingThousand", "第%1条", 1, HEADING),
            ("decimal", "%1.%2", 1, "<w:isLgl/>"),
            ("lowerLetter", "%3)", 1, ""),
        ],
        &[
            ("japaneseCounting", "%1、", 11, ""),
            ("chineseCounting", "（%2）", 1, ""),
            ("decimalEnclosedCircleChinese", "%3", 1, ""),
        ],
        &[
            ("chineseLegalSimplified", "%1、", 1, ""),
            ("ideographTraditional", "%2.", 1, ""),
            ("upperRoman", "%3.", 4, ""),
        ],
        &[("bullet", "\u{f0b7}", 1, &symbol)],
        &[("decimal", "%1", 1, ""), ("decimal", "%1-%2", 1, r#"<w:lvlRestart w:val="0"/>"#)],
    ];
    let mut xml = String::from("<w:numbering>");
    for (id, levels) in (1..).zip(definitions) {
        xml += &format!(r#"<w:abstractNum w:abstractNumId="{id}">"#);
        for (depth, (format, pattern, start, more)) in levels.iter().enumerate() {
            xml += &format!(
                r#"<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{format}"/><w:lvlText w:val="{pattern}"/>{more}</w:lvl>"#
            );
        }
        xml += "</w:abstractNum>";
    }
    let anew = r#"<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>"#;
    for (id, definition, changes) in (1..=5).map(|id| (id, id, "")).chain([(6, 2, anew), (7, 5, "")]) {
        xml += &format!(r#"<w:num w:numId="{id}"><w:abstractNumId w:val="{definition}"/>{changes}</w:num>"#);
    }
    ("numbering", xml + "</w:numbering>")
}

fn clauses() -> String {
    let heading = |text| paragraph(&[plain(text)], HEADING);
    let parts = [
        heading("总则") + &item("定义", 1, 1),
        heading("价款") + &item("总价", 1, 1) + &item("首付", 1, 2) + &item("尾款", 1, 2) + &item("税费", 1, 1),
        paragraph(&[plain("不编号")], &(HEADING.to_owned() + &numbered(0, 0))) + &heading("逾期付款"),
        item("范围", 2, 0) + &item("硬件", 2, 1) + &item("主机", 2, 2) + &item("软件", 2, 1) + &item("期限", 2, 0),
        item("附件", 6, 0) + &item("大写", 3, 0) + &item("天干", 3, 1) + &item("罗马", 3, 2) + &item("要点", 4, 0),
    ];
    parts.concat()
}

fn figures() -> String {
    let shifted = |text, way| run(text, &format!(r#"<w:vertAlign w:val="{way}script"/>"#));
    let changed = format!("<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>{}</w:ins>", plain("45"));
    let ticked = r#"<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>"#.to_owned();
    let tick_box = |state| field("FORMCHECKBOX", &format!("<w:ffData><w:checkBox>{state}</w:checkBox></w:ffData>"), "");
    let choices = r#"<w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="月付"/><w:listEntry w:val="年付"/></w:ddList></w:ffData>"#;
    let math = |xml: &str| format!("<m:oMath>{xml}</m:oMath>").replace('[', "<m:r><m:t>").replace(']', "</m:t></m:r>");
    let (boxes, symbol) = (font("Wingdings 2"), font("Symbol"));
    let lines: [&[String]; 6] = [
        &[
            plain("不超过10"),
            shifted("5", "super"),
            plain("个，H"),
            shifted("2", "sub"),
            plain("O，8m"),
            run("3", r#"<w:rStyle w:val="Up"/>"#),
        ],
        &[
            plain("单价"),
            run("1", STRUCK),
            run("00", STRUCK),
            plain("80元"),
            run("暗", "<w:vanish/>"),
            plain("，工期"),
            changed,
            plain("天"),
        ],
        &[
            run("£", &boxes),
            plain("是"),
            run("R否", &boxes),
            ticked,
            plain("对"),
            run("\u{f0a3}5m", &symbol),
            plain("g"),
        ],
        &[tick_box("<w:checked/>"), plain("同意"), tick_box(""), plain("反对"), field("FORMDROPDOWN", choices, "")],
        &[plain("甲方承担"), math("<m:f><m:num>[1]</m:num><m:den>[3]</m:den></m:f>"), plain("的费用")],
        &[math(
            "<m:nary><m:naryPr><m:chr m:val='∑'/></m:naryPr><m:sub>[i=1]</m:sub><m:sup>[n]</m:sup><m:e><m:sSup><m:e><m:d>\
             <m:e>[a+b]</m:e></m:d></m:e><m:sup>[2]</m:sup></m:sSup></m:e></m:nary>[+]<m:rad><m:deg>[3]</m:deg><m:e>\
             <m:sSub><m:e>[x]</m:e><m:sub>[1]</m:sub></m:sSub></m:e></m:rad>",
        )],
    ];
    lines.map(|line| paragraph(line, "")).concat()
}

fn tables() -> String {
    let (number, two) = (item("", 5, 0), make::paragraph("乙") + &make::paragraph("丙"));
    let staff = table(&[
        &[("序号", ""), ("部门与姓名", r#"<w:gridSpan w:val="2"/>"#), ("金额", "")],
        &[(&number, ""), ("销售部", r#"<w:vMerge w:val="restart"/>"#), ("甲", ""), ("100", "")],
        &[(&number, ""), ("", "<w:vMerge/>"), (&two, ""), ("200", "")],
        &[(&number, ""), ("", ""), ("丁", ""), ("300", "")],
    ]);
    let inner = table(&[&[("内一", ""), ("1", "")], &[("内二", ""), ("2", "")]]) + "<w:p/>";
    staff + &make::paragraph("套表") + &table(&[&[("外", ""), (&inner, "")]])
}

fn contract() -> Vec<u8> {
    let styles = r#"<w:styles><w:style w:styleId="Clause"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>
        <w:style w:styleId="Heading1"><w:basedOn w:val="Clause"/></w:style>
        <w:style w:styleId="Up"><w:basedOn w:val="Up"/><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style></w:styles>"#;
    let text_box = format!("<w:pict><w:txbxContent>{}</w:txbxContent></w:pict>", make::paragraph("框里的话"));
    let twice = format!(
        "<w:r><mc:AlternateContent><mc:Choice>{text_box}</mc:Choice><mc:Fallback>{text_box}</mc:Fallback></mc:AlternateContent></w:r>"
    );
    let last = paragraph(&[plain("见"), twice, field("HYPERLINK x", "", "网站"), plain("说明")], "");
    let section = r#"<w:sectPr><w:headerReference w:type="default" r:id="r1"/></w:sectPr>"#;
    let parts = [
        ("header", format!("<w:hdr>{}</w:hdr>", make::paragraph("页眉"))),
        ("styles", styles.to_owned()),
        (
            "footnotes",
            format!(r#"<w:footnotes><w:footnote w:id="2">{}</w:footnote></w:footnotes>"#, make::paragraph("含税")),
        ),
        (
            "comments",
            format!(r#"<w:comments><w:comment w:author="Li">{}</w:comment></w:comments>"#, make::paragraph("待核对")),
        ),
        numbering(),
    ];
    make::docx_of(&(clauses() + &figures() + &tables() + &last + section), &parts)
}

fn text(body: &[String]) -> String {
    Reader::without_ocr().text("a.docx", make::docx_of(&body.concat(), &[numbering()]))
}

#[test]
fn a_contract_reads_as_word_shows_it() {
    let expected = format!("页眉\n{CONTRACT}\n框里的话\n含税\nComment (Li): 待核对");
    assert_eq!(Reader::without_ocr().text("a.docx", contract()), expected);
}

#[test]
fn lists_of_one_definition_count_on_together() {
    let body = [item("甲", 5, 1), item("乙", 7, 0), item("丙", 5, 1), item("丁", 99, 0), item("戊", 5, 4_000_000_000)];
    assert_eq!(text(&body), "1-1 甲\n2 乙\n2-2 丙\n丁\n戊");
}

#[test]
fn what_was_deleted_or_moved_away_takes_no_number() {
    let gone = |kind| {
        let mark = format!("{}<w:rPr><w:{kind}/></w:rPr>", numbered(5, 0));
        paragraph(&[format!("<w:{kind}>{}</w:{kind}>", plain("旧"))], &mark)
    };
    let joined = paragraph(&[plain("前半")], &(numbered(5, 0) + "<w:rPr><w:del/></w:rPr>"));
    let moved = paragraph(&[format!("<w:moveTo>{}</w:moveTo>", plain("移来"))], &numbered(5, 0));
    let row = format!("<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{}</w:tc></w:tr></w:tbl>", item("删行", 5, 0));
    assert_eq!(text(&[gone("del"), gone("moveFrom"), joined, item("后半", 5, 0), row, moved]), "1 前半后半\n2 移来");
}

#[test]
fn figures_do_not_run_together() {
    let raised = r#"<w:position w:val="8"/>"#;
    let lines = [
        paragraph(&[plain("2"), field(r"EQ \f(1,3)", "", ""), plain("5")], ""),
        paragraph(&[plain("10"), run("6", raised)], ""),
        paragraph(&[run("A", raised), run("4", raised)], ""),
    ];
    assert_eq!(text(&lines), "2 1/3 5\n10⁶\nA4");
}

#[test]
fn a_merged_cell_is_numbered_once_and_its_figure_is_marked() {
    let (number, first, rest) = (item("", 5, 0), r#"<w:vMerge w:val="restart"/>"#, "<w:vMerge/>");
    let rows = table(&[
        &[(&number, first), ("甲", ""), ("1,500元", first)],
        &[(&number, rest), ("乙", ""), ("", rest)],
        &[(&number, ""), ("丙", r#"<w:gridSpan w:val="60000"/>"#)],
    ]);
    assert_eq!(text(&[rows]), "1\t甲\t1,500元\n(merged) 1\t乙\t(merged) 1,500元\n2\t丙");
}

#[test]
fn an_equation_that_cannot_be_read_is_marked_and_counted() {
    let object = r#"<w:r><w:object><o:OLEObject ProgID="Equation.KSEE3" r:id="r1"/></w:object></w:r>"#;
    let body = paragraph(&[plain("承担"), object.to_owned(), plain("的费用")], "");
    let ran = Reader::without_ocr().run("a.docx", make::docx_of(&body, &[("oleObject", "<junk></junk>".to_owned())]));
    assert!(ran.stdout == "承担[equation]的费用\n" && ran.stderr.contains("有 1 个公式读不出"), "{ran:?}");
}
