class_name DemoBuilder
extends Node
## Outlines the block that the player points at, and digs and places there with what it holds.
## An object there is hit or used instead.

signal hinted(hint: String)

const REACH: float = 7.0
const REPEAT_SECONDS: float = 0.22
const OUTLINE_GAP: float = 0.004
const HITTABLE: Array[StringName] = [&"blob", &"zombie", &"sheep", &"boat"]
## world.luau says what these do. Those that are true are aimed at fluids too.
const USABLE: Dictionary[StringName, bool] = {
	&"bucket": true, &"boat": true, &"water_bucket": false, &"lava_bucket": false, &"bread": false
}

@export var player: DemoPlayer

## The slot of the hotbar that is in the player's hand.
var slot: int = 0
var item: StringName:
	get:
		return player.inventory.get_item(slot)
var is_active: bool = true

var _is_held: bool = false
var _cooldown: float = 0.0

@onready var library: LoamLibrary = player.world.library
@onready var items: LoamItems = player.life.items
@onready var _outline: MeshInstance3D = $Outline


func _process(delta: float) -> void:
	var hit: LoamHit = _aim() if is_active else null
	_outline.visible = hit != null
	_cooldown -= delta
	var digs: bool = Input.is_action_pressed(&"dig")
	var was_held: bool = _is_held
	if not (digs or Input.is_action_pressed(&"place")) or DemoControls.are_taken(get_viewport()):
		_is_held = false
	if was_held and (hit == null or not _is_held):
		items.stop_digging()
	if hit == null:
		return
	_show_outline(hit)
	if _is_held and _cooldown <= 0.0:
		if digs:
			dig(hit)
		else:
			place(hit)
		# Digging that takes time goes on in each frame.
		_cooldown = 0.0 if digs and not items.is_creative_game() else REPEAT_SECONDS


## Holding starts here, so that a click on a menu never digs.
func _unhandled_input(event: InputEvent) -> void:
	if not is_active or DemoControls.are_taken(get_viewport()):
		return
	if event.is_action_pressed(&"dig"):
		_is_held = not act(&"hit", HITTABLE)
		_cooldown = 0.0
	elif event.is_action_pressed(&"place"):
		_is_held = not (act(&"use", [&"usable"]) or _use_block() or use_item(_aim()))
		_cooldown = 0.0
	elif event.is_action_pressed(&"drop") and item != &"":
		items.request_drop(slot, 1)


## Does that to the object that the player points at, if it has such a tag. Gives whether it did.
func act(action: StringName, tags: Array[StringName]) -> bool:
	var eye: Transform3D = player.camera.global_transform
	var object: LoamObject = player.objects.raycast(eye.origin, -eye.basis.z, REACH)
	if object == null or not tags.any(object.has_tag):
		return false
	player.objects.interact(object, action, null)
	if action == &"use" and object.type == &"workshop":
		items.request_open_object(object)
	return true


func dig(hit: LoamHit) -> void:
	items.request_dig(hit.cell, slot)


func place(hit: LoamHit) -> void:
	items.request_place(slot, hit, -player.camera.global_basis.z)


## Uses what the player holds. Gives whether that is something to use, and not a block.
func use_item(hit: LoamHit) -> bool:
	if item == &"bread":
		items.request_use_on(slot, player.world.global_to_cell(player.position))
	elif item in USABLE and hit != null:
		items.request_use_on(slot, hit.cell if item == &"bucket" else hit.previous_cell)
	return item in USABLE


## Opens the door, the chest or the station that the player points at. Gives whether there is one.
func _use_block() -> bool:
	var hit: LoamHit = _aim()
	var type: LoamBlockType = library.get_type(hit.block) if hit != null else null
	# Sneaking builds against them instead.
	if type == null or Input.is_action_pressed(&"descend"):
		return false
	if type.toggles != &"":
		player.world.request_use(hit.cell)
	elif type.slots > 0 or type.name == &"workbench":
		items.request_open(hit.cell)
	else:
		return false
	return true


func _aim() -> LoamHit:
	var eye: Transform3D = player.camera.global_transform
	var also: int = LoamWorld.RAY_FLUID if USABLE.get(item, false) else LoamWorld.RAY_PASSABLE
	return player.world.raycast(eye.origin, -eye.basis.z, REACH, LoamWorld.RAY_SOLID | also)


func _show_outline(hit: LoamHit) -> void:
	var boxes: Array[AABB] = player.world.get_block_boxes(hit.cell)
	var box: AABB = boxes[0]
	for part: AABB in boxes:
		box = box.merge(part)
	var middle: Vector3 = (
		player.world.cell_to_global(hit.cell) + box.get_center() - Vector3.ONE / 2.0
	)
	_outline.global_transform = Transform3D(Basis.from_scale(box.grow(OUTLINE_GAP).size), middle)
