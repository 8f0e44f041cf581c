-- Gets hurt, and heals. It has no function for "died", so GDScript hears that.

local FULL_HEALTH = 20

local function hurt(self, amount)
    local health = self:get("health") - amount
    self:set("health", if health > 0 then health else FULL_HEALTH)
    if health <= 0 then
        self:send("died")
    end
end

return {
    hurt = hurt,

    spawned = function(self)
        self:start_timer("heal", 5)
    end,

    heal = function(self, amount)
        self:set("health", math.min(self:get("health") + (amount or 1), FULL_HEALTH))
    end,

    crushed = function(self)
        hurt(self, FULL_HEALTH)
    end,
}
