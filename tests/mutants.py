"""Run a page in this process, and make the inputs of its checks wrong, one at a time.

A check has two halves, `holds` and `amended`. For one half, we take the statements that it
depends on, nearest first, and in each give one expression a wrong value. We rerun that statement
and those that read what it changed, with the other half as it was, until the ledger objects. The
page itself runs once, and a mutant that would rerun something slow waits for the quick ones.

Nothing is counted that would break any check at all. Booleans, written numbers and the results of
built-in functions are left alone, and an expression is wrong in the same way wherever it recurs.
"""

import ast
import builtins
import contextlib
import copy
import dis
import inspect
import io
import numbers
import sys
import warnings
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from types import CodeType, FunctionType, ModuleType

import numpy as np

from rnncount.book.ledger import LedgerError

CHANGE_IN_PLACE = {"add", "append", "extend", "insert", "pop", "remove", "setdefault", "update"}
CONTAINERS = list | tuple | set | frozenset | dict
# The calls and lines that one statement of a mutant may take. Only those that ran out get more.
BUDGETS = 30_000, 1_000_000, 30_000_000


def compiled(statement):
    return compile(ast.unparse(statement), "<page>", "exec")


def global_names(code, operations):
    found = {op.argval for op in dis.get_instructions(code) if op.opname in operations}
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            found |= global_names(inner, operations)
    return found


def read_by(code):
    return global_names(code, {"LOAD_NAME", "LOAD_GLOBAL"})


def changed_in_place(statement):
    for node in ast.walk(statement):
        match node:
            case ast.Call(func=ast.Attribute(value=target, attr=name)) if name in CHANGE_IN_PLACE:
                pass
            case ast.Subscript(value=target, ctx=ast.Store()):
                pass
            case ast.AugAssign(target=target):
                pass
            case _:
                continue
        while isinstance(target, ast.Subscript | ast.Attribute):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id


@dataclass
class Step:
    """A top-level statement, with the page's variables as they were before it."""

    statement: ast.stmt
    before: dict

    @cached_property
    def code(self):
        return compiled(self.statement)

    @cached_property
    def changes(self):
        return set(changed_in_place(self.statement)) & read_by(self.code)

    @cached_property
    def binds(self):
        return global_names(self.code, {"STORE_NAME", "STORE_GLOBAL"})

    @cached_property
    def reads(self):
        """The names that it reads, itself or through the page's own functions."""
        found, waiting = set(), read_by(self.code)
        while waiting:
            name = waiting.pop()
            found.add(name)
            function = own_function(self.before.get(name))
            if function:
                waiting |= read_by(function.__code__) - found
        return found

    def variables(self, wrong):
        """Its variables with some replaced, and copies of those that it will change."""
        variables = self.before | wrong
        for name in self.changes & variables.keys():
            if isinstance(variables[name], CONTAINERS | np.ndarray):
                variables[name] = copy.deepcopy(variables[name])
        return variables


def own_function(value):
    function = getattr(value, "__wrapped__", value)
    if isinstance(function, FunctionType) and function.__code__.co_filename == "<page>":
        return function
    return None


def wrong_numbers(x):
    far = x * 1000 if abs(x) < 1000 else x * 2  # not so far that a word fills the memory
    half = x // 2 if isinstance(x, numbers.Integral) else x / 2
    return [x + 1, x - 1, x * 0, x * 2, half, -x, x + 0.5, far, far + 100]


def with_items(container, items):
    if isinstance(container, dict):
        return dict(zip(container, items))
    if hasattr(container, "_make"):
        return container._make(items)
    return type(container)(items)


WAYS = len(wrong_numbers(1))


def wrong(value, way):
    """The value made wrong in one of several ways. It is returned as it is if that cannot be."""
    if isinstance(value, bool | np.bool_):
        return value
    if isinstance(value, numbers.Real):
        return wrong_numbers(value)[way]
    if isinstance(value, str):
        return [value[1:], value[:-1], value[1:-1], "", value * 2, value[::-1]][way % 6]
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        return [value + 1, value - 1, value * 0, value * 2, -value, np.flip(value)][way % 6]
    if not isinstance(value, CONTAINERS):
        return value
    items = list(value.values() if isinstance(value, dict) else value)
    if not items:
        return type(value)({0: 0})
    if all(isinstance(item, bool | np.bool_) for item in items):
        return value
    return with_items(value, [wrong(item, way) for item in items])


