extends "res://tests/support/together.gd"
## Biomes' colours where no frame is drawn. tests/render has how they look.

const Textures: GDScript = preload("res://tests/support/textures.gd")
const Tinted: GDScript = preload("res://tests/support/tinted.gd")
const OPAQUE: Shader = preload("res://addons/loam/shaders/opaque.gdshader")


func test_a_new_biome_is_white_and_the_stock_ones_tint_the_starter_blocks() -> void:
	var biome: LoamBiome = LoamBiome.new()
	for property: String in ["grass_color", "foliage_color", "water_color"]:
		equal(biome.get(property), Color.WHITE)
		for stock: LoamBiome in LoamTerrainGenerator.new().biomes:
			check(stock.get(property) != Color.WHITE, "%s of %s" % [property, stock.biome_name])
	var tints: Dictionary = {
		"grass": LoamBlockType.TINT_GRASS,
		"pine_leaves": LoamBlockType.TINT_FOLIAGE,
		"sea": LoamBlockType.TINT_WATER,
		"lava": LoamBlockType.TINT_NONE,
	}
	var library: LoamLibrary = LoamLibrary.starter()
	for block: String in tints:
		equal(library.get_type(block).tint, tints[block])


func test_a_wrong_tint_and_a_wrong_colour_are_named() -> void:
	expect_log('"odd" has a tint that is none of the TINT_ constants')
	await loaded_world({"library": Tinted.library({"odd": {"tint": 4}})})
	expect_log("biomes[0].water_color.g is 2.5, but must be 0 to 2")
	var world: LoamWorld = flat_world(
		{"generator": Tinted.land([{"water_color": Color(1, 2.5, 1)}])}
	)
	check(await world.flush() != OK)


func test_colours_are_kept_only_if_both_a_block_and_a_biome_have_them() -> void:
	var untinted: LoamLibrary = LoamLibrary.starter()
	for type: LoamBlockType in untinted.blocks:
		type.tint = LoamBlockType.TINT_NONE
	check(not await _has_colors(flat_world({"generator": Tinted.land([{}, {}])})))
	var world: LoamWorld = flat_world({"generator": Tinted.red_and_blue(), "library": untinted})
	check(not await _has_colors(world))
	untinted.add_type(Tinted.library().get_type(&"lawn"))
	check(await _has_colors(world))


func test_a_guest_goes_by_its_hosts_biomes_and_not_by_its_own() -> void:
	var guest: LoamNetwork = await guest_of(hosting({"generator": Tinted.red_and_blue()}))
	check(await _has_colors(guest.world))
	guest = offline({"generator": Tinted.red_and_blue()})
	equal(await guest.join(LOOPBACK, hosting().get_port()), OK)
	check(not await _has_colors(guest.world))


## Whether the world hands its materials any colours. The flush ends only once they have all come.
func _has_colors(world: LoamWorld) -> bool:
	world.opaque_material = Textures.made(ShaderMaterial.new(), {"shader": OPAQUE})
	var viewer: LoamViewer = add(LoamViewer.new(), {"view_distance": 16, "far_distance": 0}, world)
	equal(await world.flush(), OK)
	viewer.free()
	return world.opaque_material.get_shader_parameter(&"_loam_biome_pages") != null
