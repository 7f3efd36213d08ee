-- SPDX-License-Identifier: GPL-2.0-only
-- Counts and sorts words, and follows Collatz sequences.
math.randomseed(1)
local counts, words, steps = {}, {}, 0
for line in io.lines("text") do
  for word in line:gmatch("%a+") do
    counts[word] = (counts[word] or 0) + 1
  end
  if #line > 0 then
    local n = math.random(2000)
    while n ~= 1 do
      n = n % 2 == 0 and n // 2 or 3 * n + 1
      steps = steps + 1
    end
  end
  if steps > 400000 then break end
end
for word in pairs(counts) do words[#words + 1] = word end
table.sort(words, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
print(words[1], steps)
