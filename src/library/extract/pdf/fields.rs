//! Reads what was filled in on a page: the fields of a form (ISO 32000-1, 12.7), and text that was typed over it.
//!
//! pdf_oxide's own reading of these drops decimal points, ticks every button of a radio group, and gives the code of a
//! choice for its words.

use std::collections::HashMap;

use pdf_oxide::PdfDocument;
use pdf_oxide::extractors::TextExtractor;
use pdf_oxide::geometry::Rect;
use pdf_oxide::layout::TextSpan;
use pdf_oxide::object::Object;
use pdf_oxide::optional_content::decode_pdf_text_string;

use super::frame::Frame;

/// The flags of an annotation that is hidden, or only printed.
const UNSEEN: i64 = 1 << 1 | 1 << 5;
const PASSWORD: i64 = 1 << 13;
const RADIO: i64 = 1 << 15;
const PUSH_BUTTON: i64 = 1 << 16;
/// A field has far fewer ancestors than this, unless they form a ring.
const MAX_ANCESTORS: usize = 32;

type Dictionary = HashMap<String, Object>;

/// A text in a box on the page: a form's value, a typed note, or a table that has been written out.
pub struct Field {
    /// What was filled in, which may be empty.
    pub text: String,
    pub left: f32,
    pub bottom: f32,
    pub right: f32,
    pub top: f32,
}

/// The box that shows a field on a page, followed by the fields from which it inherits.
struct Widget<'a> {
    document: &'a PdfDocument,
    lineage: Vec<Dictionary>,
}

/// Returns whether pdf_oxide made this span from a typed note or a stamp, whose box it then has.
pub fn is_annotation(span: &TextSpan) -> bool {
    span.char_widths.is_empty() && span.font_name.is_empty()
}

/// Returns the fields at their places among the spans, or none if all are empty.
pub fn of_page(document: &PdfDocument, index: usize, spans: &[TextSpan], frame: Frame) -> Vec<Field> {
    let page = document.get_page(index).ok();
    let annotations = page.and_then(|page| resolve(document, page.as_dict()?.get("Annots")?));
    let annotations = annotations.iter().filter_map(Object::as_array).flatten();
    let widgets = annotations.filter_map(|annotation| Widget::new(document, annotation)?.field(frame));
    let notes = spans.iter().filter(|span| is_annotation(span)).map(|span| {
        let Rect { x, y, width, height } = span.bbox;
        let corner = |x, y| if span.page_rotation_applied == 0 { frame.turn(x, y) } else { (x, y) };
        Field::new(&span.text, corner(x, y), corner(x + width, y + height))
    });
    let fields: Vec<Field> = widgets.chain(notes).collect();
    if fields.iter().all(|field| field.text.is_empty()) { Vec::new() } else { fields }
}

impl Field {
    /// Makes a field from its text and any two opposite corners.
    pub fn new(text: &str, (x, y): (f32, f32), (other_x, other_y): (f32, f32)) -> Field {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        Field { text, left: x.min(other_x), bottom: y.min(other_y), right: x.max(other_x), top: y.max(other_y) }
    }
}

