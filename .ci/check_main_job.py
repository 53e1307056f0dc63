"""Fails unless a run of the main job reaches the PSNR that each method promises."""

import sys

import srbench

FLOORS = {
    ("umgsr", "set5"): 29.3,
    ("umgsr", "set14"): 26.8,
    ("dscsrgan", "set5"): 30.8,
    ("dscsrgan", "set14"): 27.7,
}

psnr = srbench.load(sys.argv[1]).summary.set_index(["method", "dataset"])["psnr"].to_dict()
if missed := [f"{row}: {psnr[row]:.2f} < {floor}" for row, floor in FLOORS.items() if not psnr[row] >= floor]:
    sys.exit("Below the floor: " + "; ".join(missed))
print("The main job reaches every floor.")
