-- A block that lies on the ground. Loam merges those that lie together.

local LIFE_SECONDS = 180

return {
    spawned = function(self)
        self.velocity = vector.create(math.random() * 2 - 1, 4, math.random() * 2 - 1)
        self:send("rot", nil, LIFE_SECONDS)
    end,

    rot = function(self)
        self:despawn()
    end,
}
