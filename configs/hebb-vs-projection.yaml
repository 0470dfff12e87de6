# Hebb's rule holds about 0.14 N random patterns, and projection N - 1.
capacity:
  rule: [hebb, projection]
  neurons: 500
