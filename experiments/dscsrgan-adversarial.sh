#!/usr/bin/env bash
# Batch norm in the discriminator, and each frequency loss. Every arm starts from the same weights.
source "$(dirname "$0")/common.sh"

pixel_arm leakyrelu dscsrgan
methods=$(trained leakyrelu dscsrgan)

adversarial_arm() {
    arm "$1" "$2" --init "$WORK/arms/leakyrelu/weights.safetensors" --steps 0 --adversarial-batch 2
    methods+=,$(trained "$1" dscsrgan)
}

for spectrum in energy none amplitude log; do
    adversarial_arm "$spectrum" "dscsrgan:spectrum=$spectrum"
done
adversarial_arm batch-norm dscsrgan:discriminator_bn=true
claim dscsrgan-adversarial --methods "$methods" --datasets set5,set14 --metrics psnr,ssim,lpips,spectrum
