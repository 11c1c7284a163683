# Slow flow through a square duct: a saddle point, whose fields tell the velocities from the pressures.
problem:
  generate: {family: stokes, rows: 17000}
output:
  probes:
    inlet_pressure: 334    # in the middle of the first layer of cells
    outlet_speed: 16581    # in the middle of the last; about 2.1 times the mean
