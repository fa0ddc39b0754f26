//! The CDN's cipher: AES-128-ECB with PKCS#7 padding.

use aes::Aes128;
use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{Array, BlockModeDecrypt, BlockModeEncrypt, KeyInit};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use md5::{Digest, Md5};

pub const BLOCK: usize = 16;

/// The AES-128 key of one file on the CDN.
pub type Key = [u8; BLOCK];

/// Decodes a key that is given as hex, as base64 of the bytes, or as base64 of the hex.
pub fn parse_key(text: &str) -> Option<Key> {
    let from_hex = |digits: &[u8]| Key::try_from(hex::decode(digits).ok()?).ok();
    from_hex(text.as_bytes()).or_else(|| {
        let bytes = STANDARD_PAD_INDIFFERENT.decode(text).ok()?;
        from_hex(&bytes).or_else(|| bytes.try_into().ok())
    })
}

pub fn md5_hex(bytes: &[u8]) -> String {
    hex::encode(Md5::digest(bytes))
}

pub fn encrypt(key: &Key, mut bytes: Vec<u8>) -> Vec<u8> {
    let plain = bytes.len();
    let padding = BLOCK - plain % BLOCK;
    bytes.reserve_exact(padding);
    bytes.resize(plain + padding, 0);
    ecb::Encryptor::<Aes128>::new(key.into()).encrypt_padded::<Pkcs7>(&mut bytes, plain).expect("room for the padding");
    bytes
}

/// Decrypts whole blocks in place, and leaves the padding on.
pub fn decrypt_blocks(key: &Key, bytes: &mut [u8]) {
    ecb::Decryptor::<Aes128>::new(key.into()).decrypt_blocks(Array::slice_as_chunks_mut(bytes).0);
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEX_KEY: &str = "00112233445566778899aabbccddeeff";

    #[test]
    fn reads_every_form_of_key() {
        for form in [HEX_KEY, "ABEiM0RVZneImaq7zN3u/w==", "MDAxMTIyMzM0NDU1NjY3Nzg4OTlhYWJiY2NkZGVlZmY="] {
            assert_eq!(parse_key(form).map(hex::encode).as_deref(), Some(HEX_KEY));
        }
        assert_eq!([parse_key(""), parse_key("0011"), parse_key("不是")], [None; 3]);
    }

    #[test]
    fn matches_the_cipher_of_tencents_client() {
        let key = parse_key(HEX_KEY).unwrap();
        for (plain, md5, cipher) in [
            ("hello, 微信\n", "f49097f3bfd8983c7108ec902b8b0bff", "e0f281e466c191b392ace789d85e62cf"),
            (
                "0123456789abcdef",
                "4032af8d61035123906e58e067140cc5",
                "aebdd39b144089d5e31cacd35b7a113a00657ea140655a44782747705d422fad",
            ),
        ] {
            assert_eq!(md5_hex(plain.as_bytes()), md5);
            assert_eq!(hex::encode(encrypt(&key, plain.into())), cipher);
            let mut bytes = hex::decode(cipher).unwrap();
            decrypt_blocks(&key, &mut bytes);
            assert!(bytes.starts_with(plain.as_bytes()));
        }
    }
}
