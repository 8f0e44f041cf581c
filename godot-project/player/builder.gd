class_name DemoBuilder
extends Node
## Outlines the block that the player points at, and digs and places there.
## An object there is hit or used instead.

signal hinted(hint: String)

const AXE: StringName = &"axe"
const BUCKET: StringName = &"bucket"
const TRUNKS: Array[StringName] = [&"log", &"birch_log"]
const REACH: float = 7.0
const REPEAT_SECONDS: float = 0.22
const OUTLINE_GAP: float = 0.004

@export var player: DemoPlayer

## What is placed.
var block: StringName = &"planks"
## AXE or BUCKET, if one is held instead.
var tool: StringName = &""
## What the bucket last scooped up. It never runs dry.
var fluid: StringName = &"water"
var is_active: bool = true

var _is_held: bool = false
var _cooldown: float = 0.0

@onready var library: LoamLibrary = player.world.library
@onready var _outline: MeshInstance3D = $Outline


func _process(delta: float) -> void:
	var hit: LoamHit = _aim() if is_active else null
	_outline.visible = hit != null
	_cooldown -= delta
	if not Input.is_action_pressed(&"dig") and not Input.is_action_pressed(&"place"):
		_is_held = false
	if hit == null:
		return
	_show_outline(hit)
	if _is_held and _cooldown <= 0.0 and not DemoControls.are_taken(get_viewport()):
		_cooldown = REPEAT_SECONDS
		if Input.is_action_pressed(&"dig"):
			dig(hit)
		else:
			place(hit)


## Holding starts here, so that a click on a menu never digs.
func _unhandled_input(event: InputEvent) -> void:
	if is_active and event.is_action_pressed(&"dig"):
		_is_held = not act(&"hit", &"blob")
		_cooldown = 0.0
	elif is_active and event.is_action_pressed(&"place"):
		_is_held = not act(&"use", &"usable") and not _use_block()
		_cooldown = 0.0


## Does that to the object that the player points at, if it has the tag. Gives whether it did.
func act(action: StringName, tag: StringName) -> bool:
	var eye: Transform3D = player.camera.global_transform
	var object: LoamObject = player.objects.raycast(eye.origin, -eye.basis.z, REACH)
	if object == null or not object.has_tag(tag):
		return false
	player.objects.interact(object, action, null)
	return true


func dig(hit: LoamHit) -> void:
	if tool == BUCKET:
		_scoop(hit)
	elif hit.block in TRUNKS and tool != AXE:
		hinted.emit("That takes the axe.")
	elif hit.block != &"bedrock":
		player.world.request_block(hit.cell, &"air")


func place(hit: LoamHit) -> void:
	if tool == BUCKET:
		player.world.request_block(hit.previous_cell, fluid)
	elif tool == &"":
		player.world.request_placement(hit, block, -player.camera.global_basis.z)


## Uses the door or the furnace that the player points at. Gives whether there is one.
func _use_block() -> bool:
	var hit: LoamHit = _aim()
	if hit == null or (hit.block != &"furnace" and library.get_type(hit.block).toggles == &""):
		return false
	player.world.request_use(hit.cell)
	return true


func _aim() -> LoamHit:
	var eye: Transform3D = player.camera.global_transform
	var also: int = LoamWorld.RAY_FLUID if tool == BUCKET else LoamWorld.RAY_PASSABLE
	return player.world.raycast(eye.origin, -eye.basis.z, REACH, LoamWorld.RAY_SOLID | also)


func _scoop(hit: LoamHit) -> void:
	var type: LoamBlockType = library.get_type(hit.block)
	if type.shape == LoamBlockType.SHAPE_FLUID:
		fluid = hit.block if type.spring_of.is_empty() else type.spring_of
		if type.spring_of.is_empty() and player.world.get_block(hit.cell) == hit.block:
			player.world.request_block(hit.cell, &"air")
		hinted.emit("The bucket holds %s. %s to pour." % [fluid, DemoControls.keys_of(&"place")])


func _show_outline(hit: LoamHit) -> void:
	var boxes: Array[AABB] = player.world.get_block_boxes(hit.cell)
	var box: AABB = boxes[0]
	for part: AABB in boxes:
		box = box.merge(part)
	var middle: Vector3 = (
		player.world.cell_to_global(hit.cell) + box.get_center() - Vector3.ONE / 2.0
	)
	_outline.global_transform = Transform3D(Basis.from_scale(box.grow(OUTLINE_GAP).size), middle)
