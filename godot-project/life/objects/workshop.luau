-- Saws one of the logs in its inventory into planks each second, more thriftily than by hand.
local PLANKS_PER_LOG = 6

return {
    spawned = function(self)
        self:claim(self.position, self.position)
    end,

    interact = function(self)
        self:start_timer("saw", 1)
    end,

    saw = function(self)
        local inventory = self:get_inventory()
        if inventory:remove("log", 1) or inventory:remove("birch_log", 1) then
            local left = inventory:add("planks", PLANKS_PER_LOG)
            world:drop(self.position + vector.create(-1, 1, 0), "planks", left)
        end
        self:set("logs", inventory:count("log") + inventory:count("birch_log"))
    end,
}
