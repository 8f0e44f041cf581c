class_name DemoArguments
extends RefCounted
## What follows "--" on the command line, as "--name value" or "--name=value".

const DEFAULT_PORT: int = 24680
const USAGE: String = """Arguments:
  --host [PORT]            Host a game and play in it
  --dedicated [PORT]       Host a game with no player of its own. Add Godot's --headless
  --join ADDRESS[:PORT]    Join a game
  --name NAME              What the others call this player
  --password PASSWORD      What guests must give
  --bind ADDRESS           The IP address to host on, instead of all of them
  --world PATH             The save to host"""
const KNOWN: PackedStringArray = [
	"host", "dedicated", "join", "name", "password", "bind", "world", "tour"
]

## What is wrong with them, if anything.
var problem: String = ""
var address: String = ""
var port: int = DEFAULT_PORT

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
	_read_port(_read_address() if has("join") else value("host", value("dedicated")))


func has(argument: String) -> bool:
	return _values.has(argument)


func value(argument: String, otherwise: String = "") -> String:
	return _values.get(argument, otherwise)


## Gives the port's text. An IPv6 address has colons of its own, so its port follows brackets.
func _read_address() -> String:
	address = value("join")
	if address.is_empty():
		problem = "--join needs the host's address."
	if address.count(":") != 1 and "]:" not in address:
		return ""
	var parts: PackedStringArray = address.rsplit(":", true, 1)
	address = parts[0]
	return parts[1]


func _read_port(text: String) -> void:
	if text.is_valid_int() and text.to_int() in range(65536):
		port = text.to_int()
	elif not text.is_empty():
		problem = '"%s" is no port: it is 0 to 65535.' % text
