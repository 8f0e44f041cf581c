class_name DemoPages
extends CenterContainer
## What both menus are: a front page, and others that lead back to it. Each page is a child.

@export var settings: DemoSettings

var _left_from: Control

@onready var front: Control = $Front


func _enter_tree() -> void:
	$Settings.settings = settings


func turn_to(page_name: String) -> void:
	if front.visible:
		_left_from = get_viewport().gui_get_focus_owner()
	for page: Control in get_children():
		page.visible = page.name == page_name
	# Something always has the focus, so that the keyboard alone is enough.
	var first: Control = find_next_valid_focus()
	if first != null:
		first.grab_focus()


func turn_back() -> void:
	var button: Control = _left_from
	turn_to("Front")
	if button != null and button.is_visible_in_tree():
		button.grab_focus()
