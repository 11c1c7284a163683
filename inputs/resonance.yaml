# A negative shift makes this matrix indefinite. CG finds that out, and auto goes on to GMRES with matching and ILUT.
problem:
  generate: {family: plate5, rows: 1e4}
  diagonal_shift: -0.02
check:
  reference: direct
