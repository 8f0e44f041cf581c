//! A grid of heights, and its stored form.

use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

/// Samples from 0 to 65,535, row by row from the north. A clone shares them.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Heightmap {
    width: usize,
    samples: Arc<[u16]>,
}

impl Heightmap {
    const MAX_SIDE: usize = 8193;

    /// A height map of `samples`. `None` unless `samples` are whole rows of `width`, and within the
    /// limit.
    pub fn new(width: usize, samples: Vec<u16>) -> Option<Self> {
        let sides = [width, samples.len().checked_div(width)?];
        let fits = sides.iter().all(|side| (1..=Self::MAX_SIDE).contains(side))
            && samples.len().is_multiple_of(width);
        fits.then(|| Self { width, samples: samples.into() })
    }

    /// The number of samples across and down.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.samples.len() / self.width]
    }

    /// The sample at `x` and `z`. Beyond an edge, the samples of that edge go on.
    #[inline]
    pub fn get(&self, x: i64, z: i64) -> u16 {
        let [width, depth] = self.size().map(|side| side as i64);
        self.samples[(z.clamp(0, depth - 1) * width + x.clamp(0, width - 1)) as usize]
    }

    /// The height from 0 to 1 at a point, which is counted in samples from the middle. Between samples it slopes.
    pub(crate) fn share_at(&self, x: f64, z: f64) -> f64 {
        let along = |at: f64, side: usize| {
            let at = at + (side / 2) as f64;
            (at.floor() as i32 as i64, at - at.floor())
        };
        let ((x, east), (z, south)) = (along(x, self.size()[0]), along(z, self.size()[1]));
        let row =
            |z| f64::from(self.get(x, z)) * (1.0 - east) + f64::from(self.get(x + 1, z)) * east;
        (row(z) * (1.0 - south) + row(z + 1) * south) / f64::from(u16::MAX)
    }

    /// A zstd frame of little-endian 16-bit numbers: the width, and then how each sample differs from the last.
    pub fn to_bytes(&self) -> Vec<u8> {
        let steps = self
            .samples
            .iter()
            .scan(0, |last, &sample| Some(sample.wrapping_sub(std::mem::replace(last, sample))));
        let plain: Vec<u8> =
            [self.width as u16].into_iter().chain(steps).flat_map(u16::to_le_bytes).collect();
        zstd::bulk::compress(&plain, 3).expect("zstd takes any bytes")
    }

    /// Reads what [`Self::to_bytes`] wrote, from anyone.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let length = zstd::zstd_safe::get_frame_content_size(bytes).ok()??;
        let length =
            usize::try_from(length).ok().filter(|&it| it <= 2 + 2 * Self::MAX_SIDE.pow(2))?;
        let plain = zstd::bulk::decompress(bytes, length).ok()?;
        let mut numbers = plain.as_chunks().0.iter().map(|&it| u16::from_le_bytes(it));
        let width = numbers.next()?.into();
        let samples = numbers.scan(0u16, |last, step| {
            *last = last.wrapping_add(step);
            Some(*last)
        });
        Self::new(width, samples.collect())
    }
}

/// A height map of a single sample, which is 0.
impl Default for Heightmap {
    fn default() -> Self {
        Self { width: 1, samples: [0].into() }
    }
}

impl fmt::Debug for Heightmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Heightmap({:?})", self.size())
    }
}

impl From<Heightmap> for String {
    fn from(heightmap: Heightmap) -> Self {
        STANDARD.encode(heightmap.to_bytes())
    }
}

impl TryFrom<String> for Heightmap {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        STANDARD
            .decode(text)
            .ok()
            .and_then(|bytes| Self::from_bytes(&bytes))
            .ok_or("this is no height map")
    }
}
