"""CatBoost saves a model as JSON here. As a program, this does so for a .cbm file."""

import sys
from pathlib import Path
from typing import Any


def save_json(model: Any, path: Path) -> str | None:
    """Save the model, or tell why that cannot be done."""
    from catboost import CatBoostError

    for kind in "text", "embedding":
        if getattr(model, f"get_{kind}_feature_indices")():
            return f"koza does not convert CatBoost's {kind} features; train on numbers"
    try:
        model.save_model(str(path), format="json")
    except CatBoostError as error:
        return f"CatBoost cannot save the model as JSON: {error}"
    return None


if __name__ == "__main__":
    import catboost

    try:
        loaded = catboost.CatBoost().load_model(sys.argv[1])
    except (catboost.CatBoostError, ValueError) as cause:
        sys.exit(f"the file is damaged: {cause}")
    sys.exit(save_json(loaded, Path(sys.argv[2])))
