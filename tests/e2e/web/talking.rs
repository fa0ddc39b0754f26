//! Writing to sessions from the page.
