extends DemoFigure
## A building whose wheel shows one of its properties at work.

@export var property: StringName
## Whether the wheel spins while that is above 0, or turns with it.
@export var spins: bool = false

@onready var _wheel: Node3D = $Wheel


func animate() -> void:
	var amount: int = object.get_property(property)
	var angle: float = seconds * 14.0 * signi(amount) if spins else amount * 2.0
	_wheel.rotation.z = angle if spins else lerp_angle(_wheel.rotation.z, angle, 0.2)
