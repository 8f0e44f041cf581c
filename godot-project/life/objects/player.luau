-- Picks up what it walks over, and gets hurt. It has no function for "died", so GDScript hears that.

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
        self:start_timer("think", 0.25)
        self:start_timer("heal", 5)
    end,

    think = function(self, seen)
        for _, other in seen do
            if other.type == "item" then
                self:pick_up(other)
            end
        end
    end,

    picked_up = function(self, item)
        local bag, block = self:get("bag") or {}, item.properties.block
        bag[block] = (bag[block] or 0) + item.properties.count
        self:set("bag", bag)
    end,

    hand_over = function(self, block, asker)
        local bag = self:get("bag") or {}
        asker:send("delivered", bag[block] or 0)
        bag[block] = nil
        self:set("bag", if next(bag) then bag else nil)
    end,

    heal = function(self)
        self:set("health", math.min(self:get("health") + 1, FULL_HEALTH))
    end,

    crushed = function(self)
        hurt(self, FULL_HEALTH)
    end,
}
