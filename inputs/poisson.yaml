# Diffusion on a 3D grid with varying coefficients. All that is left out is chosen from the matrix and the machine.
problem:
  generate: {family: star7, rows: 1e5}
check:
  reference: auto
