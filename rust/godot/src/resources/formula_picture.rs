//! The inspector's pictures of a formula: warm where it holds and cold where it does not.

use godot::classes::Image;
use godot::classes::image::Format;
use godot::prelude::*;
use loam_map::{Cell, WorldBounds};
use loam_terrain::{FormulaSettings, GeneratorSettings, Probe};

use super::{LoadedLibrary, LoamLibrary};
use crate::failure::Failure;

const MAX_STEP: i32 = 64;
const SLICE_ROWS: i32 = 128;
const MAP_ROWS: i32 = 192;
/// From the border of where a formula holds to far from it, inside and outside.
const INSIDE: [Color; 2] = [Color::from_rgb(0.55, 0.76, 0.36), Color::from_rgb(0.42, 0.29, 0.18)];
const OUTSIDE: [Color; 2] = [Color::from_rgb(0.42, 0.62, 0.82), Color::from_rgb(0.08, 0.14, 0.28)];
/// From the lowest ground of a map to the highest.
const RELIEF: [Color; 2] = [Color::from_rgb(0.24, 0.5, 0.24), Color::from_rgb(0.96, 0.9, 0.76)];

pub struct PictureRequest {
    pub formula: String,
    pub seed: i64,
    pub center: Cell,
    /// The cells from one pixel to the next.
    pub step: i32,
    pub is_map: bool,
}

pub fn draw(
    request: &PictureRequest,
    settings: &FormulaSettings,
    library: Option<Gd<LoamLibrary>>,
) -> Result<Gd<Image>, Failure> {
    let (step, bounds) = (request.step.clamp(1, MAX_STEP), WorldBounds::default());
    let base = settings.base.as_deref().unwrap_or(&GeneratorSettings::Empty);
    let base =
        base.build(request.seed, bounds, LoadedLibrary::new(library, &mut Vec::new()).table())?;
    let probe = Probe::new(&request.formula, settings, request.seed, &*base)?;
    let (rows, down) = if request.is_map { (MAP_ROWS, Cell::Z) } else { (SLICE_ROWS, Cell::NEG_Y) };
    let center =
        request.center.clamp(Cell::splat(-WorldBounds::REACH), Cell::splat(WorldBounds::REACH));
    let first = center - (Cell::X * Probe::WIDTH as i32 + down * rows) / 2 * step;
    let starts = (0..rows).map(|row| first + down * row * step);
    let colors = match request.is_map && probe.varies_by_height() {
        true => relief(&probe.tops(starts, step, bounds)?, step),
        false => signs(&probe.values(starts, step)?),
    };
    let bytes: PackedByteArray = colors.iter().flat_map(|it| [it.r8(), it.g8(), it.b8()]).collect();
    let mut image = Image::new_gd();
    image.set_data(Probe::WIDTH as i32, rows, false, Format::RGB8, &bytes);
    Ok(image)
}

fn signs(values: &[f64]) -> Vec<Color> {
    let finite = values.iter().filter(|it| it.is_finite());
    let [highest, lowest] = [1.0, -1.0]
        .map(|sign| finite.clone().map(|it| it * sign).fold(f64::MIN_POSITIVE, f64::max));
    let color = |&value: &f64| {
        let ([near, far], furthest) =
            if value > 0.0 { (INSIDE, highest) } else { (OUTSIDE, lowest) };
        near.lerp(far, (value.abs() / furthest).min(1.0).sqrt())
    };
    values.iter().map(color).collect()
}

/// Lit from the west.
fn relief(tops: &[Option<i32>], step: i32) -> Vec<Color> {
    let found = || tops.iter().flatten().copied();
    let (lowest, highest) = (found().min().unwrap_or(0), found().max().unwrap_or(0));
    let color = |(index, top): (usize, &Option<i32>)| {
        let Some(top) = *top else { return OUTSIDE[1] };
        let west = tops[index - usize::from(index % Probe::WIDTH > 0)].unwrap_or(top);
        let light = 0.85 + ((top - west) as f32 / step as f32 * 0.2).clamp(-0.35, 0.15);
        RELIEF[0].lerp(RELIEF[1], f64::from(top - lowest) / f64::from(highest - lowest + 1)) * light
    };
    tops.iter().enumerate().map(color).collect()
}
