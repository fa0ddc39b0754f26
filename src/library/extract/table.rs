//! Writes a table as text: a line for each row, with tabs between the cells.

use std::collections::{BTreeSet, HashMap};
use std::ops::Bound::Excluded;

/// A longer text in a merged cell is a paragraph rather than a label.
pub const LABEL_CHARS: usize = 200;
/// This marks a figure that belongs to a row above, so that it is not added twice.
pub const MERGED: &str = "(merged)";

/// The most columns that Word allows. Rows with more edges between them than this share no grid, and are not lined up.
const MAX_COLUMNS: usize = 63;
/// The lines of a table within a cell are moved under its column by up to this many tabs.
const MAX_INDENT: usize = 8;

/// The text of a body or a cell. Each line ends with a line break.
#[derive(Clone, Default)]
pub struct Lines {
    pub text: String,
    pub has_table: bool,
}

/// Where a cell lies in its row.
#[derive(Clone, Copy)]
pub struct Slot {
    /// Its left edge, in any unit that the whole table shares.
    pub left: i64,
    /// It is merged with the cell above it.
    pub continues: bool,
}

impl Slot {
    /// Makes a slot from an edge in twips. Edges that are meant to meet can differ by a few.
    pub(super) fn at_twips(left: i64, continues: bool) -> Slot {
        Slot { left: (left + 10).div_euclid(20), continues }
    }
}

/// Collects rows of cells, and then writes them with their columns lined up.
#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<(Slot, Lines)>>,
}

impl Table {
    /// Adds a row. Cells that have no slot follow the others.
    pub(super) fn push_row(&mut self, cells: Vec<Lines>, slots: &[Slot]) {
        let end = slots.last().map_or(0, |slot| slot.left + 1);
        let slots = slots.iter().copied().chain((end..).map(|left| Slot { left, continues: false }));
        self.rows.push(slots.zip(cells).collect());
    }

    /// Writes the rows. A cell that spans rows labels each of them, and one that spans columns leaves them blank.
    pub fn write(self, into: &mut Lines) {
        // A row's first cell is often a little out of line with the others', and makes no column.
        let edges: BTreeSet<i64> =
            self.rows.iter().flat_map(|row| row.iter().skip(1)).map(|cell| cell.0.left).collect();
        let edges = if edges.len() < MAX_COLUMNS { edges } else { BTreeSet::new() };
        let mut labels: HashMap<i64, String> = HashMap::new();
        for row in self.rows {
            let is_alone = row.len() == 1;
            let above = std::mem::take(&mut labels);
            let (mut before, mut column) = (None, 0);
            for (slot, cell) in row {
                let tabs = match before {
                    None => edges.range(..=slot.left).count(),
                    Some(left) if left < slot.left => 1 + edges.range((Excluded(left), Excluded(slot.left))).count(),
                    Some(_) => 1,
                };
                (before, column) = (Some(slot.left), column + tabs);
                into.text.extend(std::iter::repeat_n('\t', tabs));
                let text = match cell.text.trim() {
                    "" if slot.continues => above.get(&slot.left).cloned().unwrap_or_default(),
                    // Such a cell is a frame around part of the page, and keeps its lines.
                    _ if is_alone || cell.has_table => cell
                        .text
                        .trim_matches('\n')
                        .replace('\n', &format!("\n{}", "\t".repeat(column.min(MAX_INDENT)))),
                    text => text.replace(['\n', '\t'], " "),
                };
                into.text.push_str(&text);
                labels.insert(slot.left, label(&text));
            }
            into.text.push('\n');
            into.has_table = true;
        }
    }
}

fn label(text: &str) -> String {
    let label = match text.char_indices().nth(LABEL_CHARS) {
        // A figure is not cut in two.
        Some((end, _)) => format!("{}…", text[..end].trim_end_matches(|c: char| c.is_numeric() || ".,…".contains(c))),
        None => text.to_owned(),
    };
    if is_figure(&label) && !is_code(&label) { format!("{MERGED} {label}") } else { label.replace(['\n', '\t'], " ") }
}

/// Tells whether a text is one number, perhaps with a sign, a currency or a unit of money.
pub fn is_figure(text: &str) -> bool {
    let digits = digits(text);
    digits.starts_with(|first: char| first.is_ascii_digit()) && digits.replace(',', "").parse::<f64>().is_ok()
}

/// Whether a number has a zero in front, which makes it a code rather than an amount.
fn is_code(text: &str) -> bool {
    digits(text).starts_with('0') && !digits(text).starts_with("0.")
}

fn digits(text: &str) -> &str {
    text.trim_start_matches(['-', '+', '¥', '￥', '$', '€']).trim_end_matches(['元', '万', '亿', '%', ' '])
}
