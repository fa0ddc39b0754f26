//! The tables of a PDF, and the lines that are drawn over its words.

use super::forms::{page, words};

/// Draws level lines at `ys` and upright ones at `xs`, each from the first of the others to the last.
fn grid(xs: &[u32], ys: &[u32]) -> String {
    let level = ys.iter().map(|y| line((xs[0], *y), (xs[xs.len() - 1], *y)));
    level.chain(xs.iter().map(|x| line((*x, ys[0]), (*x, ys[ys.len() - 1])))).collect()
}

fn line(from: (u32, u32), to: (u32, u32)) -> String {
    format!("{} {} m {} {} l S\n", from.0, from.1, to.0, to.1)
}

/// Draws rows from y = 400 down, 20 points apart, in columns 60 points apart. A `|` parts the cells.
fn cells(rows: &[&str]) -> String {
    let row = |(index, row): (u32, &&str)| {
        let cells = (0..).zip(row.split('|')).filter(|(_, text)| !text.is_empty());
        words(&cells.map(|(column, text)| (text, 24 + 60 * column, 400 - 20 * index)).collect::<Vec<_>>())
    };
    (0..).zip(rows).map(row).collect()
}

fn read(drawing: &str) -> String {
    page(drawing, "", &[]).replace('\t', "|")
}

#[test]
fn an_empty_cell_leaves_the_next_under_its_heading_with_or_without_ruling() {
    let rows = ["Day|In|Out|Left", "May 1|500||1500", "May 2||200|1300"];
    let around = words(&[("Before", 24, 440), ("After", 24, 320)]);
    for ruling in [grid(&[20, 80, 140, 200, 260], &[415, 395, 375, 355]), line((20, 395), (260, 395)), String::new()] {
        assert_eq!(read(&(cells(&rows) + &around + &ruling)), format!("Before\n{}\nAfter", rows.join("\n")));
    }
}

#[test]
fn a_merged_cell_labels_each_of_its_rows() {
    let ruling = grid(&[20, 80, 140, 200], &[415, 395, 355]) + &line((80, 375), (140, 375));
    let merged = words(&[("Sales", 24, 371), ("500", 144, 371)]);
    let text = read(&(cells(&["Team|Name|Pool", "|Ann", "|Bo"]) + &merged + &ruling));
    assert_eq!(text, "Team|Name|Pool\nSales|Ann|500\nSales|Bo|(merged) 500");
}

#[test]
fn a_wrapped_cell_stays_in_its_row_and_stacked_figures_get_their_own() {
    let ruling = grid(&[20, 80, 140], &[415, 395, 355]);
    let wrapped = cells(&["Item|Sum", "Total net|12,345,678.", "income|90"]);
    assert_eq!(read(&(wrapped + &ruling)), "Item|Sum\nTotal net income|12,345,678.90");
    let invoice = ["Item|Sum", "Pens|12.50", "Ink|7"];
    assert_eq!(read(&(cells(&invoice) + &ruling)), invoice.join("\n"));
}

#[test]
fn columns_of_prose_stay_apart_around_a_table() {
    let prose = |side: &str, x| {
        let lines = (1..=8).map(|number| format!("The {side} column has its line number {number} here"));
        let lines: Vec<String> = lines.collect();
        (words(&(0..).zip(&lines).map(|(at, text)| (text.as_str(), x, 330 - 12 * at)).collect::<Vec<_>>()), lines)
    };
    let ((left, first), (right, second)) = (prose("left", 5), prose("right", 205));
    let table = cells(&["A|B", "1|2"]) + &grid(&[20, 80, 140], &[415, 395, 375]);
    assert_eq!(read(&(table + &left + &right)), format!("A|B\n1|2\n{}\n{}", first.join("\n"), second.join("\n")));
}

#[test]
fn a_line_through_a_figure_strikes_it_out_but_one_under_or_across_it_does_not() {
    let price = "BT /M 10 Tf 20 400 Td (Price 10080 each) Tj ET\n";
    assert_eq!(read(&format!("{price}56 402.6 18 0.6 re f")), "Price ~~100~~80 each");
    assert_eq!(read(&format!("{price}{}", line((20, 403), (74, 403)))), "~~Price 100~~80 each");
    for other in [line((56, 399), (74, 399)), line((10, 403), (390, 403))] {
        assert_eq!(read(&format!("{price}{other}")), "Price 10080 each");
    }
}
