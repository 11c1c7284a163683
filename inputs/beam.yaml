# A cantilever with a unit force on every node, along each axis. Its coordinates give multigrid the rigid-body modes.
problem:
  generate: {family: beam, rows: 12000}
  rhs: ones
output:
  probes:
    tip: 12150    # the last row: a corner of the free end, in the direction in which the beam is thinnest
