//! What a slide's placeholders inherit from its layout and its master.

use super::text::Bullets;
use crate::library::extract::word::xml::Element;

/// A shape's top and left edge.
pub type Position = (i64, i64);

/// The placeholders of a slide layout or a master.
#[derive(Default)]
pub struct Layout {
    placeholders: Vec<Placeholder>,
}

/// A slot in a layout, from which a slide's shape inherits its position and bullets.
#[derive(Clone, Default)]
pub struct Placeholder {
    kind: String,
    index: u32,
    pub position: Option<Position>,
    pub bullets: Bullets,
}

impl Layout {
    /// The most placeholders that are kept, as each shape is looked for among them. A real layout has a dozen.
    const MAX_PLACEHOLDERS: usize = 200;

    pub(super) fn of_master(master: &Element) -> Layout {
        let mut layout = Layout::default().under(master);
        for placeholder in layout.placeholders.iter_mut().filter(|placeholder| placeholder.kind == "body") {
            placeholder.bullets = placeholder.bullets.under(master.at(&["txStyles", "bodyStyle"]));
        }
        layout
    }

    /// Returns the layout that a part makes of this one, its master.
    pub(in crate::library::extract) fn under(&self, part: &Element) -> Layout {
        let placeholders = part.find("sp").into_iter().filter_map(|shape| {
            let (kind, index) = identity(shape)?;
            let base = self.placeholders.iter().find(|base| base.kind == kind).cloned().unwrap_or_default();
            let bullets = base.bullets.under(shape.at(&["txBody", "lstStyle"]));
            Some(Placeholder { kind, index, position: position(shape).or(base.position), bullets })
        });
        Layout { placeholders: placeholders.take(Layout::MAX_PLACEHOLDERS).collect() }
    }

    pub(in crate::library::extract) fn placeholder(&self, shape: &Element) -> Option<&Placeholder> {
        let (kind, index) = identity(shape)?;
        let by_index = self.placeholders.iter().find(|placeholder| placeholder.index == index);
        by_index.or_else(|| self.placeholders.iter().find(|placeholder| placeholder.kind == kind))
    }
}

/// Returns a placeholder's kind, as a master knows it, and its index.
pub fn identity(shape: &Element) -> Option<(String, u32)> {
    let placeholder = shape.children().next()?.at(&["nvPr", "ph"])?;
    let kind = match placeholder.attribute("type").as_deref() {
        None | Some("obj") => "body".to_owned(),
        Some("ctrTitle") => "title".to_owned(),
        Some(kind) => kind.to_owned(),
    };
    Some((kind, placeholder.number("idx").unwrap_or(0)))
}

pub fn position(shape: &Element) -> Option<Position> {
    let offset = ["spPr", "grpSpPr"].iter().find_map(|name| shape.child(name)).unwrap_or(shape).at(&["xfrm", "off"])?;
    offset.number("y").zip(offset.number("x"))
}
