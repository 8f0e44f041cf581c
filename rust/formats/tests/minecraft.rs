//! The schematics and the regions of Minecraft, sound and not.

use loam_formats::writing::fastnbt::{ByteArray, IntArray, LongArray, Value as Nbt, nbt};
use loam_formats::writing::{Build, Packing, gzip, nbt_bytes, numbered_schematic, region};
use loam_formats::{JavaColumn, PackedChunk, RegionIndex, read_volume};
use loam_map::{Cell, Value, Volume};

const SIZE: [i32; 3] = [7, 6, 5];

/// Each cell of `SIZE` differs, so indices take more than a byte and span words.
fn block_at(Cell { x, y, z }: Cell) -> String {
    format!("mod:block_{x}[y={},z={}]", y % 6, z % 5)
}

fn read(tags: &Nbt) -> Volume {
    let mut warnings = Vec::new();
    let volume = read_volume(&gzip(&nbt_bytes(tags)), "schem", &mut warnings).unwrap();
    assert_eq!(warnings, [""; 0]);
    volume
}

fn problem(bytes: &[u8]) -> String {
    read_volume(bytes, "nbt", &mut Vec::new()).err().map(|it| it.to_string()).unwrap_or_default()
}

fn names(volume: &Volume) -> Vec<&str> {
    volume.cells().cells().map(|cell| volume.get(cell).unwrap().name.as_str()).collect()
}

fn all_forms(build: &Build) -> [Nbt; 4] {
    let litematic = nbt!({"Regions": {"a": build.litematic_region([-9, 70, 3])}});
    [build.sponge(2), build.sponge(3), litematic, build.structure()]
}

fn with(mut compound: Nbt, name: &str, value: Nbt) -> Nbt {
    let Nbt::Compound(tags) = &mut compound else { panic!("it is no compound") };
    tags.insert(name.into(), value);
    compound
}

fn first_column(file: &[u8]) -> Result<JavaColumn, String> {
    let read = || {
        let (_, place) = RegionIndex::read(file)?.chunks().next().unwrap();
        PackedChunk::new(&file[place.start as usize..])?.read()
    };
    read().map_err(|error| error.to_string())
}

#[test]
fn each_format_gives_the_same_blocks_states_and_data() {
    let items = nbt!([{"Slot": 3_i8, "id": "minecraft:apple", "Count": 5_i8}]);
    let chest = nbt!({"id": "minecraft:chest", "Items": items, "Owner": IntArray::new(vec![7])});
    let item =
        [("Count", Value::Int(5)), ("Slot", Value::Int(3)), ("id", "minecraft:apple".into())];
    let expected = Value::record([
        ("Items", Value::Array([Value::record(item)].into())),
        ("Owner", Value::Other([30, 0, 0, 0, 1, 0, 0, 0, 7, 0, 0, 0].into())),
        ("id", "minecraft:chest".into()),
    ]);
    for tags in all_forms(&Build::new(SIZE, block_at).with_entity([1, 2, 3], chest)) {
        let volume = read(&tags);
        assert_eq!(volume.size(), SIZE.into());
        assert_eq!(names(&volume), Vec::from_iter(volume.cells().cells().map(block_at)));
        let data = Vec::from_iter(volume.all_data().map(|(at, it)| (at, Value::from_bytes(it))));
        assert_eq!(data, [(Cell::new(1, 2, 3), Some(expected.clone()))]);
    }
}

