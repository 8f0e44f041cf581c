//! Making files of each kind, sound or not, for tests and for a fuzzer to start from.

mod minecraft;

use std::io::Write;

pub use fastnbt;
use flate2::Compression;
use flate2::write::ZlibEncoder;
pub use minecraft::{Build, Packing, gzip, nbt_bytes, numbered_schematic, region};
pub use png::{BitDepth, ColorType};

/// Names and values, as MagicaVoxel keeps them.
pub type Attributes<'a> = &'a [(&'a str, &'a str)];

/// The chunks of a `.vox` file so far.
#[derive(Clone, Default)]
pub struct Vox(Vec<u8>);

impl Vox {
    /// Adds any chunk.
    pub fn chunk(mut self, id: &str, content: &[u8]) -> Self {
        self.0.extend([id.as_bytes(), &words([content.len() as u32, 0]), content].concat());
        self
    }

    /// Adds a model. Each voxel is its X, Y and Z, and its colour's number from 1.
    pub fn model(self, size: [u32; 3], voxels: &[[u8; 4]]) -> Self {
        self.chunk("SIZE", &words(size))
            .chunk("XYZI", &[&words([voxels.len() as u32]), voxels.as_flattened()].concat())
    }

    /// Adds a node that turns and moves its child. `frame` may have `_r` and `_t`.
    pub fn transform(
        self,
        id: u32,
        child: u32,
        layer: u32,
        own: Attributes,
        frame: Attributes,
    ) -> Self {
        self.chunk(
            "nTRN",
            &[words([id]), dictionary(own), words([child, u32::MAX, layer, 1]), dictionary(frame)]
                .concat(),
        )
    }

    /// Adds a node with the given children.
    pub fn group(self, id: u32, children: &[u32]) -> Self {
        self.chunk(
            "nGRP",
            &words([id, 0, children.len() as u32].into_iter().chain(children.iter().copied())),
        )
    }

    /// Adds a node that shows a model.
    pub fn shape(self, id: u32, model: u32) -> Self {
        self.chunk("nSHP", &words([id, 0, 1, model, 0]))
    }

    /// Adds a layer, which may be `_hidden`.
    pub fn layer(self, id: u32, own: Attributes) -> Self {
        self.chunk("LAYR", &[words([id]), dictionary(own), words([u32::MAX])].concat())
    }

    /// The whole file.
    pub fn finish(self, version: u32) -> Vec<u8> {
        [b"VOX ", &words([version])[..], b"MAIN", &words([0, self.0.len() as u32]), &self.0]
            .concat()
    }
}

/// A `.mts` file. Each cell is its name's number and its chance, X fastest and then Y.
pub fn mts(version: u16, size: [u16; 3], names: &[&str], cells: &[(u16, u8)]) -> Vec<u8> {
    turned_mts(version, size, names, cells, &vec![0; cells.len()])
}

/// As [`mts`], with each cell's `param2`. Each layer's chance is its Y.
pub fn turned_mts(
    version: u16,
    size: [u16; 3],
    names: &[&str],
    cells: &[(u16, u8)],
    param2: &[u8],
) -> Vec<u8> {
    let mut bytes = b"MTSM".to_vec();
    bytes.extend([version].iter().chain(&size).flat_map(|it| it.to_be_bytes()));
    bytes.extend((0..size[1]).filter(|_| version >= 3).map(|y| y as u8));
    bytes.extend((names.len() as u16).to_be_bytes());
    names.iter().for_each(|name| {
        bytes.extend([&(name.len() as u16).to_be_bytes(), name.as_bytes()].concat())
    });
    let chances = cells.iter().map(|&(_, chance)| chance).chain(param2.iter().copied());
    let body: Vec<u8> =
        cells.iter().flat_map(|(name, _)| name.to_be_bytes()).chain(chances).collect();
    let mut encoder = ZlibEncoder::new(bytes, Compression::default());
    encoder.write_all(&body).and_then(|()| encoder.finish()).expect("memory can be written")
}

/// A PNG of these rows of pixels. An indexed one has greys from white down as its palette.
pub fn png([width, height]: [u32; 2], color: ColorType, depth: BitDepth, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(
            (0..=255).rev().take(1 << depth as u8).flat_map(|grey| [grey; 3]).collect::<Vec<u8>>(),
        );
    }
    // With too few pixels it fails after the header, which is a damaged file to test with.
    let _ = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
    bytes
}

fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn dictionary(entries: Attributes) -> Vec<u8> {
    let texts = entries.iter().flat_map(|&(name, value)| [name, value]);
    let texts = texts.flat_map(|text| [words([text.len() as u32]), text.into()]);
    [words([entries.len() as u32])].into_iter().chain(texts).flatten().collect()
}
