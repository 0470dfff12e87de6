# Hebb's rule holds about 0.14 N random patterns, and projection N - 1.
capacity:
  rule: [hebb, projection]
  neurons: 1000
  count: [50, 100, 120:170:10, 200, 500, 999, 1000]
