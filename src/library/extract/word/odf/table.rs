//! OpenDocument's tables, whose rows and cells may each stand for many alike.

use super::walk::{Context, Walk};
use crate::library::extract::table::Slot;
use crate::library::extract::word::writer::Writer;
use crate::library::extract::word::xml::{Element, Node};

/// What an element counts for beside its text, so that millions of empty cells pass the limit too.
const ELEMENT_BYTES: usize = 16;

impl Walk<'_> {
    pub(super) fn table(&mut self, table: &Element, context: Context, writer: &mut Writer) {
        let depth = context.depth;
        // For each column, the number of the first row that no cell from above covers.
        let mut covered_until: Vec<usize> = Vec::new();
        let mut number = 0_usize;
        for row in table.find("table-row") {
            let cells: Vec<&Element> = row.children().filter(|cell| cell.name().ends_with("table-cell")).collect();
            let is_blank = |cell: &&Element| cell.name() == "table-cell" && cell.children().next().is_none();
            let used = &cells[..cells.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1)];
            for _ in 0..if used.is_empty() { 0 } else { self.repeats(row, "number-rows-repeated") } {
                let mut slots = Vec::new();
                for cell in used {
                    for _ in 0..self.repeats(cell, "number-columns-repeated") {
                        let column = slots.len();
                        covered_until.resize(covered_until.len().max(column + 1), 0);
                        if cell.name() == "table-cell" {
                            covered_until[column] =
                                number.saturating_add(cell.number("number-rows-spanned").unwrap_or(1));
                            self.children(cell, context, writer);
                        }
                        writer.end_cell(depth);
                        let continues = cell.name() != "table-cell" && number < covered_until[column];
                        slots.push(Slot { left: column as i64, continues });
                    }
                }
                writer.end_row(depth, &slots);
                number += 1;
            }
        }
        writer.end_table(depth);
    }

    /// Returns how often to write a row or a cell, which is never once the file is past the limit.
    fn repeats(&mut self, element: &Element, attribute: &str) -> usize {
        let count = element.number(attribute).unwrap_or(1_usize).max(1);
        let cost = if count > 1 { (count - 1).saturating_mul(weight(element)) } else { 0 };
        if self.archive.findings.repeat(cost) { count } else { 0 }
    }
}

fn weight(element: &Element) -> usize {
    let weights = element.nodes.iter().map(|node| match node {
        Node::Element(element) => weight(element),
        Node::Text(text) => text.len(),
    });
    ELEMENT_BYTES + weights.sum::<usize>()
}
