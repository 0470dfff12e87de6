# The order parameter against temperature, beside m = tanh(m / T).
noise-sweep:
  random: 2
  shape: 40x50
  rule: hebb
  temperature: 0.1:1.5:0.1
  max-steps: 300
  trials: 15
