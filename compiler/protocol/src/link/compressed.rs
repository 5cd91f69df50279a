//! The `v1` payload: base64url of a zlib stream, which holds the parameters, a line feed, and the IR.

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::{GeneralPurpose, general_purpose::NO_PAD};
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use percent_encoding::percent_decode_str;

use super::LinkError;
use crate::MAX_IR_BYTES;

/// Accepts a last character that is not the one written: the stream's own length and checksum are the judge.
const BASE64: GeneralPurpose = GeneralPurpose::new(&URL_SAFE, NO_PAD.with_decode_allow_trailing_bits(true));
const MAX_PARAMETER_BYTES: usize = 64 << 10;

pub(super) fn encode(parameters: &str, ir: &str) -> String {
    BASE64.encode(compress_to_vec_zlib(format!("{parameters}\n{ir}").as_bytes(), 8))
}

pub(super) fn decode(payload: &str) -> Result<(String, String), LinkError> {
    let stream = BASE64.decode(without_wrapping(payload)).map_err(|_| LinkError::Damaged)?;
    let bytes =
        decompress_to_vec_zlib_with_limit(&stream, MAX_IR_BYTES + MAX_PARAMETER_BYTES).map_err(|error| match error
            .status
        {
            TINFLStatus::HasMoreOutput => LinkError::TooLarge,
            TINFLStatus::FailedCannotMakeProgress | TINFLStatus::NeedsMoreInput => LinkError::CutShort,
            _ => LinkError::Damaged,
        })?;
    let text = String::from_utf8(bytes).map_err(|_| LinkError::Damaged)?;
    let (parameters, ir) = text.split_once('\n').ok_or(LinkError::Damaged)?;
    Ok((parameters.to_owned(), ir.to_owned()))
}

/// Mail breaks long links over lines, and chat programs take the punctuation after a link for part of it.
fn without_wrapping(payload: &str) -> Vec<u8> {
    let mut digits: Vec<u8> = percent_decode_str(payload)
        .filter(|byte| !byte.is_ascii_whitespace() && *byte != b'\\')
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
        .collect();
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    digits
}
