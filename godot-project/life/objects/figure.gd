class_name DemoFigure
extends Node3D
## What an object appears as. Loam moves it, and sets its object.

var object: LoamObject
var seconds: float = 0.0
## How fast it is going, in cells a second.
var pace: float = 0.0

@onready var _last_position: Vector3 = position


func _ready() -> void:
	dress()


func _process(delta: float) -> void:
	seconds += delta
	pace = lerpf(pace, position.distance_to(_last_position) / maxf(delta, 0.001), 0.2)
	_last_position = position
	if object.is_alive():
		animate()


## For each figure to override. It is called once.
func dress() -> void:
	pass


## For each figure to override. It is called every frame.
func animate() -> void:
	pass
