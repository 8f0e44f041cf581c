extends DemoFigure
## A building whose wheel shows one of its properties at work.

@export var property: StringName
## Whether the wheel spins while that is above 0, or turns with it.
@export var spins: bool = false

@onready var _wheel: Node3D = $Wheel


func animate() -> void:
	var amount: int = object.get_property(property)
	if spins:
		_wheel.rotation.z = seconds * 14.0 * signi(amount)
	else:
		_wheel.rotation.z = lerp_angle(_wheel.rotation.z, amount * 2.0, 0.2)
