-- A winch that raises and lowers the deck beside it, one row at a time.

local LENGTH = 4

local function lay(self, along, up, block)
    local at = self.position
    world:fill_box(at.x + along, at.y + up, at.z + 1, at.x + along, at.y + up, at.z + 3, block)
end

return {
    spawned = function(self)
        self:claim(self.position, self.position)
        self:start_timer("wind", 0.2)
    end,

    interact = function(self)
        self:set("is_raised", not self:get("is_raised"))
        self:start_timer("wind", 0.2)
    end,

    wind = function(self)
        local rows = math.clamp(self:get("rows") + if self:get("is_raised") then -1 else 1, 0, LENGTH)
        if rows == self:get("rows") then
            return self:stop_timer("wind")
        end
        self:set("rows", rows)
        for row = 1, LENGTH do
            lay(self, row, 0, if row <= rows then "slab" else "air")
            lay(self, 0, row - 1, if row <= LENGTH - rows then "planks" else "air")
        end
    end,
}
