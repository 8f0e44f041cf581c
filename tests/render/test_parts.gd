extends "res://tests/support/picture.gd"
## Blocks whose looks go by their states and their neighbours.

const Furniture: GDScript = preload("res://tests/support/furniture.gd")


func test_a_rail_shows_while_its_neighbour_does_and_a_state_changes_a_colour() -> void:
	var library: LoamLibrary = Furniture.library([Furniture.kiln(), Furniture.fence()])
	var world: LoamWorld = _near_world({"library": library, "minimum_light": 0.5})
	var rail: Vector3 = Vector3(0.15, 0.75, 0.5)
	var kiln: Vector3i = Vector3i.LEFT
	_camera.look_at_from_position(Vector3(0.15, 4, 0.5), rail, Vector3.FORWARD)
	world.set_block(Vector3i.ZERO, &"fence")
	var seen: Array[String] = []
	for block: StringName in [&"air", &"kiln", &"kiln[lit=true]", &"air"]:
		world.set_block(kiln, block)
		var picture: Image = await _picture(world)
		seen.append(_hue(_at(picture, rail)) + _hue(_at(picture, Vector3(-0.5, 1, 0.5))))
	equal(seen, ["--", "rb", "rr", "--"] as Array[String])


func _hue(color: Color) -> String:
	return "-" if color.s < 0.7 else "r" if color.r > color.b else "b"
