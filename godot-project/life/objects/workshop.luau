-- Takes a player's logs, and saws one into planks each second.

local PLANKS_PER_LOG = 4

return {
    spawned = function(self)
        self:claim(self.position, self.position)
    end,

    interact = function(self, request, player)
        if player then
            player:send("hand_over", "log")
        end
    end,

    delivered = function(self, logs)
        self:set("logs", self:get("logs") + logs)
        self:start_timer("saw", 1)
    end,

    saw = function(self)
        if self:get("logs") == 0 then
            return self:stop_timer("saw")
        end
        self:set("logs", self:get("logs") - 1)
        world:spawn("item", self.position + vector.create(-1, 1, 0), { block = "planks", count = PLANKS_PER_LOG })
    end,
}
