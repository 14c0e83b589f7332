"""The DEAP search: primitive sets, operators, fitness, the toolbox and the loop."""
