-- `get` and `set` for the call's own chunk. A call into Rust costs five times as much, so these work on buffers.

local slow_get, slow_set, read_base, number_of, log = ...

local LOG_BYTES = buffer.len(log)

local x0, y0, z0, cells, names, numbers

local function begin(x, y, z)
    x0, y0, z0, cells, numbers = x, y, z, nil, {}
    buffer.writeu32(log, 0, 0)
end

local function get(area, x, y, z)
    local a, b, c = (x - x0) // 1, (y - y0) // 1, (z - z0) // 1
    if not (a >= 0 and a < 16 and b >= 0 and b < 16 and c >= 0 and c < 16) then
        return slow_get(area, x, y, z)
    end
    if not cells then
        cells, names = read_base()
    end
    return names[buffer.readu16(cells, b * 512 + c * 32 + a * 2) + 1]
end

-- The log begins with its length. Each entry is a cell's number and a block's.
local function set(area, x, y, z, block, orientation)
    local a, b, c = (x - x0) // 1, (y - y0) // 1, (z - z0) // 1
    local number, length = numbers[block], buffer.readu32(log, 0) + 4
    if number == nil then
        number = number_of(block)
        numbers[block] = number
    end
    if number and not orientation and length < LOG_BYTES and a >= 0 and a < 16 and b >= 0 and b < 16 and c >= 0 and c < 16 then
        buffer.writeu32(log, length, number * 4096 + b * 256 + c * 16 + a)
        buffer.writeu32(log, 0, length)
    else
        slow_set(area, x, y, z, block, orientation)
    end
end

return begin, get, set
