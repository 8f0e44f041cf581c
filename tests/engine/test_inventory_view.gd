extends "res://tests/support/stocked.gd"
## LoamInventoryView, worked with real mouse, key and gamepad events.

var _items: LoamItems
var _chest: LoamInventoryView
var _bag: LoamInventoryView
var _belt: LoamInventoryView


func test_the_mouse_takes_splits_swaps_drags_and_drops() -> void:
	await _show_views()
	_click(_belt, 0, MOUSE_BUTTON_RIGHT)
	_click(_belt, 2, MOUSE_BUTTON_RIGHT)
	_click(_bag, 3)
	equal(contents(own(_items)), ["log 4", "torch 2", "log 1", "log 4"])
	_click(_bag, 3)
	_click(_belt, 1)
	_click(_chest, 0)
	equal(
		[contents(own(_items)), contents(_chest.inventory)],
		[["log 4", "log 4", "log 1"], ["torch 2"]]
	)

	_button(_middle(_belt, 2), MOUSE_BUTTON_LEFT, true)
	_move(_middle(_chest, 1), MOUSE_BUTTON_MASK_LEFT)
	_button(_middle(_chest, 1), MOUSE_BUTTON_LEFT, false)
	_click(_belt, 1)
	_button(_middle(_chest, 2), MOUSE_BUTTON_RIGHT, true)
	for slot: int in [2, 3, 3, 4]:
		_move(_middle(_chest, slot), MOUSE_BUTTON_MASK_RIGHT)
	_button(_middle(_chest, 4), MOUSE_BUTTON_RIGHT, false)
	equal(contents(_chest.inventory), ["torch 2", "log 1", "log 1", "log 1", "log 1"])
	_move(Vector2(900, 600))
	_button(Vector2(900, 600), MOUSE_BUTTON_LEFT, true)
	_button(Vector2(900, 600), MOUSE_BUTTON_LEFT, false)
	equal([contents(own(_items)), ground(_items)], [["log 4"], {"log": 1}])
	equal(_belt.get_tooltip(_belt.get_slot_rect(0).get_center()), "Log")


func test_a_shift_click_goes_to_the_chest_and_back_or_else_between_the_players_views() -> void:
	await _show_views()
	_click(_belt, 1, MOUSE_BUTTON_LEFT, true)
	equal(contents(_chest.inventory), ["torch 2"])
	_click(_chest, 0, MOUSE_BUTTON_LEFT, true)
	_chest.hide()
	_click(_belt, 0, MOUSE_BUTTON_LEFT, true)
	equal(contents(own(_items)), ["", "torch 2", "", "log 9"])


func test_keys_and_a_gamepad_do_the_same_and_step_from_view_to_view() -> void:
	await _show_views()
	_belt.grab_focus()
	for button: JoyButton in [JOY_BUTTON_X, JOY_BUTTON_DPAD_UP, JOY_BUTTON_A]:
		_pad(button)
	equal([_bag.has_focus(), contents(own(_items))], [true, ["log 4", "torch 2", "", "log 5"]])
	for key: Key in [KEY_ENTER, KEY_ESCAPE, KEY_RIGHT, KEY_ENTER, KEY_LEFT]:
		_key(key)
	_key(KEY_ENTER, KEY_MASK_CTRL)
	_key(KEY_DELETE)
	_key(KEY_ENTER, KEY_MASK_SHIFT)
	equal([contents(_chest.inventory), ground(_items)], [["log 2"], {"log": 3}])


func test_what_is_carried_stays_in_its_slot_and_is_let_go_as_that_empties_or_hides() -> void:
	await _show_views()
	_click(_belt, 0)
	await frames(2)
	equal([contents(own(_items)), _belt.get_child_count(true)], [["log 9", "torch 2"], 1])
	own(_items).remove(&"log", 5)
	_click(_chest, 0)
	_click(_belt, 1)
	_belt.hide()
	await frames(2)
	_click(_chest, 1)
	equal([contents(own(_items)), contents(_chest.inventory)], [["", "torch 2"], ["log 4"]])
	equal(_belt.get_child_count(true), 0)


func _show_views() -> void:
	get_window().size = Vector2i(1280, 720)
	_items = await stock(flat_world(), {"player_slots": 6})
	_items.world.set_block(CHEST, &"chest")
	own(_items).add(&"log", 9)
	own(_items).add(&"torch", 2)
	var rows: VBoxContainer = add(VBoxContainer.new())
	_chest = add(LoamInventoryView.new(), {"inventory": _items.get_block_inventory(CHEST)}, rows)
	_bag = add(LoamInventoryView.new(), {"inventory": own(_items), "first_slot": 3}, rows)
	_belt = add(LoamInventoryView.new(), {"inventory": own(_items), "slot_count": 3}, rows)
	await frames(4)
	equal(_chest.get_minimum_size(), Vector2(9 * 52 - 4, 3 * 52 - 4))


func _middle(view: LoamInventoryView, slot: int) -> Vector2:
	return view.global_position + view.get_slot_rect(slot).get_center()


func _click(
	view: LoamInventoryView, slot: int, button: MouseButton = MOUSE_BUTTON_LEFT, shift: bool = false
) -> void:
	_move(_middle(view, slot))
	for is_down: bool in [true, false]:
		_button(_middle(view, slot), button, is_down, shift)


func _button(place: Vector2, button: MouseButton, is_down: bool, shift: bool = false) -> void:
	var event: InputEventMouseButton = InputEventMouseButton.new()
	event.position = place
	event.button_index = button
	event.pressed = is_down
	event.shift_pressed = shift
	get_viewport().push_input(event, true)


func _move(place: Vector2, held: int = 0) -> void:
	var event: InputEventMouseMotion = InputEventMouseMotion.new()
	event.position = place
	event.button_mask = held
	get_viewport().push_input(event, true)


func _key(key: Key, modifier: int = 0) -> void:
	var event: InputEventKey = InputEventKey.new()
	event.keycode = key
	event.pressed = true
	event.shift_pressed = modifier == KEY_MASK_SHIFT
	event.ctrl_pressed = modifier == KEY_MASK_CTRL
	get_viewport().push_input(event)


func _pad(button: JoyButton) -> void:
	var event: InputEventJoypadButton = InputEventJoypadButton.new()
	event.button_index = button
	event.pressed = true
	get_viewport().push_input(event)
