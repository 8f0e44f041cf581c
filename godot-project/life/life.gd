class_name DemoLife
extends Node
## All that goes on by itself. In a new world, the host lays out a yard to try it in.

## The key of the world's data that says where the middle of the yard is.
const YARD_KEY: String = "yard"
const YARD_PLACE: Vector3i = Vector3i(-4, 0, 30)

@export var world: LoamWorld
@export var network: LoamNetwork
@export var sky: DemoSky

@onready var simulation: LoamSimulation = $Simulation
@onready var objects: LoamObjects = $Objects
@onready var rain: DemoRain = $Rain


func _ready() -> void:
	simulation.world = world
	objects.world = world
	world.opened.connect(_lay_out_yard)
	world.edited.connect(_on_edited)
	simulation.block_dropped.connect(_drop)
	objects.message_received.connect(_on_message_received)


func _process(_delta: float) -> void:
	sky.overcast = rain.overcast


func _on_edited(edit: LoamEdit) -> void:
	var is_dug: bool = edit.kind == LoamEdit.KIND_BLOCK and edit.block == &"air" and edit.peer != 0
	if is_dug and network.is_host():
		_drop(edit.from, edit.previous_block)


func _on_message_received(object: LoamObject, message: StringName, _payload: Variant) -> void:
	if message == &"died":
		var yard: Vector3i = world.get_world_data(YARD_KEY)
		network.teleport(object.peer, world.cell_to_global(yard))


func _drop(cell: Vector3i, block: StringName) -> void:
	var type: LoamBlockType = world.library.get_type(block)
	if type != null and type.shape != LoamBlockType.SHAPE_FLUID:
		objects.spawn(&"item", world.cell_to_global(cell), {"block": block})


func _lay_out_yard() -> void:
	if not network.is_host() or world.get_world_data(YARD_KEY) != null:
		return
	var bottom: Vector3i = YARD_PLACE + Vector3i.UP * world.min_y
	var top: Vector3i = YARD_PLACE + Vector3i.UP * world.max_y
	if await world.load_area(bottom, top) != OK or not world.is_area_loaded(bottom, top):
		return
	var middle: Vector3i = _ground_under(top)
	world.release_area(bottom, top)
	DemoYard.new(world, objects, middle).lay_out()
	world.set_world_data(YARD_KEY, middle)


## The cell above the soil, the rock or the sea, whatever grows there.
func _ground_under(cell: Vector3i) -> Vector3i:
	var ground: Array[StringName] = [&"grass", &"dirt", &"sand", &"stone", &"snow", &"sea", &""]
	while world.get_block(cell + Vector3i.DOWN) not in ground:
		cell.y -= 1
	return cell
