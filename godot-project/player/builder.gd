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
const WHOLE_CELL: AABB = AABB(Vector3.ZERO, Vector3.ONE)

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
		_is_held = not act(&"use", &"usable")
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
	if tool != &"":
		return
	var is_plant: bool = library.get_type(hit.block).shape == LoamBlockType.SHAPE_CROSS
	var cell: Vector3i = hit.cell if is_plant else hit.previous_cell
	var body: AABB = AABB(player.position - player.size * Vector3(0.5, 0.0, 0.5), player.size)
	var is_in_the_way: bool = body.grow(-0.01).intersects(AABB(cell, Vector3.ONE))
	if player.world.get_block(cell) == &"" or (is_in_the_way and library.get_type(block).solid):
		return
	player.world.request_block(cell, block, _orientation_for(hit))


func _aim() -> LoamHit:
	var eye: Transform3D = player.camera.global_transform
	var also: int = LoamWorld.RAY_FLUID if tool == BUCKET else LoamWorld.RAY_PASSABLE
	return player.world.raycast(eye.origin, -eye.basis.z, REACH, LoamWorld.RAY_SOLID | also)


func _scoop(hit: LoamHit) -> void:
	var type: LoamBlockType = library.get_type(hit.block)
	if type.shape == LoamBlockType.SHAPE_FLUID:
		fluid = hit.block if type.spring_of.is_empty() else type.spring_of
		if type.spring_of.is_empty():
			player.world.request_block(hit.cell, &"air")
		hinted.emit("The bucket holds %s. %s to pour." % [fluid, DemoControls.keys_of(&"place")])


## Logs lie along the side that was clicked, and stairs rise away from the player.
func _orientation_for(hit: LoamHit) -> int:
	if block == &"log" and hit.normal.y == 0 and hit.normal != Vector3i.ZERO:
		return LoamWorld.orientation_from_basis(Basis(Quaternion(Vector3.UP, Vector3(hit.normal))))
	if block == &"stairs":
		return LoamWorld.orientation_from_basis(player.basis.rotated(Vector3.UP, PI))
	return 0


func _show_outline(hit: LoamHit) -> void:
	var boxes: Array[AABB] = library.get_type(hit.block).boxes
	var box: AABB = WHOLE_CELL if boxes.is_empty() else boxes[0]
	for part: AABB in boxes:
		box = box.merge(part)
	var turn: Basis = LoamWorld.orientation_to_basis(player.world.get_orientation(hit.cell))
	var cell: Transform3D = Transform3D(turn, player.world.cell_to_global(hit.cell))
	var size: Basis = Basis.from_scale(box.grow(OUTLINE_GAP).size)
	_outline.global_transform = cell * Transform3D(size, box.get_center() - Vector3.ONE / 2.0)
