extends RefCounted
## Biomes and blocks whose tints are easy to tell apart.

const Textures: GDScript = preload("res://tests/support/textures.gd")
const GREY: Color = Color(0.8, 0.8, 0.8)


## Low land, with a biome for each of these properties, from the driest to the wettest.
static func land(biomes: Array, size: float = 180.0) -> LoamTerrainGenerator:
	var low: Dictionary = {"hill_height": 0.0, "mountain_height": 0.0, "cave_amount": 0.0}
	low.merge({"biome_size": size, "biomes": []})
	for index: int in biomes.size():
		var climate: Dictionary = {"humidity": 0.38 + 0.2 * index}
		low.biomes.append(Textures.made(LoamBiome.new(), biomes[index].merged(climate)))
	return Textures.made(LoamTerrainGenerator.new(), low)


## Land whose grass is red in one biome and blue in the other.
static func red_and_blue() -> LoamTerrainGenerator:
	return land([{"grass_color": Color.RED}, {"grass_color": Color.BLUE}], 120.0)


## The starter blocks, a grey "lawn" that is tinted as grass, and a type like it for each of these.
static func library(types: Dictionary = {}) -> LoamLibrary:
	var result: LoamLibrary = LoamLibrary.starter()
	var lawn: Dictionary = {"color": GREY, "tint": LoamBlockType.TINT_GRASS}
	var all: Dictionary = types.merged({"lawn": {}})
	for block: String in all:
		var properties: Dictionary = all[block].merged(lawn).merged({"name": block})
		result.add_type(Textures.made(LoamBlockType.new(), properties))
	return result
