# A matrix that is not symmetric: BiCG, which also solves with the transposed ILU(0) factors.
problem:
  generate: {family: convect, rows: 3e4, seed: 7}
solver:
  method: bicg
  rtol: 1e-10
preconditioner:
  type: ilu
compute:
  storage: sell
check:
  reference: iterative
