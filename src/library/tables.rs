//! Finds the tables in a document's text: the sheets of a workbook, and files of separated values. It does no I/O.

use std::collections::HashSet;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord};

use crate::base::model::{Place, Table};
use crate::base::segment::simplify;
use crate::store::Chunk;

/// How many rows the header is looked for in, as a title and a few remarks may stand above it.
const OPENING_ROWS: usize = 12;
const MOST_COLUMNS: usize = 100;
const LONGEST_COLUMN_CHARS: usize = 60;
const LONGEST_LABEL_CHARS: usize = 24;
/// The most labels kept for a whole document. Every question that may be about a table is compared with them all.
const MOST_LABELS: usize = 20_000;

/// Returns the tables in a document's chunks. The extension of `path` tells a CSV file from prose with commas.
pub fn find(path: &Path, chunks: &[Chunk]) -> Vec<Table> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let parts = || chunks.chunk_by(|one, next| one.place == next.place);
    let most_labels = MOST_LABELS / parts().count().max(1);
    let table = |part: &[Chunk]| {
        let place = &part.first()?.place;
        let text = || part.iter().filter_map(|chunk| chunk.text.get(chunk.overlap..)).collect::<String>();
        match (place, ending.as_str()) {
            (Place::Sheet(_), _) => measure(place, &text(), Separator::CELLS, most_labels),
            (Place::Whole, "csv" | "tsv") => {
                let text = text();
                measure(place, &text, Separator::of(&text), most_labels)
            }
            // A web page that is named .xls, or an export that is named .txt.
            (Place::Whole, "xls" | "xlsx" | "html" | "htm" | "txt") => {
                let text = Some(text()).filter(|text| is_mostly_cells(text))?;
                measure(place, &text, Separator::CELLS, most_labels)
            }
            _ => None,
        }
    };
    parts().filter_map(table).collect()
}

#[derive(Clone, Copy)]
struct Separator {
    byte: u8,
    has_quotes: bool,
}

impl Separator {
    /// Tabs without quoting, which is how `extract` writes a row.
    const CELLS: Separator = Separator { byte: b'\t', has_quotes: false };

    /// Guesses the separator: the one that splits the most opening rows into equally many cells. A comma loses a tie,
    /// as it may be a decimal one.
    fn of(text: &str) -> Separator {
        let fit = |separator: &Separator| {
            let widths: Vec<_> = separator.rows(text).take(OPENING_ROWS).map(|row| row.len()).collect();
            let alike = |width: &usize| widths.iter().filter(|other| *other == width).count();
            widths.iter().filter(|width| **width > 1).map(alike).max()
        };
        let separators = b"|,;\t".map(|byte| Separator { byte, has_quotes: true });
        separators.into_iter().max_by_key(fit).unwrap_or(Separator::CELLS)
    }

    fn rows(self, text: &str) -> impl Iterator<Item = StringRecord> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.byte).quoting(self.has_quotes).has_headers(false).flexible(true);
        builder.from_reader(text.as_bytes()).into_records().flatten().filter(|row| filled(row).next().is_some())
    }
}

fn is_mostly_cells(text: &str) -> bool {
    let lines = || text.lines().filter(|line| !line.is_empty());
    lines().filter(|line| line.trim().contains('\t')).count() * 5 >= lines().count() * 4
}

fn filled(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().map(str::trim).filter(|cell| !cell.is_empty())
}

fn measure(place: &Place, text: &str, separator: Separator, most_labels: usize) -> Option<Table> {
    // A merged title may be repeated in every cell of its row, so only different cells count.
    let width = |row: StringRecord| filled(&row).collect::<HashSet<_>>().len();
    let widths: Vec<_> = separator.rows(text).take(OPENING_ROWS).map(width).collect();
    let widest = *widths.iter().max()?;
    let mut below = separator.rows(text).skip(widths.iter().position(|width| width * 10 >= widest * 7)?);
    let shorten = |cell: &str| cell.chars().take(LONGEST_COLUMN_CHARS).collect();
    let columns: Vec<String> = filled(&below.next()?).take(MOST_COLUMNS).map(shorten).collect();

    let (mut rows, mut seen, mut labels) = (0, HashSet::new(), String::new());
    // Comments and the words of charts follow a sheet's rows, each on a line without cells.
    for row in below.filter(|row| row.len() > 1 || columns.len() <= 2) {
        rows += 1;
        for cell in filled(&row).filter(|cell| is_label(cell)) {
            if seen.len() < most_labels && seen.insert(cell.to_owned()) {
                labels.extend([&simplify(cell), "\n"]);
            }
        }
    }
    (rows > 1).then(|| Table { place: place.clone(), columns, rows, labels })
}

/// Whether a cell holds a name or a category, rather than a figure, a date, a serial number or a sentence.
fn is_label(cell: &str) -> bool {
    let count = |is_counted: fn(char) -> bool| cell.chars().filter(|letter| is_counted(*letter)).count();
    cell.chars().nth(LONGEST_LABEL_CHARS).is_none()
        && count(char::is_alphabetic) >= count(|letter| letter.is_ascii_digit()).max(2)
        && !cell.contains('\n')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::chunk;
    use crate::library::extract::Section;

    /// Returns the columns and the number of rows.
    fn check(name: &str, place: Place, text: &str) -> Option<(String, usize)> {
        let tables = find(Path::new(name), &chunk::split(&[Section { place, text: text.to_owned() }]).0);
        tables.first().map(|table| (table.columns.join("/"), table.rows))
    }

    #[test]
    fn the_header_is_found_below_a_title_and_comments_are_no_rows() {
        let text = format!("台账\t台账\t台账\n单位：元\n\n姓名\t城市\t金额\n{}B5: 待核", "张三\t\t12\n".repeat(250));
        assert_eq!(check("a.xlsx", Place::Sheet("一月".into()), &text), Some(("姓名/城市/金额".into(), 250)));
    }

    #[test]
    fn separated_values_are_counted_by_record() {
        for text in [
            "name,sum\n\"Li, Si\",1\n\"two\nlines\",2\n",
            "name;sum\nLi;1,5\nWu;2,5",
            "name\tsum\nLi, Si\t1\nWu\t2",
            "sep=;\nname;sum\nLi;1\nWu;2",
        ] {
            assert_eq!(check("a.CSV", Place::Whole, text), Some(("name/sum".into(), 2)), "{text}");
        }
    }

    #[test]
    fn prose_logs_and_code_are_no_tables() {
        assert_eq!(check("a.log", Place::Whole, &"10:00:00,123 INFO up\n".repeat(9)), None);
        assert_eq!(check("a.txt", Place::Whole, &"\tindented, with a comma\n".repeat(9)), None);
        assert_eq!(check("a.xlsx", Place::Sheet("说明".into()), "见下一页"), None);
    }
}
