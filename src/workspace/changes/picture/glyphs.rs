//! Gets the shapes of a picture's characters from the computer's fonts.
//!
//! A font's file is mapped into memory only while its shapes are taken, so nothing of it stays in the daemon.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use ab_glyph::{Font, FontRef, point};
use fontdb::{Database, FaceInfo, Stretch, Style};

use super::rows::width;
use super::{COLUMN, ROW};

/// The families for code, best first. Any other of fixed width follows them.
const FOR_CODE: &[&str] = &[
    "DejaVu Sans Mono",
    "Menlo",
    "Consolas",
    "Liberation Mono",
    "Noto Sans Mono",
    "Ubuntu Mono",
    "Monaco",
    "Noto Sans Mono CJK SC",
    "WenQuanYi Micro Hei Mono",
    "WenQuanYi Zen Hei Mono",
];
/// The families for Chinese, best first. Others have its characters too, but often in their Japanese forms.
const FOR_CHINESE: &[&str] = &[
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Source Han Sans CN",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "Heiti SC",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
];
/// Where WSL finds the fonts of Windows. Only a few are opened, as that file system is slow.
const WINDOWS_FOLDER: &str = "/mnt/c/Windows/Fonts";
const WINDOWS_FILES: [&str; 4] = ["consola.ttf", "msyh.ttc", "simsun.ttc", "seguisym.ttf"];
/// The font size. A character that would be wider than its columns is drawn smaller.
const EM: f32 = 35.0;
/// The distance from the top of a row to the line that its letters stand on.
const BASELINE: f32 = 34.0;

/// The shapes of the characters that one picture needs.
pub struct Glyphs(HashMap<char, Glyph>);

/// A character's shape: each pixel's place from the top left of its first column, and how much ink it has of 255.
pub type Glyph = Vec<(i16, i16, u8)>;

pub fn installed_fonts() -> Database {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    for file in WINDOWS_FILES {
        let _ = fonts.load_font_file(Path::new(WINDOWS_FOLDER).join(file));
    }
    fonts
}

impl Glyphs {
    /// Takes the shapes of these characters, and of those that the picture adds. Returns `None` if a letter of any
    /// script cannot be drawn. A symbol, such as an emoji, may be missing.
    pub fn load(fonts: &Database, mut wanted: BTreeSet<char>) -> Option<Glyphs> {
        if wanted.iter().any(|letter| needs_shaping(*letter)) {
            return None;
        }
        wanted.extend(('!'..='~').chain(['‹', '›', '→']));
        wanted.retain(|letter| !letter.is_whitespace() && width(*letter) > 0);
        // macOS has a font that answers for every character with a box.
        let is_usable = |face: &&FaceInfo| face.style == Style::Normal && !face.post_script_name.contains("LastResort");
        let mut faces: Vec<_> = fonts.faces().filter(is_usable).collect();
        faces.sort_by_cached_key(|face| preference(face));
        let mut glyphs = HashMap::new();
        for face in faces {
            if wanted.is_empty() {
                break;
            }
            let is_for_code = face.monospaced || position(face, FOR_CODE).is_some();
            fonts.with_face_data(face.id, |data, index| {
                let Ok(font) = FontRef::try_from_slice_and_index(data, index) else { return };
                let suited = wanted.iter().filter(|letter| is_for_code || !letter.is_ascii());
                glyphs.extend(suited.filter_map(|letter| Some((*letter, shape(&font, *letter)?))));
            });
            wanted.retain(|letter| !glyphs.contains_key(letter));
        }
        let is_needed = |letter: &char| letter.is_alphanumeric() || letter.is_ascii() || "‹›".contains(*letter);
        (!wanted.iter().any(is_needed)).then_some(Glyphs(glyphs))
    }

    pub fn has(&self, letter: char) -> bool {
        self.0.contains_key(&letter)
    }

    pub fn get(&self, letter: char) -> Option<&Glyph> {
        self.0.get(&letter)
    }
}

/// Returns a key by which the better face sorts first.
fn preference(face: &FaceInfo) -> (usize, usize, bool, u16) {
    let (group, place) = match (position(face, FOR_CODE), position(face, FOR_CHINESE)) {
        (Some(place), _) => (0, place),
        (_, Some(place)) => (1, place),
        _ => (2, usize::from(!face.monospaced)),
    };
    (group, place, face.stretch != Stretch::Normal, face.weight.0.abs_diff(400))
}

fn position(face: &FaceInfo, families: &[&str]) -> Option<usize> {
    families.iter().position(|family| face.families.iter().any(|(name, _)| name == family))
}

/// Returns whether the character is of a script such as Arabic, Hebrew or Thai, which cannot be set letter by letter
/// from the left.
fn needs_shaping(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{109f}' | '\u{1780}'..='\u{18af}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}

/// Returns the character's shape in the middle of its columns, or `None` if the font has no outline for it.
fn shape(font: &FontRef, letter: char) -> Option<Glyph> {
    let id = Some(font.glyph_id(letter)).filter(|id| id.0 != 0)?;
    let (room, advance) = ((width(letter) * COLUMN) as f32, font.h_advance_unscaled(id));
    let pixels_per_unit = (EM / font.units_per_em()?).min(room / advance);
    let origin = point((room - advance * pixels_per_unit) / 2.0, BASELINE);
    let scale = Some(pixels_per_unit * font.height_unscaled()).filter(|scale| scale.is_normal() && *scale > 0.0)?;
    let outline = font.outline_glyph(id.with_scale_and_position(scale, origin))?;
    let bounds = outline.px_bounds();
    // A damaged font may claim any size.
    if ![bounds.min.x, bounds.min.y, bounds.max.x, bounds.max.y].iter().all(|edge| edge.abs() < 3.0 * ROW as f32) {
        return None;
    }
    let mut glyph = Glyph::new();
    outline.draw(|x, y, cover| {
        let ink = (cover * 255.0) as u8;
        glyph.extend((ink > 0).then_some((bounds.min.x as i16 + x as i16, bounds.min.y as i16 + y as i16, ink)));
    });
    (!glyph.is_empty()).then_some(glyph)
}
