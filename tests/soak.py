"""Check the invariants on many versions: python tests/soak.py VERSIONS_PER_TYPE [TYPE ...]

Versions are spread over every scenario, notation and set of options.
"""

import os
import random
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir

from support import invariants
from support.helpers import generate_instances
from support.variations import NOTATIONS, copy_with_scenario, get_catalogue, list_option_variations

VERSIONS_PER_EXAM = 5


def check_random_exam(type_id, index):
    """Check the invariants of the random exam seeded by `type_id` and `index`.

    Return a description of the first failure, or None if every version passes.
    """
    rng = random.Random(f"{type_id} {index}")
    options = list_option_variations(type_id)
    problem = copy_with_scenario(options[index % len(options)], rng.randrange(10**6))
    settings = {"notation": rng.choice(NOTATIONS), "seed": f"soak {index}"}
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        try:
            for version in generate_instances(problem, VERSIONS_PER_EXAM, **settings):
                invariants.assert_all_invariants(version)
        except Exception as error:
            check = traceback.extract_tb(error.__traceback__)[-1].name
            return f"{check}: {str(error)[:300]!r} in {problem} {settings}"
    return None


def main(version_count, *type_ids):
    """Check `version_count` versions of each type, and return whether any exam failed."""
    exam_count, failure_count = -(-int(version_count) // VERSIONS_PER_EXAM), 0
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for type_id in type_ids or [entry.id for entry in get_catalogue().types]:
            results = pool.map(
                check_random_exam, [type_id] * exam_count, range(exam_count), chunksize=5
            )
            failures = list(filter(None, results))
            kinds = Counter(failure.split(":")[0] for failure in failures)
            version_count = exam_count * VERSIONS_PER_EXAM
            print(f"{type_id}: {version_count} versions, failed exams: {dict(kinds)}", flush=True)
            for kind in kinds:
                print(
                    *[f"  {failure}" for failure in failures if failure.startswith(kind)][:3],
                    sep="\n",
                )
            failure_count += len(failures)
    return bool(failure_count)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
