//! Making the files of Minecraft and its tools.

use std::collections::HashMap;
use std::io::Write;

use fastnbt::{ByteArray, IntArray, LongArray, Value, nbt};
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use loam_map::{BlockText, Cell, CellBox};
use lz4_java_wrc::Lz4BlockOutput;

/// Blocks that can be written in each format.
#[derive(Clone)]
pub struct Build {
    size: Cell,
    palette: Vec<String>,
    indices: Vec<usize>,
    entities: Vec<(Cell, Value)>,
}

/// How a region packs a chunk. The numbers are the file's.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "they are the methods' names")]
pub enum Packing {
    Gzip = 1,
    Zlib,
    None,
    Lz4,
}

impl Build {
    /// A box of `size`, whose blocks `block_at` gives as text.
    pub fn new(size: [i32; 3], mut block_at: impl FnMut(Cell) -> String) -> Self {
        let (size, mut palette, mut known) = (Cell::from(size), Vec::new(), HashMap::new());
        let indices = CellBox::new(Cell::ZERO, size - 1).cells().map(|cell| {
            *known.entry(block_at(cell)).or_insert_with_key(|text| {
                palette.push(text.clone());
                palette.len() - 1
            })
        });
        Self { size, indices: indices.collect(), palette, entities: Vec::new() }
    }

    /// Adds a block entity, which is a compound with an `id`.
    pub fn with_entity(mut self, cell: [i32; 3], tags: Value) -> Self {
        self.entities.push((cell.into(), tags));
        self
    }

    /// A `.schem` of version 2 or 3.
    pub fn sponge(&self, version: i32) -> Value {
        let mut cells = Vec::new();
        for mut index in self.indices.iter().copied() {
            while index > 127 {
                cells.push(index as i8 | i8::MIN);
                index >>= 7;
            }
            cells.push(index as i8);
        }
        let cells = ByteArray::new(cells);
        let palette: HashMap<_, i32> = self.palette.iter().zip(0..).collect();
        let entities = self.entities.iter().map(|(cell, tags)| {
            let Value::Compound(mut tags) = tags.clone() else { return tags.clone() };
            let own = nbt!({"Id": tags.remove("id"), "Pos": IntArray::new(cell.to_array().into())});
            merged(own, if version == 3 { nbt!({"Data": tags}) } else { Value::Compound(tags) })
        });
        let (entities, [x, y, z]) =
            (Vec::from_iter(entities), self.size.to_array().map(|it| it as i16));
        let root = nbt!({"Version": version, "Width": x, "Height": y, "Length": z});
        let blocks = nbt!({"Palette": palette, "BlockEntities": entities});
        if version == 3 {
            nbt!({"Schematic": merged(root, nbt!({"Blocks": merged(blocks, nbt!({"Data": cells}))}))})
        } else {
            merged(merged(root, blocks), nbt!({"BlockData": cells}))
        }
    }

    /// One region of a `.litematic`. It is given by its highest corner, so its size is negative.
    pub fn litematic_region(&self, lowest: [i32; 3]) -> Value {
        nbt!({
            "Position": position(Cell::from(lowest) + self.size - 1),
            "Size": position(-self.size),
            "BlockStatePalette": entries(&self.palette),
            "BlockStates": pack(&self.indices, self.palette.len(), 2, true),
            "TileEntities": self.placed_entities(Cell::ZERO),
        })
    }

    /// A structure block's `.nbt`.
    pub fn structure(&self) -> Value {
        let cells = CellBox::new(Cell::ZERO, self.size - 1).cells().zip(&self.indices);
        let blocks = cells.map(|(cell, &index)| {
            let block = nbt!({"pos": cell.to_array().to_vec(), "state": index as i32});
            let entities = self.entities.iter().filter(|(at, _)| *at == cell);
            entities.fold(block, |block, (_, tags)| merged(block, nbt!({"nbt": tags})))
        });
        let (size, blocks) = (self.size.to_array().to_vec(), Vec::from_iter(blocks));
        nbt!({"size": size, "palette": entries(&self.palette), "blocks": blocks})
    }

