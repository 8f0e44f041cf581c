-- Two blocks that open and close together. Cats cannot open it.

local function hang(self, block)
    local at = self.position
    world:fill_box(at.x, at.y, at.z, at.x, at.y + 1, at.z, block)
end

return {
    spawned = function(self)
        self:claim(self.position, self.position + vector.create(0, 1, 0))
        hang(self, "door_closed")
    end,

    interact = function(self)
        local at = self.position
        hang(self, if world:get(at.x, at.y, at.z) == "door_open" then "door_closed" else "door_open")
    end,

    -- Someone has dug out half of it, or built over it.
    edited = function(self)
        local at = self.position
        for y = at.y, at.y + 1 do
            if string.find(world:get(at.x, y, at.z), "^door_") then
                world:set(at.x, y, at.z, "air")
            end
        end
        self:despawn()
    end,
}
