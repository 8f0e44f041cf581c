-- The main world's script. It is Luau, so that it runs under `loam serve` too.

return {
    -- A guest who has been here before goes on where it left, in whichever world that was.
    peer_joined = function(world, peer, name, key)
        local world_name, place = world:get_last_place(key)
        if world_name then
            world:move_player(peer, world_name, place)
        end
    end,
}
