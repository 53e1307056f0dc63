#!/usr/bin/env bash
# Separable against ordinary convolution, as defined and folded. Run it on a quiet machine.
source "$(dirname "$0")/common.sh"

srbench run --methods dscsrgan,srgan,dscsrgan:fold=false,srgan:fold=false --datasets sample --out "$OUT/claims/dscsrgan-speed"
