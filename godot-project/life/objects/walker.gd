extends DemoFigure
## A figure that swings its legs as it goes.

@onready var _legs: Node3D = $Legs


func animate() -> void:
	for index: int in _legs.get_child_count():
		var leg: Node3D = _legs.get_child(index)
		leg.rotation.x = sin(seconds * 8.0 + index * PI) * minf(pace * 0.3, 0.6)
