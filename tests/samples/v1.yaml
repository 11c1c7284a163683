# The deck of v1.study.
problem:
  matrix: v1.problem.h5
  terms:
    again: {matrix: v1.problem.h5, factor: 0.5, power: 2}
  parameter: 3
compute:
  backend: cpu
study:
  sweep:
    solver.max_iterations: [0, 100]
  cases:
    - {solver.method: bicg, solver.restart: 7, preconditioner.type: jacobi}
    - {solver.method: cg, preconditioner.type: ilut}
