//! Slides read as a person sees them.

use super::word::converted;
use super::{Reader, assert_has, make};

const PLAN: &str = "[第 1 张幻灯片]\n3. 立项\na) 调研\n4. 验收\n10⁵个，~~100~~80元☑是\n销售部\t甲\n销售部\t乙";

fn shape(placeholder: &str, top: Option<u32>, body: &str) -> String {
    let place = top.map(|top| format!(r#"<a:xfrm><a:off x="0" y="{top}"/></a:xfrm>"#)).unwrap_or_default();
    format!(
        "<p:sp><p:nvSpPr><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr><p:spPr>{place}</p:spPr><p:txBody>{body}</p:txBody></p:sp>"
    )
}

fn run(text: &str, properties: &str) -> String {
    format!("<a:r>{properties}<a:t>{text}</a:t></a:r>")
}

fn paragraph(text: &str, properties: &str) -> String {
    format!("<a:p>{properties}{}</a:p>", run(text, ""))
}

#[test]
fn a_slide_keeps_its_numbers_marks_and_merged_cells() {
    let placeholder = r#"<p:ph idx="1"/>"#;
    let numbers = r#"<a:lstStyle><a:lvl1pPr><a:buAutoNum type="arabicPeriod" startAt="3"/></a:lvl1pPr></a:lstStyle>"#;
    let letters = r#"<a:pPr lvl="1"><a:buAutoNum type="alphaLcParenR"/></a:pPr>"#;
    let steps = [("立项", ""), ("调研", letters), ("", ""), ("验收", "")].map(|(text, more)| paragraph(text, more));
    let figures = [
        run("10", ""),
        run("5", r#"<a:rPr baseline="30000"/>"#),
        run("个，", r#"<a:rPr baseline="0" strike="noStrike"/>"#),
        run("100", r#"<a:rPr strike="sngStrike"/>"#),
        run("80元\u{f052}是", r#"<a:rPr><a:sym typeface="Wingdings 2"/></a:rPr>"#),
    ];
    let cell = |text, merge| format!("<a:tc {merge}><a:txBody>{}</a:txBody></a:tc>", paragraph(text, ""));
    let rows = [cell("销售部", "rowSpan='2'") + &cell("甲", ""), cell("", "vMerge='1'") + &cell("乙", "")];
    let table = format!(
        "<p:graphicFrame><a:graphic><a:graphicData><a:tbl><a:tr>{}</a:tr></a:tbl></a:graphicData></a:graphic></p:graphicFrame>",
        rows.join("</a:tr><a:tr>")
    );
    let shapes =
        shape("", Some(9), &format!("<a:p>{}</a:p>", figures.concat())) + &shape(placeholder, None, &steps.concat());
    let deck = make::pptx_of(&(shapes + &table), &shape(placeholder, Some(1), numbers));
    assert_eq!(Reader::without_ocr().text("a.pptx", deck), PLAN);
}

#[test]
fn an_equation_on_a_slide_is_read_rather_than_its_picture() {
    let third = "<a14:m><m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>3</m:t></m:r></m:den></m:f></m:oMath></a14:m>";
    let (equation, picture) =
        (shape("", None, &format!("<a:p>{}{third}</a:p>", run("承担", ""))), shape("", None, &paragraph("图", "")));
    let slide = format!(
        "<mc:AlternateContent><mc:Choice>{equation}</mc:Choice><mc:Fallback>{picture}</mc:Fallback></mc:AlternateContent>"
    );
    assert_eq!(Reader::without_ocr().text("a.pptx", make::pptx_of(&slide, "")), "[第 1 张幻灯片]\n承担1/3");
}

#[test]
fn other_formats_of_slides_are_read() {
    let reader = Reader::without_ocr();
    assert_eq!(reader.text("a.odp", converted("plan.odp")), PLAN);
    assert_has(&reader.text("a.ppt", converted("plan.ppt")), &["10⁵个", "☑是"]);
}

#[test]
fn a_chart_is_a_table_of_its_values_in_their_formats() {
    let cells = |format: &str, values: &[(u32, &str)]| {
        let points = values.iter().map(|(at, value)| format!(r#"<c:pt idx="{at}"><c:v>{value}</c:v></c:pt>"#));
        format!(
            "<c:numRef><c:numCache><c:formatCode>{format}</c:formatCode>{}</c:numCache></c:numRef>",
            points.collect::<String>()
        )
    };
    let days = cells("yyyy-mm-dd", &[(0, "46023"), (1, "46054")]);
    let series = |name, values| {
        format!("<c:ser><c:tx><c:v>{name}</c:v></c:tx><c:cat>{days}</c:cat><c:val>{values}</c:val></c:ser>")
    };
    let both =
        series("销量", cells("General", &[(1, "7")])) + &series("增长率", cells("0.0%", &[(0, "0.125"), (1, "0.3")]));
    let title = format!("<c:title><c:tx><c:rich>{}</c:rich></c:tx></c:title>", paragraph(&run("趋势", ""), ""));
    let chart = format!("<c:chartSpace><c:chart>{title}<c:lineChart>{both}</c:lineChart></c:chart></c:chartSpace>");
    let file =
        make::docx_of(r#"<w:p><w:r><w:drawing><c:chart r:id="r1"/></w:drawing></w:r></w:p>"#, &[("chart", chart)]);
    let expected = "趋势\n[Chart]\t销量\t增长率\n2026-01-01\t\t12.5%\n2026-02-01\t7\t30.0%";
    assert_eq!(Reader::without_ocr().text("a.docx", file), expected);
}
