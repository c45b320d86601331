"""The `workledger` process. Collecting garbage and tidying up would take a fifth of a short command's time."""

import gc
import os
import sys


def run() -> None:
    gc.disable()  # importing makes none
    from .main import main

    gc.freeze()
    gc.enable()
    exit_code = main()
    if {"threading", "atexit"}.isdisjoint(sys.modules):  # else Python may have something to finish
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(exit_code)
    sys.exit(exit_code)
