class_name DemoSculptor
extends Node
## The edit mode: brushes that are held down and drawn with, a clipboard, and undo.

enum Tool { CARVE, ADD, PAINT, SMOOTH, SELECT, PASTE }

const REACH: float = 250.0
const MAX_RADIUS: int = 64
const STROKE_SECONDS: float = 1.0 / 30.0
## A longer jump of the aim, as from a ridge to the valley behind, starts a new stroke.
const MAX_STROKE: float = 24.0
const SHAPE_NAMES: PackedStringArray = ["sphere", "box", "cylinder"]
const MODES: Dictionary[Tool, int] = {
	Tool.CARVE: LoamBrush.MODE_CARVE,
	Tool.ADD: LoamBrush.MODE_SET,
	Tool.PAINT: LoamBrush.MODE_PAINT,
	Tool.SMOOTH: LoamBrush.MODE_SMOOTH,
}

@export var player: DemoPlayer
## For each shape of brush, a mesh one unit wide.
@export var outlines: Array[Mesh] = []

var tool: Tool = Tool.CARVE
var brush: LoamBrush = LoamBrush.new()
var is_active: bool = false:
	set = _set_active
## Whether this player is the host, or a guest whom the host has made a builder.
var is_allowed: bool = true:
	set = _set_allowed

var _is_held: bool = false
var _held_distance: float = 0.0
var _last_cell: Vector3i
var _cooldown: float = 0.0
## How many edits each press of the button made, so that one key undoes them all.
var _done: Array[int] = []
var _undone: Array[int] = []

@onready var clipboard: DemoClipboard = $Clipboard
@onready var _outline: MeshInstance3D = $Outline


func _process(delta: float) -> void:
	var aim: Variant = _aim() if is_active else null
	_outline.visible = aim != null
	_cooldown -= delta
	if aim == null:
		return
	var cell: Vector3i = aim
	if _is_held and tool == Tool.SELECT:
		clipboard.select(_last_cell, cell, brush.radius)
	elif _is_held and tool in MODES and cell != _last_cell and _cooldown <= 0.0:
		_draw_to(cell)
	_show_outline(cell)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"toggle_sculpting") and not is_allowed:
		player.builder.hinted.emit("Edit mode is for builders. The host can make you one.")
	elif event.is_action_pressed(&"toggle_sculpting"):
		is_active = not is_active
	elif not is_active:
		return
	elif event.is_action_pressed(&"dig"):
		press()
	elif event.is_action_released(&"dig"):
		release()
	elif not _is_held:
		_take_key(event)


func press() -> void:
	var aim: Variant = _aim()
	if aim == null or (tool == Tool.PASTE and clipboard.volume == null):
		return
	_is_held = true
	_last_cell = aim
	_held_distance = player.camera.global_position.distance_to(
		player.world.cell_to_global(_last_cell)
	)
	if tool == Tool.SELECT:
		return
	_done.append(0)
	if tool == Tool.PASTE:
		_count(clipboard.paste(player.world, _last_cell))
	else:
		_draw_to(_last_cell)


func release() -> void:
	_is_held = false


## Ends the stroke, and leaves nothing to undo or redo.
func forget_edits() -> void:
	release()
	_done.clear()
	_undone.clear()


## What the keys do now, for the screen.
func describe() -> String:
	var meanings: Dictionary[StringName, String] = {}
	meanings[&"next_tool"] = "tool: " + str(Tool.find_key(tool)).capitalize()
	if tool == Tool.SELECT:
		meanings[&"dig"] = "drag a box"
		meanings[&"previous_block"] = "height %d" % brush.radius
		meanings[&"place"] = "copy"
	elif tool == Tool.PASTE and clipboard.volume == null:
		meanings[&"next_tool"] += " (select and copy first)"
	elif tool == Tool.PASTE:
		meanings[&"turn"] = "turn"
		meanings[&"next_shape"] = "tip over"
	else:
		meanings[&"previous_block"] = "radius %d" % brush.radius
		meanings[&"next_shape"] = SHAPE_NAMES[brush.shape]
	meanings.merge({&"undo": "undo", &"redo": "redo", &"toggle_sculpting": "stop editing"})
	return DemoControls.hints(meanings)


