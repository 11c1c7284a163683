# A matrix from a file. Paths in a deck are relative to the deck.
problem:
  matrix: rod.mtx
  rhs: ones
solver:
  method: cg
preconditioner:
  type: icc
check:
  reference: direct
output:
  file: none
