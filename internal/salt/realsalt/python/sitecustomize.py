"""Lets Salt 2016 load a current OpenSSL, which needs no set-up and has dropped the calls for it."""

import ctypes


def _do_nothing(*_args):
    # type: (*object) -> None
    return None


for _name in ("OPENSSL_no_config", "OPENSSL_add_all_algorithms_noconf"):
    setattr(ctypes.CDLL, _name, _do_nothing)
