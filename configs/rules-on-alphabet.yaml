# Every Hopfield rule on A-Z, against noise.
# Add --update async to tell the gain from the rule from the gain from the update order.
noise-sweep:
  patterns: alphabet.yaml
  rule: [hebb, oja, covariance, storkey, projection, perceptron, mpf, robust]
  noise: 0:0.4:0.1
  trials: 200
