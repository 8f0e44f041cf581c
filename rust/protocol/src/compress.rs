//! Only this file knows zstd.

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

const LEVEL: i32 = 3;
/// Up to this many bytes take about as long to compress well as a column does quickly.
const MAX_SMALL_BYTES: usize = 2048;
const SMALL_LEVEL: i32 = 13;

thread_local! {
    // Making either takes longer than its work on most columns.
    static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(LEVEL).expect("zstd has this level"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    COMPRESSOR
        .with_borrow_mut(|compressor| compressor.compress(bytes))
        .expect("zstd takes any bytes")
}

/// As [`compress`], but tighter where the `bytes` are few.
pub(crate) fn compress_tightly(bytes: &[u8]) -> Vec<u8> {
    match bytes.len() {
        ..=MAX_SMALL_BYTES => {
            zstd::bulk::compress(bytes, SMALL_LEVEL).expect("zstd takes any bytes")
        }
        _ => compress(bytes),
    }
}

/// `None` unless `packed` says that it holds at most `max_bytes`, and does.
pub(crate) fn decompress(packed: &[u8], max_bytes: usize) -> Option<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok()??;
    let size = usize::try_from(size).ok().filter(|&it| it <= max_bytes)?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(packed, size)).ok()
}
