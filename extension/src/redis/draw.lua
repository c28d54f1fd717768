-- Adds ARGV[1] to KEYS[1] and returns the sum, provided that the key holds at least ARGV[2].
-- If it does not, it is first raised to that where ARGV[3] is 1. Otherwise the reply is nil.

-- Integers are compared as text, because Lua's numbers lose digits past 2^53.
---@param a string
---@param b string
---@return boolean
local function below(a, b)
  local a_negative, b_negative = a:byte() == 45, b:byte() == 45
  if a_negative ~= b_negative then
    return a_negative
  elseif a_negative then
    a, b = b, a
  end
  return #a < #b or (#a == #b and a < b)
end

local key, by, at_least, raise = KEYS[1], ARGV[1], ARGV[2], ARGV[3] == "1"

local held = redis.call("GET", key)
if held and held ~= "0" and not held:find("^%-?[1-9]%d*$") then
  return redis.error_reply("ERR value is not an integer")
end
if not held or below(held, at_least) then
  if not raise then
    return false
  end
  redis.call("SET", key, at_least, "KEEPTTL")
end

local sum = redis.call("INCRBY", key, by)
return math.abs(sum) < 2 ^ 53 and sum or redis.call("GET", key)