    /// A finished chunk as the game of that `DataVersion` saves it. The build is a whole number of
    /// sections, of which the lowest is at X, Y and Z, counted in sections.
    pub fn chunk(&self, [x, y, z]: [i32; 3], version: i32) -> Value {
        let is_flat = version >= 2844;
        let sections = self.indices.chunks(4096).zip(y..).map(|(indices, layer)| {
            let mut used = indices.to_vec();
            used.sort_unstable();
            used.dedup();
            let own = Vec::from_iter(indices.iter().flat_map(|it| used.binary_search(it)));
            let words = pack(&own, used.len(), 4, version < 2529);
            let palette = entries(used.iter().map(|&it| &self.palette[it]));
            let blocks = match (is_flat, used.len()) {
                (true, 1) => nbt!({"block_states": {"palette": palette}}),
                (true, _) => nbt!({"block_states": {"palette": palette, "data": words}}),
                (false, _) => nbt!({"Palette": palette, "BlockStates": words}),
            };
            merged(blocks, nbt!({"Y": layer as i8}))
        });
        let (sections, entities) =
            (Vec::from_iter(sections), self.placed_entities(Cell::new(x, y, z) * 16));
        let level = nbt!({"xPos": x, "zPos": z, "Status": "full"});
        let all = if is_flat {
            merged(level, nbt!({"sections": sections, "block_entities": entities}))
        } else {
            nbt!({"Level": merged(level, nbt!({"Sections": sections, "TileEntities": entities}))})
        };
        merged(all, nbt!({"DataVersion": version}))
    }

    fn placed_entities(&self, origin: Cell) -> Vec<Value> {
        self.entities.iter().map(|(at, tags)| merged(position(origin + at), tags.clone())).collect()
    }
}

/// A `.schematic`. Each cell is its id and its value: X fastest, then Z, then Y.
pub fn numbered_schematic([x, y, z]: [i16; 3], cells: &[(u16, u8)]) -> Value {
    let high = |pair: &[(u16, u8)]| pair.iter().rfold(0, |all, (id, _)| all << 4 | (id >> 8) as i8);
    nbt!({
        "Width": x, "Height": y, "Length": z, "Materials": "Alpha",
        "Blocks": ByteArray::new(cells.iter().map(|it| it.0 as i8).collect()),
        "Data": ByteArray::new(cells.iter().map(|it| it.1 as i8).collect()),
        "AddBlocks": ByteArray::new(cells.chunks(2).map(high).collect()),
    })
}

/// A `.mca` file. Each chunk is its X and Z in the world, and its NBT.
pub fn region(chunks: impl IntoIterator<Item = ([i32; 2], Vec<u8>)>, packing: Packing) -> Vec<u8> {
    let mut file = vec![0; 8192];
    for ([x, z], tags) in chunks {
        let mut packed = Vec::new();
        let written = match packing {
            Packing::Gzip => packed.write_all(&gzip(&tags)),
            Packing::Zlib => ZlibEncoder::new(&mut packed, Compression::default()).write_all(&tags),
            Packing::None => packed.write_all(&tags),
            Packing::Lz4 => Lz4BlockOutput::new(&mut packed).write_all(&tags),
        };
        written.expect("memory can be written");
        let start = file.len();
        file.extend(
            [&(packed.len() as u32 + 1).to_be_bytes()[..], &[packing as u8], &packed].concat(),
        );
        file.resize(file.len().next_multiple_of(4096), 0);
        let entry = ((start / 4096) << 8) | ((file.len() - start) / 4096);
        let at = ((z & 31) * 32 + (x & 31)) as usize * 4;
        file[at..at + 4].copy_from_slice(&(entry as u32).to_be_bytes());
    }
    file
}

/// A compound as NBT that is not packed.
pub fn nbt_bytes(compound: &Value) -> Vec<u8> {
    fastnbt::to_bytes(compound).expect("a compound can be written")
}

/// `bytes` as a gzip file.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory can be written")
}

fn merged(mut compound: Value, more: Value) -> Value {
    if let (Value::Compound(tags), Value::Compound(more)) = (&mut compound, more) {
        tags.extend(more);
    }
    compound
}

fn position(cell: Cell) -> Value {
    nbt!({"x": cell.x, "y": cell.y, "z": cell.z})
}

fn entries<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<Value> {
    let entry = |text: &String| {
        let text = BlockText::new(text);
        match HashMap::<_, _>::from_iter(text.states().iter().copied()) {
            states if states.is_empty() => nbt!({"Name": text.name}),
            states => nbt!({"Name": text.name, "Properties": states}),
        }
    };
    texts.into_iter().map(entry).collect()
}

fn pack(indices: &[usize], palette_length: usize, least_bits: usize, spans: bool) -> LongArray {
    let bits = (least_bits..).find(|bits| 1 << bits >= palette_length).unwrap_or_default();
    let (mut words, mut at) = (Vec::new(), 0_usize);
    for index in indices {
        if !spans && at % 64 + bits > 64 {
            at = at.next_multiple_of(64);
        }
        for bit in 0..bits {
            words.resize(at / 64 + 1, 0);
            words[at / 64] |= (*index as i64 >> bit & 1) << (at % 64);
            at += 1;
        }
    }
    LongArray::new(words)
}
