//! Puts variables in the place of the keys in an MCP server's settings, since git may track the file that they go to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::servers::Server;
use crate::base::redact::{self, is_secret_name, is_secret_variable};

/// A variable that a copy refers to, and which the user has to set.
#[derive(Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    /// Where the original has the value.
    pub origin: Origin,
}

/// The place in an MCP server's settings where a key was found.
#[derive(Debug, PartialEq)]
pub enum Origin {
    Env(String),
    Header(String),
    /// The argument at this position, counted from one.
    Argument(usize),
    Command,
    Url,
}

/// Returns the names in `env` that the servers give different values, and that so cannot be passed on as they are.
pub fn contested<'a>(servers: impl Iterator<Item = &'a Server>) -> BTreeSet<String> {
    let mut first_values = BTreeMap::new();
    let pairs = servers.flat_map(|server| &server.env).filter(|(_, value)| !value.contains("${"));
    let differing = pairs.filter(|(name, value)| *first_values.entry(*name).or_insert(*value) != *value);
    differing.map(|(name, _)| name.clone()).collect()
}

/// Returns the server with a variable for each of its keys, and those variables.
pub fn without_keys(name: &str, server: &Server, contested: &BTreeSet<String>) -> (Server, Vec<Variable>) {
    let (mut copy, mut naming) = (server.clone(), Naming { prefix: prefix_of(name), variables: Vec::new() });
    for (name, value) in copy.env.iter_mut().filter(|(name, value)| is_key(name, value)) {
        let variable = if contested.contains(name) { naming.own(name) } else { name.clone() };
        *value = naming.refer(variable, Origin::Env(name.clone()));
    }
    for (name, value) in copy.headers.iter_mut().filter(|(name, value)| is_key(name, value)) {
        // Codex takes either the token after `Bearer` or all of a header from a variable.
        let is_bearer = name.eq_ignore_ascii_case("authorization") && value.starts_with("Bearer ");
        let (scheme, variable) = if is_bearer { ("Bearer ", naming.own("TOKEN")) } else { ("", naming.own(name)) };
        *value = format!("{scheme}{}", naming.refer(variable, Origin::Header(name.clone())));
    }
    for (at, argument) in copy.args.iter_mut().enumerate() {
        let flag = at.checked_sub(1).map(|before| &server.args[before]);
        let is_whole = flag.is_some_and(|flag| flag.starts_with('-') && !flag.contains('=') && is_secret_name(flag))
            && !argument.starts_with(['-', '$'])
            && !is_file(argument);
        let places = if is_whole { std::iter::once(0..argument.len()).collect() } else { keys_in(argument) };
        naming.replace(argument, places, || Origin::Argument(at + 1));
    }
    if let Some(command) = &mut copy.command {
        naming.replace(command, keys_in(command), || Origin::Command);
    }
    if let Some(url) = &mut copy.url {
        naming.replace(url, keys_in(url), || Origin::Url);
    }
    (copy, naming.variables)
}

struct Naming {
    prefix: String,
    variables: Vec<Variable>,
}

impl Naming {
    /// Makes a name that is this server's own, and by which its value will be masked.
    fn own(&self, what: &str) -> String {
        let name = format!("{}_{}", self.prefix, capitals(what));
        if is_secret_variable(&name) { name } else { name + "_KEY" }
    }

    fn refer(&mut self, name: String, origin: Origin) -> String {
        let reference = format!("${{{name}}}");
        self.variables.push(Variable { name, origin });
        reference
    }

    fn replace(&mut self, text: &mut String, places: Vec<Range<usize>>, origin: impl Fn() -> Origin) {
        let (mut replaced, mut copied) = (String::new(), 0);
        for place in places {
            let name = match self.variables.len() {
                0 => self.own("SECRET"),
                before => self.own(&format!("SECRET_{}", before + 1)),
            };
            replaced.extend([&text[copied..place.start], &self.refer(name, origin())]);
            copied = place.end;
        }
        *text = replaced + &text[copied..];
    }
}

fn is_key(name: &str, value: &str) -> bool {
    let is_literal = !value.is_empty() && !value.contains("${") && !is_file(value);
    is_literal && (is_secret_name(name) || !keys_in(value).is_empty())
}

fn is_file(value: &str) -> bool {
    value.starts_with("~/") || value.starts_with("./") || value.starts_with('/') && Path::new(value).exists()
}

/// Returns the places of the secrets in a value. Hosted servers often have their key in the address under no name at
/// all, so a word that looks random counts too.
fn keys_in(value: &str) -> Vec<Range<usize>> {
    let mut places = redact::secrets_in_setting(value);
    let after_host =
        value.find("://").map_or(0, |at| value[at + 3..].find(['/', '?']).map_or(value.len(), |end| at + 3 + end));
    let mut start = after_host;
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    for piece in value[after_host..].split_inclusive(|letter| !is_in_word(letter)).filter(|_| !is_file(value)) {
        let word = piece.trim_end_matches(|letter| !is_in_word(letter));
        places.extend(looks_random(word).then(|| start..start + word.len()));
        start += piece.len();
    }
    places.retain(|place| !value[place.start..].starts_with('$'));
    redact::joined(places)
}

fn looks_random(word: &str) -> bool {
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
    let is_jumble = |part: &str| part.len() >= 12 && (3..part.len()).contains(&digits(part));
    word.split(['-', '_']).any(is_jumble) || uuid::Uuid::try_parse(word).is_ok()
}

/// Returns the prefix for a server's variables. A name that a variable cannot spell, such as a Chinese one, is replaced
/// by its digest.
fn prefix_of(server: &str) -> String {
    let is_plain = server.starts_with(|letter: char| letter.is_ascii_alphabetic()) && server.is_ascii();
    if is_plain { capitals(server) } else { format!("MCP_{}", hex::encode_upper(&Sha256::digest(server)[..3])) }
}

fn capitals(name: &str) -> String {
    name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { '_' }).collect()
}
