//! The pixels of a texture that can only be drawn.

use godot::classes::image::Format;
use godot::classes::rendering_server::ViewportUpdateMode;
use godot::classes::{Engine, Image, RenderingServer, Texture2D};
use godot::prelude::*;

/// A `SubViewport` draws only once its texture has been used, and maybe after what uses it.
const FRAMES: i32 = 3;
const MAX_SIDE: i32 = 4096;

/// A texture that is being drawn off screen. Forcing a frame would be quicker, but would run the
/// game's scripts in the middle of a step.
pub struct Capture {
    viewport: Rid,
    canvas: Rid,
    item: Rid,
    done_at_frame: i32,
}

impl Capture {
    /// `None` if the texture has no size, or no way to draw itself.
    pub fn start(texture: &Gd<Texture2D>) -> Option<Self> {
        let whole = Rect2::new(Vector2::ZERO, texture.get_size());
        let scripted = ["_draw_rect", "_draw_rect_region", "_draw"];
        let scripted = scripted.into_iter().find(|&method| texture.has_method(method));
        let can_draw =
            scripted.is_some() || texture.is_class("MeshTexture") || texture.get_rid().is_valid();
        if !whole.has_area() || !can_draw {
            return None;
        }

        let mut server = RenderingServer::singleton();
        let (viewport, canvas) = (server.viewport_create(), server.canvas_create());
        let size = whole.size.to_vector2i().coord_min(Vector2i::splat(MAX_SIDE));
        server.viewport_set_size(viewport, size.x, size.y);
        server.viewport_set_disable_3d(viewport, true);
        server.viewport_set_transparent_background(viewport, true);
        server.viewport_set_update_mode(viewport, ViewportUpdateMode::ALWAYS);
        server.viewport_set_active(viewport, true);
        server.viewport_attach_canvas(viewport, canvas);

        let item = server.canvas_item_create();
        server.canvas_item_set_parent(item, canvas);
        let scale = size.to_vector2() / whole.size;
        server.canvas_item_set_transform(item, Transform2D::IDENTITY.scaled(scale));
        match scripted {
            Some("_draw") => texture.draw(item, Vector2::ZERO),
            Some("_draw_rect_region") => texture.draw_rect_region(item, whole, whole),
            _ => texture.draw_rect(item, whole, false),
        }
        let done_at_frame = Engine::singleton().get_frames_drawn() + FRAMES;
        Some(Self { viewport, canvas, item, done_at_frame })
    }

    /// It is never done in a headless game, which has no use for the picture.
    pub fn is_done(&self) -> bool {
        Engine::singleton().get_frames_drawn() >= self.done_at_frame
    }

    /// What was drawn, as RGBA8. `None` if that is nothing.
    pub fn finish(self) -> Option<Gd<Image>> {
        let server = RenderingServer::singleton();
        let mut image = server.texture_2d_get(server.viewport_get_texture(self.viewport))?;
        image.convert(Format::RGBA8);
        let mut bytes = image.get_data();
        // Drawing has multiplied each colour by its alpha.
        for [color @ .., alpha] in bytes.as_mut_slice().as_chunks_mut::<4>().0 {
            let restore = |part| (u32::from(part) * 255 / u32::from(*alpha).max(1)).min(255) as u8;
            *color = color.map(restore);
        }
        Image::create_from_data(image.get_width(), image.get_height(), false, Format::RGBA8, &bytes)
            .filter(|image| !image.is_invisible())
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        for rid in [self.item, self.canvas, self.viewport] {
            RenderingServer::singleton().free_rid(rid);
        }
    }
}
