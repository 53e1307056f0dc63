#!/usr/bin/env bash
# The methods of DSCSRGAN's Table 2, under the protocol nearest to it.
source "$(dirname "$0")/common.sh"

claim dscsrgan-table2 --methods bicubic,dscsrgan,wsrgan,srgan,srcnn,fsrcnn,espcn --datasets set5,set14 --protocol rgb
