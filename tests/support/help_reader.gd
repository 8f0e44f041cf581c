@tool
extends EditorPlugin
## Opens the help of each class named after "--" in a real editor, and writes the pages to a file.


func _ready() -> void:
	await get_tree().create_timer(1.0).timeout
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	var editor: ScriptEditor = EditorInterface.get_script_editor()
	var pages: Dictionary = {}
	for type: String in OS.get_cmdline_user_args():
		editor.goto_help("class_name:" + type)
		# Godot can crash if it turns the page while a thread still lays the last one out.
		for label: RichTextLabel in editor.find_children("*", "RichTextLabel", true, false):
			label.threaded = false
		await get_tree().process_frame
		for help: Node in editor.find_children(type, "EditorHelp", true, false):
			pages[type] = help.find_children("*", "RichTextLabel", true, false)[0].get_parsed_text()
	FileAccess.open("res://pages.json", FileAccess.WRITE).store_string(JSON.stringify(pages))
	get_tree().quit()
