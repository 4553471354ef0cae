"""dask-jobqueue: workers come up as jobs, compute, and go when the cluster closes."""

import os

from dask_jobqueue import SLURMCluster
from distributed import Client

if __name__ == "__main__":
    scheduler = {"host": "head", "dashboard_address": None}
    with SLURMCluster(cores=1, memory="1GB", walltime="00:10:00", scheduler_options=scheduler,
                      worker_extra_args=["--no-dashboard"]) as cluster, Client(cluster) as client:
        cluster.scale(jobs=2)
        client.wait_for_workers(2, timeout=120)
        assert len(set(client.run(os.getenv, "SLURM_JOB_ID").values())) == 2
        assert sum(client.gather(client.map(abs, range(-50, 0)))) == 1275
    print("ok   dask-jobqueue")
