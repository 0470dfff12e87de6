# Recall of ten random patterns from 10% noise, as more and more links are cut.
# Add --asymmetric to cut each direction on its own.
noise-sweep:
  random: 10
  shape: 20x20
  rule: [hebb, projection]
  noise: 0.1
  cut: [0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95]
  trials: 20
