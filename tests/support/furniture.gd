extends RefCounted
## Block types with states and parts.


## The starter library, with these types.
static func library(types: Array) -> LoamLibrary:
	var all: LoamLibrary = LoamLibrary.starter()
	for type: LoamBlockType in types:
		all.add_type(type)
	return all


static func kiln(states: Dictionary = {"lit": [false, true], "fuel": [0, 1, 2]}) -> LoamBlockType:
	var type: LoamBlockType = named(&"kiln", {"color": Color.BLUE, "states": states})
	if true in states.get("lit", []):
		type.parts = [part({"lit": true}, {"light": Vector3i(13, 6, 0), "color": Color.RED})]
	return type


static func fence() -> LoamBlockType:
	var post: AABB = AABB(Vector3(0.375, 0, 0.375), Vector3(0.25, 1, 0.25))
	var rail: AABB = AABB(Vector3(0.4375, 0.5, 0), Vector3(0.125, 0.25, 0.375))
	var type: LoamBlockType = named(
		&"fence", {"color": Color.RED, "connects_to": ["fence", "cube"]}
	)
	type.shape = LoamBlockType.SHAPE_PARTS
	type.parts = [part({}, {"boxes": [post], "collision_boxes": [_tall(post)]})]
	for side: String in ["north", "west", "south", "east"]:
		var turn: Basis = Basis(Vector3.UP, PI / 2.0 * (type.parts.size() - 1))
		var form: Dictionary = {"boxes": [rail], "collision_boxes": [_tall(rail)]}
		form["orientation"] = LoamWorld.orientation_from_basis(turn)
		type.parts.append(part({side: true}, form))
	return type


static func named(name: StringName, properties: Dictionary) -> LoamBlockType:
	return _with(LoamBlockType.new(), properties.merged({"name": name}))


static func part(when: Dictionary, properties: Dictionary = {}) -> LoamBlockPart:
	return _with(LoamBlockPart.new(), properties.merged({"when": when}))


static func _tall(box: AABB) -> AABB:
	return AABB(box.position * Vector3(1, 0, 1), Vector3(box.size.x, 1.5, box.size.z))


static func _with(resource: Resource, properties: Dictionary) -> Resource:
	for property: String in properties:
		resource.set(property, properties[property])
	return resource
