"""Calls a user's function with the modules behind it in eval mode, and leaves them as they were.

One that is still in training would score low, and its batch norm would learn from the test images.
"""

from collections.abc import Callable
from contextlib import ExitStack
from threading import get_ident

import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook


class InEvalMode:
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        self.function = function
        self.modules: list[nn.Module] = []
        self.searched = self.fits = False

    def __call__(self, lr: Tensor) -> Tensor:
        with ExitStack() as stack:
            stack.callback(self._set_training, True)
            self._set_training(False)
            if not self.searched:  # only once, since a new hook makes a compiled model compile again
                self.searched, self.thread = True, get_ident()
                stack.enter_context(register_module_forward_pre_hook(self._notice))
                self._notice(getattr(self.function, "__self__", None))
            return self.function(lr)

    def _notice(self, module: object, _: object = None) -> None:
        if torch.compiler.is_compiling() or get_ident() != self.thread or not isinstance(module, nn.Module):
            return
        if torch.is_grad_enabled():  # the function fits something itself, so the modes are its own to set
            self._set_training(True)
            self.modules, self.fits = [], True
        elif not self.fits:
            self.modules += [part for part in module.modules() if part.training]
            self._set_training(False)

    def _set_training(self, training: bool) -> None:
        for module in self.modules:
            module.training = training
