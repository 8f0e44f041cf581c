//! Block types from a folder of pictures.

use std::collections::{BTreeMap, BTreeSet};

use godot::classes::image::AlphaMode;
use godot::classes::{DirAccess, FileAccess, Image, ImageTexture, Texture2D};
use godot::global::Error;
use godot::prelude::*;
use loam_map::Transparency;

use super::{LoamBlockType, files};
use crate::failure::Failure;
use crate::log;
use crate::render::TextureReader;

/// How a file's name ends for each of these: `texture`, and the top, bottom and front ones.
const SIDES: [&str; 4] = ["_side", "_top", "_bottom", "_front"];

/// A block's textures, in the order of [`SIDES`].
pub struct Sides([Option<Gd<Texture2D>>; 4]);

/// The textures in `folder`, by the names of their blocks.
pub fn read(folder: &GString) -> Result<BTreeMap<String, Sides>, Failure> {
    let fault = |what: &str| {
        Failure::new(Error::ERR_FILE_NOT_FOUND, format!("{:?} {what}", folder.to_string()))
    };
    let names = DirAccess::open(folder).ok_or_else(|| fault("is no folder"))?.get_files();
    // An exported game has only the note of where each was imported to.
    let names: BTreeSet<String> =
        names.as_slice().iter().map(|name| name.trim_suffix(".import").to_string()).collect();
    let mut blocks = BTreeMap::new();
    for name in &names {
        let Some((stem, _)) = name
            .rsplit_once('.')
            .filter(|(stem, it)| it.eq_ignore_ascii_case("png") && !stem.starts_with('.'))
        else {
            continue;
        };
        let side = SIDES
            .iter()
            .position(|side| stem.to_ascii_lowercase().ends_with(side) && stem.len() > side.len());
        let block = &stem[..stem.len() - side.map_or(0, |side| SIDES[side].len())];
        let sides = blocks.entry(block.to_owned()).or_insert_with(|| Sides(Default::default()));
        sides.0[side.unwrap_or(0)] = Some(load_texture(&folder.path_join(name))?);
    }
    if blocks.is_empty() { Err(fault("has no PNG files")) } else { Ok(blocks) }
}

impl Sides {
    /// Gives `block` the textures. A new type becomes as see-through as they are, and one that
    /// `is_known` stays as it was in all else.
    pub fn dress(self, block: &mut LoamBlockType, is_known: bool) {
        let mut reader = TextureReader::default();
        let images = self.0.iter().flatten().map(|texture| reader.read(texture, ""));
        let alphas: Vec<_> = images.map(|image| image.map(|it| it.detect_alpha())).collect();
        if !is_known && alphas.contains(&None) {
            let name = &block.name;
            log::warning(
                "LoamLibrary.add_folder",
                format!(
                    "the export has stripped the pictures of \"{name}\", so it may be opaque here and not elsewhere: set their folder to Keep in the preset"
                ),
            );
        }
        let has = |mode| alphas.contains(&Some(mode));
        if !is_known && (has(AlphaMode::BLEND) || has(AlphaMode::BIT)) {
            block.transparency =
                if has(AlphaMode::BLEND) { Transparency::Blended } else { Transparency::Cutout }
                    as i32;
        }
        let any = self.0.iter().flatten().next().cloned();
        let [side, top, bottom, front] = self.0;
        block.texture = side.or(block.texture.take()).or(any);
        (block.top_texture, block.bottom_texture, block.front_texture) = (top, bottom, front);
    }
}

/// The imported texture, or else the file itself, as in a project that the editor has never opened,
/// or in a dedicated server whose textures are placeholders.
pub fn load_texture(path: &GString) -> Result<Gd<Texture2D>, Failure> {
    let read = || {
        if !FileAccess::file_exists(path) {
            return None;
        }
        let (bytes, mut image) = (FileAccess::get_file_as_bytes(path), Image::new_gd());
        let is_read = bytes.as_slice().starts_with(b"\x89PNG")
            && image.load_png_from_buffer(&bytes) == Error::OK;
        is_read.then(|| ImageTexture::create_from_image(&image))?.map(Gd::upcast)
    };
    let fault = || {
        Failure::new(
            Error::ERR_FILE_CORRUPT,
            format!("{:?} is no PNG image that can be read", path.to_string()),
        )
    };
    let texture = match files::imported::<Texture2D>(path) {
        Some(stripped) if stripped.is_class("PlaceholderTexture2D") => read().or(Some(stripped)),
        imported => imported.or_else(read),
    };
    texture.ok_or_else(fault)
}
