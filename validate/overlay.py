"""Overlay the ROC of a model that a BDT example saved with that of its XML in real TMVA.

NAME.xml goes with NAME.joblib and the test events NAME.parquet; the report is NAME.html.
"""

import argparse
from pathlib import Path

import koza

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("xml", type=Path)
xml = parser.parse_args().xml

model, events = xml.with_suffix(".joblib"), xml.with_suffix(".parquet")
report = koza.validate(model, xml, events, "label", scorer="native", allow_pickle=True)
report.save(xml.with_suffix(".html"))
print(report, f"The overlay: {xml.with_suffix('.html')}", sep="\n\n")
raise SystemExit(0 if report.passed else 1)