#[test]
fn a_sign_has_its_text_in_each_version() {
    let styled = r#"{"text":"Old ","extra":[{"text":"mill","bold":true}]}"#;
    let component = nbt!({"text": "Old ", "extra": [{"text": "mill"}]});
    for sign in [
        nbt!({"Text1": "Old mill", "Text2": "12", "Text3": "", "Text4": "null"}),
        nbt!({"Text1": styled, "Text2": r#"{"text":"12"}"#, "Text3": r#"{"text":""}"#}),
        nbt!({"front_text": {"messages": [styled, "\"12\"", "\"\"", "\"\""]}}),
        nbt!({"front_text": {"messages": [component, {"": "12"}, {"": ""}, {"": ""}]}}),
    ] {
        let volume = read(&Build::new([1; 3], block_at).with_entity([0; 3], sign).structure());
        let data = Value::from_bytes(volume.data(Cell::ZERO).unwrap()).unwrap();
        let entries = data.named_entries().unwrap();
        assert!(entries.contains(&("text".into(), "Old mill\n12".into())), "{data:?}");
    }
}

#[test]
fn data_that_does_not_fit_is_left_out_with_a_warning() {
    let large = nbt!({"id": "a", "Book": ByteArray::new(vec![1; 40_000])});
    let deep = (0..70).fold(nbt!({"id": "a"}), |inner, _| nbt!({"id": "a", "in": inner}));
    let build = Build::new([3, 1, 1], block_at).with_entity([1, 0, 0], large);
    let build = build.with_entity([2, 0, 0], deep).with_entity([0; 3], nbt!({"id": "a"}));
    let mut warnings = Vec::new();
    let volume = read_volume(&nbt_bytes(&build.sponge(2)), "SCHEM", &mut warnings).unwrap();
    assert_eq!(Vec::from_iter(volume.all_data().map(|(cell, _)| cell)), [Cell::ZERO]);
    assert!(warnings[0].ends_with("at [1, 0, 0], and in 2 cells in all"), "{warnings:?}");
}

#[test]
fn regions_of_a_litematic_have_blanks_between_them_and_air_wipes_nothing_out() {
    let row = |names: &'static [&str], x| {
        let build = Build::new([names.len() as i32, 1, 1], |at| names[at.x as usize].into());
        build.litematic_region([x, 0, 0])
    };
    let regions =
        nbt!({"a": row(&["a:a", "air"], 0), "b": row(&["air", "b:b"], 0), "c": row(&["air"], 3)});
    assert_eq!(names(&read(&nbt!({"Regions": regions}))), ["a:a", "b:b", "", "minecraft:air"]);
}

#[test]
fn numbered_blocks_get_their_names_and_states() {
    let cases = [
        ((64, 7), "oak_door[facing=north,half=lower,hinge=right,open=true]"),
        ((175, 1), "lilac[half=lower]"),
        ((53, 6), "oak_stairs[facing=south,half=top]"),
        ((17, 9), "spruce_log[axis=z]"),
        ((35, 14), "red_wool"),
        ((62, 4), "furnace[facing=west,lit=true]"),
        ((64, 9), "oak_door[facing=north,half=upper,hinge=right,open=true]"),
        ((175, 10), "lilac[half=upper]"),
        ((50, 1), "wall_torch[facing=east]"),
        ((50, 5), "torch"),
        ((44, 13), "stone_brick_slab[type=top]"),
        ((96, 14), "oak_trapdoor[facing=west,half=top,open=true]"),
    ];
    let volume = read(&numbered_schematic([3, 2, 2], &cases.map(|it| it.0)));
    assert_eq!(names(&volume), cases.map(|it| format!("minecraft:{}", it.1)));

    let all = Vec::from_iter((0..=256).flat_map(|id| (0..16).map(move |value| (id, value))));
    let volume = read(&numbered_schematic([16, 1, 257], &all));
    let unknown =
        names(&volume).into_iter().filter(|it| it.starts_with("legacy:") && it.ends_with("=2]"));
    assert_eq!(Vec::from_iter(unknown), [253, 254, 256].map(|id| format!("legacy:{id}[data=2]")));
}

#[test]
fn a_chunk_is_read_in_each_layout_and_packing() {
    // 35 blocks take 6 bits, which only the oldest layout lets span words.
    let block = |at: Cell| {
        if at.y < 16 { block_at(Cell::new(at.x % 7, 0, at.z + at.y)) } else { "a:b".into() }
    };
    let build = Build::new([16, 32, 16], block).with_entity([1, 18, 3], nbt!({"id": "a"}));
    for (version, packing) in
        [(1631, Packing::Gzip), (2730, Packing::Zlib), (3700, Packing::None), (3955, Packing::Lz4)]
    {
        let tags = with(build.chunk([-3, -1, 40], version), "fluid_ticks", nbt!([{"t": 1}]));
        let volume = read(&tags);
        assert_eq!(names(&volume), Vec::from_iter(volume.cells().cells().map(block)), "{version}");
        assert!(volume.data(Cell::new(1, 18, 3)).is_some());
        let column = first_column(&region([([-3, 40], nbt_bytes(&tags))], packing)).unwrap();
        assert_eq!(Vec::from_iter(column.sections.iter().map(|it| it.layer)), [-1, 0]);
        assert_eq!((column.data[0].0, column.is_finished), (Cell::new(-47, 2, 643), true));
    }
}

#[test]
fn what_is_wrong_with_a_chunk_is_named() {
    let chunk = |version| nbt_bytes(&Build::new([16; 3], block_at).chunk([0; 3], version));
    let mut lying = region([([0, 0], chunk(3955))], Packing::Lz4);
    lying[8192 + 5 + 9..][..4].copy_from_slice(&i32::MAX.to_le_bytes());
    let mut unknown = region([([0, 0], chunk(3955))], Packing::Zlib);
    unknown[8192 + 4] = 127;
    for (file, words) in [
        (region([([0, 0], chunk(1343))], Packing::Zlib), "before Minecraft 1.13"),
        (region([([0, 0], vec![10; 33 << 20])], Packing::Zlib), "unpacks to 32 MiB"),
        (lying, "cut short"),
        (unknown[..8300].into(), "cut short"),
        (unknown[..100].into(), "cut short"),
        (unknown, "unknown method 127"),
    ] {
        let problem = first_column(&file).unwrap_err();
        assert!(problem.contains(words), "{words}: {problem}");
    }
}

#[test]
fn what_is_wrong_with_a_schematic_is_named() {
    let build = Build::new([2, 1, 1], block_at);
    let sponge = |name, value| nbt_bytes(&with(build.sponge(2), name, value));
    let litematic = |name, value| {
        nbt_bytes(&nbt!({"Regions": {"a": with(build.litematic_region([0; 3]), name, value)}}))
    };
    let cells = |cells: &[i8]| sponge("BlockData", Nbt::ByteArray(ByteArray::new(cells.into())));
    let list =
        |item: u8, count: u32| [&[10, 0, 0, 9, 0, 0, item][..], &count.to_be_bytes()].concat();
    for (bytes, words) in [
        (Vec::new(), "is empty"),
        (b"PK\x03\x04".into(), "looks like a ZIP archive"),
        (nbt_bytes(&nbt!({"Data": {"LevelName": "a"}})), "holds no schematic"),
        (gzip(&[10, 0, 0].repeat(1_000_000)), "nested over 128 deep"),
        ([list(9, 1), [9, 0, 0, 0, 1].repeat(1_000_000)].concat(), "nested over 128 deep"),
        (gzip(&vec![0; 1 << 20]).repeat(300), "unpacks to 256 MiB"),
        ([list(10, 1 << 30), vec![0; 2 << 20]].concat(), "over 4194304 values"),
        (list(4, 1 << 30), "cut short"),
        (list(0, 5), "items of no type"),
        (list(1, u32::MAX), "a list of -1 items"),
        (list(13, 1), "type 13"),
        (sponge("Version", Nbt::Int(4)), "version 4"),
        (sponge("Width", Nbt::Short(-1)), "too large"),
        (sponge("Height", "tall".into()), "\"Height\" is of the wrong type"),
        (sponge("Palette", nbt!({"a:b[c]": 0})), "\"a:b[c]\" is malformed"),
        (cells(&[0]), "fewer cells"),
        (cells(&[0, 0, 0]), "more cells"),
        (cells(&[0, 2]), "block 2, which its palette does not list"),
        (cells(&[-1; 9]), "too long"),
        (litematic("Size", nbt!({"x": i32::MIN, "y": 1, "z": 1})), "a region of size"),
        (litematic("Size", nbt!({"x": 400, "y": 400, "z": 400})), "do not match its size"),
        (litematic("BlockStates", Nbt::LongArray(LongArray::new(vec![3]))), "block 3, which"),
        (nbt_bytes(&with(build.structure(), "size", nbt!([1, 1, 1]))), "outside its size"),
        (nbt_bytes(&numbered_schematic([2, 1, 1], &[(1, 0)])), "do not match its size"),
    ] {
        assert!(problem(&bytes).contains(words), "{words}: {}", problem(&bytes));
    }
    for plain in all_forms(&build).iter().map(nbt_bytes) {
        for bytes in [gzip(&plain), plain] {
            (1..bytes.len())
                .for_each(|length| assert_eq!(problem(&bytes[..length]), "is cut short"));
        }
    }
}
