# The sway of a tower under a harmonic load: (K - w^2 M + i w C) x = f, with the damping C = 0.0005 K.
# `krylane study run inputs/frequency_sweep.yaml`, and then `tools/plot.py frequency_sweep.study`, shows its resonances.
problem:
  matrix: tower/stiffness.mtx
  terms:
    mass: {matrix: tower/mass.mtx, factor: -1, power: 2}
    damping: {matrix: tower/stiffness.mtx, factor: 0.0005j}
  rhs: ones
output:
  probes:
    roof: 8
study:
  sweep:
    problem.parameter: {from: 0.5, to: 60, count: 120}    # w, in rad/s
