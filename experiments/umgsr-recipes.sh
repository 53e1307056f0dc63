#!/usr/bin/env bash
# The quick recipe against the paper's, cut down to what a CPU can fit in minutes.
source "$(dirname "$0")/common.sh"

claim umgsr-recipes --datasets set5 --limit 1 --metrics psnr,ssim,lpips \
    --methods bicubic,ibp,umgsr,umgsr:recipe=paper:vgg=16:steps=16,umgsr:recipe=paper:loss=mse:steps=300