func _take_key(event: InputEvent) -> void:
	# A large brush grows in larger steps.
	var notch: int = 1 + floori(brush.radius / 8.0)
	if event.is_action_pressed(&"next_tool"):
		tool = (tool + 1) % Tool.size() as Tool
	elif event.is_action_pressed(&"previous_block"):
		brush.radius = mini(brush.radius + notch, MAX_RADIUS)
	elif event.is_action_pressed(&"next_block"):
		brush.radius = maxi(brush.radius - notch, 0)
	elif event.is_action_pressed(&"next_shape") and tool == Tool.PASTE:
		clipboard.turn(Vector3.RIGHT)
	elif event.is_action_pressed(&"next_shape"):
		brush.shape = (brush.shape + 1) % SHAPE_NAMES.size()
	elif event.is_action_pressed(&"turn"):
		clipboard.turn(Vector3.UP)
	elif event.is_action_pressed(&"place") and tool == Tool.SELECT:
		if clipboard.copy(player.world):
			tool = Tool.PASTE
	elif event.is_action_pressed(&"undo", true) and not _done.is_empty():
		_rewind(player.world.undo, _done, _undone)
	elif event.is_action_pressed(&"redo", true) and not _undone.is_empty():
		_rewind(player.world.redo, _undone, _done)


func _set_active(value: bool) -> void:
	is_active = value
	player.is_flying = is_active
	player.builder.is_active = not is_active
	# What is dug or placed meanwhile would put the counts out.
	forget_edits()


func _set_allowed(value: bool) -> void:
	is_allowed = value
	if is_active and not is_allowed:
		is_active = false


## The cell that the tool is on, or null.
func _aim() -> Variant:
	var eye: Transform3D = player.camera.global_transform
	# Following the surface that they move, these two would race away or into the camera.
	if _is_held and tool in [Tool.CARVE, Tool.ADD]:
		return player.world.global_to_cell(eye.origin - eye.basis.z * _held_distance)
	var hit: LoamHit = player.world.raycast(eye.origin, -eye.basis.z, REACH, LoamWorld.RAY_SOLID)
	if hit == null:
		return null
	return hit.cell


func _draw_to(cell: Vector3i) -> void:
	var from: Vector3i = _last_cell if cell.distance_to(_last_cell) <= MAX_STROKE else cell
	# Smoothing and undo both need the cells loaded.
	var reach: Vector3i = Vector3i.ONE * (brush.radius + 2)
	brush.mode = MODES[tool]
	var held: StringName = player.builder.item
	brush.block = held if player.builder.library.get_type(held) != null else &"stone"
	if player.world.is_area_loaded(from.min(cell) - reach, from.max(cell) + reach):
		_count(player.world.apply_stroke(brush, from, cell))
	_last_cell = cell
	_cooldown = STROKE_SECONDS


func _count(outcome: Error) -> void:
	if outcome == OK:
		_done[-1] += 1
		_undone.clear()


func _rewind(step: Callable, from: Array[int], to: Array[int]) -> void:
	var count: int = from.pop_back()
	for edit: int in count:
		step.call()
	to.append(count)


func _show_outline(cell: Vector3i) -> void:
	var box: AABB = AABB(cell, Vector3.ONE)
	_outline.mesh = outlines[brush.shape if tool in MODES else LoamBrush.SHAPE_BOX]
	if tool in MODES:
		box = box.grow(brush.radius)
	elif tool == Tool.SELECT and clipboard.selection.has_volume():
		box = clipboard.selection
	elif tool == Tool.PASTE and clipboard.volume != null:
		box = clipboard.box_over(cell)
	var size: Basis = Basis.from_scale(box.grow(DemoBuilder.OUTLINE_GAP * 8.0).size)
	_outline.global_transform = player.world.global_transform * Transform3D(size, box.get_center())
