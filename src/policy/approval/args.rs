//! Splits a command's arguments into options and operands, the way most programs do.

/// Whether `word` is one of a list's, which are separated by white space.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// The program that a command's first word names.
pub fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// A command's options and operands. Methods name options without their dashes, in lists as for `among`.
#[derive(Default)]
pub struct Args<'a> {
    options: Vec<(&'a str, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Args<'a> {
    /// Parses arguments in which options may stand anywhere before `--`. `valued` lists the options that take a value.
    pub fn parse(mut words: &'a [String], valued: &str) -> Self {
        let mut args = Args::default();
        loop {
            let (rest, ended) = args.take_options(words, valued);
            match rest {
                [operand, rest @ ..] if !ended => {
                    args.operands.push(operand);
                    words = rest;
                }
                _ => {
                    args.operands.extend(rest.iter().map(String::as_str));
                    return args;
                }
            }
        }
    }

    /// The options before the first operand, and the words from that one on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut args = Args::default();
        let (rest, _) = args.take_options(words, valued);
        (args, rest)
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| among(name, names))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.options.iter().filter(|(name, _)| among(name, names)).filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.options.iter().map(|(name, _)| *name)
    }

    /// Returns the operand at `index`, or an empty string if there is none.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).copied().unwrap_or_default()
    }

    /// Takes the leading options. Returns the words that are left, and whether `--` ended the options.
    fn take_options(&mut self, mut words: &'a [String], valued: &str) -> (&'a [String], bool) {
        while let [word, rest @ ..] = words
            && let Some(option) = word.strip_prefix('-').filter(|option| !option.is_empty())
        {
            words = rest;
            let mut next = || words.split_off_first().map(String::as_str);
            if option == "-" {
                return (rest, true);
            } else if let Some(long) = option.strip_prefix('-').or(among(option, valued).then_some(option)) {
                self.options.push(match long.split_once('=') {
                    Some((name, value)) => (name, Some(value)),
                    None => (long, among(long, valued).then(next).flatten()),
                });
            } else {
                for (at, letter) in option.char_indices().take(32) {
                    let (name, attached) = option[at..].split_at(letter.len_utf8());
                    if among(name, valued) {
                        self.options.push((name, if attached.is_empty() { next() } else { Some(attached) }));
                        break;
                    }
                    self.options.push((name, None));
                }
            }
        }
        (words, false)
    }
}
