extends "res://tests/support/case.gd"
## What reaches Godot's log.


func test_luau_cannot_forge_lines_or_escape_codes() -> void:
	var said: String = run_godot("printer.gd", [])[1]
	var escaped: String = r"a\r\u{1b}[2J\u{9b}\u{2028}\u{202e}forged"
	check("\nLuau: " + escaped + r"\nERROR: more" in said, said)
	check("luau:3: " + escaped in said, said)


func test_the_environment_chooses_the_finest_level() -> void:
	OS.set_environment("LOAM_LOG", "error")
	var said: String = run_godot("printer.gd", [])[1]
	OS.unset_environment("LOAM_LOG")
	check("ERROR: LoamSimulation: " in said and not "\nLuau: " in said, said)
