class_name DemoLife
extends Node
## All that goes on by itself, in both worlds. In a new save, the host gives the yard a portal
## to the cavern.

## The key of the world's data that says where the middle of the yard is.
const YARD_KEY: String = "yard"
## The key of the world's data that says that the portals have been built.
const PORTALS_KEY: String = "has_portals"
## The key of the world's data that says that the yard is the world's level.
const LEVEL_KEY: String = "has_level"
## The key of the world's data that says that the game is survival, and not creative.
const SURVIVAL_KEY: String = "is_survival"

@export var world: LoamWorld
@export var cavern: LoamWorld
@export var network: LoamNetwork
@export var sky: DemoSky

@onready var simulation: LoamSimulation = $Simulation
@onready var objects: LoamObjects = $Objects
@onready var cavern_simulation: LoamSimulation = cavern.get_node("Simulation")
@onready var cavern_objects: LoamObjects = cavern.get_node("Objects")
@onready var items: LoamItems = $Items
@onready var rain: DemoRain = $Rain
@onready var _level: LoamLevel = world.built_level


func _ready() -> void:
	simulation.world = world
	objects.world = world
	world.opened.connect(_on_opened)
	items.world = world
	objects.message_received.connect(_on_message_received)
	cavern_objects.message_received.connect(_on_message_received)


func _process(_delta: float) -> void:
	rain.visible = not sky.is_underground()


func objects_in(which: LoamWorld) -> LoamObjects:
	return cavern_objects if which == cavern else objects


## Makes this save one in which players start with nothing, and dig for what they build with.
func begin_survival() -> void:
	world.set_world_data(SURVIVAL_KEY, true)
	items.creative = false


func _on_opened() -> void:
	if not network.is_host():
		return
	items.creative = world.get_world_data(SURVIVAL_KEY) == null
	if world.get_world_data(YARD_KEY) == null:
		world.set_world_data(YARD_KEY, DemoYard.MIDDLE)
		world.set_world_data(LEVEL_KEY, true)
	# An older save has a yard in its own blocks, and must not get a second one.
	world.built_level = _level if world.get_world_data(LEVEL_KEY) != null else null
	if world.get_world_data(PORTALS_KEY) == null:
		_build_portals()


func _on_message_received(object: LoamObject, message: StringName, _payload: Variant) -> void:
	if message == &"died":
		if not items.creative:
			items.get_player_inventory(object.peer).spill(object.position + Vector3.UP)
		var yard: Vector3i = world.get_world_data(YARD_KEY)
		world.move_player(object.peer, world.cell_to_global(yard))


func _build_portals() -> void:
	var yard: Vector3i = world.get_world_data(YARD_KEY)
	var from: Vector3i = yard - Vector3i.ONE * DemoYard.RADIUS
	var to: Vector3i = yard + Vector3i.ONE * DemoYard.RADIUS
	if await world.load_area(from, to) != OK or not world.is_area_loaded(from, to):
		return
	var upper: DemoGate
	for place: Vector3i in DemoYard.PORTAL_PLACES:
		upper = DemoGate.new(objects, yard + place, -1)
		if upper.has_room():
			break
	world.release_area(from, to)
	var lower: DemoGate = DemoGate.new(cavern_objects, DemoHall.PORTAL, 1)
	DemoHall.new().dig(cavern)
	cavern_objects.spawn(&"blob", cavern.cell_to_global(DemoHall.LAIR), {})
	upper.build(lower)
	lower.build(upper)
	world.set_world_data(PORTALS_KEY, true)
