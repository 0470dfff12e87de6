# Hopfield's (1982) histogram: how many bits end wrong when 100 neurons store 5, 10 or 15 random
# patterns, and start from one of them. Add --plot errors.png.
noise-sweep:
  random: [5, 10, 15]
  neurons: 100
  textbook: true
  flips: 0
  y: wrong_bits
