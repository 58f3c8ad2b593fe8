-- For wrk: orders of 350 bytes with random references and keys.
-- Arguments: a seed; how many orders to cycle through, or 0 for ever new ones; a pause in milliseconds;
-- bytes to add to each order; how many resources take the orders in turn; json or xml; further header lines.
local orders, cycle, sent, padding, headers = {}, 0, 0, "", ""

local resources, made, format = 1, 0, "json"

local function random_id()
  return string.format("%08x%08x%08x", math.random(0, 2 ^ 31), math.random(0, 2 ^ 31), math.random(0, 2 ^ 31))
end

local bodies = {}

function bodies.xml()
  return '<?xml version="1.0" encoding="UTF-8"?><order xmlns="urn:example:orders"><orderRef>PO-' .. random_id()
    .. '</orderRef><customer><id>48213</id><name>Example Trading Ltd</name><country>NL</country></customer>'
    .. '<currency>EUR</currency><lines><line><sku>A-1017</sku><quantity>2</quantity><price>19.95</price></line>'
    .. '<line><sku>B-2210</sku><quantity>1</quantity><price>240.00</price></line>'
    .. '<line><sku>C-0031</sku><quantity>12</quantity><price>3.10</price></line></lines>'
    .. '<deliverBy>2027-03-01</deliverBy><note>Leave it at the goods entrance, before midday' .. padding
    .. '</note></order>'
end

function bodies.json()
  return '{"orderRef":"PO-' .. random_id() .. '","customer":{"id":48213,"name":"Example Trading Ltd",'
    .. '"country":"NL"},"currency":"EUR","lines":[{"sku":"A-1017","quantity":2,"price":19.95},'
    .. '{"sku":"B-2210","quantity":1,"price":240.00},{"sku":"C-0031","quantity":12,"price":3.10}],'
    .. '"deliverBy":"2027-03-01","note":"Leave it at the goods entrance, before midday' .. padding .. '"}'
end

local function new_order()
  local body = bodies[format]()
  made = made + 1
  local resource = made % resources == 0 and "order" or "kind-" .. made % resources
  return "POST /v2/" .. resource .. " HTTP/1.1\r\nHost: bench\r\nContent-Type: application/" .. format
    .. "\r\nX-Api-Key: bench\r\n" .. headers
    .. "Idempotency-Key: " .. random_id() .. "\r\nContent-Length: " .. #body .. "\r\n\r\n" .. body
end

function init(args)
  math.randomseed(tonumber(args[1]))
  cycle = tonumber(args[2])
  padding = string.rep("x", tonumber(args[4]))
  resources = tonumber(args[5])
  format = args[6]
  for n = 7, #args do headers = headers .. args[n] .. "\r\n" end
  for n = 1, cycle do orders[n] = new_order() end
  local pause = tonumber(args[3])
  if pause > 0 then
    delay = function() return pause end
  end
end

function request()
  sent = sent + 1
  return cycle > 0 and orders[sent % cycle + 1] or new_order()
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format("RESULT %d %d %d %d\n", summary.requests, summary.duration, latency:percentile(50),
    e.connect + e.read + e.write + e.status + e.timeout))
end
