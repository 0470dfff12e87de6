# At T = 0.5, 200 neurons keep 7 patterns (overlap near 0.9) and lose 45 (below 0.2).
capacity:
  rule: hebb
  neurons: 200
  count: [7, 45]
  temperature: 0.5
  max-error: 0.1
  trials: 20
