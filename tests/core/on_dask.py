"""One evaluation on threads, and again on a Dask cluster of two processes on loopback."""

import json
import sys

import joblib
import numpy as np
from distributed import Client, LocalCluster
from sklearn.ensemble import ExtraTreesClassifier

from geoholdout.core import api

if __name__ == "__main__":
    generator = np.random.default_rng(0)
    places = generator.random((400, 2))
    X = np.sin(places @ generator.normal(size=(2, 6)) * 9) + generator.normal(size=(400, 6)) / 4
    y = np.where(X[:, 0] + places[:, 1] > 0.5, "wet", "dry")
    cv = api.GridKFold(api.from_degrees(*(places + 50).T), n_repeats=2)
    found = {"threads": api.evaluate(ExtraTreesClassifier(10), X, y, cv).record}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client, joblib.parallel_backend("dask"):
        found["dask"] = api.evaluate(ExtraTreesClassifier(10), X, y, cv).record
        found["tasks"] = sum(
            client.run(lambda dask_worker: dask_worker.state.executed_count).values()
        )
    json.dump(found, sys.stdout)
