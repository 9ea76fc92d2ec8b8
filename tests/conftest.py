import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, Phase, settings

from support.parallel import Turns

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    # Shrinking a failure can take minutes, since each example is a whole diagnosis.
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# A test that records with no load must not tap the real interfaces of the machine it runs on.
os.environ["NARROWS_TAP"] = "loopback"

# Under nohup, or in a shell's background, these are ignored, and the commands under test would
# inherit that. A handler is not inherited, so they get the default and pytest stays deaf.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_configure(config):
    config.addinivalue_line("markers", "quiet: a live test that needs an otherwise idle machine")
    config.addinivalue_line("markers", "light: a live test whose load must not wait for a CPU")
    if hasattr(config, "workerinput"):
        config.pluginmanager.register(Turns(niceness=19))
    elif not config.getoption("numprocesses", None):
        config.pluginmanager.register(Turns(niceness=0))


def pytest_collection_finish():
    # Thousands of collected tests and their modules hold no garbage, and need no search for it.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """`try` locks this folder, and so would meet other workers there, or the user's own trial."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NARROWS_JOURNAL_DIR", str(tmp_path_factory.mktemp("state")))
        yield
