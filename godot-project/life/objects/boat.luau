-- Takes aboard a player who uses it. player.gd steers it, and gets out. A hit makes an item of it.

return {
    interact = function(self, request, player)
        if request.action == "hit" then
            if self.rider == 0 then
                world:drop(self.position + vector.create(0, 0.5, 0), "boat", 1)
                self:despawn()
            end
            return
        end
        -- Otherwise a player could board it through a wall.
        if self:can_see(player) then
            self:mount(request.peer)
        end
    end,
}
