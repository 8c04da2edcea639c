"""Train scikit-learn's gradient boosting, write it for TMVA, and validate the file.

It leaves the model and the test events beside the XML, for validate/overlay.py.
"""

import joblib
from events import from_command_line
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import train_test_split

import koza
from koza.data import write_events

sample = from_command_line(__doc__)
X_train, X_test, y_train, y_test = train_test_split(sample.events, sample.is_signal, random_state=0)

bdt = GradientBoostingClassifier(
    n_estimators=20 if sample.is_small else 400, max_depth=4, n_iter_no_change=10, random_state=0
).fit(X_train, y_train)

summary = koza.convert(bdt, "gradient_boosting.xml", sample.variables)
report = koza.validate(bdt, summary.path, X_test, y_test, variables=sample.variables)
print(summary, report, sep="\n\n")

joblib.dump(bdt, "gradient_boosting.joblib")
columns = dict(zip(summary.model.variables, X_test.T, strict=True))
write_events("gradient_boosting.parquet", {**columns, "label": y_test})
raise SystemExit(0 if report.passed else 1)
