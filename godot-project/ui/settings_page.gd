extends PanelContainer
## A slider or a switch for each setting. Each is named after its setting.

signal closed

var settings: DemoSettings

@onready var _rows: GridContainer = %Rows


func _ready() -> void:
	_add_slider("view_distance", "View distance", "%d blocks")
	_add_slider("far_distance", "Far view", "%d blocks")
	_add_slider("field_of_view", "Field of view", "%d°")
	_add_slider("mouse_sensitivity", "Mouse sensitivity", "%d%%")
	_add_switch("invert_y", "Invert mouse Y")
	_add_switch("fullscreen", "Full screen")
	%Reset.pressed.connect(settings.reset)
	%Back.pressed.connect(closed.emit)


func _add_slider(setting: String, title: String, format: String) -> void:
	var slider: HSlider = HSlider.new()
	var limits: Vector3i = DemoSettings.RANGES[setting]
	slider.min_value = limits.x
	slider.max_value = limits.y
	slider.step = limits.z
	slider.custom_minimum_size = Vector2(240.0, 30.0)
	var reading: Label = _add_row(setting, title, slider)
	var refresh: Callable = func() -> void:
		var value: int = settings.get(setting)
		slider.set_value_no_signal(value)
		reading.text = format % value if value > 0 else "Off"
	refresh.call()
	settings.changed.connect(refresh)
	slider.value_changed.connect(func(value: float) -> void: settings.change(setting, value))


func _add_switch(setting: String, title: String) -> void:
	var switch: CheckButton = CheckButton.new()
	switch.size_flags_horizontal = SIZE_SHRINK_END
	var reading: Label = _add_row(setting, title, switch)
	var refresh: Callable = func() -> void:
		switch.set_pressed_no_signal(settings.get(setting))
		reading.text = "On" if switch.button_pressed else "Off"
	refresh.call()
	settings.changed.connect(refresh)
	switch.toggled.connect(func(is_on: bool) -> void: settings.change(setting, is_on))


## Gives the label for the setting's value.
func _add_row(setting: String, title: String, control: Control) -> Label:
	var label: Label = Label.new()
	var reading: Label = Label.new()
	label.text = title
	control.name = setting
	# Room for the longest, or the slider would move under the mouse.
	reading.custom_minimum_size.x = 110.0
	_rows.add_child(label)
	_rows.add_child(control)
	_rows.add_child(reading)
	return reading
