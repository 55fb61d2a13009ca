#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Puts the sizes of opal-build.h into OPaL's firmware:  sh configure.sh FOLDER-OF-ITS-SOURCE
# It changes nothing unless each size is defined there, with the published value or this design's.
set -eu

if [ $# -ne 1 ] || [ ! -d "$1" ]; then
    echo "usage: sh configure.sh FOLDER-OF-THE-FIRMWARE" >&2
    exit 2
fi
source=$1
sizes=$(sed -n 's|^#define \([A-Z0-9_]*\) \([0-9]*\) /\* published: \([0-9]*\) \(.*\) \*/$|\1 \2 \3 \4|p' \
    "$(dirname "$0")/opal-build.h")

start_of() { printf '^[[:space:]]*#[[:space:]]*define[[:space:]]+%s[[:space:]]+[(]?' "$1"; }

faults=$(echo "$sizes" | while read -r name value published meaning; do
    grep -rqE --include='*.[ch]' -e "$(start_of "$name")($published|$value)\\b" -- "$source" ||
        echo "no #define $name $published: set the number of $meaning to $value yourself"
done)
if [ -n "$faults" ]; then
    printf 'Nothing was changed, since this source is not as expected:\n%s\n' "$faults" >&2
    exit 1
fi

echo "$sizes" | while read -r name value published _; do
    pattern="($(start_of "$name"))$published\\b"
    grep -rlZE --include='*.[ch]' -e "$pattern" -- "$source" |
        xargs -0r sed -Ei "s/$pattern/\\1$value/" --
    echo "$name $value"
done
