class_name DemoAddress
extends RefCounted
## A host and a port, read from text such as "192.0.2.7", "localhost:4000" or "[::1]:4000".

const DEFAULT_PORT: int = 24680

var host: String
var port: int
## What is wrong with the text, if anything.
var problem: String = ""


func _init(text: String, usual_port: int = DEFAULT_PORT) -> void:
	host = text.strip_edges()
	port = usual_port
	# An IPv6 address has colons of its own, so its port follows brackets.
	if host.count(":") == 1 or "]:" in host:
		var parts: PackedStringArray = host.rsplit(":", true, 1)
		host = parts[0]
		_read_port(parts[1])
	if host.is_empty():
		problem = "The host's address is missing."


func _read_port(text: String) -> void:
	if text.is_valid_int() and text.length() <= 5 and text.to_int() in range(65536):
		port = text.to_int()
	elif not text.is_empty():
		problem = '"%s" is no port: it is 0 to 65535.' % text
