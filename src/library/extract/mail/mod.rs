//! Reads mail and mailboxes, and MHTML, which is a web page packed as a mail.

mod part;
mod sniff;

use std::collections::{HashMap, HashSet};

use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Addr, Address, Message, MessageParser, MimeHeaders};

use self::part::{Part, file_name};
pub use self::sniff::{is_mail, is_mailbox};
use super::bundle::Bundle;
use super::{ExtractError, Limit, Parsed, Place, Section, limits, plain, web};
use crate::base::encoding::decode;

struct Mail<'a> {
    message: &'a Message<'a>,
    /// The parts to which a page can refer, by `cid:` address or by file name.
    linked: HashMap<String, u32>,
    /// The parts that have been read, so that none is read again as an attachment.
    used: HashSet<u32>,
}

pub fn read(bundle: &mut Bundle, bytes: &[u8]) -> Result<(), ExtractError> {
    let message = MessageParser::new().parse(sniff::from_first_header(bytes)).ok_or(ExtractError::Damaged)?;
    let is_sealed = message.content_type().is_some_and(|kind| match kind.subtype() {
        Some("pkcs7-mime" | "x-pkcs7-mime") => kind.attribute("smime-type") != Some("signed-data"),
        subtype => subtype == Some("encrypted"),
    });
    if is_sealed {
        return Err(ExtractError::Locked);
    }
    let mut mail = Mail::new(&message);
    bundle.take(Parsed::new(Section::new(Place::Whole, &mail.heading()), false))?;
    // The HTML form of a body has the tables and the formatting, which the plain form has lost.
    if !mail.read_bodies(bundle, &message.html_body)? {
        mail.read_bodies(bundle, &message.text_body)?;
    }
    mail.read_attachments(bundle)
}

pub fn read_mailbox(bundle: &mut Bundle, bytes: &[u8]) -> Result<(), ExtractError> {
    for (number, mail) in (1..).zip(MessageIterator::new(bytes)) {
        bundle.within(&format!("{number}.eml"), |bundle| read(bundle, mail?.contents()))?;
    }
    Ok(())
}

impl<'a> Mail<'a> {
    fn new(message: &'a Message<'a>) -> Mail<'a> {
        let addresses = (0..).zip(&message.parts).flat_map(|(number, part)| {
            let id = part.content_id().map(|id| format!("cid:{id}"));
            let by_location = part.content_location().into_iter().flat_map(|whole| [whole, file_name(whole)]);
            id.into_iter().chain(by_location.map(str::to_owned)).map(move |address| (address, number))
        });
        Mail { message, linked: addresses.collect(), used: HashSet::new() }
    }

    fn part(&self, number: u32) -> Option<Part<'a>> {
        Some(Part { mail: &self.message.raw_message, parsed: self.message.parts.get(number as usize)? })
    }

    /// Returns the headers that a mail program shows, a line each.
    fn heading(&self) -> String {
        let headers = self.part(0).map(Part::headers).unwrap_or_default();
        let Some(mail) = MessageParser::new().parse_headers(&headers) else { return String::new() };
        let fields = [
            ("Subject", mail.subject().map(str::to_owned)),
            ("From", mail.from().map(people)),
            ("To", mail.to().map(people)),
            ("Cc", mail.cc().map(people)),
            ("Bcc", mail.bcc().map(people)),
            ("Date", mail.header_raw("Date").map(|date| date.trim().to_owned())),
        ];
        fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect()
    }

    /// Reads these parts as the mail's body. Returns whether they had any text.
    fn read_bodies(&mut self, bundle: &mut Bundle, numbers: &[u32]) -> Result<bool, ExtractError> {
        let mut has_text = false;
        for &number in numbers {
            let Some(part) = self.part(number).filter(|part| part.parsed.is_text()) else { continue };
            if self.used.insert(number) {
                let parsed = self.read_text(bundle, part)?;
                has_text |= !parsed.extracted.sections.is_empty();
                bundle.take(parsed)?;
            }
        }
        Ok(has_text)
    }

    fn read_text(&mut self, bundle: &mut Bundle, part: Part) -> Result<Parsed, ExtractError> {
        let content = part.content();
        Limit::Text.check(content.len() <= limits::TEXT_BYTES)?;
        let mut parsed = match part.is_html() {
            true => web::read(&content, part.charset(), &mut |address| self.follow(bundle, address))?,
            false => plain::of_text(decode(&content, part.charset())),
        };
        parsed.extracted.incomplete |= part.is_damaged();
        Ok(parsed)
    }

    /// Returns the picture or style sheet to which a page refers.
    fn follow(&mut self, bundle: &mut Bundle, address: &str) -> Result<Option<Vec<u8>>, ExtractError> {
        let Some(&number) = self.linked.get(address).or_else(|| self.linked.get(file_name(address))) else {
            return Ok(None);
        };
        let Some(part) = self.part(number).filter(|part| !part.is_html()) else { return Ok(None) };
        self.used.insert(number);
        let content = part.content();
        bundle.unpack(content.len() as u64)?;
        Ok(Some(content))
    }

    fn read_attachments(&mut self, bundle: &mut Bundle) -> Result<(), ExtractError> {
        let message = self.message;
        // A workbook has a page for each sheet. Pages come first, as they place their own pictures.
        let mut parts: Vec<_> = message.attachments.iter().filter_map(|&it| Some((it, self.part(it)?))).collect();
        parts.sort_by_key(|(_, part)| !part.is_html());
        for (number, part) in parts {
            if is_signature_or_page_resource(message, part) || !self.used.insert(number) {
                continue;
            }
            let name = part.name(number);
            if part.is_html() {
                bundle.within(&name, |bundle| self.read_text(bundle, part).and_then(|page| bundle.take(page)))?;
                continue;
            }
            let content = part.content();
            bundle.unpack(content.len() as u64)?;
            bundle.add(&name, content, part.charset())?;
            if part.is_damaged() {
                bundle.within(&name, |bundle| bundle.take(Parsed::new(None, true)))?;
            }
        }
        Ok(())
    }
}

/// Whether a part is a signature, or one of the fonts, themes and lists of files that are saved with a page.
fn is_signature_or_page_resource(message: &Message, part: Part) -> bool {
    let subtype = part.parsed.content_type().and_then(|kind| kind.subtype()).unwrap_or_default();
    let is_saved_with_page =
        message.is_content_type("multipart", "related") && part.parsed.content_location().is_some();
    let is_picture = part.is("image") && subtype != "svg+xml";
    subtype.ends_with("-signature") || (is_saved_with_page && !part.is_html() && !is_picture && subtype != "plain")
}

fn people(list: &Address) -> String {
    let person = |person: &Addr| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    };
    list.iter().map(person).collect::<Vec<_>>().join(", ")
}
