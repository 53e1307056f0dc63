"""Calls a user's function with the modules that it uses in eval mode, and restores their mode afterwards.

A module left in training mode would score low, and its batch norm would learn from the test images.
"""

from collections.abc import Callable
from contextlib import ExitStack
from threading import get_ident

import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook

# The probe image, and the first real one. No more, since each new hook makes a compiled model compile again.
WATCHED_CALLS = 2


class InEvalMode:
    """A function does not reveal its modules, so its first calls are watched to see which modules run."""

    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        self.function = function
        self.training_modules: list[nn.Module] = []
        self.finished_calls = 0
        self.function_trains = False

    def __call__(self, lr: Tensor) -> Tensor:
        with ExitStack() as stack:
            stack.callback(self._set_training, True)
            self._set_training(False)
            if self.finished_calls < WATCHED_CALLS:
                self.thread = get_ident()
                stack.enter_context(register_module_forward_pre_hook(self._before_forward))
                # A bound method, such as `model.forward`, runs without triggering its own module's hooks.
                self._before_forward(getattr(self.function, "__self__", None))
            sr = self.function(lr)
        self.finished_calls += 1
        return sr

    def _before_forward(self, module: object, inputs: object = None) -> None:
        if torch.compiler.is_compiling() or get_ident() != self.thread or not isinstance(module, nn.Module):
            return
        if torch.is_grad_enabled():
            # The function trains something itself, so srbench leaves the modes to it.
            self._set_training(True)
            self.training_modules = []
            self.function_trains = True
        elif not self.function_trains:
            self.training_modules += [part for part in module.modules() if part.training]
            self._set_training(False)

    def _set_training(self, training: bool) -> None:
        for module in self.training_modules:
            module.training = training
