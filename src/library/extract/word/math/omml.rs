//! Reads Office Math, the equations of docx, pptx and RTF.

use super::{GAP, accented, fraction, matrix, root, scripts, series};
use crate::library::extract::script::struck;
use crate::library::extract::word::xml::Element;

pub fn read(element: &Element) -> String {
    let part = |name| element.child(name).map(read).unwrap_or_default();
    let parts = |parent: &Element| parent.all("e").map(read).collect::<Vec<_>>();
    let properties = element.child(&format!("{}Pr", element.name()));
    let property = |name, default: &str| match properties.and_then(|all| all.child(name)) {
        // RTF has a text where XML has an attribute.
        Some(property) => property.attribute("val").map_or_else(|| property.text().trim().to_owned(), String::from),
        None => default.to_owned(),
    };
    match element.name() {
        "t" => element.text(),
        "del" | "moveFrom" => String::new(),
        "r" if element.all("rPr").any(|properties| properties.value_switch("strike") == Some(true)) => {
            struck(&element.all("t").map(Element::text).collect::<String>())
        }
        "f" if property("type", "bar") == "noBar" => format!("{}; {}", part("num"), part("den")),
        "f" => fraction(&part("num"), &part("den")),
        "sSup" | "sSub" | "sSubSup" => scripts(&part("e"), &part("sub"), &part("sup")),
        "sPre" => format!("{GAP}{}{}", scripts("", &part("sub"), &part("sup")), part("e")),
        "limLow" => scripts(&part("e"), &part("lim"), ""),
        "limUpp" => scripts(&part("e"), "", &part("lim")),
        "rad" => root(&part("deg"), &part("e")),
        "nary" => series(&property("chr", "∫"), &part("sub"), &part("sup"), &part("e")),
        "d" => property("begChr", "(") + &parts(element).join(&property("sepChr", "|")) + &property("endChr", ")"),
        "func" => match part("e") {
            argument if argument.starts_with('(') => part("fName") + &argument,
            argument => format!("{}({argument})", part("fName")),
        },
        "acc" => accented(&part("e"), &property("chr", "\u{302}")),
        "bar" => accented(&part("e"), if property("pos", "bot") == "top" { "\u{305}" } else { "\u{332}" }),
        "m" => matrix(element.all("mr").map(parts)),
        "eqArr" => parts(element).join("; ").replace('&', ""),
        "oMathPara" => element.all("oMath").map(read).collect::<Vec<_>>().join("\n"),
        "phant" if properties.and_then(|all| all.value_switch("show")) == Some(false) => String::new(),
        name if name.ends_with("Pr") => String::new(),
        _ => element.children().map(read).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::settle;
    use crate::library::extract::word::xml;

    #[test]
    fn an_equation_keeps_its_structure() {
        let cases = [
            ("<f><num><t>1</t></num><den><t>3</t></den></f>", "1/3"),
            ("<t>2</t><f><num><t>1</t></num><den><t>3</t></den></f><t>x</t>", "2 1/3 x"),
            ("<f><num><t>a+b</t></num><den><t>2a</t></den></f>", "(a+b)/(2a)"),
            ("<f><num><t>利润</t></num><den><f><num><t>1</t></num><den><t>2</t></den></f></den></f>", "利润/(1/2)"),
            ("<sSup><e><d><e><t>1+r</t></e></d></e><sup><t>12</t></sup></sSup>", "(1+r)¹²"),
            ("<sSup><e><t>2</t></e><sup><sSup><e><t>3</t></e><sup><t>2</t></sup></sSup></sup></sSup>", "2^(3²)"),
            ("<rad><deg/><e><t>2</t></e></rad><t>5</t><rad><deg><t>3</t></deg><e><t>x+1</t></e></rad>", "√2 5∛(x+1)"),
            (
                "<nary><naryPr><chr val='∑'/></naryPr><sub><t>i=1</t></sub><sup><t>n</t></sup><e><t>i</t></e></nary>",
                "∑_(i=1)ⁿ i",
            ),
            (
                "<d><dPr><begChr val='['/><endChr val=']'/></dPr><e><m><mr><e><t>1</t></e><e><t>2</t></e></mr>\
              <mr><e><t>3</t></e><e><t>4</t></e></mr></m></e></d>",
                "[1, 2; 3, 4]",
            ),
            ("<func><fName><t>sin</t></fName><e><t>x</t></e></func><del><t>+1</t></del>", "sin(x)"),
        ];
        for (equation, expected) in cases {
            let root = xml::parse(&format!("<oMath>{equation}</oMath>")).0.unwrap();
            assert_eq!(settle(&super::read(&root)), expected);
        }
    }
}
