import sys

import pytest
from injected import VARIABLES
from support import SOURCE

sys.path.append(str(SOURCE / "tests/nvml"))


@pytest.fixture(autouse=True)
def no_tool_of_the_user(joules):
    for variable in *VARIABLES, "OMP_TOOL":
        joules.environment.pop(variable, None)
