"""An evaluation and a diagnosis on threads, and again on a local Dask cluster."""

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
    sites, model = api.from_degrees(*(places + 50).T), ExtraTreesClassifier(10)

    def records():
        evaluated = api.evaluate(model, X, y, api.GridKFold(sites))
        return [evaluated.record, api.diagnose(model, X, y, sites, n_splits=3, n_repeats=1).record]

    found = {"threads": records()}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client, joblib.parallel_backend("dask"):
        found["dask"] = records()
        found["tasks"] = sum(
            client.run(lambda dask_worker: dask_worker.state.executed_count).values()
        )
    json.dump(found, sys.stdout)
