# A complex shift of the diagonal makes the whole system complex.
problem:
  generate: {family: plate5, rows: 1e4}
  rhs: ones
  diagonal_shift: -0.05+0.2j
solver:
  method: gmres
  restart: 50
check:
  reference: direct
