"""How LR is made from HR: the built-in steps, and chains of them."""
