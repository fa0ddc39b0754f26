//! Parses shell text into a syntax tree.
//!
//! brush-parser reads the grammar of commands. Its reader of words takes exponential time on nested substitutions, and
//! loses its way in a here-document inside one, which is how agents write commit messages. So one pass first lifts
//! quotations, expansions and here-documents out as `Piece`s, and leaves a private-use character in the place of each.

use std::collections::HashMap;
use std::rc::Rc;

use brush_parser::{ParserOptions, ast};

use super::expand::NAME;
use super::nesting;

const LONGEST_TEXT: usize = 1 << 20;
const DEEPEST: usize = 24;
const FIRST_MARK: u32 = 0xF0000;

/// A quotation, expansion or here-document that has been lifted out of the text, leaving a private-use character as its
/// mark. Its strings hold the marks of further pieces, except `Literal`'s.
#[derive(Clone)]
pub enum Piece {
    Literal(Rc<str>),
    /// In double quotes, or a here-document that expands.
    Quoted(Rc<str>),
    /// `${name}`, with whatever follows the name, such as `:-default`.
    Variable {
        name: Rc<str>,
        operation: Rc<str>,
    },
    Output(Rc<ast::Program>),
    Arithmetic(Rc<str>),
}

/// The table of all the pieces that parsing has lifted out, looked up by their marks.
#[derive(Default)]
pub struct Pieces {
    lifted: Vec<Piece>,
    /// How each piece that stands directly in a command was written.
    sources: HashMap<char, Source>,
}

enum Source {
    Word(Box<str>),
    /// A here-document: its `<<TAG`, and its lines with the closing one.
    Document {
        opening: Box<str>,
        lines: Box<str>,
    },
}

impl Pieces {
    pub fn parse(&mut self, text: &str) -> Option<ast::Program> {
        if text.len() > LONGEST_TEXT {
            return None;
        }
        Lifter { rest: text, pieces: self, depth: 0 }.commands(false)
    }

    pub fn get(&self, mark: char) -> Option<Piece> {
        self.lifted.get((mark as u32).checked_sub(FIRST_MARK)? as usize).cloned()
    }

    /// Puts the pieces back into a part of the tree, as they were written.
    pub fn written(&self, skeleton: &str) -> String {
        let (mut text, mut documents) = (String::new(), String::new());
        // The tree prints itself with odd spacing, as in `a 2>& 1 |b`.
        let spaced = skeleton.replace(">& ", ">&").replace(" |", " | ").replace(" | |", " ||").replace("|  ", "| ");
        for letter in spaced.chars() {
            match self.sources.get(&letter) {
                Some(Source::Word(source)) => text.push_str(source),
                Some(Source::Document { opening, lines }) => {
                    text.truncate(text.trim_end().trim_end_matches('<').len());
                    text.push_str(opening);
                    documents.extend(["\n", lines.trim_end_matches('\n')]);
                }
                None => text.push(letter),
            }
        }
        text + &documents
    }

    fn add(&mut self, piece: Piece) -> Option<char> {
        let mark = char::from_u32(FIRST_MARK + self.lifted.len() as u32)?;
        self.lifted.push(piece);
        Some(mark)
    }
}

struct Lifter<'a> {
    rest: &'a str,
    pieces: &'a mut Pieces,
    depth: usize,
}

/// A here-document whose body begins on the next line.
struct Awaited {
    mark: char,
    opening: String,
    tag: String,
    expands: bool,
    strips_tabs: bool,
}

