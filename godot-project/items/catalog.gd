class_name DemoCatalog
extends LoamItems
## The demo's items and recipes. Each item's icon is the picture of its name.

const ICONS: String = "res://godot-project/items/icons/%s.png"
## Each item, with what sets it apart.
const ITEMS: Dictionary[StringName, Dictionary] = {
	&"wood_pickaxe": {"tool": &"pickaxe", "dig_speed": 3.0, "tier": 1, "durability": 40},
	&"stone_pickaxe": {"tool": &"pickaxe", "dig_speed": 5.0, "tier": 2, "durability": 120},
	&"iron_pickaxe": {"tool": &"pickaxe", "dig_speed": 8.0, "tier": 3, "durability": 400},
	&"axe": {"tool": &"axe", "dig_speed": 5.0, "durability": 120},
	&"stick": {"fuel_seconds": 2.0},
	&"coal": {"fuel_seconds": 40.0},
	&"seeds": {"block": &"wheat"},
	&"bucket": {"max_stack": 1},
	&"water_bucket": {"max_stack": 1},
	&"lava_bucket": {"max_stack": 1},
	&"boat": {"max_stack": 1},
	&"iron": {},
	&"grain": {},
	&"bread": {},
	&"wool": {},
	# Blocks are listed only to make more of them.
	&"log": {"tags": ["logs"], "fuel_seconds": 10.0},
	&"birch_log": {"tags": ["logs"], "fuel_seconds": 10.0},
	&"planks": {"fuel_seconds": 5.0},
}
## The recipes, by the station that they are made at.
const RECIPES: Dictionary[StringName, Array] = {
	&"":
	[
		{"results": {"planks": 4}, "ingredients": {"logs": 1}},
		{"results": {"stick": 4}, "shape": ["planks", "planks"]},
		{"results": {"workbench": 1}, "shape": ["planks planks", "planks planks"]},
		{"results": {"torch": 4}, "shape": ["coal", "stick"]},
		{"results": {"bread": 1}, "ingredients": {"grain": 3}},
	],
	&"workbench":
	[
		{"results": {"wood_pickaxe": 1}, "ingredients": {"planks": 3, "stick": 2}},
		{"results": {"stone_pickaxe": 1}, "ingredients": {"cobblestone": 3, "stick": 2}},
		{"results": {"iron_pickaxe": 1}, "shape": ["iron iron iron", ". stick .", ". stick ."]},
		{"results": {"axe": 1}, "ingredients": {"cobblestone": 3, "stick": 1}},
		{"results": {"furnace": 1}, "ingredients": {"cobblestone": 8}},
		{"results": {"chest": 1}, "ingredients": {"planks": 8}},
		{"results": {"fence": 4}, "ingredients": {"planks": 2, "stick": 4}},
		{"results": {"gate": 1}, "ingredients": {"planks": 2, "stick": 2}},
		{"results": {"door": 1}, "ingredients": {"planks": 6}},
		{"results": {"ladder": 3}, "ingredients": {"stick": 7}},
		{"results": {"boat": 1}, "shape": ["planks . planks", "planks planks planks"]},
		{"results": {"bucket": 1}, "shape": ["iron . iron", ". iron ."]},
		{"results": {"bed": 1}, "ingredients": {"wool": 3, "planks": 3}},
	],
	&"furnace":
	[
		{"results": {"iron": 1}, "ingredients": {"iron_ore": 1}, "seconds": 5.0},
		{"results": {"glass": 1}, "ingredients": {"sand": 1}, "seconds": 3.0},
	],
}


func _init() -> void:
	for item: StringName in ITEMS:
		var type: LoamItemType = _fill(LoamItemType.new(), ITEMS[item])
		type.name = item
		if ResourceLoader.exists(ICONS % item):
			type.icon = load(ICONS % item)
		types.append(type)
	for station: StringName in RECIPES:
		for properties: Dictionary in RECIPES[station]:
			var recipe: LoamRecipe = _fill(LoamRecipe.new(), properties)
			recipe.name = recipe.results.keys()[0]
			recipe.station = station
			recipes.append(recipe)


## The starter blocks, with a workbench, and with drops that are the demo's own items.
static func make_library() -> LoamLibrary:
	var library: LoamLibrary = LoamLibrary.starter()
	library.get_type(&"coal_ore").drops = {"coal": 1.5}
	library.get_type(&"tall_grass").drops = {"seeds": 0.3}
	library.get_type(&"wheat").drops = {"grain": 1, "seeds": 1.5}
	var workbench: LoamBlockType = library.get_type(&"planks").duplicate()
	workbench.name = &"workbench"
	workbench.texture = load(ICONS % "bench_side")
	workbench.top_texture = load(ICONS % "bench_top")
	library.add_type(workbench)
	return library


static func _fill(resource: Resource, properties: Dictionary) -> Resource:
	for property: String in properties:
		resource.set(property, properties[property])
	return resource
