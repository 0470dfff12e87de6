# The chance that one update flips a stored bit, beside the exact binomial sum.
# Add --diagonal 1 for the same table with the self-connections kept.
capacity:
  rule: hebb
  neurons: 120
  count: [12, 24, 48, 70, 100, 120]
  trials: 1000
  update: sync
  max-steps: 1
  tie: plus
