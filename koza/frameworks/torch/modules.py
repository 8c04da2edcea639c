"""koza works on a copy of the user's module, and leaves PyTorch's state as it was."""

import copy
import io
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from typing import Any

import torch

from koza.errors import KozaError

ONLY_WEIGHTS = (
    "a state dict or a checkpoint holds the weights, but not how forward() uses them; build the "
    "module, call its load_state_dict, and give koza the module"
)
_WRAPPERS = (torch.nn.DataParallel, torch.nn.parallel.DistributedDataParallel)


def unwrapped(model: Any) -> Any:
    """Find the module inside the wrappers that only make it faster."""
    if isinstance(model, Mapping):
        raise KozaError(ONLY_WEIGHTS)
    if isinstance(model, torch.export.ExportedProgram):
        return model.module()
    if not isinstance(model, torch.nn.Module):
        raise KozaError(f"a {type(model).__name__} is no torch.nn.Module; give koza the module")
    if isinstance(model, _WRAPPERS):
        return unwrapped(model.module)
    return unwrapped(model._orig_mod) if hasattr(model, "_orig_mod") else model  # torch.compile


def copy_for_scoring(module: Any) -> Any:
    """Copy the module to the CPU, in evaluation mode."""
    weights = [*module.parameters(), *module.buffers()]
    if any(torch.nn.parameter.is_lazy(each) or each.is_meta for each in weights):
        raise KozaError("the module has no weights yet; train it, or load its state dict")
    if any(each.dtype in (torch.float16, torch.bfloat16) for each in weights):
        raise KozaError(
            "the module computes in half precision, whose rounding koza cannot follow; give it "
            "module.float()"
        )
    # deepcopy rejects results that a module keeps from its last call.
    kept = _tensors_in([vars(each) for each in module.modules()])
    memo = {id(each): each.detach().clone() for each in kept if not each.is_leaf}
    try:
        own = copy.deepcopy(module, memo).cpu()
    except Exception as error:  # from any object that the module holds
        raise KozaError(
            f"koza works on a copy, but the module cannot be copied ({error}); give it the "
            "submodule that scores"
        ) from error
    try:
        return own.eval()
    except NotImplementedError:  # torch.export has fixed the mode
        return own


def _tensors_in(thing: Any, depth: int = 4) -> Iterator[Any]:
    if isinstance(thing, torch.Tensor):
        yield thing
    elif depth and isinstance(thing, dict | list | tuple):
        for each in thing.values() if isinstance(thing, dict) else thing:
            yield from _tensors_in(each, depth - 1)


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Keep the original from training, since a copied lambda or hook still calls its layers."""
    training = [each for each in module.modules() if getattr(each, "training", False)]
    try:
        for each in training:
            each.training = False
        with quietly(), torch.no_grad(), torch.autocast("cpu", enabled=False):
            yield
    finally:
        for each in training:
            each.training = True


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back PyTorch's remarks, and put its random numbers back afterwards."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stderr(io.StringIO()),
            torch.random.fork_rng(devices=[]),
        ):
            yield
    finally:
        logging.disable(level)
