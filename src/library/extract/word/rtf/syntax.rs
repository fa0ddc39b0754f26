//! RTF as a tree of groups, control words and bytes.

/// Groups that lie deeper are left out, so that walking the tree cannot overflow the stack.
const MAX_DEPTH: usize = 200;

/// One item of a group: an inner group, a control word or bytes.
pub enum Token<'a> {
    Group(Group<'a>),
    /// A control word with its number, or a control symbol such as `*`.
    Word(&'a str, Option<i32>),
    Bytes(&'a [u8]),
    /// A byte that was written as `\'e9`.
    Byte(u8),
    /// The data that follows `\bin`, which is no text.
    Binary(&'a [u8]),
}

/// The tokens between a pair of braces.
#[derive(Default)]
pub struct Group<'a>(pub Vec<Token<'a>>);

/// Returns the outermost group, and whether all of it could be read.
pub fn parse(mut rest: &[u8]) -> (Group<'_>, bool) {
    let mut open: Vec<Group> = Vec::new();
    let mut too_deep = 0_usize;
    let mut is_whole = true;
    let after_last_word = rest.iter().rev().take_while(|byte| **byte != b'\\').count();
    while let Some(first) = rest.first() {
        let token = match first {
            b'{' | b'}' | b'\r' | b'\n' | 0 => {
                rest = &rest[1..];
                match first {
                    b'{' if open.len() == MAX_DEPTH => (too_deep, is_whole) = (too_deep + 1, false),
                    b'{' => open.push(Group::default()),
                    b'}' if too_deep > 0 => too_deep -= 1,
                    // Some programs close the document too early, and Word reads on.
                    b'}' if open.len() == 1 && rest.len() > after_last_word => {}
                    b'}' if open.len() == 1 => return (open.remove(0), is_whole),
                    b'}' => close(&mut open),
                    _ => {}
                }
                continue;
            }
            b'\\' => control(&mut rest),
            _ => Some(Token::Bytes(take_while(&mut rest, |byte| !b"{}\\\r\n\0".contains(&byte)))),
        };
        if let Some(group) = open.last_mut().filter(|_| too_deep == 0) {
            group.0.extend(token);
        }
    }
    while open.len() > 1 {
        close(&mut open);
    }
    (open.pop().unwrap_or_default(), false)
}

fn close(open: &mut Vec<Group>) {
    if let Some((mut group, parent)) = open.pop().zip(open.last_mut()) {
        group.0.shrink_to_fit();
        parent.0.push(Token::Group(group));
    }
}

/// Reads what begins with a backslash.
fn control<'a>(rest: &mut &'a [u8]) -> Option<Token<'a>> {
    *rest = &rest[1..];
    let name = str::from_utf8(take_while(rest, |byte| byte.is_ascii_alphabetic())).ok()?;
    if name.is_empty() {
        return Some(match rest.split_off(..1)? {
            b"'" => Token::Byte(u8::from_str_radix(str::from_utf8(rest.split_off(..2)?).ok()?, 16).ok()?),
            b"\r" | b"\n" => Token::Word("par", None),
            escaped @ (b"\\" | b"{" | b"}") => Token::Bytes(escaped),
            symbol => Token::Word(str::from_utf8(symbol).ok()?, None),
        });
    }
    let sign = usize::from(matches!(rest, [b'-', b'0'..=b'9', ..]));
    let digits = rest[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let number = str::from_utf8(rest.split_off(..sign + digits)?).ok()?.parse::<i64>().ok().map(|number| number as i32);
    *rest = rest.strip_prefix(b" ").unwrap_or(rest);
    if name == "bin" {
        return rest.split_off(..rest.len().min(number.unwrap_or(0).max(0) as usize)).map(Token::Binary);
    }
    Some(Token::Word(name, number))
}

fn take_while<'a>(rest: &mut &'a [u8], is_taken: impl Fn(u8) -> bool) -> &'a [u8] {
    let length = rest.iter().take_while(|byte| is_taken(**byte)).count();
    rest.split_off(..length).unwrap_or_default()
}

impl<'a> Group<'a> {
    /// Returns the control word that opens the group and tells what it holds.
    pub fn name(&self) -> &'a str {
        match self.0[..] {
            [Token::Word("*", _), Token::Word(name, _), ..] | [Token::Word(name, _), ..] => name,
            _ => "",
        }
    }

    /// Tells whether a reader that does not know the group should skip it.
    pub(super) fn is_optional(&self) -> bool {
        matches!(self.0.first(), Some(Token::Word("*", _)))
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group<'a>> {
        self.0.iter().filter_map(|token| match token {
            Token::Group(group) => Some(group),
            _ => None,
        })
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Group<'a>> {
        self.groups().filter(move |group| group.name() == name)
    }

    /// Returns the first group of this name at any depth.
    pub fn find(&self, name: &str) -> Option<&Group<'a>> {
        self.groups().find_map(|group| if group.name() == name { Some(group) } else { group.find(name) })
    }

    /// Returns the number of one of the group's own control words, which is 1 if it has none.
    pub fn number(&self, name: &str) -> Option<i32> {
        self.0.iter().find_map(|token| match token {
            Token::Word(word, number) if *word == name => Some(number.unwrap_or(1)),
            _ => None,
        })
    }

    /// Returns the group's own bytes, undecoded.
    pub fn bytes(&self) -> Vec<u8> {
        let bytes = self.0.iter().flat_map(|token| match token {
            Token::Bytes(bytes) => bytes,
            Token::Byte(byte) => std::slice::from_ref(byte),
            _ => &[][..],
        });
        bytes.copied().collect()
    }
}
