# A gate for CI: every digit is stable, and 95% come back from 15% noise.
train:
  patterns: digits.yaml
  require: 1
noise-sweep:
  noise: 0.15
  trials: 200
  require: 0.95
