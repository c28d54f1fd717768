-- Adds ARGV[1] to KEYS[1] and returns the sum, after comparing the key with ARGV[2] as ARGV[3] says:
--   equal  return nil unless the key holds that value
--   least  return nil unless it holds that or more
--   raise  set it to that if it holds less, or nothing
--   rehearse  return nil and change nothing, but fail where a write would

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

local key, by, expected, check = KEYS[1], ARGV[1], ARGV[2], ARGV[3]

local held = redis.call("GET", key)
if check == "rehearse" then
  redis.call("SET", key, held or 0, "XX", "KEEPTTL")
  -- Redis looks at the amount only once it has allowed the command.
  local refusal = redis.pcall("INCRBY", key, "nothing")
  return not refusal.err:find("not an integer") and refusal
elseif held ~= expected then
  if held and held ~= "0" and not held:find("^%-?[1-9]%d*$") then
    return redis.error_reply("ERR value is not an integer")
  end
  local behind = not held or below(held, expected)
  if check == "equal" or (check == "least" and behind) then
    return false
  elseif behind then
    redis.call("SET", key, expected, "KEEPTTL")
  end
end

local sum = redis.call("INCRBY", key, by)
return math.abs(sum) < 2 ^ 53 and sum or redis.call("GET", key)
