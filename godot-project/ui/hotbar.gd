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
	&"wood_stairs",
	&"wood_slab",
	&"fence",
	&"door",
	&"ladder",
	&"red_lamp",
	&"green_lamp",
	&"blue_lamp",
]
const SLOT: float = 58.0
const GAP: float = 5.0

var builder: DemoBuilder:
	set(value):
		builder = value
		_choose(_chosen)

var _chosen: int = 0
var _icons: Dictionary[StringName, Texture2D] = TOOLS.duplicate()


func _unhandled_input(event: InputEvent) -> void:
	if builder == null:
		return
	# In the edit mode the wheel sizes the brush.
	if builder.is_active and event.is_action_pressed(&"next_block"):
		_choose(_chosen + 1)
	elif builder.is_active and event.is_action_pressed(&"previous_block"):
		_choose(_chosen - 1)
	elif event.is_action_pressed(&"choose_block"):
		# The action has a key for each slot, in order.
		var keys: Array[InputEvent] = InputMap.action_get_events(&"choose_block")
		_choose(keys.find_custom(func(key: InputEvent) -> bool: return key.is_match(event, false)))


func _draw() -> void:
	if builder == null:
		return
	var left: float = (size.x - THINGS.size() * (SLOT + GAP) + GAP) / 2.0
	for index: int in THINGS.size():
		var slot: Rect2 = Rect2(left + index * (SLOT + GAP), 0.0, SLOT, SLOT)
		draw_rect(slot, Color(0.05, 0.07, 0.09, 0.6))
		if index == _chosen:
			draw_rect(slot, Color.WHITE, false, 3.0)
		draw_texture_rect(_icon_of(THINGS[index]), slot.grow(-5.0), false)


func _choose(index: int) -> void:
	_chosen = posmod(index, THINGS.size())
	queue_redraw()
	if builder == null:
		return
	if THINGS[_chosen] in TOOLS:
		builder.tool = THINGS[_chosen]
	else:
		builder.tool = &""
		builder.block = THINGS[_chosen]


func _icon_of(thing: StringName) -> Texture2D:
	if thing not in _icons:
		_icons[thing] = builder.library.get_type(thing).create_thumbnail(96)
	return _icons[thing]
