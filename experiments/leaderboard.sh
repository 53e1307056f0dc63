#!/usr/bin/env bash
# Every built-in method, scored and timed. Run it on a quiet machine.
source "$(dirname "$0")/common.sh"

subset=$(div2k_subset)
srbench run --methods "$FEED_FORWARD" --datasets "set5,set14,bsd100,$subset" --metrics psnr,ssim,lpips --out "$OUT/feed-forward"
# A kept fit would bring its old time with it.
srbench run --methods umgsr,zssr --datasets set5,set14 --metrics psnr,ssim,lpips --no-cache --out "$OUT/zero-shot"
srbench leaderboard "$OUT/feed-forward" "$OUT/zero-shot" --output "$OUT/leaderboard.csv"
figure "$OUT/leaderboard.png" set14-throughput "$OUT/feed-forward" "$OUT/zero-shot"
