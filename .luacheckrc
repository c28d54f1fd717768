-- The Lua inside Redis.
std = "lua51"
read_globals = { "redis", "KEYS", "ARGV" }
