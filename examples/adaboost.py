"""Train scikit-learn's AdaBoost, and write it for TMVA with skTMVA's call.

It leaves the model and the test events beside the XML, for validate/overlay.py.
"""

import joblib
import numpy as np
from events import from_command_line
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import koza
from koza.data import write_events

sample = from_command_line(__doc__)
labels = np.where(sample.is_signal, 1, -1)
X_train, X_test, y_train, y_test = train_test_split(sample.events, labels, random_state=0)

bdt = AdaBoostClassifier(
    DecisionTreeClassifier(max_depth=3),
    n_estimators=40 if sample.is_small else 800,
    learning_rate=0.5,
    random_state=0,
).fit(X_train, y_train)

summary = koza.convert_bdt_sklearn_tmva(bdt, sample.variables, "adaboost.xml")
print(summary)

joblib.dump(bdt, "adaboost.joblib")
columns = dict(zip(summary.model.variables, X_test.T, strict=True))
write_events("adaboost.parquet", {**columns, "label": y_test})