impl Lifter<'_> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, text: &str) -> Option<char> {
        self.pieces.add(Piece::Literal(text.into()))
    }

    fn inner<'b>(&'b mut self, text: &'b str) -> Option<Lifter<'b>> {
        (self.depth < DEEPEST).then_some(Lifter { rest: text, pieces: self.pieces, depth: self.depth + 1 })
    }

    /// Parses commands to the end of the text, or to the `)` that closes a substitution.
    fn commands(&mut self, substituted: bool) -> Option<ast::Program> {
        let mut out = String::new();
        let mut awaited = Vec::new();
        let (mut parens, mut cases) = (0usize, 0usize);
        loop {
            let at_word = out.is_empty() || out.ends_with(ends_word);
            if at_word && self.rest.starts_with("case ") && starts_command(&out) {
                cases += 1;
            } else if at_word && self.rest.starts_with("esac") {
                cases = cases.saturating_sub(1);
            }
            let (before, length) = (self.rest, out.len());
            let Some(c) = self.next() else {
                return if substituted { None } else { grammar(&out) };
            };
            match c {
                '#' if at_word => self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..],
                '\n' => {
                    out.push(c);
                    awaited.drain(..).try_for_each(|document| self.here_document(document))?;
                }
                '<' if self.eat("<<") => out.push_str("<<<"),
                '<' if self.eat("<") => {
                    let document = self.here_tag()?;
                    out.extend(['<', '<', '<', document.mark]);
                    awaited.push(document);
                }
                '(' if let Some(mark) = self.arithmetic() => {
                    let is_loop = out.trim_end().ends_with("for");
                    out.push_str(&if is_loop { format!("(({mark};1;1))") } else { format!("(({mark}))") });
                }
                '(' => {
                    // The grammar would take two in a row for arithmetic.
                    if out.trim_end_matches([' ', '\t']).ends_with('(') {
                        out.push('\n');
                    }
                    parens += 1;
                    out.push(c);
                }
                ')' if substituted && parens == 0 && cases == 0 => return grammar(&out),
                ')' => {
                    parens = parens.saturating_sub(1);
                    out.push(c);
                }
                '[' if out.ends_with(is_in_name) => self.subscript(&mut out)?,
                _ => self.unquoted(c, &mut out)?,
            }
            if let Some(mark) = out[length..].chars().find(|mark| *mark as u32 >= FIRST_MARK) {
                let source = &before[..before.len() - self.rest.len()];
                // The brackets of `((…))` are in the tree too.
                let inside = source.strip_prefix("((").and_then(|rest| rest.strip_suffix("))"));
                self.pieces.sources.insert(mark, Source::Word(inside.unwrap_or(source).into()));
            }
        }
    }

    fn unquoted(&mut self, c: char, out: &mut String) -> Option<()> {
        let mark = match c {
            '\\' if self.eat("\n") => return Some(()),
            '\\' => {
                let escaped = self.next().unwrap_or(c);
                self.literal(&escaped.to_string())
            }
            '\'' => {
                let (text, rest) = self.rest.split_once('\'')?;
                self.rest = rest;
                self.literal(text)
            }
            '$' if self.eat("'") => self.escapes(),
            '$' if self.rest.starts_with('"') => return Some(()),
            '"' => self.nested(|lifter| lifter.quoted(Some('"'))),
            _ => self.expansion(c),
        };
        out.push(mark?);
        Some(())
    }

    fn nested(&mut self, read: impl FnOnce(&mut Lifter) -> Option<Piece>) -> Option<char> {
        self.depth += 1;
        let piece = if self.depth <= DEEPEST { read(self) } else { None };
        self.depth -= 1;
        self.pieces.add(piece?)
    }

    fn quoted(&mut self, end: Option<char>) -> Option<Piece> {
        let mut out = String::new();
        loop {
            match self.next() {
                next if next == end => return Some(Piece::Quoted(out.into())),
                Some('\\') if self.eat("\n") => {}
                Some('\\') if self.rest.starts_with(['$', '`', '\\', end.unwrap_or('$')]) => out.push(self.next()?),
                next => out.push(self.expansion(next?)?),
            }
        }
    }

    /// Reads the expansion that `c` may begin, and returns its mark. An ordinary character is returned as it is.
    fn expansion(&mut self, c: char) -> Option<char> {
        match c {
            '`' => self.backquoted(),
            '$' if self.eat("(") => {
                self.arithmetic().or_else(|| self.nested(|lifter| Some(Piece::Output(lifter.commands(true)?.into()))))
            }
            '$' if self.eat("{") => self.nested(|lifter| lifter.braced()),
            '$' => match self.name(false) {
                name if name.is_empty() => self.literal("$"),
                name => self.pieces.add(Piece::Variable { name, operation: "".into() }),
            },
            _ if c as u32 >= FIRST_MARK => self.literal(&c.to_string()),
            _ => Some(c),
        }
    }

    fn name(&mut self, braced: bool) -> Rc<str> {
        let length = match self.rest.chars().next() {
            Some(c) if "@*#?-$!".contains(c) || c.is_ascii_digit() && !braced => 1,
            _ => self.rest.find(|c| !is_in_name(c)).unwrap_or(self.rest.len()),
        };
        let (name, rest) = self.rest.split_at(length);
        self.rest = rest;
        name.into()
    }

    fn braced(&mut self) -> Option<Piece> {
        let name = self.name(true);
        let mut operation = String::new();
        loop {
            match self.next()? {
                '}' => return Some(Piece::Variable { name, operation: operation.into() }),
                c => self.unquoted(c, &mut operation)?,
            }
        }
    }

    fn backquoted(&mut self) -> Option<char> {
        let mut text = String::new();
        loop {
            match self.next()? {
                '`' => break,
                '\\' if self.rest.starts_with(['`', '\\', '$']) => text.push(self.next()?),
                c => text.push(c),
            }
        }
        let program = self.inner(&text)?.commands(false)?;
        self.pieces.add(Piece::Output(program.into()))
    }

    /// Reads the rest of `((…))` after one `(`, if that is what follows.
    fn arithmetic(&mut self) -> Option<char> {
        let text = self.rest.strip_prefix('(')?;
        let mut open = 0;
        let end = text.bytes().take(256).position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open < 0
        })?;
        let rest = text[end..].strip_prefix("))")?;
        // Reading it again as a command after a failure would double the time at each level.
        self.rest = rest;
        let inside = self.inner(&text[..end]).and_then(|mut lifter| lifter.quoted(None));
        let Some(Piece::Quoted(inside)) = inside else {
            self.rest = "'";
            return None;
        };
        self.pieces.add(Piece::Arithmetic(inside))
    }

    /// Reads what follows `name[`. An element's assignment becomes the whole variable's, to an unknown value.
    fn subscript(&mut self, out: &mut String) -> Option<()> {
        let end = self.rest.bytes().take(64).position(|byte| b"] \n;|&(`".contains(&byte));
        match end.and_then(|end| self.rest[end..].strip_prefix("]=").or(self.rest[end..].strip_prefix("]+="))) {
            Some(rest) if !self.rest[..self.rest.len() - rest.len()].matches(['"', '\'']).count().is_multiple_of(2) => {
                out.push(self.literal("[")?)
            }
            Some(rest) => {
                self.rest = rest;
                out.extend(['+', '=', NAME]);
            }
            None => out.push(self.literal("[")?),
        }
        Some(())
    }

    /// Reads the rest of a `$'…'` string.
    fn escapes(&mut self) -> Option<char> {
        let mut raw = String::new();
        loop {
            match self.next()? {
                '\'' => return self.literal(&unescape(&raw)),
                '\\' => raw.extend(['\\', self.next()?]),
                c => raw.push(c),
            }
        }
    }

    fn here_tag(&mut self) -> Option<Awaited> {
        let before = self.rest;
        let strips_tabs = self.eat("-");
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let (mut tag, mut expands) = (String::new(), true);
        while !self.rest.is_empty() && !self.rest.starts_with(ends_word) {
            match self.next()? {
                quote @ ('\'' | '"') => {
                    let (text, rest) = self.rest.split_once(quote)?;
                    tag.push_str(text);
                    (self.rest, expands) = (rest, false);
                }
                '\\' => expands = false,
                c => tag.push(c),
            }
        }
        let opening = format!("<<{}", &before[..before.len() - self.rest.len()]);
        (!tag.is_empty() || !expands).then_some(Awaited { mark: self.literal("")?, opening, tag, expands, strips_tabs })
    }

    fn here_document(&mut self, Awaited { mark, opening, tag, expands, strips_tabs }: Awaited) -> Option<()> {
        let (mut body, before) = (String::new(), self.rest);
        while !self.rest.is_empty() {
            let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            let line = if strips_tabs { line.trim_start_matches('\t') } else { line };
            self.rest = rest;
            if line == tag {
                break;
            }
            body.extend([line, "\n"]);
        }
        let lines = before[..before.len() - self.rest.len()].into();
        self.pieces.sources.insert(mark, Source::Document { opening: opening.into(), lines });
        let piece = if expands { self.inner(&body)?.quoted(None)? } else { Piece::Literal(body.into()) };
        self.pieces.lifted[(mark as u32 - FIRST_MARK) as usize] = piece;
        Some(())
    }
}

