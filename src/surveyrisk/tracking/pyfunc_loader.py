"""MLflow's entry point into a saved model, copied into its code/ directory as surveyrisk_loader.py.

An installed surveyrisk takes precedence over the copy beside this file.
"""

import sys
from pathlib import Path
from typing import Any


def _load_pyfunc(directory: str) -> Any:
    sys.path.append(str(Path(__file__).with_name("surveyrisk.zip")))
    from surveyrisk.tracking.serving import ServedModel

    return ServedModel.load(directory)
