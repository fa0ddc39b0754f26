//! The equations, pictures, embedded objects and form fields of an RTF file.

use super::letters::{Fonts, Letters};
use super::state::State;
use super::syntax::{Group, Token};
use crate::library::extract::scan::Scan;
use crate::library::extract::symbols::tick_box;
use crate::library::extract::word::embedded::{COMPOUND_MARK, Object};
use crate::library::extract::word::findings::Findings;
use crate::library::extract::word::math::omml;
use crate::library::extract::word::xml::{Element, Node};

/// Reads an equation. Its control words are the names of Office Math's elements with an `m` in front.
pub fn equation(group: &Group, state: State, fonts: &Fonts) -> String {
    math_nodes(group, state, fonts).iter().map(omml::read).collect()
}

fn math_nodes(group: &Group, mut state: State, fonts: &Fonts) -> Vec<Element> {
    let mut name = None;
    let mut children = Vec::new();
    let mut letters = Letters::default();
    for token in group.0.iter().map(Some).chain([None]) {
        let decode = |bytes: &[u8]| fonts.decode(bytes, state.face(fonts));
        if token.is_some_and(|token| letters.push(token, state.fallback_length, decode)) {
            continue;
        }
        let text = letters.take(decode);
        if !text.is_empty() && !state.style(fonts).hides() {
            children.push(Element::new("t", vec![Node::Text(text)]));
        }
        match token {
            Some(Token::Group(inner)) if !matches!(inner.name(), "mmathPict" | "bkmkstart" | "bkmkend") => {
                children.extend(math_nodes(inner, state, fonts));
            }
            Some(Token::Word(word, None)) if word.starts_with('m') => name = name.or(Some(&word[1..])),
            Some(Token::Word(word, number)) => state.apply(word, *number),
            _ => {}
        }
    }
    match name {
        Some(name) => vec![Element::new(name, children.into_iter().map(Node::Element).collect())],
        None => children,
    }
}

pub fn object(group: &Group, findings: &mut Findings) -> Object {
    let bytes = |name| group.find(name).map(Group::bytes).unwrap_or_default();
    let mut data = from_hex(bytes("objdata"));
    // A header with the object's names stands before its file.
    data.drain(..data.windows(COMPOUND_MARK.len()).position(|mark| mark == COMPOUND_MARK).unwrap_or(data.len()));
    Object::of_bytes(String::from_utf8_lossy(&bytes("objclass")).trim(), data, findings)
}

pub fn picture(group: &Group) -> Scan {
    let binary = group.0.iter().find_map(|token| if let Token::Binary(data) = token { Some(data) } else { None });
    let data = binary.map_or_else(|| from_hex(group.bytes()), |data| data.to_vec());
    if group.number("dibitmap").is_some() { Scan::bitmap(&data) } else { Scan::picture(data) }
}

fn from_hex(mut digits: Vec<u8>) -> Vec<u8> {
    digits.retain(u8::is_ascii_hexdigit);
    hex::decode(digits).unwrap_or_default()
}

/// Reads the state of a tick box or a drop-down list.
pub fn form_value(form: &Group, state: State, fonts: &Fonts) -> Option<String> {
    const UNSET: i32 = 25;
    let form = form.groups().chain([form]).find(|group| group.number("fftype").is_some())?;
    let chosen = form.number("ffres").filter(|chosen| *chosen != UNSET).or(form.number("ffdefres")).unwrap_or(0);
    match form.number("fftype")? {
        1 => Some(tick_box(chosen != 0).to_owned()),
        2 => Some(fonts.plain_text(form.all("ffl").nth(chosen as usize)?, state.face(fonts), state.fallback_length)),
        _ => None,
    }
}
