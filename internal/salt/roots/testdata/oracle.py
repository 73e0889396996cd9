import os

import salt.config


def answer(pattern):
    options = salt.config.apply_master_config({"id": "master", "file_roots": {"base": [pattern]}})
    return " ".join(sorted(os.path.abspath(folder) for folder in options["file_roots"]["base"]))
