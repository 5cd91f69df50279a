-- Exercises strings, closures, coroutines, errors, floats, tables and the collector.
local function strings()
  local words = {}
  for i = 1, 2000 do words[i] = string.format("%s%04x", ("ab"):rep(i % 5), i * 7919 % 65521) end
  table.sort(words)
  local text = table.concat(words, " ")
  local swapped, count = text:gsub("(%a+)(%d)", "%2%1")
  local vowels = 0
  for _ in swapped:gmatch("[ae]") do vowels = vowels + 1 end
  local packed = string.pack("<i3dz", -70000, 2.5, "end")
  return #text, count, vowels, swapped:sub(-20):upper():reverse(), utf8.char(955, 8364), string.unpack("<i3dz", packed)
end

local function closures()
  local function counter(step)
    local total = 0
    return function() total = total + step; return total end
  end
  local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
  local sum = 0
  for step = 1, 300 do
    local tick = counter(step)
    for _ = 1, 30 do sum = sum + tick() end
  end
  return sum, fib(22), select("#", table.unpack({ 1, nil, 3 }, 1, 3))
end

local function coroutines()
  local function permute(items, n)
    if n <= 1 then return coroutine.yield(items) end
    for i = 1, n do
      items[n], items[i] = items[i], items[n]
      permute(items, n - 1)
      items[n], items[i] = items[i], items[n]
    end
  end
  local hash = 0
  for order in coroutine.wrap(function() permute({ 1, 2, 3, 4, 5, 6 }, 6) end) do
    hash = (hash * 31 + order[1] ~ order[6] << 3) & 0xffffff
  end
  local failing = coroutine.create(function() error({ code = 7 }) end)
  return hash, select(2, coroutine.resume(failing)).code, coroutine.status(failing)
end

local function errors()
  local caught, closed = 0, 0
  for i = 1, 500 do
    local ok = pcall(function()
      local _ <close> = setmetatable({}, { __close = function() closed = closed + 1 end })
      if i % 3 == 0 then error("third") end
      return i // (i % 5)
    end)
    if not ok then caught = caught + 1 end
  end
  return caught, closed, select(2, load("return +")), select(2, xpcall(string.rep, string.upper))
end

local function floats()
  local inside = 0
  for y = -1, 1, 0.05 do
    for x = -2, 0.5, 0.05 do
      local re, im, n = 0, 0, 0
      while n < 40 and re * re + im * im < 4 do re, im, n = re * re - im * im + x, 2 * re * im + y, n + 1 end
      inside = inside + n
    end
  end
  local text = string.format("%.6f %.3e %g", math.sqrt(2) * math.sin(1), math.exp(10), 7.5 % -2)
  return inside, text, math.floor(-3.5), 2 ^ 53 == 2 ^ 53 + 1, math.tointeger(1e15), tonumber("0x1.8p3"), 1 / 0
end

local function tables()
  local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
  local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
  local composite, primes = {}, 0
  for i = 2, 20000 do
    if not composite[i] then
      primes = primes + 1
      for multiple = i * i, 20000, i do composite[multiple] = true end
    end
  end
  local squares = setmetatable({}, { __index = function(self, key) self[key] = key * key; return key * key end })
  collectgarbage()
  return size(tree(11)), primes, squares[12], math.maxinteger // -3, -7 % 3
end

for _, part in ipairs({ strings, closures, coroutines, errors, floats, tables }) do
  for _ = 2, rounds do part() end
  print(part())
end