def shortened(value, keep):
    """A container with only some of its items."""
    if not isinstance(value, CONTAINERS):
        return value
    items = list(value.values() if isinstance(value, dict) else value)
    if all(isinstance(item, bool | np.bool_) for item in items):
        return value
    return with_items(value, items[keep])


def swapped(value, other):
    """Another value of the same sort, in place of the right one."""
    if isinstance(value, bool | np.bool_) or isinstance(other, bool | np.bool_):
        return value
    both_numbers = isinstance(value, numbers.Real) and isinstance(other, numbers.Real)
    return other if both_numbers or type(value) is type(other) else value


class Corrupt(ast.NodeTransformer):
    """Pass every occurrence of one expression through `_wrong`."""

    def __init__(self, expression):
        self.expression = ast.dump(expression)

    def visit(self, node):
        if ast.dump(node) == self.expression:
            return ast.Call(ast.Name("_wrong"), [node], [])
        return self.generic_visit(node)


def inputs(statement, variables):
    """The expressions that give a statement a value from outside, each once."""
    found = {}
    called = [node.func for node in ast.walk(statement) if isinstance(node, ast.Call)]
    for node in ast.walk(statement):
        match node:
            case ast.Call(func=ast.Name(id=name)):
                function = variables.get(name)
                # The page's own functions are made wrong from within.
                if function in (None, Fraction) or own_function(function):
                    continue
            case ast.Name(id=name, ctx=ast.Load()):
                is_builtin = name not in variables and hasattr(builtins, name)
                if is_builtin or isinstance(variables.get(name), ModuleType):
                    continue
            case ast.Call() | ast.Attribute(ctx=ast.Load()) | ast.Subscript(ctx=ast.Load()):
                pass
            case _:
                continue
        if node not in called:
            found.setdefault(ast.dump(node), node)
    for node in ast.walk(statement):
        match node:
            # A word that is written out in the call is that network's input.
            case ast.Call(func=ast.Attribute(attr="accepts" | "run"), args=[word, *_]):
                found.setdefault(ast.dump(word), word)
    return list(found.values())


class OutOfWork(BaseException):
    """A mutant has used up its budget. No handler in a page or in the library catches this."""


@contextlib.contextmanager
def work_limit(budget):
    """Count every call, and every line of the page. Unlike a clock, that ignores a busy machine."""

    def count(frame, event, _):
        nonlocal budget
        budget -= 1
        code = frame.f_code
        # An object or a generator that is being collected would swallow the exception.
        may_be_collected = code.co_name == "__del__" or code.co_flags & inspect.CO_GENERATOR
        if budget < 0 and (event == "line" or not may_be_collected):
            raise OutOfWork
        return count if code.co_filename == "<page>" else None

    tracer = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(tracer)


def for_free(function):
    """The function, with its work left out of any limit."""

    def uncounted(value):
        tracer = sys.gettrace()
        sys.settrace(None)
        try:
            return function(value)
        finally:
            sys.settrace(tracer)

    return uncounted


