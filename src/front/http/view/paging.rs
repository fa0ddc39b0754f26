//! Cuts long lists into numbered pages.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

/// The query that picks a page. Pages are counted from one, which is also the default.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct PageNumber {
    page: Option<NonZeroU32>,
}

/// One page of a list, and how long the whole list is.
#[derive(Serialize)]
pub struct Paged<T> {
    items: Vec<T>,
    page: usize,
    size: usize,
    total: usize,
}

impl PageNumber {
    /// Makes the page from the items that `load` gives for a range of positions. Past the end, it is the last page.
    pub fn load<T, E>(
        self,
        size: usize,
        total: usize,
        load: impl FnOnce(std::ops::Range<usize>) -> Result<Vec<T>, E>,
    ) -> Result<Paged<T>, E> {
        let page = self.page.map_or(1, |page| page.get() as usize).min(total.div_ceil(size)).max(1);
        Ok(Paged { items: load((page - 1) * size..total.min(page * size))?, page, size, total })
    }
}
