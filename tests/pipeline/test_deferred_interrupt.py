"""Ctrl-C while a local Ray starts."""

import signal

import pytest

from pipeline.execute.cluster import _defer_first_interrupt


@pytest.fixture(autouse=True)
def default_interrupt_handler():
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)


def test_the_first_interrupt_is_deferred_and_the_second_is_immediate():
    for signal_count in (1, 2):
        completed_count = 0
        with pytest.raises(KeyboardInterrupt), _defer_first_interrupt():
            for _ in range(signal_count):
                signal.raise_signal(signal.SIGINT)
                completed_count += 1
        assert completed_count == 1
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
