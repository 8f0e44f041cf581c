class_name DemoHotbar
extends Control
## The tools, and the blocks to build with. The number keys and the wheel choose one.

const TOOLS: Dictionary[StringName, Texture2D] = {
	DemoBuilder.AXE: preload("res://godot-project/ui/axe.png"),
	DemoBuilder.BUCKET: preload("res://godot-project/ui/bucket.png"),
}
const THINGS: Array[StringName] = [
	&"planks",
	DemoBuilder.AXE,
	DemoBuilder.BUCKET,
	&"sapling",
	&"torch",
	&"sand",
	&"brick",
	&"log",
	&"glass",
	&"stairs",
	&"slab",
	&"red_lamp",
	&"green_lamp",
	&"blue_lamp",
]
const SLOT: float = 58.0
const GAP: float = 5.0
## Where a cell's three axes point in an icon.
const ICON_X: Vector2 = Vector2(-18.0, -9.0)
const ICON_Y: Vector2 = Vector2(0.0, -22.0)
const ICON_Z: Vector2 = Vector2(18.0, -9.0)

var builder: DemoBuilder:
	set(value):
		builder = value
		_choose(_chosen)

var _chosen: int = 0


func _unhandled_input(event: InputEvent) -> void:
	var key: InputEventKey = event as InputEventKey
	# In the edit mode the wheel sizes the brush.
	var has_wheel: bool = builder != null and builder.is_active
	if has_wheel and event.is_action_pressed(&"next_block"):
		_choose(_chosen + 1)
	elif has_wheel and event.is_action_pressed(&"previous_block"):
		_choose(_chosen - 1)
	elif key != null and key.pressed and key.physical_keycode in range(KEY_0, KEY_9 + 1):
		_choose(posmod(key.physical_keycode - KEY_1, 10))


func _draw() -> void:
	if builder == null:
		return
	var left: float = (size.x - THINGS.size() * (SLOT + GAP) + GAP) / 2.0
	for index: int in THINGS.size():
		var slot: Rect2 = Rect2(left + index * (SLOT + GAP), 0.0, SLOT, SLOT)
		draw_rect(slot, Color(0.05, 0.07, 0.09, 0.6))
		if index == _chosen:
			draw_rect(slot, Color.WHITE, false, 3.0)
		var type: LoamBlockType = builder.library.get_type(THINGS[index])
		if type == null:
			draw_texture_rect(TOOLS[THINGS[index]], slot.grow(-5.0), false)
		elif type.shape == LoamBlockType.SHAPE_CROSS:
			draw_texture_rect(type.texture, slot.grow(-5.0), false)
		else:
			_draw_block(type, slot.get_center() - ICON_Y * 0.9)


func _choose(index: int) -> void:
	_chosen = posmod(index, THINGS.size())
	if builder != null:
		var thing: StringName = THINGS[_chosen]
		builder.tool = thing if thing in TOOLS else &""
		builder.block = builder.block if thing in TOOLS else thing
	queue_redraw()


## The top, the left and the front of each of its boxes, with its nearest lower corner at foot.
func _draw_block(type: LoamBlockType, foot: Vector2) -> void:
	var boxes: Array[AABB] = type.boxes.duplicate()
	if boxes.is_empty():
		boxes.append(DemoBuilder.WHOLE_CELL)
	for box: AABB in boxes:
		var top: Texture2D = type.top_texture if type.top_texture != null else type.texture
		_draw_side(box, [2, 6, 7, 3], top, 1.0, foot)
		_draw_side(box, [0, 2, 3, 1], type.texture, 0.65, foot)
		_draw_side(box, [0, 4, 6, 2], type.texture, 0.82, foot)


func _draw_side(
	box: AABB, corners: Array[int], texture: Texture2D, shade: float, foot: Vector2
) -> void:
	var points: PackedVector2Array = []
	var uvs: PackedVector2Array = []
	var is_top: bool = corners[0] == 2
	for corner: int in corners:
		var at: Vector3 = box.get_endpoint(corner)
		points.append(foot + ICON_X * at.x + ICON_Y * at.y + ICON_Z * at.z)
		var across: float = at.x if corners.has(4) else at.z
		uvs.append(Vector2(at.x, at.z) if is_top else Vector2(across, 1.0 - at.y))
	draw_colored_polygon(points, Color(shade, shade, shade), uvs, texture)
