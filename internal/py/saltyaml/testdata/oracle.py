"""Answers with Salt's own YAML loader, dumper and argument parser."""

import salt.renderers.yaml
import salt.utils.args
import salt.utils.yaml

salt.renderers.yaml.__opts__ = {}
sls_loader = salt.renderers.yaml.get_yaml_loader("")


def plain(data):
    if isinstance(data, dict):
        return {key: plain(item) for key, item in data.items()}
    return [plain(item) for item in data] if isinstance(data, list) else data


def answer(question):
    job, text = question
    if job == "argument":
        return repr(salt.utils.args.parse_input([text]))
    data = plain(salt.utils.yaml.load(text, Loader=sls_loader))
    if job == "load":
        return repr(data)
    flow = {"block": False, "innermost": None, "flow": True}[job]
    dumped = salt.utils.yaml.safe_dump(data, default_flow_style=flow)
    return dumped.removesuffix("...\n")
