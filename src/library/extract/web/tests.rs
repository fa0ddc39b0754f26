//! Tests of the text that is read from HTML pages.

use super::*;
use crate::library::extract::{Caveat, Limit};

fn text(html: &str) -> String {
    read(html.as_bytes(), None, &mut |_| Ok(None)).unwrap().extracted.sections.remove(0).text
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (html, expected) in cases {
        assert_eq!(text(html), *expected, "{html}");
    }
}

#[test]
fn white_space_is_a_browsers() {
    check(&[
        ("<p>one\n  <b>two</b>three </p> <div>four<br/>five</div>", "one twothree\nfour\nfive"),
        ("<pre>if a:\n    <b>b</b></pre>c&nbsp;d", "if a:\n    b\nc d"),
        ("<head><title/><script src='a'/></head><p>1<sup/>0</p>", "10"),
        ("1<span style='DISPLAY: none'>99</span>2<div hidden>第二页</div>", "12\n第二页"),
    ]);
}

#[test]
fn raised_and_struck_text_does_not_run_into_a_figure() {
    check(&[
        ("10<sup>5</sup>个 H<sub>2</sub>O 2<sup>x</sup>", "10⁵个 H₂O 2^(x)"),
        ("<del>100</del><ins>80</ins> <s>1<b>2</b></s>3 <strike>4</strike>", "~~100~~80 ~~12~~3 ~~4~~"),
        ("<span style='text-decoration: line-through'>9</span>10<i style='vertical-align:super'>3</i>", "~~9~~10³"),
        (
            "<style><!-- /* a {} */ .x, span.Up { vertical-align: super } .xl65\n{text-decoration:line-through;} --></style>\
             10<span class='a Up'>4</span> <b class=xl65>7</b><b class=Up>8</b>",
            "10⁴ ~~7~~8",
        ),
        ("10<b style='font-size: 0.58em; position: relative; top: -0.33em; vertical-align: baseline'>5</b>", "10⁵"),
        ("O<b style='vertical-align: -25%; font-size: 70%'>2</b><b style='font-size: 14px; top: -1px'>3</b>", "O₂3"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mn>3</mn></mfrac><msup><mn>10</mn><mn>5</mn></msup></math>", "2 1/3 10⁵"),
        ("50 <font face=Symbol>m</font>g <i style='font-family:\"Wingdings 2\"'>R<b>£</b></i>R", "50 μg ☑☐R"),
        (
            "<style>.h{display:none}</style><i class=h>0</i>5<p style='display:flex'><b>1<i>2</i></b><b>3</b>",
            "0 5\n12 3",
        ),
        ("<input type=checkbox>是<input type=checkbox checked>否<input value=4.50>", "☐ 是 ☑ 否 4.50"),
    ]);
}

#[test]
fn items_have_their_numbers() {
    check(&[
        (
            "<ol start=3><li><p>甲</p><ol type=a><li>乙<li>丙</ol><li value=9>丁<li>戊</ol>",
            "3. 甲\n  a. 乙\n  b. 丙\n9. 丁\n10. 戊",
        ),
        ("<ol reversed type=I><li>x<li>y</ol><ul><li>5</ul>", "II. x\nI. y\n• 5"),
        ("<ol style='list-style-type: cjk-ideographic'><li></li><li>付款</ol>", "二、付款"),
        ("<ol style='list-style: none'><li>第一条</ol>", "第一条"),
    ]);
}

#[test]
fn merged_cells_keep_the_columns_and_label_each_row() {
    check(&[
        (
            "<table><tr><td colspan=3>名单<tr><th rowspan=2>部门<th colspan=2>人员<tr><th>姓名<th>预算\
             <tr><td rowspan=2>销售部<td>甲<td rowspan=2>1,200<tr><td><p>乙<p>丙<tr><td colspan=2>合计<td>1,200</table>",
            "名单\n部门\t人员\t人员\n部门\t姓名\t预算\n销售部\t甲\t1,200\n销售部\t乙 丙\t(merged) 1,200\n合计\t\t1,200",
        ),
        (
            "<table><tr><td><td>b<tbody><tr><td rowspan=0>c<td>d<tr><td>e<tbody><tr><td>f<td>g</table>",
            "\tb\nc\td\nc\te\nf\tg",
        ),
        ("<table><tr><td>菜单<td><p>正文<table><tr><td>a<td>1<tr><td>b<td>2</table></table>", "菜单\n正文\na\t1\nb\t2"),
    ]);
}

#[test]
fn deep_and_swollen_pages_end_quickly() {
    assert_eq!(text(&("<table><tr><td>".repeat(3000) + "底")), "底");
    assert_eq!(text(&("<span>".repeat(5000) + "底")), "底");
    let row = format!("<th colspan=1000000>{}", "长".repeat(200)).repeat(100);
    let swollen = read(format!("<table><tr>{row}").as_bytes(), None, &mut |_| Ok(None));
    assert_eq!(swollen.err(), Some(ExtractError::TooLarge(Limit::Text)));
}

#[test]
fn a_page_is_read_in_the_charset_that_it_declares() {
    for declaration in [
        "<meta charset=\"ISO-8859-15\">",
        "<META http-equiv=Content-Type\ncontent='text/html; charset=iso-8859-15'>",
        "<?xml version='1.0' encoding='iso-8859-15'?>",
    ] {
        let page = read(&[declaration.as_bytes(), b"<p>5 \xa4"].concat(), None, &mut |_| Ok(None)).unwrap().extracted;
        assert_eq!((&*page.sections[0].text, page.caveats), ("5 €", vec![Caveat::Encoding("ISO-8859-15".into())]));
    }
}
