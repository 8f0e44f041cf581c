-- A call can be stopped only between steps. These built-in functions could take minutes in one.

local is_quick_to_sort, kind_of_atom, origins = ...

local MAX_SEARCH = 2 ^ 28
local MAX_MOVED = 2 ^ 22

for _, name in { "find", "match", "gmatch", "gsub", "split" } do
    local search = string[name]
    string[name] = function(text, pattern, ...)
        if type(text) == "string" and type(pattern) == "string" and #text * #pattern > MAX_SEARCH then
            error(`the lengths of a text and its pattern multiply to at most {MAX_SEARCH}`)
        end
        return search(text, pattern, ...)
    end
end

local move, sort, clone, name_of_type = table.move, table.sort, table.clone, typeof

function table.move(source, first, last, ...)
    if not (math.abs((tonumber(last) or 0) - (tonumber(first) or 0)) < MAX_MOVED) then
        error(`table.move moves at most {MAX_MOVED} items`)
    end
    return move(source, first, last, ...)
end

local function is_less(a, b)
    return a < b
end

function table.sort(items, compare)
    if type(items) ~= "table" or is_quick_to_sort(items, compare) then
        return sort(items, compare)
    end
    return sort(items, compare and function(a, b)
        return compare(a, b)
    end or is_less)
end

-- A copy of a game's value goes back as the value itself would.
function table.clone(original)
    local copy = clone(original)
    origins[copy] = origins[original]
    return copy
end

_G.typeof = function(value)
    local name = name_of_type(value)
    return if name == "vector" then kind_of_atom(value) else name
end
