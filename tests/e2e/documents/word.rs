//! Word-processor files read as a person sees them.

mod docx;
mod odt;
mod rtf;

use std::io::{Cursor, Read};

use super::Reader;

/// What `docx::contract` says, from its first clause to its last table.
const CONTRACT: &str = "\
第一条 总则
1.1 定义
第二条 价款
2.1 总价
a) 首付
b) 尾款
2.2 税费
不编号
第三条 逾期付款
十一、 范围
（一） 硬件
① 主机
（二） 软件
十二、 期限
一、 附件
壹、 大写
甲. 天干
IV. 罗马
• 要点
不超过10⁵个，H₂O，8m³
单价~~100~~80元，工期45天
☐是☑否☑对≤5μg
☒同意☐反对年付
甲方承担1/3的费用
∑_(i=1)ⁿ (a+b)²+∛x₁
序号\t部门与姓名\t\t金额
1\t销售部\t甲\t100
2\t销售部\t乙 丙\t200
3\t\t丁\t300
套表
外\t内一\t1
\t内二\t2
见网站说明";

/// The contract, and a slide like that in `slides`, as LibreOffice 7.4 saved them in other formats.
pub fn converted(name: &str) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(include_bytes!("word/converted.zip"))).unwrap();
    let mut content = Vec::new();
    archive.by_name(name).unwrap().read_to_end(&mut content).unwrap();
    content
}

/// LibreOffice drops the rule that makes 1.1 follow 第一条, and shows this itself.
fn converted_contract() -> String {
    CONTRACT.replace("\n1.1", "\n一.1").replace("\n2.", "\n二.")
}

#[test]
fn a_doc_reads_like_the_docx_that_it_was_saved_from() {
    let expected = format!("{}\n框里的话\n含税\nComment: 待核对\n页眉", converted_contract());
    assert_eq!(Reader::without_ocr().text("a.doc", converted("contract.doc")), expected);
}

#[test]
fn a_doc_whose_styles_are_lost_gives_its_words_with_a_warning() {
    let mut doc = converted("contract.doc");
    let index = doc.windows(4).position(|mark| mark == b"\xec\xa5\x01\x01").unwrap();
    doc[index + 162..][..8].fill(0);
    let ran = Reader::without_ocr().run("a.doc", doc);
    assert!(ran.code == Some(0) && ran.stdout.contains("逾期付款") && ran.stderr.contains("没有自动编号"), "{ran:?}");
}