impl<'a> Widget<'a> {
    fn new(document: &'a PdfDocument, annotation: &Object) -> Option<Widget<'a>> {
        let dictionary = |object: &Object| resolve(document, object)?.as_dict().cloned();
        let own =
            dictionary(annotation).filter(|own| own.get("Subtype").and_then(Object::as_name) == Some("Widget"))?;
        let lineage = std::iter::successors(Some(own), |child| dictionary(child.get("Parent")?));
        Some(Widget { document, lineage: lineage.take(MAX_ANCESTORS).collect() })
    }

    fn field(&self, frame: Frame) -> Option<Field> {
        let corners = self.get("Rect")?;
        let number = |object| {
            resolve(self.document, object).and_then(|one| one.as_real().or(one.as_integer().map(|whole| whole as f64)))
        };
        let corners: Vec<f32> = corners.as_array()?.iter().filter_map(number).map(|value| value as f32).collect();
        let [x, y, other_x, other_y] = corners[..] else { return None };
        if self.has_flag("F", UNSEEN) || self.has_flag("Ff", PUSH_BUTTON | PASSWORD) || x == other_x || y == other_y {
            return None;
        }
        let text = match self.get("FT").as_ref().and_then(Object::as_name) {
            Some("Btn") => if self.is_ticked() { "☑" } else { "☐" }.to_owned(),
            _ => {
                self.value().filter(|value| !value.trim().is_empty()).or_else(|| self.drawn_text()).unwrap_or_default()
            }
        };
        Some(Field::new(&text, frame.turn(x, y), frame.turn(other_x, other_y)))
    }

    fn get(&self, key: &str) -> Option<Object> {
        resolve(self.document, self.lineage.iter().find_map(|field| field.get(key))?)
    }

    fn has_flag(&self, key: &str, flags: i64) -> bool {
        self.get(key).and_then(|set| set.as_integer()).is_some_and(|set| set & flags != 0)
    }

    fn text_of(&self, object: &Object) -> Option<String> {
        // The standard allows UTF-8 only after a mark, which scripts leave out.
        let decode = |bytes: &[u8]| str::from_utf8(bytes).map_or_else(|_| decode_pdf_text_string(bytes), str::to_owned);
        match resolve(self.document, object)? {
            Object::String(bytes) => Some(decode(&bytes)),
            Object::Name(name) => Some(name),
            Object::Integer(number) => Some(number.to_string()),
            Object::Real(number) => Some(number.to_string()),
            other => other.decode_stream_data().ok().map(|bytes| decode(&bytes)),
        }
    }

    /// Returns the value, or for a choice the words of each option that was chosen.
    fn value(&self) -> Option<String> {
        let values = match self.get("V")? {
            Object::Array(values) => values,
            value => vec![value],
        };
        let options = self.get("Opt");
        let pairs = options.iter().filter_map(Object::as_array).flatten().filter_map(|option| {
            let pair = resolve(self.document, option)?;
            let [code, words] = &pair.as_array()?[..] else { return None };
            self.text_of(code).zip(self.text_of(words))
        });
        let words: HashMap<String, String> = pairs.collect();
        let chosen = values.iter().filter_map(|value| self.text_of(value));
        Some(chosen.map(|code| words.get(&code).cloned().unwrap_or(code)).collect::<Vec<_>>().join(", "))
    }

    /// Whether a tick box is ticked. A box has a picture for each state, and names the one that it shows, but scripts
    /// often set only the field's value.
    fn is_ticked(&self) -> bool {
        let state =
            |key| self.get(key).and_then(|name| self.text_of(&name)).filter(|name| !name.is_empty() && name != "Off");
        let (value, is_radio) = (state("V"), self.has_flag("Ff", RADIO));
        match (self.appearance(), value) {
            (Some(Object::Dictionary(states)), Some(value)) if is_radio => states.contains_key(&value),
            (Some(Object::Dictionary(states)), Some(value)) if states.contains_key(&value) => true,
            (Some(Object::Dictionary(_)), _) => state("AS").is_some(),
            (_, value) => state("AS").is_some() || value.is_some() && !is_radio,
        }
    }

    fn appearance(&self) -> Option<Object> {
        resolve(self.document, self.get("AP")?.as_dict()?.get("N")?)
    }

    /// Returns the words in the field's picture, which are all that a signature has.
    fn drawn_text(&self) -> Option<String> {
        let picture = self.appearance()?;
        let resources = resolve(self.document, picture.as_dict()?.get("Resources")?)?;
        let mut reader = TextExtractor::new();
        reader.set_resources(resources.clone());
        reader.set_document(self.document);
        self.document.load_fonts_public(&resources, &mut reader).ok()?;
        let spans = reader.extract_text_spans(&picture.decode_stream_data().ok()?).ok()?;
        Some(spans.into_iter().map(|span| span.text).collect::<Vec<_>>().join(" "))
    }
}

fn resolve(document: &PdfDocument, object: &Object) -> Option<Object> {
    document.resolve_object(object).ok()
}
