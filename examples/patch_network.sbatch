#!/bin/bash
# One task for each job. Submit it as:
#   sbatch --array=1-JOB_COUNT examples/patch_network.sbatch IMAGE JOBS
#SBATCH --job-name=geoholdout
#SBATCH --cpus-per-task=2
#SBATCH --time=00:10:00

python examples/patch_network.py "$1" "$2" "$SLURM_ARRAY_TASK_ID"
