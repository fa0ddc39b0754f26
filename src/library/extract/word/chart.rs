//! A chart of a docx or pptx file as a table: a row for each category, and a column for each series.

use std::collections::{BTreeMap, BTreeSet};

use super::pptx::plain_body;
use super::xml::Element;
use crate::library::extract::sheet::{Epoch, NumberFormat, Shown};

/// A table has at most this many series, which bounds its empty cells.
const MOST_SERIES: usize = 32;
const MOST_LEVELS: usize = 4;
const LONGEST_LABEL: usize = 200;

/// The texts of a run of cells, by their positions in it.
type Points = BTreeMap<u32, String>;

struct Series {
    name: String,
    /// The categories, with the groups that they lie in first.
    levels: Vec<Points>,
    values: Points,
}

pub fn read(chart: &Element) -> String {
    let epoch = if chart.value_switch("date1904") == Some(true) { Epoch::Of1904 } else { Epoch::Of1900 };
    let titles =
        chart.find("title").into_iter().map(|title| title.at(&["tx", "rich"]).map_or_else(|| name(title), plain_body));
    let series = chart.find("ser").into_iter().map(|series| {
        let data = |names: [&str; 2]| names.into_iter().find_map(|name| series.child(name));
        let levels = data(["cat", "xVal"]).map(|categories| match categories.find("lvl") {
            levels if levels.is_empty() => vec![categories],
            levels => levels,
        });
        Series {
            name: name(series),
            levels: levels
                .unwrap_or_default()
                .into_iter()
                .take(MOST_LEVELS)
                .rev()
                .map(|level| points(level, epoch))
                .collect(),
            values: data(["val", "yVal"]).map(|values| points(values, epoch)).unwrap_or_default(),
        }
    });
    let series: Vec<Series> = series.collect();
    let tables = series.chunk_by(|one, next| one.levels == next.levels).flat_map(|run| run.chunks(MOST_SERIES));
    super::joined(titles.chain(tables.map(table)), "\n")
}

fn name(owner: &Element) -> String {
    let parts = owner.child("tx").map(|name| name.find("v")).unwrap_or_default();
    super::joined(parts.into_iter().map(Element::text), " ")
}

/// Reads the copy of its cells that a chart keeps, in their number format.
fn points(data: &Element, epoch: Epoch) -> Points {
    let format = data.find("formatCode").first().map(|code| NumberFormat::new(0, Some(&code.text())));
    let point = |point: &Element| {
        let text = point.child("v")?.text();
        let own = point.attribute("formatCode").map(|code| NumberFormat::new(0, Some(&code)));
        let shown = own.as_ref().or(format.as_ref()).zip(text.trim().parse().ok());
        let text = match shown.map(|(format, value)| format.number(value, epoch)) {
            Some(Shown::Figure(text) | Shown::Moment(text)) => text,
            None => text,
        };
        Some((
            point.number("idx")?,
            text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_LABEL).collect(),
        ))
    };
    data.find("pt").into_iter().filter_map(point).collect()
}

fn table(series: &[Series]) -> String {
    let names = series.iter().map(|series| series.name.as_str());
    let mut lines = vec![["[Chart]"].into_iter().chain(names).collect::<Vec<_>>().join("\t")];
    let positions: BTreeSet<u32> = series.iter().flat_map(|series| series.values.keys()).copied().collect();
    let (groups, own) = series[0].levels.split_at(series[0].levels.len().saturating_sub(1));
    for position in positions {
        // A group is named only at its first category.
        let groups = groups.iter().filter_map(|group| Some(group.range(..=position).next_back()?.1));
        let category = super::joined(groups.chain(own.iter().filter_map(|own| own.get(&position))).cloned(), " ");
        let values = series.iter().map(|series| series.values.get(&position).map_or("", String::as_str));
        lines.push([category.as_str()].into_iter().chain(values).collect::<Vec<_>>().join("\t"));
    }
    lines.join("\n")
}
