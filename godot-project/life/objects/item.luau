-- A stack that lies on the ground. Loam shows it, merges it and has it picked up, but never ends it.
local LIFE_SECONDS = 600

return {
    spawned = function(self)
        self:send("rot", nil, LIFE_SECONDS)
    end,

    rot = function(self)
        self:despawn()
    end,
}
