import pickle

import joblib
import numpy as np

from nn.model import Threshold


def save():
    x = np.loadtxt("tests/data/train.csv")
    model = Threshold(x.mean())
    with open("model.pkl", "wb") as file:
        pickle.dump(model, file)
        pickle.dump("second", file)
    joblib.dump(model, "model.joblib")
    np.save("settings.npy", {"cut": model.cut})
    np.savez("weights.npz", cut=model.cut, notes=np.array({"rows": len(x)}))
