//! Finds the cells of the tables that a page's lines rule.

use super::rules::{Rule, Rules};

/// Lines that come this many points near each other meet, or are one line.
const NEAR: f32 = 3.0;
/// A page with more lines than this in one direction has no table that could be read.
const MOST_LINES: usize = 400;

/// The rows, columns and merged cells of one ruled table.
pub struct Grid {
    /// The edges of its columns, from the left.
    pub xs: Vec<f32>,
    /// The edges of its rows, from the top.
    pub ys: Vec<f32>,
    /// For each row and column, the row and column at which the cell that covers it begins.
    pub cells: Vec<Vec<(usize, usize)>>,
}

/// Returns a grid for each set of lines that meet and make several columns, the narrowest first.
pub fn find(rules: &Rules) -> Vec<Grid> {
    let mut rest = Rules { level: joined(&rules.level), upright: joined(&rules.upright) };
    let mut grids = Vec::new();
    while rest.level.len().max(rest.upright.len()) <= MOST_LINES
        && let Some(first) = rest.upright.pop()
    {
        let (mut lines, mut found) = (Rules::default(), vec![first]);
        while let Some(upright) = found.pop() {
            lines.upright.push(upright);
            for level in rest.level.extract_if(.., |level| meet(level, &upright)) {
                lines.level.push(level);
                found.extend(rest.upright.extract_if(.., |other| meet(&level, other)));
            }
        }
        grids.extend(Grid::of(&lines));
    }
    grids.sort_by(|one, other| one.width().total_cmp(&other.width()));
    grids
}

impl Grid {
    fn of(Rules { level, upright }: &Rules) -> Option<Grid> {
        let (xs, mut ys) = (edges(upright, level), edges(level, upright));
        if xs.len() < 3 || level.len() < 2 {
            return None;
        }
        ys.reverse();
        let mut cells: Vec<Vec<(usize, usize)>> = Vec::new();
        for (row, height) in ys.windows(2).enumerate() {
            let (sides, tops) = (crossing(upright, height[0].midpoint(height[1])), lying_at(level, height[0]));
            let mut cells_of_row: Vec<(usize, usize)> = Vec::new();
            for (column, width) in xs.windows(2).enumerate() {
                let has_side = !lying_at(&sides, width[0]).is_empty();
                let has_top = !crossing(&tops, width[0].midpoint(width[1])).is_empty();
                let beside = cells_of_row.last().filter(|_| !has_side);
                let above = cells.last().map(|above| &above[column]).filter(|cell| !has_top && cell.1 == column);
                cells_of_row.push(beside.or(above).copied().unwrap_or((row, column)));
            }
            cells.push(cells_of_row);
        }
        Some(Grid { xs, ys, cells })
    }

    /// Returns the row and column at which the cell around a point begins.
    pub fn cell_at(&self, x: f32, y: f32) -> Option<(usize, usize)> {
        let row = self.ys.partition_point(|edge| *edge > y).checked_sub(1)?;
        self.cells.get(row)?.get(self.xs.partition_point(|edge| *edge < x).checked_sub(1)?).copied()
    }

    fn width(&self) -> f32 {
        self.xs[self.xs.len() - 1] - self.xs[0]
    }
}

/// Joins the lines that go on from one another, as each cell's borders are often drawn by themselves.
fn joined(rules: &[Rule]) -> Vec<Rule> {
    let mut rules = rules.to_vec();
    rules.sort_by(|one, other| one.at.total_cmp(&other.at));
    let mut at = f32::MIN;
    for rule in &mut rules {
        at = if rule.at - at > NEAR { rule.at } else { at };
        rule.at = at;
    }
    rules.sort_by(|one, other| one.at.total_cmp(&other.at).then(one.from.total_cmp(&other.from)));
    rules.dedup_by(|next, rule| {
        let goes_on = next.at == rule.at && next.from <= rule.to + NEAR;
        rule.to = if goes_on { rule.to.max(next.to) } else { rule.to };
        goes_on
    });
    rules
}

fn meet(level: &Rule, upright: &Rule) -> bool {
    let reaches = |one: &Rule, other: &Rule| (one.from - NEAR..=one.to + NEAR).contains(&other.at);
    reaches(level, upright) && reaches(upright, level)
}

/// Returns where the lines lie, in order. A table without an outer border ends where the lines across them do.
fn edges(lines: &[Rule], across: &[Rule]) -> Vec<f32> {
    let ends =
        [across.iter().map(|rule| rule.from).reduce(f32::min), across.iter().map(|rule| rule.to).reduce(f32::max)];
    let open_ends =
        ends.into_iter().flatten().filter(|end| lines.iter().all(|rule| (rule.at - end).abs() > 2.0 * NEAR));
    let mut edges: Vec<f32> = lines.iter().map(|rule| rule.at).chain(open_ends).collect();
    edges.sort_by(f32::total_cmp);
    edges.dedup();
    edges
}

fn lying_at(rules: &[Rule], at: f32) -> Vec<Rule> {
    rules.iter().filter(|rule| rule.at == at).copied().collect()
}

fn crossing(rules: &[Rule], point: f32) -> Vec<Rule> {
    rules.iter().filter(|rule| (rule.from..=rule.to).contains(&point)).copied().collect()
}
