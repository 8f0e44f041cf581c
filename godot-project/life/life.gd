class_name DemoLife
extends Node
## All that goes on by itself. In a new world, the host lays out a yard to try it in.

## The key of the world's data that says where the middle of the yard is.
const YARD_KEY: String = "yard"
const YARD_PLACE: Vector3i = Vector3i(-4, 0, 30)
const YARD_RADIUS: int = 15
const MINE: Vector3i = Vector3i(0, 0, 8)

@export var world: LoamWorld
@export var network: LoamNetwork
@export var sky: DemoSky

@onready var simulation: LoamSimulation = $Simulation
@onready var rain: DemoRain = $Rain


func _ready() -> void:
	simulation.world = world
	world.opened.connect(_lay_out_yard)


func _process(_delta: float) -> void:
	sky.overcast = rain.overcast


func _lay_out_yard() -> void:
	if not network.is_host() or world.get_world_data(YARD_KEY) != null:
		return
	var bottom: Vector3i = YARD_PLACE + Vector3i.UP * world.min_y
	var top: Vector3i = YARD_PLACE + Vector3i.UP * world.max_y
	if await world.load_area(bottom, top) != OK or not world.is_area_loaded(bottom, top):
		return
	var middle: Vector3i = _ground_under(top)
	world.release_area(bottom, top)
	var corner: Vector3i = Vector3i(YARD_RADIUS, 0, YARD_RADIUS)
	world.fill_box(middle - corner, middle + corner + Vector3i.UP * 40, &"air")
	world.fill_box(middle - corner + Vector3i.DOWN * 12, middle + corner + Vector3i.DOWN, &"dirt")
	world.fill_box(middle - corner + Vector3i.DOWN, middle + corner + Vector3i.DOWN, &"grass")
	DemoMine.dig(world, middle + MINE)
	world.set_world_data(YARD_KEY, middle)


## The cell above the soil, the rock or the sea, whatever grows there.
func _ground_under(cell: Vector3i) -> Vector3i:
	var ground: Array[StringName] = [&"grass", &"dirt", &"sand", &"stone", &"snow", &"sea", &""]
	while world.get_block(cell + Vector3i.DOWN) not in ground:
		cell.y -= 1
	return cell
