-- For wrk: three queries to each transaction, and a line of figures at the end.
local turn = 0 ---@type integer

---@return string
function request()
    turn = turn + 1
    if turn % 4 == 0 then
        return wrk.format("POST", wrk.path .. "/" .. math.random(100) .. "/sell?count=0", nil, "")
    end
    return wrk.format("GET", wrk.path .. "?below=" .. math.random(20))
end

---@param summary table
---@param latency table
function done(summary, latency)
    local errors = summary.errors
    local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
    print(summary.requests, failed, summary.duration, latency:percentile(99))
end
