#!/usr/bin/env bash
# Chooses the quick recipe's VGG layers and weights, on the validation images.
source "$(dirname "$0")/common.sh"

validation=$WORK/validation
mkdir -p "$validation"
find "${TRAIN:?Set TRAIN to a folder of HR images}" \( -name '099[1-9].png' -o -name 1000.png \) -exec cp -f {} "$validation" \;
methods=ibp
for arm in loss=mse layers={last,mix,all} layers=mix:{perceptual_weight=5e-6,gram_weight=6e-8}; do
    methods+=,umgsr:$arm
done
claim umgsr-layers --methods "$methods" --datasets "$validation" --metrics psnr,ssim,lpips,spectrum
