-- What the original script does: a counter that Redis lacks starts after ARGV[1], the highest
-- serial that the caller found in its tables.
if redis.call("EXISTS", KEYS[1]) == 0 then
  redis.call("SET", KEYS[1], ARGV[1])
end
return redis.call("INCR", KEYS[1])
