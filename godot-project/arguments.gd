class_name DemoArguments
extends RefCounted
## What follows "--" on the command line, as "--name value" or "--name=value".

const USAGE: String = """Arguments:
  --host [PORT]            Host a game and play in it
  --dedicated [PORT]       Host a game with no player of its own. Add Godot's --headless
  --join ADDRESS[:PORT]    Join a game
  --name NAME              What the others call this player
  --password PASSWORD      What guests must give
  --bind ADDRESS           The IP address to host on, instead of all of them
  --builders               Let every guest use the edit mode
  --world PATH             The save to host"""
const KNOWN: PackedStringArray = [
	"host", "dedicated", "join", "name", "password", "bind", "builders", "world", "tour", "stops"
]

## What is wrong with them, if anything.
var problem: String = ""
var address: String
var port: int

var _values: Dictionary[String, String] = {}


func _init(words: PackedStringArray) -> void:
	var last: String = ""
	for word: String in words:
		if word.begins_with("--"):
			var parts: PackedStringArray = word.substr(2).split("=", true, 1)
			_values[parts[0]] = parts[1] if parts.size() > 1 else ""
			last = parts[0] if parts.size() == 1 else ""
			if parts[0] not in KNOWN:
				problem = "There is no argument --%s." % parts[0]
		elif last.is_empty():
			problem = '"%s" belongs to no argument.' % word
		else:
			_values[last] = word
			last = ""
	var own: String = "localhost:" + value("host", value("dedicated"))
	var place: DemoAddress = DemoAddress.new(value("join", own))
	address = place.host
	port = place.port
	if problem.is_empty():
		problem = place.problem


func has(argument: String) -> bool:
	return _values.has(argument)


func value(argument: String, otherwise: String = "") -> String:
	return _values.get(argument, otherwise)
