-- Takes aboard a player who uses it. player.gd steers it, and gets out. A hit makes an item of it.

return {
    interact = function(self, request)
        if request.action == "hit" then
            if self.rider == 0 then
                world:drop(self.position + vector.create(0, 0.5, 0), "boat", 1)
                self:despawn()
            end
            return
        end
        -- A spawn rule leaves boats by the shore. One that has been used stays for good.
        self:remove_tag("wild")
        self:mount(request.peer)
    end,
}
