#!/usr/bin/env bash
# The four activations, and separable against ordinary convolution. A second seed shows the noise.
source "$(dirname "$0")/common.sh"

methods=bicubic
for activation in leakyrelu prelu tanhshrink softsign; do
    pixel_arm "$activation" "dscsrgan:activation=$activation"
    methods+=,$(trained "$activation" "dscsrgan:activation=$activation")
done
pixel_arm leakyrelu-seed1 dscsrgan --seed 1
pixel_arm ordinary srresnet  # the prelu arm, with ordinary convolutions
methods+=,$(trained leakyrelu-seed1 dscsrgan),$(trained ordinary srresnet)
claim dscsrgan-blocks --methods "$methods" --datasets set5,set14
