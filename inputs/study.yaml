# A study to copy: `krylane study run inputs/study.yaml`, or `krylane study submit` on a cluster.
problem:
  generate: {family: convect, rows: 20000}
preconditioner:
  type: ilu
study:
  sweep:
    problem.diagonal_shift: {from: 0.001, to: 0.1, count: 3, spacing: log}
    solver.method: [gmres, bicgstab, bicg]
    preconditioner.fill: [0, 1, 2]
  # For your own matrices, replace problem.generate by a glob in the sweep:
  #   problem.matrix: steps/*.h5
  slurm:
    jobs: 3
    time: "0:30:00"
    # partition: gpu
    # gpus: 1
    # setup: module load cuda
