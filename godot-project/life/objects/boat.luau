-- Takes aboard a player who uses it. player.gd steers it, and gets out.

return {
    interact = function(self, request)
        -- A spawn rule leaves boats by the shore. One that has been used stays for good.
        self:remove_tag("wild")
        self:mount(request.peer)
    end,
}
