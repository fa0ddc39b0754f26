//! Tracks the numbering of an OpenDocument file's lists and headings.

use std::collections::HashMap;

use super::styles::Styles;
use crate::library::extract::word::lists::Counters;
use crate::library::extract::word::xml::Element;

/// A count that runs through one list, or through several that continue each other.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Count(usize);

/// The counters of all lists, and what is needed to find the list that a new one continues.
#[derive(Default)]
pub struct Numbering {
    counters: HashMap<Count, Counters>,
    by_id: HashMap<String, Count>,
    /// The count of the last list of each style.
    by_style: HashMap<String, Count>,
    last: usize,
}

impl Count {
    pub const HEADINGS: Count = Count(0);
}

impl Numbering {
    /// Returns the count of a list that lies in no other.
    pub fn begin(&mut self, list: &Element, styles: &Styles) -> Count {
        let style = list.attribute("style-name").unwrap_or_default();
        let continued = match list.attribute("continue-list") {
            _ if !style.is_empty() && style == styles.outline => Some(&Count::HEADINGS),
            Some(id) => self.by_id.get(&*id),
            None => self.by_style.get(&*style).filter(|_| list.switch("continue-numbering") == Some(true)),
        };
        self.last += 1;
        let count = continued.copied().unwrap_or(Count(self.last));
        self.by_id.extend(list.attribute("id").map(|id| (id.into_owned(), count)));
        self.by_style.insert(style.into_owned(), count);
        count
    }

    pub fn counters(&mut self, count: Count) -> &mut Counters {
        self.counters.entry(count).or_default()
    }
}
