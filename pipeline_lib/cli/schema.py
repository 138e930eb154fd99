"""foldwise schema"""

import json

from pipeline_lib.config.schema import study_schema


def schema() -> None:
    print(json.dumps(study_schema(), indent=1))
