"""The default rule for Hopfield networks and BAMs. docs/robust.md explains the method.

The weights are trained on damaged patterns, through the graded passes that will recall them.
Training on noisy patterns goes back to Gardner, Stroud and Wallace (1989).

    hopfield.py, bam.py    the rule for each model, and the forms that its weights can take
    one_hot.py             the BAM for one-hot codes, which needs no training
    storage.py             the stages of training: fit, make stable, round
    fit.py                 the training loop, with its probes, its loss and backpropagation
    parameterisation.py    the coordinates in which the weights are trained
"""
