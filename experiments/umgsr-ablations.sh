#!/usr/bin/env bash
# Two steps against one, each loss alone, and one VGG layer against several.
source "$(dirname "$0")/common.sh"

methods=bicubic,ibp
for arm in total mse mse:arch=ressr perceptual gram mse+perceptual total:layers=last; do
    methods+=,umgsr:steps=200:loss=$arm
done
claim umgsr-ablations --methods "$methods" --datasets set5 --seeds 3 --metrics psnr,ssim,lpips,spectrum
