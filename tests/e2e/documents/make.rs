//! Writes the files that the tests read.

use std::{
    fs,
    io::{Cursor, Write},
    process::Command,
};

use image::{DynamicImage, ImageFormat, RgbImage};
use zip::{ZipWriter, write::SimpleFileOptions};

const FONT: &str = "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc";
const SCHEMAS: &str = "http://schemas.openxmlformats.org";

pub fn zip(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name.as_ref(), SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A part of an Office file. Its relationship has the id `r` followed by the part's position.
struct Part {
    path: String,
    kind: &'static str,
    /// The position of the part that refers to it. The first part has none.
    parent: Option<usize>,
    xml: String,
}

fn package(family: &str, main_type: &str, parts: &[Part]) -> Vec<u8> {
    let relationships = |parent| {
        let children = parts.iter().enumerate().filter(|(_, part)| part.parent == parent);
        let entry = |(index, Part { path, kind, .. }): (usize, &Part)| {
            format!(
                r#"<Relationship Id="r{index}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="/{path}"/>"#
            )
        };
        let entries: String = children.map(entry).collect();
        format!(r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{entries}</Relationships>"#)
    };
    let mut files = vec![("_rels/.rels".to_owned(), relationships(None))];
    let mut types = format!(r#"<Types xmlns="{SCHEMAS}/package/2006/content-types">"#);
    for (index, Part { path, kind, xml, .. }) in parts.iter().enumerate() {
        let kind = if index == 0 { main_type } else { kind };
        types += &format!(
            r#"<Override PartName="/{path}" ContentType="application/vnd.openxmlformats-officedocument.{family}.{kind}+xml"/>"#
        );
        let namespaces = format!(
            r#" xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships" xmlns:v="urn:schemas-microsoft-com:vml">"#
        );
        let (folder, name) = path.rsplit_once('/').unwrap();
        files.push((path.clone(), xml.replacen('>', &namespaces, 1)));
        files.push((format!("{folder}/_rels/{name}.rels"), relationships(Some(index))));
    }
    files.push(("[Content_Types].xml".to_owned(), types + "</Types>"));
    zip(&files)
}

fn part(path: impl Into<String>, kind: &'static str, parent: Option<usize>, xml: String) -> Part {
    Part { path: path.into(), kind, parent, xml }
}

pub fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
}

/// `body` closes the document's tags itself, or fails to.
pub fn docx(body: &str, footnote: &str) -> Vec<u8> {
    let notes = format!(r#"<w:footnotes><w:footnote w:id="2">{}</w:footnote></w:footnotes>"#, paragraph(footnote));
    let parts = [
        part("word/document.xml", "officeDocument", None, format!("<w:document><w:body>{body}")),
        part("word/footnotes.xml", "footnotes", Some(0), notes),
    ];
    package("wordprocessingml", "document.main", &parts)
}

/// A whole docx. Each of `others` is a part's kind and its XML, and has the relationship id `r1`, `r2` and so on.
pub fn docx_of(body: &str, others: &[(&'static str, String)]) -> Vec<u8> {
    let main = format!("<w:document><w:body>{body}</w:body></w:document>");
    let mut parts = vec![part("word/document.xml", "officeDocument", None, main)];
    parts.extend(others.iter().map(|(kind, xml)| part(format!("word/{kind}.xml"), kind, Some(0), xml.clone())));
    package("wordprocessingml", "document.main", &parts)
}

/// A presentation of one slide. The arguments are the shapes of the slide and of its layout.
pub fn pptx_of(slide: &str, layout: &str) -> Vec<u8> {
    let main = r#"<p:presentation><p:sldIdLst><p:sldId id="256" r:id="r1"/></p:sldIdLst></p:presentation>"#;
    let page = |root, shapes| format!("<p:{root}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:{root}>");
    let parts = [
        part("ppt/presentation.xml", "officeDocument", None, main.to_owned()),
        part("ppt/slides/slide1.xml", "slide", Some(0), page("sld", slide)),
        part("ppt/slideLayouts/slideLayout1.xml", "slideLayout", Some(1), page("sldLayout", layout)),
    ];
    package("presentationml", "presentation.main", &parts)
}

/// Each slide is its text and its notes.
pub fn pptx(slides: &[(&str, &str)]) -> Vec<u8> {
    let shapes = |text| {
        format!(
            r#"<p:cSld><p:spTree><p:sp><p:nvSpPr><p:cNvPr id="2" name=""/><p:nvPr><p:ph type="body"/></p:nvPr></p:nvSpPr><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld>"#
        )
    };
    let list: String =
        (0..slides.len()).map(|n| format!(r#"<p:sldId id="{}" r:id="r{}"/>"#, 256 + n, 1 + 2 * n)).collect();
    let main = format!("<p:presentation><p:sldIdLst>{list}</p:sldIdLst></p:presentation>");
    let mut parts = vec![part("ppt/presentation.xml", "officeDocument", None, main)];
    for (n, (text, notes)) in slides.iter().enumerate() {
        let (slide, notes) =
            (format!("<p:sld>{}</p:sld>", shapes(text)), format!("<p:notes>{}</p:notes>", shapes(notes)));
        parts.push(part(format!("ppt/slides/slide{n}.xml"), "slide", Some(0), slide));
        parts.push(part(format!("ppt/notesSlides/notesSlide{n}.xml"), "notesSlide", Some(1 + 2 * n), notes));
    }
    package("presentationml", "presentation.main", &parts)
}

/// Each sheet is its name, and its rows as lines with tabs between the cells.
pub fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    let entry = |(n, (name, _)): (usize, &(&str, &str))| format!(r#"<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>"#);
    let main = format!("<workbook><sheets>{}</sheets></workbook>", (1..).zip(sheets).map(entry).collect::<String>());
    let mut parts = vec![part("xl/workbook.xml", "officeDocument", None, main)];
    for (n, (_, rows)) in sheets.iter().enumerate() {
        let row = |(row, line): (u32, &str)| {
            let cell = |(column, text): (char, &str)| match text.parse::<f64>() {
                Ok(_) => format!(r#"<c r="{column}{row}"><v>{text}</v></c>"#),
                Err(_) => format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{text}</t></is></c>"#),
            };
            format!(r#"<row r="{row}">{}</row>"#, ('A'..).zip(line.split('\t')).map(cell).collect::<String>())
        };
        let data: String = (1..).zip(rows.lines()).map(row).collect();
        let xml = format!("<worksheet><sheetData>{data}</sheetData></worksheet>");
        parts.push(part(format!("xl/worksheets/sheet{n}.xml"), "worksheet", Some(0), xml));
    }
    package("spreadsheetml", "sheet.main", &parts)
}

/// A workbook of one sheet, named 表. Each argument is the XML inside the root of its part.
pub fn xlsx_of(settings: &str, styles: &str, strings: &str, sheet: &str) -> Vec<u8> {
    let main = format!(r#"<workbook><sheets><sheet name="表" sheetId="1" r:id="r1"/></sheets>{settings}</workbook>"#);
    let parts = [
        part("xl/workbook.xml", "officeDocument", None, main),
        part("xl/worksheets/sheet1.xml", "worksheet", Some(0), format!("<worksheet>{sheet}</worksheet>")),
        part("xl/styles.xml", "styles", Some(0), format!("<styleSheet>{styles}</styleSheet>")),
        part("xl/sharedStrings.xml", "sharedStrings", Some(0), format!("<sst>{strings}</sst>")),
    ];
    package("spreadsheetml", "sheet.main", &parts)
}

/// A page of a PDF. Its text is in a Chinese font that is neither embedded nor mapped to Unicode.
#[derive(Clone, Copy, Default)]
pub struct Page<'a> {
    pub text: &'a str,
    pub scan: Option<&'a RgbImage>,
}

pub fn pdf(pages: &[Page]) -> Vec<u8> {
    let stream = |keys: &str, data: &[u8]| {
        [format!("<<{keys}/Length {}>>\nstream\n", data.len()).as_bytes(), data, b"\nendstream"].concat()
    };
    let font = "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font\
        /Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 4>>>>]>>";
    let mut objects: Vec<Vec<u8>> = vec![b"<</Type/Catalog/Pages 2 0 R>>".into(), Vec::new(), font.into()];
    let mut kids = String::new();
    for page in pages {
        let (mut drawing, mut resources) = (String::new(), "/Font<</F 3 0 R>>".to_owned());
        if let Some(scan) = page.scan {
            let (width, height) = scan.dimensions();
            let keys = format!(
                "/Type/XObject/Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode"
            );
            objects.push(stream(&keys, &encode(scan, ImageFormat::Jpeg)));
            resources += &format!("/XObject<</I {} 0 R>>", objects.len());
            drawing += "q 400 0 0 400 0 0 cm /I Do Q\n";
        }
        for (row, line) in page.text.lines().enumerate() {
            let codes: String = line.encode_utf16().map(|code| format!("{code:04X}")).collect();
            drawing += &format!("BT /F 10 Tf 20 {} Td <{codes}> Tj ET\n", 380 - 14 * row);
        }
        objects.push(stream("", drawing.as_bytes()));
        let content = objects.len();
        objects.push(
            format!(
                "<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 400]/Resources<<{resources}>>/Contents {content} 0 R>>"
            )
            .into(),
        );
        kids += &format!("{} 0 R ", objects.len());
    }
    objects[1] = format!("<</Type/Pages/Count {}/Kids[{kids}]>>", pages.len()).into();
    pdf_of(objects)
}

/// The objects are numbered from 1, and the first is the catalogue.
pub fn pdf_of(objects: Vec<Vec<u8>>) -> Vec<u8> {
    let size = objects.len() + 1;
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), format!("xref\n0 {size}\n0000000000 65535 f \n"));
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), &object, b"\nendobj\n"].concat());
    }
    let start = file.len();
    write!(file, "{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n").unwrap();
    file
}

/// Black words on white, each at its x and y.
pub fn picture(width: u32, height: u32, words: &[(&str, u32, u32)]) -> RgbImage {
    assert!(fs::exists(FONT).unwrap(), "{FONT} is missing; tests/run installs it");
    let mut filters = format!("color=white:{width}x{height}");
    for (text, x, y) in words {
        filters += &format!(",drawtext=fontfile={FONT}:fontsize=28:text='{text}':x={x}:y={y}");
    }
    let arguments =
        ["-v", "error", "-f", "lavfi", "-i", &filters, "-frames:v", "1", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"];
    let drawn = Command::new("ffmpeg").args(arguments).output().expect("ffmpeg is missing; tests/run installs it");
    RgbImage::from_raw(width, height, drawn.stdout)
        .unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&drawn.stderr)))
}

pub fn encode(picture: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    DynamicImage::from(picture.clone()).write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// As a phone held upright saves it: on its side, with a note to turn it.
pub fn photo(upright: &RgbImage) -> Vec<u8> {
    let jpeg = encode(&image::imageops::rotate270(upright), ImageFormat::Jpeg);
    let exif = b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    [&jpeg[..2], exif, &jpeg[2..]].concat()
}
