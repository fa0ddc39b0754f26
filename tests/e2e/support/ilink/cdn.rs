//! The CDN: encrypted uploads and downloads.

use std::{collections::HashMap, convert::Infallible};

use aes::{
    Aes128,
    cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyInit, block_padding::Pkcs7},
};
use axum::{
    body::{Body, Bytes},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::stream;
use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::{
    Kind,
    http::{Request, Violation, field, reply, require},
    send::addressee,
    world::World,
};

pub type Key = [u8; 16];

const API_HEADERS: [&str; 5] =
    ["authorization", "authorizationtype", "x-wechat-uin", "ilink-app-id", "ilink-app-clientversion"];
static MEBIBYTE: [u8; 1 << 20] = [0; 1 << 20];

#[derive(Default)]
pub struct Cdn {
    downloads: HashMap<String, Blob>,
    grants: HashMap<String, Grant>,
    uploads: HashMap<String, (Grant, Vec<u8>)>,
}

pub enum Blob {
    Bytes(Bytes),
    /// Streamed without a Content-Length, and never held in memory.
    Mebibytes(usize),
}

#[derive(Clone)]
struct Grant {
    kind: Option<Kind>,
    filekey: String,
    key: Key,
    size: u64,
    md5: String,
}

pub fn encrypt(key: Key, plaintext: &[u8]) -> Vec<u8> {
    let mut ciphertext = vec![0; padded(plaintext.len() as u64) as usize];
    ecb::Encryptor::<Aes128>::new(&key.into()).encrypt_padded_b2b::<Pkcs7>(plaintext, &mut ciphertext).unwrap();
    ciphertext
}

pub fn decrypt(key: Key, ciphertext: &[u8]) -> Option<Vec<u8>> {
    let mut buffer = ciphertext.to_vec();
    ecb::Decryptor::<Aes128>::new(&key.into()).decrypt_padded::<Pkcs7>(&mut buffer).ok().map(<[u8]>::to_vec)
}

pub fn md5_hex(bytes: &[u8]) -> String {
    hex::encode(Md5::digest(bytes))
}

/// Stores something that a phone sends, and gives the `media` object that points to it.
pub(super) fn publish(world: &mut World, blob: Blob, key: Key) -> Value {
    let parameter = new_parameter(world);
    let mut media = json!({"encrypt_query_param": parameter, "aes_key": BASE64_STANDARD.encode(hex::encode(key))});
    if world.behaviour.gives_full_urls {
        media["full_url"] = full_url(world, "download", &[("encrypted_query_param", &parameter)]).into();
    }
    world.cdn.downloads.insert(parameter, blob);
    media
}

pub(super) fn download(world: &World, request: &Request) -> Result<Response, Violation> {
    Ok(match world.cdn.downloads.get(cdn_parameter(request)?).ok_or("unknown `encrypted_query_param`")? {
        Blob::Bytes(bytes) => bytes.clone().into_response(),
        Blob::Mebibytes(count) => {
            let chunks = std::iter::repeat_n(Ok::<_, Infallible>(Bytes::from_static(&MEBIBYTE)), *count);
            Body::from_stream(stream::iter(chunks)).into_response()
        }
    })
}

pub(super) fn grant_upload(world: &mut World, bot: usize, body: &Value) -> Result<Response, Violation> {
    addressee(world, bot, body, "to_user_id")?;
    let kind = match body["media_type"].as_u64() {
        Some(1) => Some(Kind::Image),
        Some(2) => Some(Kind::Video),
        Some(3) => Some(Kind::File),
        Some(4) => None,
        _ => return Err("`media_type` must be 1 to 4".into()),
    };
    let size = body["rawsize"].as_u64().ok_or("`rawsize` must be a number")?;
    require(body["filesize"] == padded(size), "`filesize` must be the size of the ciphertext")?;
    require(body["no_need_thumb"] == true, "`no_need_thumb` must be true")?;
    let hex_field = |name| {
        let bytes = hex::decode(field(body, name)?).ok().and_then(|bytes| Key::try_from(bytes).ok());
        bytes.ok_or_else(|| format!("`{name}` must be 32 hex digits"))
    };
    let filekey = hex::encode(hex_field("filekey")?);
    let grant = Grant { kind, filekey, key: hex_field("aeskey")?, size, md5: hex::encode(hex_field("rawfilemd5")?) };
    if world.behaviour.refuses_uploads {
        world.journal.note("an upload is refused");
        return Ok(reply(json!({"ret": -2})));
    }

    let parameter = new_parameter(world);
    let answer = if world.behaviour.gives_full_urls {
        let query = [("encrypted_query_param", parameter.as_str()), ("filekey", &grant.filekey)];
        json!({"upload_full_url": full_url(world, "upload", &query)})
    } else {
        json!({"upload_param": parameter})
    };
    world.cdn.grants.insert(parameter, grant);
    Ok(reply(answer))
}

pub(super) fn upload(world: &mut World, request: &Request) -> Result<Response, Violation> {
    let grant = world.cdn.grants.get(cdn_parameter(request)?).ok_or("unknown `encrypted_query_param`")?.clone();
    require(request.parameter("filekey")? == grant.filekey, "`filekey` must be the one given to getuploadurl")?;
    require(request.header("content-type") == Some("application/octet-stream"), "Content-Type must be octet-stream")?;
    let plaintext = decrypt(grant.key, &request.body).ok_or("the body does not decrypt with `aeskey`")?;
    require(plaintext.len() as u64 == grant.size, "the body does not match `rawsize`")?;
    require(md5_hex(&plaintext) == grant.md5, "the body does not match `rawfilemd5`")?;

    let parameter = new_parameter(world);
    world.cdn.uploads.insert(parameter.clone(), (grant, plaintext));
    Ok([("x-encrypted-param", parameter)].into_response())
}

/// What a phone finds when it opens a media item that the bot sent.
pub(super) fn open(world: &World, kind: Kind, item: &Value) -> Result<Vec<u8>, Violation> {
    let media = &item["media"];
    let upload = world.cdn.uploads.get(field(media, "encrypt_query_param")?);
    let (grant, plaintext) = upload.ok_or("`encrypt_query_param` must be an upload's x-encrypted-param")?;
    require(grant.kind == Some(kind), "the item's type does not match the upload's `media_type`")?;
    require(media["encrypt_type"] == 1, "`encrypt_type` must be 1")?;
    let key = BASE64_STANDARD.encode(hex::encode(grant.key));
    require(media["aes_key"] == key, "`aes_key` must be base64 of the key's hex digits")?;
    match kind {
        Kind::Image => require(item["mid_size"] == padded(grant.size), "`mid_size` must be the ciphertext's size"),
        Kind::Video => require(item["video_size"] == padded(grant.size), "`video_size` must be the ciphertext's size"),
        Kind::File | Kind::Text => {
            let may_lack_md5 = item["md5"].is_null() && !world.behaviour.needs_md5;
            require(item["md5"] == grant.md5 || may_lack_md5, "`md5` must be the plaintext's")?;
            require(field(item, "len")?.parse() == Ok(grant.size), "`len` must be the plaintext's size")
        }
    }?;
    Ok(plaintext.clone())
}

fn padded(size: u64) -> u64 {
    (size / 16 + 1) * 16
}

/// Holds characters that a client must escape in a query.
fn new_parameter(world: &mut World) -> String {
    format!("p+{}/&=", world.new_id())
}

fn full_url(world: &World, path: &str, query: &[(&str, &str)]) -> String {
    reqwest::Url::parse_with_params(&format!("{}/c2c/{path}", world.url_of(world.hosts.cdn)), query).unwrap().into()
}

fn cdn_parameter(request: &Request) -> Result<&str, Violation> {
    match API_HEADERS.iter().find(|name| request.headers.contains_key(**name)) {
        Some(name) => Err(format!("a CDN call must not carry the header {name}")),
        None => request.parameter("encrypted_query_param"),
    }
}
