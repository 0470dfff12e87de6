"""The default rule for Hopfield networks and BAMs. docs/robust.md says how well it recalls.

The weights are trained on damaged patterns, through the graded passes that will recall them:

1. They start as the projection rule with a ridge. Thresholds are the links from a neuron that is
   always on. In a large layer with few patterns, the weights stay within the span of the P
   patterns, so that a pass costs N P and not N^2.
2. Each step draws a batch of probes with flipped, erased or covered cells, and Adam improves the
   weights and the annealing by backpropagation through the passes. A pattern with a near rival is
   drawn more often, and a probe that is as near to another pattern is left out.
3. If a stored pattern is still unstable, L-BFGS minimises the squared shortfalls of the margins.
   That problem is convex, and its minimum is zero if the patterns can all be stored.
4. If they cannot, those that fall shortest are given up, a few at a time, until the rest hold.
   Training then starts again on those.
5. The weights are rounded to the coarsest grid of whole numbers that keeps the stable patterns
   stable. The mean margin is about 1.
6. Near capacity, the passes can oscillate where single flips succeed. Both are then tried, and the
   network is saved without its passes if they recall fewer probes.

The loss in step 2 has four terms:

- a soft maximum of the last pass's errors, under a logarithm, so that every cell must be right and
  hopeless probes count little;
- the squared error of the later passes, which gives a steadier gradient than the last alone;
- a hinge on the stored patterns' margins, and in a BAM on their most harmful single flips;
- in a Hopfield network, the chance that a noisy `steepest` step mends a wrong cell, which keeps the
  orders that flip one neuron at a time useful.

Training on noisy patterns goes back to Gardner, Stroud and Wallace (1989). The loss, the exact ties
for patterns one cell apart, and the closed form for one-hot codes were worked out for this project,
without a search of the literature.

    hopfield.py, bam.py    the rule for each model, and the forms that its weights can take
    one_hot.py             the BAM for one-hot codes, which needs no training
    storage.py             the stages of training: fit, make stable, round
    fit.py                 the training loop, with its probes, its loss and backpropagation
    parameterisation.py    the coordinates in which the weights are trained
"""
