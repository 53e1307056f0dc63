#!/usr/bin/env bash
# UMGSR's Table 1 and its power spectra, on three DIV2K images.
source "$(dirname "$0")/common.sh"

subset=$(div2k_subset)
claim umgsr-table1 --datasets "$subset" --limit 3 --seeds 3 --metrics psnr,ssim,lpips,spectrum \
    --methods bicubic,ibp,edsr,srgan,zssr:steps=800,umgsr:steps=800:loss=mse,umgsr:steps=800:loss=mse+perceptual,umgsr:steps=800
figure "$OUT/claims/spectra.png" '*-spectra' "$OUT/claims/umgsr-table1"
