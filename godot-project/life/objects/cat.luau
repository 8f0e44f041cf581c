-- Wanders, seeks a mate, and has kittens while there is room for them.

local ADULT_SECONDS = 30
local MAX_NEIGHBOURS = 8
local MAX_CATS = 24

local function is_ready(cat)
    return cat.type == "cat" and cat:get("age") >= ADULT_SECONDS and cat:get("rest") == 0
end

local function wander(self)
    if not self:is_walking() and math.random(3) == 1 then
        self:walk_to(self.position + vector.create(math.random(-5, 5), 0, math.random(-5, 5)))
    end
end

local function court(self, mate)
    if vector.magnitude(mate.position - self.position) > 1.5 then
        self:walk_to(mate.position)
    elseif self.id < mate.id then
        -- Both see the same past, so only one of them may act on it.
        world:spawn("cat", self.position, { coat = math.random(0, 3) })
        self:set("rest", ADULT_SECONDS)
        mate:send("mated")
    end
end

return {
    spawned = function(self)
        self:start_timer("think", 1)
    end,

    think = function(self, seen)
        self:set("age", math.min(self:get("age") + 1, ADULT_SECONDS))
        self:set("rest", math.max(self:get("rest") - 1, 0))
        if is_ready(self) and #seen < MAX_NEIGHBOURS and #world:find(self.position, 256, "cat") < MAX_CATS then
            for _, other in seen do
                if is_ready(other) and self:can_see(other) then
                    return court(self, other)
                end
            end
        end
        wander(self)
    end,

    mated = function(self)
        self:set("rest", ADULT_SECONDS)
    end,

    crushed = function(self)
        self:despawn()
    end,
}
