//! Reads the members of a zip archive.

use std::io::{Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use super::bundle::Bundle;
use super::{ExtractError, Limit, limits};
use crate::base::encoding::decode;

/// File managers and git keep their own records under these names.
const BOOKKEEPING: [&str; 5] = ["__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git"];

/// A zip archive that is read from bytes in memory.
pub type Zip<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn read(bundle: &mut Bundle, bytes: &[u8]) -> Result<(), ExtractError> {
    let mut zip = open(bytes)?;
    for (index, name) in names(&mut zip) {
        let is_bookkeeping = name.split('/').any(|part| BOOKKEEPING.contains(&part) || part.starts_with("._"));
        if name.ends_with('/') || is_bookkeeping {
            continue;
        }
        match member(bundle, &mut zip, index) {
            Ok(bytes) => bundle.add(&name, bytes, None)?,
            Err(error) => bundle.within(&name, |_| Err(error))?,
        }
    }
    Ok(())
}

pub fn open(bytes: &[u8]) -> Result<Zip<'_>, ExtractError> {
    let zip = ZipArchive::new(Cursor::new(bytes)).map_err(|_| ExtractError::Damaged)?;
    Limit::Unpacked.check(zip.decompressed_size().unwrap_or_default() <= limits::UNPACKED_BYTES.into())?;
    Ok(zip)
}

/// Unpacks a member. What comes out is counted, since the sizes that a zip declares may be false.
pub fn member(bundle: &mut Bundle, zip: &mut Zip, index: usize) -> Result<Vec<u8>, ExtractError> {
    if zip.by_index_raw(index).is_ok_and(|member| member.encrypted()) {
        return Err(ExtractError::Locked);
    }
    let member = zip.by_index(index).map_err(|error| match error {
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => ExtractError::Unknown,
        _ => ExtractError::Damaged,
    })?;
    Limit::File.check(member.size() <= limits::FILE_BYTES)?;
    let mut bytes = Vec::new();
    let read = member.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes);
    bundle.unpack(bytes.len() as u64)?;
    Limit::File.check(bytes.len() as u64 <= limits::FILE_BYTES)?;
    read.map(|_| bytes).map_err(|_| ExtractError::Damaged)
}

/// Returns each member's index and path.
///
/// Chinese Windows writes names in GBK and macOS in UTF-8, and neither says so. Such names are decoded as one text,
/// which tells the encoding better than any one of them.
pub fn names(zip: &mut Zip) -> Vec<(usize, String)> {
    let (mut names, mut unmarked, mut raw) = (Vec::new(), Vec::new(), Vec::new());
    for index in 0..zip.len() {
        names.push((index, zip.name_for_index(index).unwrap_or_default().to_owned()));
        if let Ok(member) = zip.by_index_raw(index)
            && member.name().as_bytes() != member.name_raw()
        {
            unmarked.push(index);
            raw.extend(member.name_raw().iter().filter(|byte| **byte != b'\n').chain(b"\n"));
        }
    }
    for (index, name) in unmarked.into_iter().zip(decode(&raw, None).text.lines()) {
        names[index].1 = name.to_owned();
    }
    names.into_iter().map(|(index, name)| (index, name.replace('\\', "/"))).collect()
}
