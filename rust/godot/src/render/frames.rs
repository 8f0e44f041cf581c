//! The pictures of a texture that moves.

use godot::classes::{AnimatedTexture, Image};
use godot::prelude::*;

/// As many as an `AnimatedTexture` can have.
pub const MAX_FRAMES: usize = 256;

/// What a texture shows in turn.
#[derive(Clone)]
pub struct Frames {
    /// At least one, as RGBA8. They are shared, so do not change them.
    pub images: Vec<Gd<Image>>,
    /// Frames per second, if the texture has its own pace.
    pub rate: Option<f32>,
}

impl Frames {
    pub fn still(image: Gd<Image>) -> Self {
        Self { images: vec![image], rate: None }
    }

    /// The first `count` squares of a strip, from its top or its left.
    pub fn of_strip(strip: &Gd<Image>, count: usize) -> Self {
        let size = strip.get_size();
        let side = size.x.min(size.y);
        let step = if size.y > size.x { Vector2i::DOWN } else { Vector2i::RIGHT } * side;
        let square = |index| strip.get_region(Rect2i::new(step * index, Vector2i::splat(side)));
        Self { images: (0..count as i32).filter_map(square).collect(), rate: None }
    }

    /// The `images` of `animation`'s frames, at one pace. A frame that lasts longer comes more than
    /// once.
    pub fn of_animation(animation: &Gd<AnimatedTexture>, images: Vec<Gd<Image>>) -> Self {
        let durations: Vec<f32> =
            (0..images.len() as i32).map(|it| animation.get_frame_duration(it).max(0.0)).collect();
        let (total, speed) = (durations.iter().sum::<f32>(), animation.get_speed_scale());
        if animation.get_pause() || !(total * speed).is_normal() {
            return Self::still(images[0].clone());
        }
        let shortest = durations.iter().copied().filter(|&it| it > 0.0).fold(total, f32::min);
        let count = ((total / shortest).round() as usize).min(MAX_FRAMES);
        let (mut steps, mut end) = (Vec::new(), 0.0);
        for (image, duration) in images.into_iter().zip(durations) {
            end += duration;
            steps.resize((end / total * count as f32).round() as usize, image);
        }
        if speed < 0.0 {
            steps[1..].reverse();
        }
        Self { images: steps, rate: Some(count as f32 / total * speed.abs()) }
    }
}

/// How many squares make up a picture of `size`, if it is a row or a column of two or more.
pub fn squares_in_strip(size: Vector2i) -> Option<usize> {
    let (short, long) = (size.x.min(size.y), size.x.max(size.y));
    (short > 0 && long > short && long % short == 0).then(|| (long / short) as usize)
}