fn grammar(skeleton: &str) -> Option<ast::Program> {
    let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
    let tokens = brush_parser::uncached_tokenize_str(skeleton, &options.tokenizer_options()).ok()?;
    nesting::is_tame(&tokens).then(|| brush_parser::parse_tokens(&tokens, &options).ok())?
}

fn ends_word(c: char) -> bool {
    " \t\n;&|()<>".contains(c)
}

pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn starts_command(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    before.is_empty()
        || before.ends_with(['\n', ';', '&', '|', '(', ')', '{'])
        || ["do", "then", "else"].iter().any(|word| before.ends_with(word))
}

/// Decodes backslash escapes, as `$'…'` and `printf` do.
pub fn unescape(mut text: &str) -> String {
    let mut out = String::new();
    while let Some((before, escape)) = text.split_once('\\') {
        out.push_str(before);
        let Some(first) = escape.chars().next() else { return out };
        let (digits, radix, most) = match first {
            'x' => (&escape[1..], 16, 2),
            'u' => (&escape[1..], 16, 4),
            _ => (escape, 8, 3),
        };
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let coded = u32::from_str_radix(&digits[..length], radix).ok().and_then(char::from_u32);
        text = if coded.is_some() { &digits[length..] } else { &escape[first.len_utf8()..] };
        out.push(coded.unwrap_or(match first {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            other => other,
        }));
    }
    out + text
}
