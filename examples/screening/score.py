"""Score two real classifiers on each case of the Wisconsin breast cancer data, into two CSV files.

The data is by Wolberg, Street and Mangasarian (CC BY 4.0), and comes with scikit-learn.
"""

import argparse
import csv
from pathlib import Path

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MALIGNANT, BENIGN = 0, 1
MODELS = {
    # It takes a missed cancer for ten times as bad as a false alarm.
    "champion": LogisticRegression(C=0.05, class_weight={MALIGNANT: 10, BENIGN: 1}),
    "candidate": KNeighborsClassifier(9),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    data = load_breast_cancer()
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for name, model in MODELS.items():
        pipeline = make_pipeline(StandardScaler(), model)
        is_right = cross_val_predict(pipeline, data.data, data.target, cv=folds) == data.target
        with (folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["id", "slice", "accuracy"])
            for case, (label, right) in enumerate(zip(data.target, is_right, strict=True)):
                writer.writerow([case, data.target_names[label], int(right)])
        print(f"{name}: {is_right.mean():.1%} right")


if __name__ == "__main__":
    main()
