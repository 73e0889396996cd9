import builtins
import dis
import importlib
import sys
import types

sys.dont_write_bytecode = True
sys.path.insert(0, "python")


def global_names(code):
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from global_names(constant)


def answer(question):
    """Plant a mistake, and name what it uses that its module lacks. Salt's loader gives __opts__."""
    path, text = question
    module = importlib.import_module(path.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
    code = compile(text, path, "exec")
    exec(code, vars(module))
    return " ".join(sorted(set(global_names(code)) - set(vars(module)) - set(vars(builtins)) - {"__opts__"}))