@dataclass
class Page:
    """A page's code, run statement by statement."""

    source: str
    steps: list = field(default_factory=list)
    variables: dict = field(default_factory=dict)
    checks: dict = field(default_factory=dict)  # id: its step's number, and its two halves

    def __post_init__(self):
        for statement in ast.parse(self.source).body:
            step = Step(statement, dict(self.variables))
            step.before = step.variables({})
            self.execute(step.code)
            self.steps.append(step)
            self.note_checks(statement)
        self.outcomes = copy.deepcopy(self.variables["chapter"]._evidence)

    def execute(self, code, limit=None):
        quiet = contextlib.redirect_stdout(io.StringIO())
        with quiet, warnings.catch_warnings(action="ignore"), limit or contextlib.nullcontext():
            exec(code, self.variables)

    def note_checks(self, statement):
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "chapter.check":
                given = dict(zip(["holds", "amended"], node.args[2:]))
                given |= {k.arg: k.value for k in node.keywords if k.arg in ("holds", "amended")}
                self.checks[node.args[0].value] = len(self.steps) - 1, given

    def computed_halves(self, id):
        return [half for half in ("holds", "amended") if self.outcomes[id][half] is not None]

    def leading_to(self, id, half):
        """The steps that one half depends on, and last a check of that half alone."""
        number, given = self.checks[id]
        halves = {name: repr(self.outcomes[id][name]) for name in ("holds", "amended")}
        halves[half] = ast.unparse(given[half])
        call = f"chapter.check({id!r}, '', holds={halves['holds']}, amended={halves['amended']})"
        own = self.steps[number]
        chain = [Step(ast.parse(call).body[0], own.before)]
        needed = set(chain[0].reads)
        for step in reversed(self.steps[:number]):
            if needed & (step.binds | step.changes):
                chain.insert(0, step)
                if isinstance(step.statement, ast.Assign | ast.FunctionDef | ast.ImportFrom):
                    needed -= step.binds
                needed |= step.reads
        return chain

    def objects(self, steps, expression, make_wrong, budget):
        """Whether the ledger objects, if the expression is wrong from the first step on."""
        changed, corrupt = {}, Corrupt(expression)
        for step in steps:
            if step is steps[0] or step is steps[-1] or step.reads & changed.keys():
                self.variables.clear()
                self.variables.update(step.variables(changed), _wrong=for_free(make_wrong))
                caches = [self.variables.get(name) for name in step.reads]
                statement = corrupt.visit(copy.deepcopy(step.statement))
                try:
                    self.execute(compiled(statement), budget and work_limit(budget))
                except LedgerError as error:
                    return step is steps[-1] and "contradicts" in str(error)
                except Exception:
                    return False
                finally:
                    for function in filter(own_function, caches):
                        if changed and hasattr(function, "cache_clear"):
                            function.cache_clear()
                written = (step.binds | step.changes) & self.variables.keys()
                changed |= {name: self.variables[name] for name in written}
            else:
                changed = {name: x for name, x in changed.items() if name not in step.binds}
        return False

    def ways_to_be_wrong(self, check):
        """Arithmetic slips, lost items, and the other values that the check has to hand."""
        for way in range(WAYS):
            yield lambda value, way=way: wrong(value, way)
        for keep in slice(-1), slice(0):
            yield lambda value, keep=keep: shortened(value, keep)
        others = []
        for node in ast.walk(check.statement):
            if isinstance(node, ast.Compare):
                for side in node.left, *node.comparators:
                    self.variables.clear()
                    self.variables.update(check.before)
                    with contextlib.suppress(
                        NameError, LookupError
                    ):  # it is inside a comprehension
                        others.append(eval(ast.unparse(side), self.variables))
        # A network or a format has no arithmetic, so another of the page's takes its place.
        sorts = {type(check.before.get(name)) for name in check.reads - {"chapter"}}
        sorts = {sort for sort in sorts if sort.__module__.startswith("rnncount")}
        others += [value for value in check.before.values() if type(value) in sorts]
        for other in others:
            yield lambda value, other=other: swapped(value, other)

    def mutants(self, id, half):
        """Each as the steps to rerun, an expression in the first, and a way to make that wrong."""
        chain = self.leading_to(id, half)
        ways = list(self.ways_to_be_wrong(chain[-1]))
        for first in reversed(range(len(chain))):
            for expression in inputs(chain[first].statement, chain[first].before):
                for way in ways:
                    yield chain[first:], expression, way

    def wrong_input_that_fails(self, id, half, budgets=BUDGETS):
        """An expression whose wrong value makes this half of the check fail, or None."""
        waiting = self.mutants(id, half)
        for budget in budgets:
            unfinished = []
            for steps, expression, way in waiting:
                try:
                    fails = self.objects(steps, expression, way, budget)
                except OutOfWork:
                    unfinished.append((steps, expression, way))
                    continue
                # The control: the same rerun must pass with the right value. That cannot hang.
                if fails and not self.objects(steps, expression, lambda right: right, None):
                    return ast.unparse(expression)
            waiting = unfinished
        return None
