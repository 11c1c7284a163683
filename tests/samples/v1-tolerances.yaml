# The deck of v1-tolerances.study.
problem:
  matrix: v1.problem.h5
solver:
  norm: plain
compute:
  backend: cpu
study:
  sweep:
    solver.rtol: [1e-4, 1e-8]
