extends Node
## Notes the RPCs that it gets, as [sender, what].

var heard: Array = []

@rpc("any_peer", "reliable")
func hear(what: Variant) -> void:
	heard.append([multiplayer.get_remote_sender_id(), what])


@rpc("any_peer", "unreliable", "call_remote", 3)
func overhear(what: Variant) -> void:
	hear(what)
