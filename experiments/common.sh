# Shared by every experiment. docs/claims.md lists the variables that it reads.
set -euo pipefail

OUT=${OUT:-results/local/reproduced}
WORK=${WORK:-results/local}
# A fit or a training repeats exactly only with the same number of threads.
THREADS=${THREADS:-1}
FEED_FORWARD=bicubic,bilinear,lanczos,nearest,ibp,srcnn,fsrcnn,espcn,srresnet,srgan,wsrgan,edsr,dscsrgan

# Prints a folder with ten of DIV2K's hundred validation images. Its name labels their rows as a subset.
div2k_subset() {
    local source subset=$WORK/div2k-subset-10
    source=${DIV2K:-$(srbench fetch div2k)} || return
    mkdir -p "$subset" && cp -f "$source"/08{02,03,14,30,43,44,46,53,68,77}.png "$subset" && echo "$subset"
}

# claim NAME FLAG...: scores only, since an experiment's arms need not run on a quiet machine.
claim() {
    OMP_NUM_THREADS=$THREADS srbench run --out "$OUT/claims/$1" --no-speed "${@:2}"
}

# arm NAME METHOD FLAG...: trains, or continues, and publishes the card and the curves.
arm() {
    : "${TRAIN:?Set TRAIN to a folder of HR images}"
    OMP_NUM_THREADS=$THREADS srbench train "$2" --data "$TRAIN" --out "$WORK/arms/$1" "${@:3}"
    mkdir -p "$OUT/claims/arms/$1"
    cp "$WORK/arms/$1"/{card.json,curves.csv} "$OUT/claims/arms/$1"
}

pixel_arm() {
    arm "$@" --steps 1200 --batch 6 --adversarial-steps 0
}

# trained NAME METHOD: an arm, as --methods takes it.
trained() {
    echo "$2:weights=$WORK/arms/$1/weights.safetensors:label=$1"
}

# figure FILE NAME RUN...: one of the report's plots.
figure() {
    local drafts
    drafts=$(mktemp -d)
    srbench report "${@:3}" --output "$drafts/report.html" --figures "$drafts" --figure-format png
    cp "$drafts"/$2.png "$1"
    rm -r "$drafts"
}
