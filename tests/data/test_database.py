from _thread import interrupt_main
from threading import Timer

import pytest

from koza.data.tables.database import connected


def test_ctrl_c_during_a_query_stays_an_interruption():
    def run_long_query():
        with connected() as database:
            database.execute("SET threads = 1")  # only the calling thread looks for signals
            Timer(0.1, interrupt_main).start()
            database.execute(f"SELECT sum(hash(range)) FROM range({10**10})")

    with pytest.raises(KeyboardInterrupt):
        run_long_query()
