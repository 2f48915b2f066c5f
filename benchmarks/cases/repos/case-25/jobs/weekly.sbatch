#!/bin/bash
#SBATCH --nodes=64
#SBATCH --time=36:00:00
#SBATCH --requeue
# Usually 30 hours.
srun --kill-on-bad-exit flood national.nml
