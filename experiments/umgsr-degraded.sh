#!/usr/bin/env bash
# Zero-shot against supervised methods, on blurred, noisy and compressed input.
source "$(dirname "$0")/common.sh"

for degradation in blur:sigma=1.6 noise:sigma=10 jpeg:quality=30; do
    claim "umgsr-${degradation%%:*}" --datasets set5 --seeds 3 --degradation "$degradation" \
        --methods bicubic,ibp,edsr,srresnet,srgan,umgsr,umgsr:told=true
done
