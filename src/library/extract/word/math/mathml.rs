//! Reads MathML, the equations of OpenDocument.

use super::{GAP, accented, fraction, matrix, root, scripts};
use crate::library::extract::word::xml::Element;

pub fn read(element: &Element) -> String {
    let part = |index| element.children().nth(index).map(read).unwrap_or_default();
    let parts = |parent: &Element| parent.children().map(read).collect::<Vec<_>>();
    match element.name() {
        "mi" | "mo" | "mn" | "mtext" | "ms" => match element.text().trim() {
            // A number or a function's name must not run into the term before it.
            text if element.name() == "mn" => format!("{GAP}{text}"),
            text if element.name() == "mi" && text.is_ascii() && text.len() > 1 => format!("{GAP}{text}{GAP}"),
            text => text.to_owned(),
        },
        "annotation" | "annotation-xml" | "mphantom" => String::new(),
        "mspace" => " ".to_owned(),
        "mfrac" => fraction(&part(0), &part(1)),
        "msqrt" => root("", &parts(element).concat()),
        "mroot" => root(&part(1), &part(0)),
        "mover" if element.is("accent", "true") => accented(&part(0), &part(1)),
        "msup" | "mover" => scripts(&part(0), "", &part(1)),
        "msub" | "munder" => scripts(&part(0), &part(1), ""),
        "msubsup" | "munderover" => scripts(&part(0), &part(1), &part(2)),
        "mmultiscripts" => {
            let children: Vec<&Element> = element.children().skip(1).collect();
            let mut sides = children.split(|child| child.name() == "mprescripts").map(|side| {
                let script = |index: usize| side.get(index).map(|child| read(child)).unwrap_or_default();
                scripts("", &script(0), &script(1))
            });
            let (after, before) = (sides.next().unwrap_or_default(), sides.next().unwrap_or_default());
            format!("{GAP}{before}{}{after}", part(0))
        }
        "mfenced" => {
            let side = |name, default: &'static str| element.attribute(name).unwrap_or(default.into());
            format!("{}{}{}", side("open", "("), parts(element).join(", "), side("close", ")"))
        }
        "mtable" => matrix(element.children().map(parts)),
        _ => parts(element).concat(),
    }
}
