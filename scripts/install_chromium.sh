#!/bin/sh
# Installs a Chromium for the browser tests, unless one is on the PATH. Takes the folder that holds
# `playwright`. Root on Debian, as in a container, gets the system's; anyone else, Playwright's own.
set -eu
if command -v chromium >/dev/null; then
    exit
elif [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
else
    "$1/playwright" install chromium
fi
