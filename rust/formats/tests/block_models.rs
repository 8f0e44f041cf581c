//! Java block models, as Blockbench exports them.

use glam::{Vec2, Vec3};
use loam_formats::{BlockModel, ModelPart};
use serde_json::{Value, json};

fn read(model: &Value) -> BlockModel {
    BlockModel::read(model.to_string().as_bytes()).unwrap()
}

fn part(element: Value) -> ModelPart {
    read(&json!({"elements": [element]})).parts().unwrap().remove(0)
}

/// A face's corners, in sixteenths.
fn corners(part: &ModelPart) -> [([i32; 3], [i32; 2]); 4] {
    let whole = |(point, uv): (Vec3, Vec2)| {
        ((point * 16.0).round().as_ivec3().into(), (uv * 16.0).round().as_ivec2().into())
    };
    part.faces[0].map(whole)
}

#[test]
fn each_face_looks_outwards_and_shows_its_share_of_the_texture() {
    for (side, normal, first, last_uv) in [
        ("north", Vec3::NEG_Z, ([4, 7, 3], [12, 9]), [15, 14]),
        ("south", Vec3::Z, ([1, 7, 10], [1, 9]), [4, 14]),
        ("west", Vec3::NEG_X, ([1, 7, 3], [3, 9]), [10, 14]),
        ("east", Vec3::X, ([4, 7, 10], [6, 9]), [13, 14]),
        ("up", Vec3::Y, ([1, 7, 3], [1, 3]), [4, 10]),
        ("down", Vec3::NEG_Y, ([1, 2, 10], [1, 6]), [4, 13]),
    ] {
        let part =
            part(json!({"from": [1, 2, 3], "to": [4, 7, 10], "faces": {side: {"texture": "#0"}}}));
        let [a, b, c, _] = part.faces[0].map(|it| it.0);
        assert!((c - a).cross(b - a).normalize().abs_diff_eq(normal, 1e-5), "{side}");
        assert_eq!((corners(&part)[0], corners(&part)[2].1), (first, last_uv), "{side}");
    }
}

#[test]
fn elements_and_textures_are_turned() {
    let face = json!({"texture": "#0", "uv": [0, 0, 4, 8], "rotation": 90.0});
    let sheet = |rotation| {
        let faces = json!({"south": face, "up": face});
        part(json!({"from": [0, 0, 8], "to": [16, 16, 8], "rotation": rotation, "faces": faces}))
    };
    let diagonal = sheet(json!({"origin": [8, 8, 8], "axis": "y", "angle": 45, "rescale": true}));
    assert_eq!(corners(&diagonal)[..2], [([0, 16, 16], [0, 8]), ([16, 16, 0], [0, 0])]);
    assert_eq!((diagonal.faces.len(), diagonal.boxes.len()), (1, 1));
    let tumbled = sheet(json!({"origin": [8, 8, 8], "x": 90, "y": 0, "z": 90}));
    assert_eq!(corners(&tumbled)[0].0, [8, 0, 16]);
}

#[test]
fn a_model_takes_its_shape_from_its_parent_and_keeps_its_own_textures() {
    let faces = json!({"north": {"texture": "#side"}, "up": {"texture": "#top"}, "down": {"texture": "#loop"}});
    let textures = json!({"side": "#all", "all": "old", "top": "lid", "loop": "#loop"});
    let parent = json!({"textures": textures, "elements": [{"from": [0, 0, 0], "to": [16, 8, 16], "faces": faces}]});
    let mut model = read(&json!({"parent": "base", "textures": {"all": "pack:block/oak"}}));
    model.inherit(read(&parent));
    let textures = Vec::from_iter(model.parts().unwrap().into_iter().map(|part| part.texture));
    assert_eq!(textures, ["pack:block/oak", "lid", "#loop"]);
    assert_eq!(model.parent, None);
}

#[test]
fn any_encoding_is_read_and_what_is_wrong_is_named() {
    let problem = |bytes: &[u8]| {
        BlockModel::read(bytes).and_then(|it| it.parts()).err().map(|it| it.to_string())
    };
    let elements = |to: f32, side: &str, count| {
        let element =
            json!({"from": [0, 0, 0], "to": [to, 1, 1], "faces": {side: {"texture": "é"}}});
        json!({"elements": vec![element; count]}).to_string()
    };
    let sound = format!("\u{feff}\r\n{}", elements(1.0, "up", 1));
    let wide = Vec::from_iter(sound.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!([problem(sound.as_bytes()), problem(&wide)], [None, None]);
    for (text, words) in [
        (String::new(), "is empty"),
        ("PK\x03\x04".into(), "looks like a ZIP"),
        (sound[..30].into(), "cut short"),
        (r#"{"name": "my game"}"#.into(), "no Java block model"),
        (r#"{"meta": {"model_format": "java_block"}, "textures": []}"#.into(), "export it"),
        (format!(r#"{{"textures": {{"a": {}"#, "[".repeat(100_000)), "recursion limit"),
        (elements(1.0, "top", 1), "unknown variant `top`"),
        (elements(1e30, "up", 1), "element 1 reaches past"),
        (elements(1.0, "up", 2049), "over 2048 faces"),
        (" ".repeat(5 << 20), "at most 4 MiB"),
    ] {
        let problem = problem(text.as_bytes());
        assert!(problem.as_ref().is_some_and(|it| it.contains(words)), "{words}: {problem:?}");
    }
}
