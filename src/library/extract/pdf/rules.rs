//! The straight lines that are drawn on a page. They rule its tables, and strike out its words.

use pdf_oxide::PdfDocument;
use pdf_oxide::elements::PathOperation;

use super::frame::Frame;

/// A filled shape up to this many points thick is a line.
const THICKEST: f32 = 2.5;
/// A page with more lines than this is a map or a drawing.
const MOST_RULES: usize = 20_000;

type Point = (f32, f32);

/// A horizontal or vertical line on a page, in points.
#[derive(Clone, Copy)]
pub struct Rule {
    /// Its y if it is horizontal, and its x if it is vertical.
    pub at: f32,
    pub from: f32,
    pub to: f32,
}

/// A set of lines, split into horizontal (`level`) and vertical (`upright`) ones.
#[derive(Default)]
pub struct Rules {
    pub level: Vec<Rule>,
    pub upright: Vec<Rule>,
}

impl Rules {
    pub(super) fn of_page(document: &PdfDocument, index: usize, frame: Frame) -> Rules {
        let mut rules = Rules::default();
        for path in document.extract_paths(index).unwrap_or_default() {
            for outline in outlines(&path.operations) {
                let outline: Vec<Point> = outline.into_iter().map(|(x, y)| frame.turn(x, y)).collect();
                if !rules.add_if_thin(&outline) && path.stroke_color.is_some() {
                    for side in outline.windows(2) {
                        rules.add_if_thin(side);
                    }
                }
            }
        }
        if rules.level.len() + rules.upright.len() > MOST_RULES { Rules::default() } else { rules }
    }

    /// Returns whether the points lie along one level or upright line, which is then added.
    fn add_if_thin(&mut self, points: &[Point]) -> bool {
        let extent = |of: fn(&Point) -> f32| {
            points.iter().map(of).fold((f32::MAX, f32::MIN), |(least, most), one| (least.min(one), most.max(one)))
        };
        let ((left, right), (bottom, top)) = (extent(|point| point.0), extent(|point| point.1));
        let is_thin = (right - left).min(top - bottom) <= THICKEST;
        if is_thin && right - left > THICKEST {
            self.level.push(Rule { at: bottom.midpoint(top), from: left, to: right });
        } else if is_thin && top - bottom > THICKEST {
            self.upright.push(Rule { at: left.midpoint(right), from: bottom, to: top });
        }
        is_thin
    }
}

/// Returns the runs of points that a path joins with straight lines.
fn outlines(operations: &[PathOperation]) -> Vec<Vec<Point>> {
    let mut outlines: Vec<Vec<Point>> = Vec::new();
    for operation in operations {
        match (operation, outlines.last_mut()) {
            (&PathOperation::LineTo(x, y), Some(outline)) => outline.push((x, y)),
            (PathOperation::ClosePath, Some(outline)) => outline.push(outline[0]),
            (&PathOperation::MoveTo(x, y) | &PathOperation::CurveTo(.., x, y), _) => outlines.push(vec![(x, y)]),
            (&PathOperation::Rectangle(x, y, width, height), _) => {
                outlines.push(vec![(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]);
            }
            (_, None) => {}
        }
    }
    outlines
}
