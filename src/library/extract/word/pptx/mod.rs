//! Reads PowerPoint's pptx files. A slide's shapes are read from the top down.

mod layout;
mod text;

use std::collections::HashMap;

use self::layout::{Layout, Position};
pub use self::text::plain_body;
use self::text::{Bullets, write_body};
use super::package::{Package, Part};
use super::writer::{Style, Writer};
use super::xml::Element;
use super::{comment, joined};
use crate::library::extract::table::Slot;
use crate::library::extract::{ExtractError, Limit, Parsed, limits};

pub fn read(bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let (mut package, main) = Package::open(bytes)?;
    let ids = main.root.child("sldIdLst").map(|list| list.find("sldId")).unwrap_or_default();
    Limit::Pages.check(ids.len() <= limits::PAGES)?;
    let authors = authors(&mut package, &main);
    let mut layouts = HashMap::new();
    let slides = ids.into_iter().map(|id| {
        let name = package.findings.expect(id.relationship().and_then(|id| main.target(&id)))?;
        let slide = package.part(name)?;
        let layout_name = slide.related("slideLayout").next().map(|name| name.as_str().to_owned());
        let layout =
            layouts.entry(layout_name).or_insert_with(|| read_layout(&mut package, &slide).unwrap_or_default());
        let shapes = slide.root.at(&["cSld", "spTree"]).map(|tree| group(&mut package, &slide, layout, tree));
        let notes = package.related(&slide, "notesSlide").map(|part| notes(&part.root)).unwrap_or_default();
        let mark = (slide.root.switch("show") == Some(false)).then(|| "[Hidden slide]".to_owned());
        Some(super::slide(
            joined(mark.into_iter().chain(shapes), "\n"),
            &notes,
            comments(&mut package, &slide, &authors),
        ))
    });
    let slides = slides.map(Option::unwrap_or_default).collect();
    package.close().into_slides(slides)
}

fn read_layout(package: &mut Package, slide: &Part) -> Option<Layout> {
    let layout = package.related(slide, "slideLayout")?;
    let master = package.related(&layout, "slideMaster").map(|master| Layout::of_master(&master.root));
    Some(master.unwrap_or_default().under(&layout.root))
}

fn group(package: &mut Package, slide: &Part, layout: &Layout, group_shape: &Element) -> String {
    let members = group_shape.children().flat_map(|child| match child.name() {
        "AlternateContent" => child.children().take(1).flat_map(Element::children).collect(),
        _ => vec![child],
    });
    let texts = members.map(|shape| {
        let placeholder = layout.placeholder(shape);
        let mut writer = Writer::default();
        match shape.name() {
            "grpSp" => writer.aside(&group(package, slide, layout, shape)),
            "graphicFrame" => graphic(package, slide, shape, &mut writer),
            "pic" => writer.aside(&description(shape).unwrap_or_default()),
            _ => {
                let bullets = placeholder.map(|placeholder| placeholder.bullets.clone()).unwrap_or_default();
                shape.all("txBody").for_each(|body| write_body(body, &bullets, 0, &mut writer));
            }
        }
        let position = layout::position(shape).or(placeholder.and_then(|placeholder| placeholder.position));
        (position.unwrap_or((i64::MAX, 0)), writer.finish().trim_start_matches('\n').to_owned())
    });
    let mut texts: Vec<(Position, String)> = texts.collect();
    texts.sort_by_key(|text| text.0);
    joined(texts.into_iter().map(|text| text.1), "\n")
}

fn description(picture: &Element) -> Option<String> {
    let text = picture.at(&["nvPicPr", "cNvPr"])?.attribute("descr").filter(|text| !text.trim().is_empty())?;
    Some(format!("[{}]", text.split_whitespace().collect::<Vec<_>>().join(" ")))
}

fn graphic(package: &mut Package, slide: &Part, frame: &Element, writer: &mut Writer) {
    for content in frame.at(&["graphic", "graphicData"]).into_iter().flat_map(Element::children) {
        match content.name() {
            "tbl" => table(content, writer),
            "chart" => writer.aside(&package.chart(slide, content).unwrap_or_default()),
            "relIds" => writer.aside(&package.diagram(slide, content).unwrap_or_default()),
            _ => {}
        }
    }
    if let Some(object) = frame.find("oleObj").first() {
        package.object(slide, object).write(writer, Style::default());
    }
}

fn table(table: &Element, writer: &mut Writer) {
    for row in table.all("tr") {
        let slots = (0..).zip(row.all("tc")).map(|(left, cell)| {
            let continues = cell.switch("vMerge") == Some(true);
            if !continues && cell.switch("hMerge") != Some(true) {
                cell.all("txBody").for_each(|body| write_body(body, &Bullets::default(), 1, writer));
            }
            writer.end_cell(1);
            Slot { left, continues }
        });
        let slots: Vec<Slot> = slots.collect();
        writer.end_row(1, &slots);
    }
}

/// Reads a page of notes, less its page number, date and margins.
fn notes(page: &Element) -> String {
    let shapes =
        page.find("sp").into_iter().filter(|shape| layout::identity(shape).is_none_or(|(kind, _)| kind == "body"));
    joined(shapes.filter_map(|shape| shape.child("txBody")).map(plain_body), "\n")
}

/// Returns the names of those who wrote comments, by id. Old and new comments each have a list.
fn authors(package: &mut Package, main: &Part) -> HashMap<String, String> {
    let mut names = HashMap::new();
    for part in ["commentAuthors", "authors"].into_iter().filter_map(|kind| package.related(main, kind)) {
        let name = |author: &Element| {
            Some((author.attribute("id")?.into(), author.attribute("name")?.chars().take(100).collect()))
        };
        names.extend(part.root.children().filter_map(name));
    }
    names
}

fn comments(package: &mut Package, slide: &Part, authors: &HashMap<String, String>) -> Vec<String> {
    let mut texts = Vec::new();
    for part in slide.related("comments").filter_map(|name| package.part(name)) {
        for one in part.root.all("cm").flat_map(|first| [vec![first], first.find("reply")].concat()) {
            let text = one.child("txBody").map(plain_body).or_else(|| one.child("text").map(Element::text));
            let author = one.attribute("authorId").and_then(|id| authors.get(&*id));
            texts.push(comment(author.map(String::as_str), &text.unwrap_or_default()));
        }
    }
    texts
}
